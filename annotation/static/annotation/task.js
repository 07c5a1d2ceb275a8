// A rater's page: which task is on screen, its draft, and what becomes of each answer.
// A protocol's module supplies createView(task, config, onChange, server) -> {node, controls, read, write}.

import { byId } from "./dom.js";
import { announceGuidelines, toggleGuidelines } from "./guidelines.js";
import { listenForKeys } from "./keys.js";
import { doneNotice, notice } from "./notices.js";
import { Outbox } from "./outbox.js";
import { PreviewServer, Server } from "./server.js";
import { Storage } from "./storage.js";

const DRAFT_DELAY = 1500;
const ROUND_POLL = 5000;

const config = JSON.parse(byId("config").textContent);
const { createView } = await import(`./${config.protocol}.js`);
const storage = new Storage(config.token && `empathy:${config.token}:`);
const server = config.preview ? new PreviewServer(config.preview) : new Server(config, showTrouble, showEnded);
const outbox = new Outbox(storage, deliver, showSaved);

const tasks = new Map(); // by number
let total = config.total;
let number = 0; // on screen; total + 1 is the end
let current = null; // {task, view, saved, seconds, since} while a task is on screen
let draftTimer, pollTimer;
let ended = false;
let lostOne = false; // an answer came too late for its task

// Tasks

/** A task already held keeps its revision, which is what reveals an answer from another tab. */
function remember({ task, next }) {
  for (const one of [task, next]) {
    if (!one) continue;
    total = one.total; // it changes at a launch, and when rounds open or work is reassigned
    if (one.guidelines > config.guidelines) updateGuidelines();
    const held = tasks.get(one.number);
    if (one.skipped) {
      tasks.set(one.number, one);
      continue;
    }
    if (held?.id === one.id) {
      // What other people can change is taken over: corrected sentences, suggestions, a closed round.
      const shared = ({ sentences, suggested, locked }) => ({ sentences, suggested, locked });
      if (JSON.stringify(shared(held)) === JSON.stringify(shared(one))) continue;
      Object.assign(held, shared(one));
      if (current?.task === held) showTask(held);
      continue;
    }
    for (const { id, answer, body } of outbox.entries()) {
      if (id === one.id) Object.assign(one, { answer, skipped: body.skip, revision: body.revision + 1, draft: undefined });
    }
    tasks.set(one.number, one);
    if (current?.task.number === one.number) showTask(one); // the one on screen was handed to someone else
  }
}

async function updateGuidelines() {
  const { data } = await server.request("GET", "guidelines/");
  if (data.version <= config.guidelines) return;
  config.guidelines = data.version;
  announceGuidelines(data.text);
}

async function load(wanted) {
  if (!tasks.has(wanted)) remember((await server.request("GET", `?number=${wanted}`)).data);
  return tasks.get(wanted);
}

/** A skipped task is never shown again: it is passed over, in the direction of `step`. */
async function go(wanted, step = 1) {
  if (ended) return;
  if (wanted < 1) return go(1);
  number = wanted;
  if (wanted > total) return finish();
  if (!tasks.has(wanted)) showNotice("One moment", "The next task is on its way.");
  const task = tasks.get(wanted) ?? (await load(wanted));
  if (number !== wanted || ended) return;
  if (task?.skipped) go(wanted + step, step);
  else if (task) showTask(task);
  else go(total + 1); // it was handed to someone else, so ask what is left
}

/** The end is shown only when every answer is acknowledged. */
async function finish() {
  showNotice("Saving your answers", "Please keep this page open.");
  await outbox.flush();
  await lookForWork(number);
}

async function lookForWork(end) {
  const { data } = await server.request("GET", "");
  if (number !== end || current) return; // the rater went back meanwhile
  if (!data.task && (data.step || config.crowd)) return location.reload(); // the survey, or the way out
  // Rounds may have closed and work may have moved, so nothing held is current.
  if (data.task || data.closed_rounds) tasks.clear();
  if (data.task) return remember(data), go(data.task.number);
  const done = doneNotice(data, config, lostOne);
  if (!done.isEqualNode(byId("stage").firstChild)) present(done);
  clearTimeout(pollTimer);
  if (data.more) pollTimer = setTimeout(lookForWork, ROUND_POLL, end);
}

// The screen

function present(node) {
  byId("stage").replaceChildren(node);
  byId("count").textContent = number && number <= total ? `${number} of ${total}` : "";
  Object.assign(byId("progress"), { max: total || 1, value: Math.max(0, number - 1) });
  byId("back").disabled = ended || number <= 1;
  byId("next").hidden = !current;
  byId("skip").hidden = !config.skipping || !current || Boolean(current.task.revision);
  byId("hint").textContent = "";
  // Only a revision needs its place kept; otherwise a reload should find the first open task.
  history.replaceState(null, "", current?.task.answer && !config.preview ? `#${number}` : location.pathname);
  scrollTo(0, 0);
}

function showTask(task) {
  const view = createView(task, config, changed, server);
  if (task.answer) view.write(task.answer);
  const saved = task.answer && JSON.stringify(view.read());
  const local = storage.get(`draft:${task.id}`);
  const draft = local?.revision === task.revision && !task.locked ? local.draft : task.draft;
  if (draft) view.write(draft);
  current = { task, view, saved, seconds: draft?.seconds ?? 0, since: performance.now() };
  present(view.node);
  for (const { parentNode: box } of view.node.querySelectorAll(".aside .turns")) {
    box.onscroll = () => box.firstChild.toggleAttribute("data-more", box.scrollTop > 8);
    box.scrollTop = box.scrollHeight; // the last turn is the one being answered
  }
  view.controls.start();
  if (number < total && !outbox.entries().length) load(number + 1);
}

function showNotice(title, sentence) {
  current = null;
  present(notice(title, sentence));
}

function showEnded({ code, detail: reason }) {
  ended = true;
  // The link itself knows what comes next: a step, or a way out for someone whose study has closed.
  if (code === "step" || (code === "closed" && config.crowd)) return location.reload();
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
  if (task.locked) return go(number + 1);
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

function askToSkip() {
  const dialog = byId("skipping");
  const { task } = current;
  dialog.querySelector("form").reset();
  dialog.returnValue = "";
  dialog.showModal();
  dialog.onclose = async () => {
    if (!dialog.returnValue || current?.task !== task) return;
    clearTimeout(draftTimer);
    const body = { skip: dialog.returnValue, comment: dialog.querySelector("textarea").value, revision: 0 };
    outbox.add({ id: task.id, number, body });
    Object.assign(task, { skipped: true, revision: 1 });
    storage.remove(`draft:${task.id}`);
    // What follows is fetched afresh, since it could be the same item again.
    const following = number + 1;
    for (const [n, held] of tasks) if (!held.revision) tasks.delete(n);
    showNotice("One moment", "The next task is on its way.");
    await outbox.flush();
    if (number === following - 1) go(following);
  };
}

async function deliver(entry, isPending) {
  const body = { ...entry.body, in_hand: true }; // so that it is saved during a pause too
  let reply = await server.request("PUT", `${entry.id}/`, body);
  while (reply.status === 409 && isPending() && (await wantsToReplace(entry.number))) {
    reply = await server.request("PUT", `${entry.id}/`, { ...body, revision: reply.data.revision });
  }
  if (reply.status === 200) {
    const task = tasks.get(entry.number);
    if (task?.revision === entry.body.revision + 1) task.revision = reply.revision;
    return remember(reply.data);
  }
  tasks.delete(entry.number);
  if (reply.status === 409) return;
  const gone = reply.status !== 400; // its round has closed, or it was handed to someone else
  lostOne ||= gone;
  if (!gone && entry.answer) storage.set(`draft:${entry.id}`, { revision: entry.body.revision, draft: entry.answer });
  // After this entry has left the outbox, so that the task is not taken for answered.
  setTimeout(async () => {
    await go(gone ? total + 1 : entry.number);
    byId("hint").textContent = `Your answer to task ${entry.number} was not saved. ${reply.data.detail}`;
    byId("saved").textContent = "";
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

const back = () => number > 1 && go(number - 1, -1);

listenForKeys({ enter: submit, b: back }, () => current?.view.controls);
document.addEventListener("visibilitychange", () => current && tick(document.hidden));
addEventListener("beforeunload", (event) => !ended && outbox.entries().length && event.preventDefault());
byId("next").onclick = submit;
byId("back").onclick = back;
byId("skip").onclick = askToSkip;
byId("guidelines").onclose = () => storage.set("briefed", config.guidelines ?? 1);

// Start

const revising = Number(location.hash.slice(1));
const pending = new Set(outbox.entries().map((entry) => entry.number));
outbox.flush();
showNotice("Waiting for your task", "It appears here by itself.");
const { data } = await server.request("GET", "");
remember(data);
let first = data.task?.number ?? total + 1;
while (pending.has(first)) first++;
await go(Number.isInteger(revising) && revising >= 1 && revising < first ? revising : first);
const briefed = storage.get("briefed");
if (current && briefed && briefed < config.guidelines) announceGuidelines();
else if (current && number === 1 && !current.task.answer && !briefed && !config.briefed) toggleGuidelines();
