// Sends a form without leaving the page, so that what is typed in the others stays.
"use strict";

function showOutcome(form, url, html) {
  outcome = url.searchParams.get("outcome");
  const refused = html.includes(`id="refusal-${outcome}"`);
  if (!refused) {
    form.removeAttribute("data-refused");
    form.reset();
  }
  if (location.pathname !== url.pathname) return location.assign(url);
  show(html, form);
  // Again, since until now its defaults may have been what was typed before a refusal.
  if (!refused) form.reset();
  $(`#refusal-${outcome}`)?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[method=post]")) return;
  event.preventDefault();
  if (form.ariaBusy) return toast("Still working on it…");
  const fields = new FormData(form, event.submitter);
  const body = form.matches("[enctype]") ? fields : new URLSearchParams(fields);
  const address = event.submitter?.getAttribute("formaction") || form.getAttribute("action");
  const texts = form.querySelectorAll("textarea, input[type=text]");
  form.ariaBusy = "true";
  for (const field of texts) field.readOnly = true;
  try {
    const response = await fetch(address, { method: "POST", body, cache: "no-store" });
    const html = await response.text();
    form.ariaBusy = null;
    if (response.redirected) showOutcome(form, new URL(response.url), html);
    else toast(html, 8000);
  } catch {
    $("#lost").hidden = false;
  } finally {
    form.ariaBusy = null;
    for (const field of texts) field.readOnly = false;
  }
});

document.addEventListener("click", (event) => {
  // A double click's second half may land on the button that has taken the first one's place.
  if (event.detail > 1 && event.target.closest("button")?.form?.matches("[method=post]")) event.preventDefault();
  if (event.target.id !== "dismiss") return;
  event.preventDefault();
  outcome = null;
  $("#outcome").remove();
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "select-all") {
    for (const box of document.querySelectorAll("#rows input")) box.checked = target.checked;
  }
  for (const kept of document.querySelectorAll(".outdated")) if (!holdsInput(kept)) kept.remove();
});

document.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches("textarea")) {
    target.form.requestSubmit(target.form.querySelector("button.primary"));
  }
});

// The tab keeps unsent input for Back and reload. The hidden fields go with it, as they say what the
// person saw when they began; the browser's own restoring would pair old text with new ones.
const unsentKey = () => `unsent:${location.pathname}${location.search}`;

addEventListener("pagehide", () => {
  // diff.js keeps a request for changes, which goes along to other addresses.
  const unsent = [...document.querySelectorAll("form[method=post]:not(#request-changes)")]
    .filter(holdsInput)
    .map((form) => [form.getAttribute("id"), [...new FormData(form)]]);
  if (unsent.length) sessionStorage[unsentKey()] = JSON.stringify(unsent);
  else delete sessionStorage[unsentKey()];
});

document.addEventListener("DOMContentLoaded", () => {
  const unsent = JSON.parse(sessionStorage[unsentKey()] || "[]");
  delete sessionStorage[unsentKey()];
  if (performance.getEntriesByType("navigation")[0].type === "navigate") return;
  for (const [id, entries] of unsent) {
    const typed = new URLSearchParams(entries);
    for (const field of document.getElementById(id)?.elements || []) {
      if (field.type === "checkbox") field.checked = typed.getAll(field.name).includes(field.value);
      else if (typed.has(field.name) && !field.matches("button, [type=file]")) field.value = typed.get(field.name);
    }
  }
});
