// The theme switch, copying, and the jump to a ticket. Every page works without the scripts.
"use strict";

const root = document.documentElement;
const $ = (selector) => document.querySelector(selector);

root.classList.add("scripted");
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = localStorage.theme = next === system ? "" : next;
}

function toast(text, ms = 1800) {
  $("#toast").textContent = text;
  setTimeout(() => ($("#toast").textContent = ""), ms);
}

async function copy(button) {
  const code = button.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    toast("Copied");
  } catch {
    getSelection().selectAllChildren(code);
    toast("Selected; press Ctrl-C to copy");
  }
}

let suggested = Promise.resolve();
function suggest() {
  const form = $("#jump form");
  const typed = form.q.value;
  suggested = fetch(`${form.dataset.suggestions}?${new URLSearchParams(new FormData(form))}`)
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "")
    .then((html) => {
      if (form.q.value === typed) $("#suggestions").innerHTML = html;
    });
}

function openJump() {
  if (!$("#jump").open) $("#jump").showModal();
  $("#jump input").select();
  suggest();
}

function step(elements, by) {
  const at = elements.findIndex((each) => each.contains(document.activeElement));
  elements[Math.max(0, Math.min(at + by, elements.length - 1))]?.focus();
}

document.addEventListener("keydown", (event) => {
  const command = event.ctrlKey || event.metaKey;
  const all = (selector) => [...document.querySelectorAll(selector)];
  if (command && event.key.toLowerCase() === "k") openJump();
  else if ($("#jump").open) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return event.key.length === 1 && !command ? $("#jump input").focus() : undefined;
    step(all("#jump input, #jump a"), by);
  } else if (command || event.altKey || event.target.matches("input:not([type=checkbox]), select, textarea")) return;
  else if (event.key === "/") ($("main input[type=search]") || { focus: openJump }).focus();
  else if (event.key === "j" || event.key === "k") {
    const links = all("main a.name").filter((link) => link.checkVisibility());
    step(links, event.key === "j" ? 1 : -1);
  } else return;
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest(".command")) copy(target.closest(".command"));
  if (target.closest("#theme")) switchTheme();
  if (target.closest("#open-jump")) openJump();
  if (target.id === "jump") target.close();
  if (!target.closest("#switcher")) $("#switcher")?.removeAttribute("open");
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("#jump input")) suggest();
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.matches("[method=post]")) return;
  event.preventDefault();
  if (form.closest("#jump")) await suggested;
  const filled = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const first = form.querySelector("#suggestions a");
  location.href = first?.href || form.action.split("?")[0] + (filled.size ? `?${filled}` : "");
});

// After Back, a form of filters would hold what was typed for the page that followed.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) for (const form of document.querySelectorAll("form.filters")) form.reset();
});

// Shows the whole page in place of the cut one, with what the person was reading where it was.
async function showAll(link) {
  const place = link.previousElementSibling || link.parentElement;
  const holder = link.parentElement.closest("[id]");
  const html = await (await fetch(link.href)).text();
  const tops = new Map([place, holder].map((each) => [each, each.getBoundingClientRect().top]));
  history.replaceState(null, "", link.href.split("#")[0]);
  show(html);
  const [kept, top] = [...tops].find(([each]) => each.isConnected) || [];
  if (kept) scrollBy(0, kept.getBoundingClientRect().top - top);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.show-all, a.rest");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showAll(link).catch(() => (location.href = link.href));
});

document.addEventListener("DOMContentLoaded", () => {
  $(".canvas .focus")?.scrollIntoView({ block: "nearest", inline: "center" });
});
