// What must survive a reload. Where the browser refuses to store it, it lives as long as the page.

export class Storage {
  #memory = new Map();

  /** With no prefix nothing is written to the browser, which suits a preview. */
  constructor(prefix) {
    this.prefix = prefix;
  }

  #local(action) {
    try {
      return this.prefix ? action(localStorage) : undefined;
    } catch {
      return undefined;
    }
  }

  get(key) {
    return JSON.parse(this.#memory.get(key) ?? this.#local((local) => local.getItem(this.prefix + key)) ?? "null");
  }

  set(key, value) {
    const json = JSON.stringify(value);
    const stored = this.#local((local) => (local.setItem(this.prefix + key, json), true));
    if (stored) this.#memory.delete(key);
    else this.#memory.set(key, json);
  }

  remove(key) {
    this.#memory.delete(key);
    this.#local((local) => local.removeItem(this.prefix + key));
  }

  keys(start) {
    const own = (this.#local(Object.keys) ?? []).filter((key) => key.startsWith(this.prefix));
    const all = [...own.map((key) => key.slice(this.prefix.length)), ...this.#memory.keys()];
    return all.filter((key) => key.startsWith(start)).sort();
  }
}
