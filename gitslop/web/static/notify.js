// Tells of each thing that needs a person, once, if they turn that on. Of a repository's tabs only
// the one that holds its lock asks, and what was told is kept where the next one finds it.
"use strict";

const NOTICES_MS = 4000;
const MOST_AT_ONCE = 4;

const toldKey = () => `told:${$("#notify").dataset.repository}`;
const isNotifying = () => toldKey() in localStorage && Notification.permission === "granted";

function showNotifying() {
  if ($("#notify")) $("#notify").ariaPressed = String(isNotifying());
}

function tell({ key, title, body, url }) {
  new Notification(title, { body, tag: key }).onclick = () => window.open(url);
}

async function switchNotifying() {
  if (isNotifying()) delete localStorage[toldKey()];
  else if ((await Notification.requestPermission()) === "granted") {
    // What waits already is on the page.
    const waiting = await (await fetch($("#notify").dataset.notices)).json();
    localStorage[toldKey()] = JSON.stringify(waiting.map((each) => each.key));
  } else toast("The browser blocks notifications from this address; allow them in its settings", 6000);
  showNotifying();
}

// Returns the version that it has dealt with.
async function tellOfNew(version) {
  const { notices, home } = $("#notify").dataset;
  const response = await fetch(notices, { headers: { "If-None-Match": version }, cache: "no-store" });
  if (!response.ok) return version;
  const waiting = await response.json();
  if (!isNotifying()) return "";
  const told = new Set(JSON.parse(localStorage[toldKey()]));
  const fresh = waiting.filter((each) => !told.has(each.key));
  localStorage[toldKey()] = JSON.stringify(waiting.map((each) => each.key));
  if (fresh.length <= MOST_AT_ONCE) fresh.forEach(tell);
  else tell({ key: fresh[0].key, title: `${fresh.length} more things need you`, body: fresh[0].title, url: home });
  return response.headers.get("ETag");
}

document.addEventListener("DOMContentLoaded", () => {
  if (!$("#notify")) return;
  if (!window.Notification || !navigator.locks) return root.classList.add("no-notifications");
  showNotifying();
  document.addEventListener("updated", showNotifying);
  window.addEventListener("storage", showNotifying);
  document.addEventListener("click", ({ target }) => target.closest("#notify") && switchNotifying());
  navigator.locks.request(toldKey(), async () => {
    for (let version = ""; ; ) {
      await new Promise((wake) => setTimeout(wake, NOTICES_MS));
      // The page itself says when the console isn't answering.
      if (isNotifying()) version = await tellOfNew(version).catch(() => "");
    }
  });
});
