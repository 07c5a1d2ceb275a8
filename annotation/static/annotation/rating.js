// The rating task: the message stays in view while each response is scored and one is picked.

import { Choices } from "./choices.js";
import { card, conversation, element, text } from "./dom.js";
import { explanation, toggleGuidelines } from "./guidelines.js";

function scale({ low, high, labels }) {
  return Array.from({ length: high - low + 1 }, (_, step) => {
    const value = low + step;
    const named = high - low === 1 && labels[value]; // a yes-or-no question shows its words
    return { value, label: named || value, title: labels[value], keys: [String(value)] };
  });
}

function heading(name, topic) {
  const button = { type: "button", class: "link", tabindex: -1, title: "What this means" };
  return element("div", {}, element("button", { ...button, onclick: () => toggleGuidelines(topic) }, name));
}

export function createView(task, { criteria, pick }, onChange) {
  const help = element("section", { class: "card stack help" });
  const scoreRows = task.responses.length * criteria.length;
  const choices = new Choices(
    () => (showPick(), onChange()),
    (row) => help.replaceChildren(...explanation(row < scoreRows ? row % criteria.length : "pick")),
  );
  const rows = task.responses.map((_, n) =>
    criteria.map((one, topic) => choices.add(`${one.name} of response ${n + 1}`, heading(one.name, topic), scale(one))),
  );
  const cards = task.responses.map((one, n) =>
    card(`Response ${n + 1}`, "response", text(one.text), element("div", {}, ...rows[n].map((row) => row.node))),
  );
  // A phone has no room for the explanation beside the task, so it gets the scale's anchors.
  const anchors = new Set(criteria.map(({ labels }) => Object.entries(labels).map((pair) => pair.join(" = ")).join(" · ")));
  if (anchors.size === 1) cards[0].append(element("small", { class: "anchors" }, ...anchors));
  const positions = cards.map((_, n) => ({ value: n, label: n + 1, keys: [String(n + 1)] }));
  const best = pick && choices.add("Most Supportive", heading("Response", "pick"), positions);
  const picked = text("", "muted");

  function showPick() {
    cards.forEach((node, n) => node.classList.toggle("picked", n === best.value));
    picked.textContent = task.responses[best.value]?.text ?? "Which would you be gladdest to get?";
  }

  showPick();
  return {
    controls: choices,
    node: element(
      "div",
      { class: "split" },
      element("div", { class: "aside stack" }, conversation(task.turns), help),
      element("div", { class: "stack" }, ...cards, best && card("Most Supportive", "", picked, best.node)),
    ),
    read: () => ({
      scores: rows.map((own) => Object.fromEntries(criteria.map(({ key }, n) => [key, own[n].value]))),
      best: best.value,
    }),
    write(answer) {
      rows.forEach((own, n) => criteria.forEach(({ key }, c) => (own[c].value = answer.scores?.[n]?.[key])));
      if (best) best.value = answer.best;
      showPick();
    },
  };
}
