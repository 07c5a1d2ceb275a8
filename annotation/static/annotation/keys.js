// The keyboard on a rater's page.

import { byId } from "./dom.js";
import { toggleGuidelines } from "./guidelines.js";

/** `actions` maps keys to functions, Enter among them. `controls()` gives those of the task on screen. */
export function listenForKeys(actions, controls) {
  function press(event) {
    const key = event.key.toLowerCase();
    const open = document.querySelector("dialog[open]");
    if (event.ctrlKey || event.metaKey || event.altKey || (open && open.id !== "guidelines")) return false;
    if (event.target.matches("input:not([type])") && key !== "enter") return key === "escape" && !event.target.blur();
    const onButton = event.target.closest("button, a") && (key === "enter" || key === " ");
    if (event.repeat && !key.startsWith("arrow")) return !open && key !== "tab"; // a held key must not answer
    if (key === "g" || key === "?" || (open && key === "enter" && !onButton)) toggleGuidelines();
    else if (open || onButton) return false;
    else if (Object.hasOwn(actions, key)) actions[key]();
    else return controls()?.press(key);
    return true;
  }

  document.addEventListener("keydown", (event) => {
    document.body.classList.add("keyboard");
    if (press(event)) event.preventDefault();
  });
  document.addEventListener("pointerdown", () => document.body.classList.remove("keyboard"));
  byId("open-guidelines").onclick = () => toggleGuidelines();
}
