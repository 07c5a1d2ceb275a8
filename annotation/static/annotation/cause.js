// The cause task: a post to mark beside its reply, with "no cause", a flag and a comment.

import { card, element, text } from "./dom.js";
import { Post } from "./post.js";
import { correctSentence } from "./sentences.js";

let previous = {};

const key = (letter) => element("kbd", {}, letter);

export function createView(task, config, onChange, server) {
  const samePost = task.id === previous.id ? previous.samePost : task.text === previous.text;
  previous = { id: task.id, text: task.text, samePost };
  let assisted = Boolean(task.suggested);
  const layers = task.suggested ? [task.suggested] : [];
  const post = new Post({ text: task.text, sentences: task.sentences, layers }, task.locked ? null : marked);
  const noCause = element("input", { type: "checkbox", onchange: () => (noCause.checked && post.show([]), onChange()) });
  const flag = element("input", { type: "checkbox", onchange: () => (flag.checked && comment.focus(), onChange()) });
  const comment = element("input", { maxlength: 2000, placeholder: "Comment", "aria-label": "Comment", oninput: onChange });
  const fix = element("button", { type: "button", onclick: () => choosing(!post.onChoose) }, "Fix sentences", key("S"));
  const tip = element("small", { class: "grow" });
  const accept = task.suggested && element("button", { type: "button", onclick: () => post.mark(task.suggested) }, "Mark them", key("A"));

  function marked() {
    noCause.checked &&= !post.spans.length;
    onChange();
  }

  function choosing(on) {
    post.onChoose = on ? correct : null;
    post.node.classList.toggle("dividing", on);
    fix.ariaPressed = on;
    tip.textContent = on
      ? "Choose the sentence to split or join."
      : "Choose a sentence to mark or unmark it, or select words to mark just those.";
  }

  function correct() {
    choosing(false);
    correctSentence(post, async (change) => {
      const reply = await server.once("PUT", `${task.id}/sentences/`, change).catch(() => {
        throw new Error("No connection to the server, so the sentence is unchanged.");
      });
      if (reply.data.task) post.divide((task.sentences = reply.data.task.sentences));
      if (reply.status !== 200) throw new Error(reply.data.detail);
    });
  }

  function problem() {
    if (flag.checked && !comment.value.trim()) return (comment.focus(), "Say in the comment why you flag this.");
    return post.spans.length || noCause.checked || flag.checked ? "" : "Mark at least one sentence.";
  }

  function press(pressed) {
    const actions = { n: () => noCause.click(), f: () => flag.click(), c: () => comment.focus(), s: correct, a: () => accept?.click() };
    if (task.locked || !actions[pressed]) return post.press(pressed);
    actions[pressed]();
    return true;
  }

  choosing(false);
  const notes = element(
    "fieldset",
    { class: "card stack", disabled: task.locked ? "" : undefined },
    element("div", { class: "row" }, tip, fix),
    element(
      "div",
      { class: "checks" },
      element("label", { class: "check" }, noCause, "No cause found", key("N")),
      element("label", { class: "check" }, flag, "Flag this item", key("F")),
    ),
    comment,
  );
  const reply = task.responses.length
    ? card(samePost ? "Another reply to the same post" : "Reply", "response", text(task.responses[0].text))
    : card("No reply", "", text("Mark what an empathetic reply would answer.", "muted"));
  const suggestion = accept && element("p", { class: "row" }, element("small", { class: "grow" }, "A detector suggests the sentences with a solid underline. It has not seen the reply."), accept);
  const locked = task.locked && element("p", { class: "note warning" }, "This round has closed, so this answer is final.");
  return {
    controls: { start: () => post.start(), press, problem },
    node: element(
      "div",
      { class: "split" },
      element("div", { class: "aside stack" }, reply),
      element("div", { class: "stack" }, locked, card("Post", "", suggestion, post.node, post.button), notes),
    ),
    read: () => ({ spans: post.spans, no_cause: noCause.checked, flagged: flag.checked, comment: comment.value, assisted }),
    write(answer) {
      post.show(answer.spans ?? []);
      assisted ||= Boolean(answer.assisted); // a draft begun while suggestions were on
      [noCause.checked, flag.checked, comment.value] = [answer.no_cause, answer.flagged, answer.comment ?? ""];
    },
    proof: () => ({ quotes: post.quotes(), guidelines: config.guidelines }),
  };
}
