// A post whose sentences, or any span, can be marked. Other people's marks show as layers of underlines.
// Offsets count code points, as the server's do. JavaScript's own string indexes count UTF-16 units.

import { element } from "./dom.js";

const NUMBERED = 9;
const BLOCK = 25; // sentences. A long post is laid out in blocks, so that a mark reflows only its own
const COLOURS = 6;
const LINE = 4; // pixels from one layer's underline to the next

function merged(spans) {
  const result = [];
  for (const [start, end] of [...spans].sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

const within = (spans, start, end) =>
  spans.filter(([a, b]) => a < end && start < b).map(([a, b]) => [Math.max(a, start), Math.min(b, end)]);

export class Post {
  spans = [];
  current = 0; // the sentence that the keys act on
  onChoose = null; // while set, choosing a sentence calls this instead of marking it
  #justDragged = false;

  /** `layers` are lists of spans. Without `onChange` the post is read-only. */
  constructor({ text, sentences, layers = [] }, onChange) {
    Object.assign(this, { characters: Array.from(text), layers, onChange });
    this.node = element("div", { class: "text post", dir: "auto", role: "group", "aria-label": "Sentences" });
    this.node.style.setProperty("--layers", `${layers.length * LINE}px`);
    this.node.addEventListener("click", ({ target }) => {
      const index = this.nodes.indexOf(target.closest(".sentence"));
      if (index >= 0 && !this.#justDragged && !this.#selection()) this.#choose(index);
    });
    // A finger selects by handles and sends no mouseup, so it gets a button.
    this.button = element("button", { type: "button", class: "primary mark-selection", hidden: "" }, "Mark the selected words");
    this.button.addEventListener("pointerdown", (event) => (event.preventDefault(), this.#markSelection()));
    this.divide(sentences);
  }

  /** Lays the text out in these sentences. Marks are offsets, so they stay where they are. */
  divide(sentences) {
    const blocks = [];
    const size = sentences.length > 4 * BLOCK ? BLOCK : sentences.length;
    this.sentences = sentences;
    this.nodes = sentences.map(({ start, end }, index) => {
      const key = this.onChange && index < NUMBERED ? index + 1 : undefined;
      const node = element("span", { class: "sentence", role: "checkbox", tabindex: -1, "data-key": key });
      if (index % size === 0) blocks.push(element("div", {}, index ? "" : this.slice(0, start)));
      blocks.at(-1).append(node, this.slice(end, sentences[index + 1]?.start));
      return node;
    });
    this.current = Math.min(this.current, sentences.length - 1);
    this.show(this.spans);
    this.node.replaceChildren(...blocks);
  }

  slice(start, end) {
    return this.characters.slice(start, end).join("");
  }

  /** The marked words. The server refuses offsets that do not cover exactly these. */
  quotes() {
    return this.spans.map(([start, end]) => this.slice(start, end));
  }

  show(spans) {
    this.spans = merged(spans);
    this.sentences.forEach(({ start, end }, index) => {
      const node = this.nodes[index];
      const marks = within(this.spans, start, end);
      if (node.dataset.marks === String(marks)) return;
      node.replaceChildren(...this.#pieces(start, end, marks));
      node.dataset.marks = marks;
      node.setAttribute("aria-checked", marks.length > 0);
    });
  }

  /** A sentence's text, cut wherever a mark or a layer begins or ends. */
  #pieces(start, end, marks) {
    const layers = this.layers.map((spans) => within(spans, start, end));
    const cuts = [...new Set([start, end, ...marks.flat(), ...layers.flat(2)])].sort((a, b) => a - b);
    return cuts.slice(1).map((to, n) => {
      const covers = (spans) => within(spans, cuts[n], to).length > 0;
      const lines = layers.flatMap((spans, layer) => (covers(spans) ? [layer] : []));
      if (!covers(marks) && !lines.length) return this.slice(cuts[n], to);
      const piece = element(covers(marks) ? "mark" : "span", { "data-layers": lines.join(" ") }, this.slice(cuts[n], to));
      piece.style.backgroundImage = lines.map((layer) => `linear-gradient(var(--layer${layer % COLOURS}) 0 0)`);
      piece.style.backgroundPosition = lines.map((layer) => `left bottom ${(layers.length - 1 - layer) * LINE}px`);
      return piece;
    });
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
    this.mark([...this.spans, span]);
  }

  mark(spans) {
    this.show(spans);
    this.onChange();
  }

  #choose(index) {
    this.focus(index, false);
    if (this.onChoose) return this.onChoose();
    if (!this.onChange) return;
    const { start, end } = this.sentences[index];
    const without = ([a, b]) => [...this.#trimmed(a, Math.min(b, start)), ...this.#trimmed(Math.max(a, end), b)];
    this.mark(within(this.spans, start, end).length ? this.spans.flatMap(without) : [...this.spans, [start, end]]);
  }

  focus(index, scroll) {
    this.nodes[this.current].tabIndex = -1;
    this.current = Math.max(0, Math.min(index, this.nodes.length - 1));
    this.nodes[this.current].tabIndex = 0;
    this.nodes[this.current].focus({ preventScroll: !scroll });
  }

  start() {
    this.focus(0, false);
    let mouse = false;
    const editable = () => this.onChange && this.node.isConnected;
    document.onpointerdown = (event) => void (mouse = event.pointerType === "mouse");
    document.onmouseup = () => void (mouse && editable() && this.#markSelection());
    document.onselectionchange = () => (this.button.hidden = mouse || !editable() || !this.#selection());
  }

  /** Returns whether the key meant something here. */
  press(key) {
    const step = { arrowup: -1, arrowleft: -1, arrowdown: 1, arrowright: 1 }[key];
    const index = key === " " ? this.current : Number(key) - 1;
    if (step) this.focus(this.current + step, true);
    else if (this.nodes[index]) this.#choose(index);
    return Boolean(step || this.nodes[index]);
  }
}
