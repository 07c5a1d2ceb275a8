// A practice or quiz item. The server judges it, so the answer goes there in an ordinary form.

import { byId } from "./dom.js";
import { toggleGuidelines } from "./guidelines.js";
import { listenForKeys } from "./keys.js";
import { PreviewServer } from "./server.js";

const config = JSON.parse(byId("config").textContent);
const { createView } = await import(`./${config.protocol}.js`);
const { task } = config;
const form = byId("exercise");
const view = createView(task, config, () => (byId("hint").textContent = ""), new PreviewServer([]));

function submit() {
  if (task.answer) return location.assign(location.pathname);
  if ((byId("hint").textContent = view.controls.problem())) return;
  form.elements.answer.value = JSON.stringify({ ...view.read(), ...view.proof?.() });
  form.submit();
}

byId("stage").append(view.node);
byId("next").hidden = false;
byId("next").onclick = submit;
listenForKeys({ enter: submit }, () => (task.answer ? null : view.controls));
if (task.answer) {
  view.write(task.answer);
  for (const input of view.node.querySelectorAll("input")) input.disabled = true;
  byId("feedback").focus();
} else {
  view.controls.start();
  if (!config.briefed) toggleGuidelines();
}
