// Keeps the page current, and adds the theme switch, copying, and the jump to a ticket.
// Every page works without it.
"use strict";

const root = document.documentElement;
const $ = (selector) => document.querySelector(selector);
const POLL_MS = 700;
const POLL_HIDDEN_MS = 5000;

root.classList.add("scripted");
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = localStorage.theme = next === system ? "" : next;
}

// Make `node` like `fresh`, keeping the nodes that stay, and with them focus, scroll and selection.
function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.isEqualNode(fresh)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || node.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
    else node.removeAttribute(name);
  }
  const kind = (child) => `${child.nodeName}#${child.id || ""}`;
  const spare = Map.groupBy(node.childNodes, kind);
  const pairs = [...fresh.childNodes].map((child) => [spare.get(kind(child))?.shift(), child]);
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = node.firstChild;
  for (const [kept, child] of pairs) {
    if (kept) morph(kept, child);
    if (kept && kept === next) next = next.nextSibling;
    else node.insertBefore(kept || child, next);
  }
}

function show(page) {
  const focused = document.activeElement;
  const place = focused.closest("#page [id]")?.id;
  morph($("#page"), page.querySelector("#page"));
  document.title = page.title;
  if (document.activeElement === focused) return;
  // Its row moved, perhaps to another list.
  const row = document.getElementById(place);
  const again = focused.isConnected ? focused : row?.querySelector("a, button");
  again?.focus({ preventScroll: true });
}

let timer;
async function poll() {
  timer = null;
  try {
    const headers = { "If-None-Match": $("#page").dataset.version };
    const response = await fetch(location.href, { headers, cache: "no-store" });
    if (response.status !== 304) {
      show(new DOMParser().parseFromString(await response.text(), "text/html"));
    }
    $("#lost").hidden = true;
  } catch {
    $("#lost").hidden = false;
  }
  timer = setTimeout(poll, document.hidden ? POLL_HIDDEN_MS : POLL_MS);
}

document.addEventListener("visibilitychange", () => {
  if (document.hidden || !timer) return;
  clearTimeout(timer);
  poll();
});

async function copy(button) {
  const code = button.querySelector("code");
  const toast = $("#toast");
  try {
    await navigator.clipboard.writeText(code.textContent);
    toast.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code);
    toast.textContent = "Selected; press Ctrl-C to copy";
  }
  setTimeout(() => (toast.textContent = ""), 1800);
}

let suggested = Promise.resolve();
function suggest() {
  const form = $("#jump form");
  const typed = form.q.value;
  suggested = fetch(`${form.dataset.suggestions}?${new URLSearchParams({ q: typed })}`)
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
  } else if (command || event.altKey || event.target.matches("input, select")) return;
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
  event.preventDefault();
  const form = event.target;
  if (form.closest("#jump")) await suggested;
  const filled = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const first = form.querySelector("#suggestions a");
  location.href = first?.href || form.action + (filled.size ? `?${filled}` : "");
});

document.addEventListener("DOMContentLoaded", () => {
  $(".canvas .focus")?.scrollIntoView({ block: "nearest", inline: "center" });
  timer = setTimeout(poll, POLL_MS);
});
