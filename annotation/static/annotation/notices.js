// What a rater sees in place of a task.

import { element } from "./dom.js";

export function notice(title, sentence, ...more) {
  return element("div", { class: "notice card stack" }, element("h2", {}, title), element("p", {}, sentence), ...more);
}

/** `reply` is the server's, once no task is left. */
export function doneNotice({ closed_rounds: closed = [], more, left }, { preview }, lostOne) {
  if (preview) return notice("End of the preview", "Raters go on like this until their list is done.");
  const saved = lostOne ? "Your other answers are saved." : "Every answer is saved.";
  if (left) return notice("Thank you!", `${saved} The lead has taken you off the team, so there is nothing more to do.`);
  const discussions = closed.map((n) => element("a", { class: "button", href: `rounds/${n}/` }, `Discuss round ${n}`));
  return more
    ? notice("Done for now. Thank you!", `${saved} Further work appears here when there is some.`, ...discussions)
    : notice("All done. Thank you!", `${saved} You can close this page.`, ...discussions);
}
