// The study form: adding a criterion, and keeping its name in the primary comparison's list up to date.

const list = document.getElementById("criteria");
const choices = document.getElementById("id_criterion");

document.getElementById("add-criterion")?.addEventListener("click", () => {
  const total = document.getElementById("id_criteria-TOTAL_FORMS");
  const number = total.value++;
  list.insertAdjacentHTML("beforeend", document.getElementById("blank-criterion").innerHTML.replaceAll("__prefix__", number));
  choices.add(new Option("New criterion", `criteria-${number}`));
  list.lastElementChild.querySelector("input").focus();
});

list?.addEventListener("input", ({ target }) => {
  if (!target.name.endsWith("-name")) return;
  const form = target.closest("[data-criterion]");
  form.querySelector("summary strong").textContent = target.value;
  choices.querySelector(`[value="${form.dataset.criterion}"]`).text = target.value;
});
