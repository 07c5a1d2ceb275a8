// The A/B task: a conversation, two responses, and first / second / tie for each criterion.

import { Choices } from "./choices.js";
import { card, conversation, element, text } from "./dom.js";

const OPTIONS = [
  { value: 0, label: "First", keys: ["1"], hint: "1" },
  { value: 1, label: "Second", keys: ["2"], hint: "2" },
  { value: "tie", label: "Tie", keys: ["t", "3"], hint: "T" },
];

export function createView(task, { criteria }, onChange) {
  const choices = new Choices(onChange);
  const rows = criteria.map(({ name, definition }) => {
    const heading = element("div", {}, element("strong", {}, name), element("small", {}, definition));
    return choices.add(name, heading, OPTIONS);
  });
  const responses = task.responses.map((one, n) => card(`${OPTIONS[n].label} response`, "response", text(one.text)));
  const questions = element("div", { class: "card" }, ...rows.map((row) => row.node));
  return {
    controls: choices,
    node: element(
      "div",
      { class: "split" },
      element("div", { class: "aside stack" }, conversation(task.turns)),
      element("div", { class: "stack" }, element("div", { class: "pair" }, ...responses), questions),
    ),
    read: () => ({ choices: Object.fromEntries(criteria.map(({ key }, n) => [key, rows[n].value])) }),
    write: (answer) => criteria.forEach(({ key }, n) => (rows[n].value = answer.choices?.[key])),
  };
}
