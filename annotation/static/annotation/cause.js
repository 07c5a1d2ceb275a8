// The cause task: marking sentences, or any span, of a post.
// Offsets count code points, as the server's do. JavaScript's own string indexes count UTF-16 units.

import { card, element, text } from "./dom.js";

const NUMBERED = 9;

function merged(spans) {
  const result = [];
  for (const [start, end] of [...spans].sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

class Post {
  spans = [];
  #current = 0;
  #justDragged = false;

  constructor({ text: content, sentences }, onChange) {
    Object.assign(this, { characters: Array.from(content), sentences, onChange });
    this.node = element("div", { class: "text post", dir: "auto", role: "group", "aria-label": "Sentences" });
    this.nodes = sentences.map(({ start, end }, index) => {
      const attributes = { class: "sentence", role: "checkbox", "aria-checked": false, tabindex: -1 };
      const node = element("span", { ...attributes, "data-key": index < NUMBERED ? index + 1 : undefined });
      node.append(this.slice(start, end));
      node.addEventListener("click", () => this.#justDragged || this.#selection() || this.#toggle(index));
      this.node.append(this.slice(sentences[index - 1]?.end ?? 0, start), node);
      return node;
    });
    // A finger selects by handles and sends no mouseup, so it gets a button.
    this.button = element("button", { class: "primary mark-selection", hidden: "" }, "Mark the selected words");
    this.button.addEventListener("pointerdown", (event) => (event.preventDefault(), this.#markSelection()));
  }

  slice(start, end) {
    return this.characters.slice(start, end).join("");
  }

  #trimmed(start, end) {
    while (start < end && !this.characters[start].trim()) start++;
    while (start < end && !this.characters[end - 1].trim()) end--;
    return start < end ? [[start, end]] : [];
  }

  /** The selected part of the post as a span, or undefined. */
  #selection() {
    const selection = getSelection();
    if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(this.node)) return undefined;
    const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
    const offset = (container, position, outside) => {
      if (!this.node.contains(container)) return outside;
      const before = new Range();
      before.setStart(this.node, 0);
      before.setEnd(container, position);
      return Array.from(before.toString()).length;
    };
    return this.#trimmed(offset(startContainer, startOffset, 0), offset(endContainer, endOffset, this.characters.length))[0];
  }

  #markSelection() {
    const span = this.#selection();
    if (!span) return;
    getSelection().removeAllRanges();
    this.#justDragged = true; // the click that ends a drag must not toggle its sentence
    setTimeout(() => (this.#justDragged = false));
    this.show([...this.spans, span]);
    this.onChange();
  }

  #within({ start, end }) {
    return this.spans.filter(([a, b]) => a < end && start < b).map(([a, b]) => [Math.max(a, start), Math.min(b, end)]);
  }

  #toggle(index) {
    const { start, end } = this.sentences[index];
    const without = ([a, b]) => [...this.#trimmed(a, Math.min(b, start)), ...this.#trimmed(Math.max(a, end), b)];
    this.show(this.#within({ start, end }).length ? this.spans.flatMap(without) : [...this.spans, [start, end]]);
    this.#focus(index, false);
    this.onChange();
  }

  show(spans) {
    this.spans = merged(spans);
    this.sentences.forEach((sentence, index) => {
      const node = this.nodes[index];
      const marks = this.#within(sentence);
      if ((node.dataset.marks ?? "") === String(marks)) return;
      let at = sentence.start;
      const parts = marks.flatMap(([a, b]) => [this.slice(at, a), element("mark", {}, this.slice(a, (at = b)))]);
      node.replaceChildren(...parts, this.slice(at, sentence.end));
      node.dataset.marks = marks;
      node.setAttribute("aria-checked", marks.length > 0);
    });
  }

  #focus(index, scroll) {
    this.nodes[this.#current].tabIndex = -1;
    this.#current = Math.max(0, Math.min(index, this.nodes.length - 1));
    this.nodes[this.#current].tabIndex = 0;
    this.nodes[this.#current].focus({ preventScroll: !scroll });
  }

  start() {
    this.#focus(0, false);
    let mouse = false;
    document.onpointerdown = (event) => void (mouse = event.pointerType === "mouse");
    document.onmouseup = () => void (mouse && this.node.isConnected && this.#markSelection());
    document.onselectionchange = () => (this.button.hidden = mouse || !this.#selection());
  }

  /** Returns whether the key meant something here. */
  press(key) {
    const step = { arrowup: -1, arrowleft: -1, arrowdown: 1, arrowright: 1 }[key];
    const index = key === " " ? this.#current : Number(key) - 1;
    if (step) this.#focus(this.#current + step, true);
    else if (this.nodes[index]) this.#toggle(index);
    return Boolean(step || this.nodes[index]);
  }

  problem() {
    return this.spans.length ? "" : "Mark at least one sentence.";
  }
}

export function createView(task, config, onChange) {
  const post = new Post(task, onChange);
  const tip = element("small", {}, "Choose a sentence to mark or unmark it, or select words to mark just those.");
  const reply = card("Reply", "response", text(task.responses[0].text));
  return {
    controls: post,
    node: element(
      "div",
      { class: "split" },
      element("div", { class: "aside stack" }, reply),
      card("Post", "", post.node, tip, post.button),
    ),
    read: () => ({ spans: post.spans }),
    write: (answer) => post.show(answer.spans ?? []),
    // The server refuses offsets that do not cover these very words.
    proof: () => ({ quotes: post.spans.map(([start, end]) => post.slice(start, end)) }),
  };
}
