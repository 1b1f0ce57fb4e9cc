// Keeps the page current. An update leaves alone typed text, ticked boxes, focus and scroll.
"use strict";

const POLL_MS = 700;
const POLL_HIDDEN_MS = 5000;

function isChanged(field) {
  if (field.type === "checkbox" || field.type === "radio") return field.checked !== field.defaultChecked;
  if (field.matches("button, fieldset")) return false;
  if (!field.options) return field.value !== field.defaultValue;
  return field.selectedIndex !== Math.max(0, [...field.options].findIndex((each) => each.defaultSelected));
}

// Whether the node holds input to an action that hasn't been carried out.
function holdsInput(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return false;
  const isKept = (field) => field.checked || (field.matches("textarea, [type=text]") && field.value);
  const own = node.nodeName === "FORM" ? node.elements : node.querySelectorAll("input, textarea, select");
  return [node, ...own].some(
    (field) =>
      field.matches("input, textarea, select") &&
      field.form?.matches("[method=post]") &&
      (isChanged(field) || field.form.ariaBusy || (field.form.matches("[data-refused]") && isKept(field))),
  );
}

// Make `node` like `fresh`, keeping the nodes that stay, and with them focus, scroll and selection.
// `sent` is the form whose outcome `fresh` shows.
function morph(node, fresh, sent) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.dataset.keep && node.dataset.keep === fresh.dataset.keep) return;
  if (node.isEqualNode(fresh)) return;
  // Its hidden fields say what the person saw when they began, so they stay too.
  if (node.nodeName === "FORM" && node !== sent && holdsInput(node)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || node.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
    else node.removeAttribute(name);
  }
  // Not `child.id`, which in a form is the field of that name.
  const kind = (child) => `${child.nodeName}#${child.getAttribute?.("id") || ""}`;
  const spare = Map.groupBy(node.childNodes, kind);
  const pairs = [...fresh.childNodes].map((child) => [spare.get(kind(child))?.shift(), child]);
  const outdated = new Set();
  for (const unused of [...spare.values()].flat()) {
    if (holdsInput(unused)) outdated.add(unused);
    else unused.remove();
  }
  for (const each of outdated) each.classList.add("outdated");
  let next = node.firstChild;
  for (const [kept, child] of pairs) {
    while (outdated.has(next)) next = next.nextSibling;
    if (kept) morph(kept, child, sent);
    if (kept && kept === next) next = next.nextSibling;
    else node.insertBefore(kept || child, next);
  }
  // A field that was typed in and put back no longer follows its default by itself.
  if (node !== sent && node.matches("form[method=post]") && [...node.elements].some(isChanged)) node.reset();
}

function show(html, sent) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const focused = document.activeElement;
  const places = [];
  for (let at = focused.closest("#page [id]"); at; at = at.parentElement.closest("#page [id]")) {
    places.push(at.getAttribute("id"));
  }
  morph($("#page"), page.querySelector("#page"), sent);
  document.title = page.title;
  document.dispatchEvent(new Event("updated"));
  if (document.activeElement === focused) return;
  // Its row moved, perhaps to another list, or has gone.
  const row = places.map((id) => document.getElementById(id)).find(Boolean);
  const again = focused.isConnected ? focused : row?.querySelector("a, button");
  again?.focus({ preventScroll: true });
}

// The last action's outcome, which updates go on showing. It is kept out of the address bar.
let outcome = new URLSearchParams(location.search).get("outcome");

function withOutcome(address, id) {
  const url = new URL(address);
  if (id) url.searchParams.set("outcome", id);
  else url.searchParams.delete("outcome");
  return url;
}
if (outcome) history.replaceState(null, "", withOutcome(location.href, null));

let timer;
async function poll() {
  timer = null;
  try {
    const asked = outcome;
    // The page leaves out the parts that an update would pass by, such as a long diff.
    const kept = [...document.querySelectorAll("[data-keep]")].map((each) => each.dataset.keep);
    const headers = { "If-None-Match": $("#page").dataset.version, "X-Kept": kept.join(" ") };
    const response = await fetch(withOutcome(location.href, asked), { headers, cache: "no-store" });
    const html = await response.text();
    if (response.status !== 304 && asked === outcome && !root.matches(".holding")) show(html);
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

document.addEventListener("DOMContentLoaded", () => (timer = setTimeout(poll, POLL_MS)));
