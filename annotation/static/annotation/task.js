// A rater's page: which task is on screen, its draft, and what becomes of each answer.
// A protocol's module supplies createView(task, config, onChange) -> {node, controls, read, write}.

import { byId, element } from "./dom.js";
import { toggleGuidelines } from "./guidelines.js";
import { Outbox } from "./outbox.js";
import { PreviewServer, Server } from "./server.js";
import { Storage } from "./storage.js";

const DRAFT_DELAY = 1500;

const config = JSON.parse(byId("config").textContent);
const { createView } = await import(`./${config.protocol}.js`);
const storage = new Storage(config.token && `empathy:${config.token}:`);
const server = config.preview ? new PreviewServer(config.preview) : new Server(config, showTrouble, showEnded);
const outbox = new Outbox(storage, deliver, showSaved);

const tasks = new Map(); // by number
let total = config.total;
let number = 0; // on screen; total + 1 is the end
let current = null; // {task, view, saved, seconds, since} while a task is on screen
let draftTimer;
let ended = false;

// Tasks

/** A task already held is not refreshed: its old revision is what reveals an answer from another tab. */
function remember({ task, next }) {
  for (const one of [task, next]) {
    if (!one || tasks.has(one.number)) continue;
    for (const { id, answer, body } of outbox.entries()) {
      if (id === one.id) Object.assign(one, { answer, revision: body.revision + 1, draft: undefined });
    }
    tasks.set(one.number, one);
    total = one.total; // unknown until then, if the page was opened before the launch
  }
}

async function load(wanted) {
  if (!tasks.has(wanted)) remember((await server.request("GET", `?number=${wanted}`)).data);
  return tasks.get(wanted);
}

async function go(wanted) {
  if (ended) return;
  number = wanted;
  if (wanted > total) return finish();
  if (!tasks.has(wanted)) showNotice("One moment", "The next task is on its way.");
  const task = tasks.get(wanted) ?? (await load(wanted));
  if (number === wanted && !ended) showTask(task);
}

/** The end is shown only when every answer is acknowledged. */
async function finish() {
  showNotice("Saving your answers", "Please keep this page open.");
  await outbox.flush();
  const { data } = await server.request("GET", "");
  if (number <= total) return;
  if (!data.task) return showDone(data.completion_code);
  tasks.delete(data.task.number);
  remember(data);
  go(data.task.number);
}

// The screen

function present(node) {
  byId("stage").replaceChildren(node);
  byId("count").textContent = total ? `${Math.min(number, total)} of ${total}` : "";
  Object.assign(byId("progress"), { max: total || 1, value: Math.max(0, number - 1) });
  byId("back").disabled = ended || number <= 1;
  byId("next").hidden = !current;
  byId("hint").textContent = "";
  // Only a revision needs its place kept; otherwise a reload should find the first open task.
  history.replaceState(null, "", current?.task.answer && !config.preview ? `#${number}` : location.pathname);
  scrollTo(0, 0);
}

function showTask(task) {
  const view = createView(task, config, changed);
  if (task.answer) view.write(task.answer);
  const saved = task.answer && JSON.stringify(view.read());
  const local = storage.get(`draft:${task.id}`);
  const draft = local?.revision === task.revision ? local.draft : task.draft;
  if (draft) view.write(draft);
  current = { task, view, saved, seconds: draft?.seconds ?? 0, since: performance.now() };
  present(view.node);
  for (const turns of view.node.querySelectorAll(".aside .turns")) turns.parentNode.scrollTop = turns.scrollHeight;
  view.controls.start();
  if (number < total && !outbox.entries().length) load(number + 1);
}

function showNotice(title, sentence, ...more) {
  current = null;
  present(element("div", { class: "notice card stack" }, element("h2", {}, title), element("p", {}, sentence), ...more));
}

function showDone(code) {
  if (config.preview) return showNotice("End of the preview", "Raters go on like this until their list is done.");
  if (!code) return showNotice("All done. Thank you!", "Every answer is saved. You can close this page.");
  const href = `https://app.prolific.com/submissions/complete?cc=${encodeURIComponent(code)}`;
  showNotice(
    "All done. Thank you!",
    "Every answer is saved. Your completion code is",
    element("code", { class: "completion" }, code),
    element("a", { class: "button primary", href }, "Return to Prolific"),
  );
}

function showEnded(reason) {
  ended = true;
  const unsaved = outbox.entries().length;
  showTrouble("");
  showNotice("No further answers", unsaved ? `${reason} Answers that could not be saved: ${unsaved}.` : reason);
  byId("saved").textContent = "";
}

function showTrouble(sentence) {
  Object.assign(byId("connection"), { textContent: sentence, hidden: !sentence });
}

function showSaved() {
  const waiting = outbox.entries().length;
  if (config.token && (waiting || byId("saved").textContent)) {
    byId("saved").textContent = waiting ? `${waiting} not saved yet` : "Saved";
  }
}

// Answers

/** Seconds on this task while the page was visible. */
function tick(visible = !document.hidden) {
  const now = performance.now();
  if (visible) current.seconds += (now - current.since) / 1000;
  current.since = now;
  return Math.round(current.seconds * 10) / 10;
}

function changed() {
  const { task, view } = current;
  const body = { revision: task.revision, draft: { ...view.read(), seconds: tick() } };
  storage.set(`draft:${task.id}`, body);
  byId("hint").textContent = "";
  clearTimeout(draftTimer);
  // For going on from another device. If it fails, the copy on this one still serves.
  draftTimer = setTimeout(() => server.once("PUT", `${task.id}/draft/`, body).catch(() => {}), DRAFT_DELAY);
}

function submit() {
  if (!current) return;
  const { task, view, saved } = current;
  if ((byId("hint").textContent = view.controls.problem())) return;
  const answer = view.read();
  clearTimeout(draftTimer);
  if (JSON.stringify(answer) !== saved) {
    const body = { ...answer, ...view.proof?.(), revision: task.revision, seconds: tick() };
    outbox.add({ id: task.id, number, answer, body });
    Object.assign(task, { answer, revision: task.revision + 1, draft: undefined });
    storage.remove(`draft:${task.id}`);
  } else if (task.draft || storage.get(`draft:${task.id}`)) {
    changed(); // a change that was taken back must not return as a draft
  }
  go(number + 1);
}

async function deliver(entry, isPending) {
  let reply = await server.request("PUT", `${entry.id}/`, entry.body);
  while (reply.status === 409 && isPending() && (await wantsToReplace(entry.number))) {
    reply = await server.request("PUT", `${entry.id}/`, { ...entry.body, revision: reply.data.revision });
  }
  if (reply.status === 200) {
    const task = tasks.get(entry.number);
    if (task?.revision === entry.body.revision + 1) task.revision = reply.revision;
    return remember(reply.data);
  }
  tasks.delete(entry.number);
  if (reply.status === 409) return;
  storage.set(`draft:${entry.id}`, { revision: entry.body.revision, draft: entry.answer });
  // After this entry has left the outbox, so that the task is not taken for answered.
  setTimeout(async () => {
    await go(entry.number);
    byId("hint").textContent = `This answer was not saved: ${reply.data.detail}`;
  });
}

function wantsToReplace(taskNumber) {
  const dialog = byId("conflict");
  dialog.querySelector("span").textContent = taskNumber;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "replace")));
}

// Input

const back = () => number > 1 && go(number - 1);

function press(event) {
  const key = event.key.toLowerCase();
  const open = document.querySelector("dialog[open]");
  if (event.ctrlKey || event.metaKey || event.altKey || open?.id === "conflict") return false;
  const onButton = event.target.closest("button, a") && (key === "enter" || key === " ");
  if (event.repeat && !key.startsWith("arrow")) return !open && key !== "tab"; // a held key must not answer
  if (key === "g" || key === "?" || (open && key === "enter")) toggleGuidelines();
  else if (open || onButton) return false;
  else if (key === "enter") submit();
  else if (key === "b") back();
  else return current?.view.controls.press(key);
  return true;
}

document.addEventListener("keydown", (event) => {
  document.body.classList.add("keyboard");
  if (press(event)) event.preventDefault();
});
document.addEventListener("pointerdown", () => document.body.classList.remove("keyboard"));
document.addEventListener("visibilitychange", () => current && tick(document.hidden));
addEventListener("beforeunload", (event) => !ended && outbox.entries().length && event.preventDefault());
byId("next").onclick = submit;
byId("back").onclick = back;
byId("open-guidelines").onclick = () => toggleGuidelines();
byId("guidelines").onclose = () => storage.set("briefed", true);

// Start

const revising = Number(location.hash.slice(1));
const pending = new Set(outbox.entries().map((entry) => entry.number));
outbox.flush();
showNotice("One moment", "Your task is on its way.");
const { data } = await server.request("GET", "");
remember(data);
let first = data.task?.number ?? total + 1;
while (pending.has(first)) first++;
await go(Number.isInteger(revising) && revising >= 1 && revising < first ? revising : first);
if (current && number === 1 && !current.task.answer && !storage.get("briefed")) toggleGuidelines();
