// The study form: adding a criterion or a round, taking a planned design, and keeping the primary comparison in step with the rest.

import { byId } from "./dom.js";

const questions = byId("id_criterion");

for (const button of document.querySelectorAll("[data-add]")) {
  button.addEventListener("click", () => {
    const name = button.dataset.add;
    const number = byId(`id_${name}-TOTAL_FORMS`).value++;
    byId(name).insertAdjacentHTML("beforeend", byId(`blank-${name}`).innerHTML.replaceAll("__prefix__", number));
    byId(name).lastElementChild.querySelector("input, select").focus();
    questions?.add(new Option("New criterion", `${name}-${number}`));
  });
}

byId("criteria")?.addEventListener("input", ({ target }) => {
  if (!target.name.endsWith("-name")) return;
  const form = target.closest("[data-criterion]");
  form.querySelector("summary strong").textContent = target.value;
  questions.querySelector(`[value="${form.dataset.criterion}"]`).text = target.value;
});

// The planner's designs carry the values of the fields that they set.
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.fill) return;
  for (const [name, value] of Object.entries(JSON.parse(target.dataset.fill))) byId(`id_${name}`).value = value ?? "";
  byId("work-out").click();
});

// Without a primary comparison a small study can confirm little, so the first two systems are proposed.
const sides = [byId("id_a"), byId("id_b")];
let proposing = sides[0]?.value === "";
document.addEventListener("change", ({ target }) => {
  if (sides.includes(target)) proposing = false;
  if (!proposing || !["systems", "baseline"].includes(target.name)) return;
  const ticked = [...document.querySelectorAll("[name=systems]:checked")].map((box) => box.value);
  ticked.sort((a, b) => (b === byId("id_baseline")?.value) - (a === byId("id_baseline")?.value));
  sides.forEach((side, n) => (side.value = ticked.length > 1 ? ticked[n] : ""));
});
