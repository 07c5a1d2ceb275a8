// Small behaviours of the researcher's pages, switched on by data attributes.

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  if (button?.dataset.copy) {
    button.previousElementSibling.select();
    // The clipboard exists on HTTPS and loopback only. Elsewhere the link is left selected.
    await navigator.clipboard?.writeText(button.dataset.copy);
    button.textContent = navigator.clipboard ? "Copied" : "Press Ctrl+C";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
});

document.addEventListener("change", (event) => {
  if ("resubmit" in event.target.dataset) event.target.form.submit();
});

// A second click on Import or Launch would only earn an error page.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
