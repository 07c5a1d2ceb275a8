// Rows of radio buttons that a single key answers. A/B and rating tasks are made of them.

import { element } from "./dom.js";

const SECOND_KEY = 600; // milliseconds

export class Choices {
  rows = [];
  #active = 0;
  #typed = "";
  #timer;

  constructor(onChange, onActive = () => {}) {
    Object.assign(this, { onChange, onActive });
  }

  /** Each option is {value, label, keys, title}. Returns the row: its `node` and its `value`. */
  add(name, heading, options) {
    const index = this.rows.length;
    const inputs = options.map(({ label, title }) =>
      element("input", { type: "radio", name: `row-${index}`, "aria-label": title ? `${label}: ${title}` : label }),
    );
    const labels = options.map(({ label, title, hint }, n) =>
      element("label", { title }, inputs[n], String(label), hint && element("kbd", {}, hint)),
    );
    const node = element(
      "div",
      {
        class: "choice",
        role: "radiogroup",
        "aria-label": name,
        onfocusin: () => this.#highlight(index),
        onchange: () => this.#changed(index),
        // A click moves on like a key does. Arrow keys also fire clicks, but with no count.
        onclick: (event) => event.detail && event.target.type === "radio" && this.#highlight(index + 1),
      },
      heading,
      element("div", { class: "options" }, ...labels),
    );
    const row = {
      node,
      options,
      inputs,
      get value() {
        return options[inputs.findIndex((input) => input.checked)]?.value;
      },
      set value(wanted) {
        inputs.forEach((input, n) => (input.checked = options[n].value === wanted));
      },
    };
    this.rows.push(row);
    return row;
  }

  #changed(index) {
    this.rows[index].node.classList.remove("missing");
    this.onChange();
  }

  #highlight(index) {
    this.#typed = "";
    clearTimeout(this.#timer);
    this.#active = Math.max(0, Math.min(index, this.rows.length - 1));
    this.rows.forEach((row, n) => row.node.classList.toggle("active", n === this.#active));
    this.onActive(this.#active);
  }

  #focus(index, scroll = true) {
    this.#highlight(index);
    const { node, inputs } = this.rows[this.#active];
    (inputs.find((input) => input.checked) ?? inputs[0]).focus({ preventScroll: true });
    if (!scroll) return;
    node.closest(".card").scrollIntoView({ block: "nearest" }); // the response belongs in view with its row
    node.scrollIntoView({ block: "nearest" });
  }

  #firstGap() {
    return this.rows.findIndex((row) => row.value === undefined);
  }

  start() {
    this.#focus(this.#firstGap(), false);
  }

  /** Returns whether the key meant something here. A score such as 10 or -2 takes two keys. */
  press(key) {
    const row = this.rows[this.#active];
    const step = { arrowup: -1, arrowdown: 1 }[key];
    if (step) return this.#focus(this.#active + step), true;
    const typed = this.#typed + key;
    const fitting = row.options.filter(({ keys }) => keys.some((one) => one.startsWith(typed)));
    if (!fitting.length) {
      // What was typed so far was a whole score after all, so this key is for the next row.
      if (!this.#typed || !/^[\d-]$/.test(key)) return false;
      this.#focus(this.#active + (row.value === undefined ? 0 : 1));
      return this.press(key);
    }
    const option = fitting.find(({ keys }) => keys.includes(typed));
    if (option) {
      row.value = option.value;
      this.#changed(this.#active);
    }
    this.#typed = typed;
    const moveOn = () => row.node.isConnected && this.#focus(this.#active + 1);
    if (option && fitting.length === 1) moveOn();
    else if (option) this.#timer = setTimeout(moveOn, SECOND_KEY); // a 1 that is not the start of 10
    return true;
  }

  /** Points out unanswered rows and says so, or returns "". */
  problem() {
    const gaps = this.rows.filter((row) => row.value === undefined);
    if (!gaps.length) return "";
    gaps.forEach((row) => row.node.classList.add("missing"));
    this.#focus(this.#firstGap());
    return gaps.length > 1 ? `${gaps.length} rows still need an answer.` : "One row still needs an answer.";
  }
}
