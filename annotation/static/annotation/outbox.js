// Answers that the server has not yet acknowledged. They are sent in order and survive a reload.

export class Outbox {
  #sending = null;
  #counter = 0;

  /** `deliver(entry, isPending)` resolves once the entry is settled, one way or another. */
  constructor(storage, deliver, onChange) {
    Object.assign(this, { storage, deliver, onChange });
  }

  // One key per entry, so that two tabs never overwrite each other's.
  #keys() {
    return this.storage.keys("outbox:");
  }

  entries() {
    return this.#keys().map((key) => this.storage.get(key)).filter(Boolean);
  }

  add(entry) {
    const counter = String(this.#counter++).padStart(6, "0");
    this.storage.set(`outbox:${Date.now()}:${counter}`, entry);
    this.flush();
  }

  /** Resolves when nothing is left. */
  flush() {
    this.onChange();
    if (this.#keys().length) this.#sending ??= this.#send();
    return this.#sending;
  }

  async #send() {
    for (let key; (key = this.#keys()[0]); ) {
      await this.deliver(this.storage.get(key), () => this.storage.get(key) !== null);
      this.storage.remove(key);
      this.onChange();
    }
    this.#sending = null;
  }
}
