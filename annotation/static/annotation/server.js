// Requests to the rater API. One that cannot get through is tried again until it does.

const TIMEOUT = 15000;
const LONGEST_WAIT = 8000;
const ENDED = [401, 403, 410, 428];
const NOT_OPEN = 423;
const TOO_MANY = 429;
const KEPT = "Your answers are kept on this device, and sending is retried.";

function pause(milliseconds) {
  return new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
    addEventListener("online", resolve, { once: true });
  });
}

export class Server {
  /** `onTrouble` gets a sentence, or "" once all is well. `onEnded` gets the refusal that ends the page. */
  constructor({ api, token }, onTrouble, onEnded) {
    Object.assign(this, { api, token, onTrouble, onEnded });
  }

  async once(method, path, body) {
    const response = await fetch(this.api + path, {
      method,
      body: body && JSON.stringify(body),
      headers: { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" },
      signal: AbortSignal.timeout(TIMEOUT),
    });
    // A Wi-Fi portal's "200 OK" is not JSON, so it fails here rather than passing for an acknowledgement.
    const data = response.status === 204 ? {} : await response.json();
    return { status: response.status, data, revision: Number(response.headers.get("Answer-Revision")) };
  }

  async request(method, path, body) {
    for (let wait = 500; ; wait = Math.min(wait * 2, LONGEST_WAIT)) {
      const reply = await this.once(method, path, body).catch(() => null);
      if (reply?.status === NOT_OPEN || reply?.data.code === "paused") {
        this.onTrouble(`${reply.data.detail} This page goes on by itself when it opens.`);
        if (reply.status === 200) return reply; // the answer is saved all the same
      } else if (reply?.status === TOO_MANY || reply?.status >= 500) {
        this.onTrouble(`The server cannot save just now. ${KEPT}`);
      } else if (reply && ENDED.includes(reply.status)) {
        this.onEnded(reply.data);
        return new Promise(() => {});
      } else if (reply && (reply.status === 200 || reply.data.code)) {
        this.onTrouble("");
        return reply;
      } else {
        this.onTrouble(`No connection to the server. ${KEPT}`);
      }
      await pause(wait);
    }
  }
}

/** Stands in for the server in a researcher's preview. */
export class PreviewServer {
  #open = 0;

  constructor(tasks) {
    this.tasks = tasks;
  }

  async once() {
    return { status: 400, data: { detail: "A preview changes nothing." } };
  }

  async request(method, path, body) {
    if (method === "PUT") this.#open = Math.max(this.#open, parseInt(path));
    const index = path.startsWith("?number=") ? path.split("=")[1] - 1 : this.#open;
    return { status: 200, data: { task: this.tasks[index] ?? null }, revision: body?.revision + 1 };
  }
}
