// The consensus screen: everyone's marks on one text and, for the lead, the gold marks to edit.

import { byId } from "./dom.js";
import { Post } from "./post.js";

const config = JSON.parse(byId("config").textContent);
const post = new Post(config, config.editable ? () => {} : null);
byId("post").append(post.node, post.button);
// A comment reloads the page, which must not undo the highlight that the lead is working on.
const kept = JSON.parse(sessionStorage.getItem("highlight"));
sessionStorage.removeItem("highlight");
byId("discussion").onsubmit = () => sessionStorage.setItem("highlight", JSON.stringify({ unit: config.unit, spans: post.spans }));
post.show(config.editable && kept?.unit === config.unit ? kept.spans : config.start);
post.start();

const sources = [...document.querySelectorAll("[data-adopt]")];
let adopted = -1;
for (const button of sources) button.onclick = () => post.show(config.layers[button.dataset.adopt]);
byId("majority")?.addEventListener("click", () => post.show(config.majority));
byId("decision")?.addEventListener("submit", ({ target }) => {
  target.elements.marks.value = JSON.stringify({ spans: post.spans, quotes: post.quotes() });
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.target.matches("input")) return key === "escape" && post.focus(post.current, false);
  if (event.ctrlKey || event.metaKey || event.altKey || (event.repeat && !key.startsWith("arrow"))) return;
  if (event.target.closest("button, a, summary") && (key === "enter" || key === " ")) return;
  document.body.classList.add("keyboard");
  const control = key === "a" ? sources[++adopted % sources.length] : document.querySelector(`[data-shortcut="${CSS.escape(key)}"]`);
  if (control?.matches("input")) control.focus();
  else if (control) control.click();
  else if (!post.press(key)) return;
  event.preventDefault();
});
