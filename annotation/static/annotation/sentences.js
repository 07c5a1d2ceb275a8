// The dialog in which an annotator splits a sentence, or joins it to a neighbour.

import { byId, element } from "./dom.js";

/** `send(change)` divides the post anew, or rejects with the reason. */
export function correctSentence(post, send) {
  const dialog = byId("sentences");
  const problem = dialog.querySelector("[role=alert]");
  const { start, end } = post.sentences[post.current];
  const preceding = post.sentences[post.current - 1];
  const following = post.sentences[post.current + 1];

  async function apply(change, ...neighbours) {
    try {
      await send({ ...change, seen: [{ start, end }, ...neighbours].map((one) => [one.start, one.end]) });
      dialog.close();
      post.focus(post.sentences.findLastIndex((sentence) => sentence.start <= start), true);
    } catch (error) {
      Object.assign(problem, { textContent: error.message, hidden: false });
    }
  }

  let offset = start;
  const words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(post.slice(start, end))];
  const parts = words.map(({ segment, isWordLike }) => {
    const split = offset;
    offset += Array.from(segment).length;
    return isWordLike && split > start ? element("button", { type: "button", onclick: () => apply({ split }) }, segment) : segment;
  });
  dialog.querySelector(".words").replaceChildren(...parts);
  Object.assign(byId("join-previous"), { disabled: !preceding, onclick: () => apply({ merge: start }, preceding) });
  Object.assign(byId("join-next"), { disabled: !following, onclick: () => apply({ merge: following.start }, following) });
  problem.hidden = true;
  dialog.showModal();
}
