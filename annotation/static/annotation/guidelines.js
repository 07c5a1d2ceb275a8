// The guidelines dialog, and the same explanations for use beside the task.

import { byId } from "./dom.js";

const dialog = byId("guidelines");
const section = (topic) => dialog.querySelector(`[data-help="${topic}"]`);

export function toggleGuidelines(topic) {
  if (dialog.open) return dialog.close();
  dialog.showModal();
  section(topic)?.scrollIntoView({ block: "center" });
}

export function announceGuidelines(text = byId("guidelines-text").textContent) {
  byId("guidelines-text").textContent = text;
  byId("revised").hidden = false;
  if (!dialog.open) dialog.showModal();
}

/** A criterion's definition and examples, by its index, or "pick". */
export const explanation = (topic) => section(topic).cloneNode(true).children;
