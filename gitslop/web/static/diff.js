// A request for changes, with notes on lines. The tab keeps it until it is sent, so that it outlasts
// a reload, a refusal, and a look at another commit or a newer head.
"use strict";

const notesKey = () => `notes:${$("#review").dataset.ticket}`;
const draftKey = () => `draft:${$("#review").dataset.ticket}`;
const savedNotes = () => JSON.parse(sessionStorage[notesKey()] || "{}");
const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
const keyOf = ({ path, blob, line, removed }) => JSON.stringify([path, blob, line, removed]);

function saveNote(place, text) {
  const notes = savedNotes();
  if (text) notes[keyOf(place)] = { ...place, text };
  else delete notes[keyOf(place)];
  sessionStorage[notesKey()] = JSON.stringify(notes);
  listNotes();
}

function placeOf(button) {
  const side = button.dataset.new ? "new" : "old";
  const file = button.closest(".file").dataset;
  const line = Number(button.dataset[side]);
  return { path: file[`${side}Path`], blob: file[`${side}Blob`], line, removed: side === "old" };
}

function buttonAt({ path, blob, line, removed }) {
  const side = removed ? "old" : "new";
  const file = $(`.file[data-${side}-blob="${blob}"][data-${side}-path="${CSS.escape(path)}"]`);
  return file?.querySelector(`button[data-${side}="${line}"]${removed ? '[data-new=""]' : ""}`);
}

// Returns the box under the button's line, and makes it if there is none.
function boxAt(button) {
  const row = button.parentElement;
  if (row.nextElementSibling?.matches("textarea")) return row.nextElementSibling;
  const place = placeOf(button);
  const label = `What must change in line ${place.line}`;
  const box = made("textarea", { rows: 2, ariaLabel: label, placeholder: label });
  box.value = savedNotes()[keyOf(place)]?.text || "";
  box.addEventListener("input", () => saveNote(place, box.value));
  box.addEventListener("keydown", (event) => {
    event.stopPropagation(); // It belongs to no form, and its keys are no shortcuts.
    if (event.key !== "Escape" && !(event.key === "Enter" && (event.ctrlKey || event.metaKey))) return;
    button.focus();
    if (!box.value) box.remove();
  });
  row.after(box);
  return box;
}

// All the notes that would be sent, those on lines that this page doesn't show included.
function listNotes() {
  const items = Object.values(savedNotes()).map((note) => {
    const remove = made("button", { type: "button", className: "plain push", textContent: "Remove" });
    remove.addEventListener("click", () => {
      if (buttonAt(note)) boxAt(buttonAt(note)).remove();
      saveNote(note, "");
    });
    const item = made("div", { className: "line small" });
    const text = made("span", { className: "one-line muted", textContent: note.text });
    item.append(made("code", { textContent: `${note.path}:${note.line}` }), remove, text);
    return item;
  });
  $("#line-notes")?.replaceChildren(...items);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".hunk button") && placeOf(target).blob && $("#line-notes")) boxAt(target).focus();
});

// One line of each file is a stop for Tab, and the arrow keys go on from there.
document.addEventListener("keydown", (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by || !event.target.matches(".hunk button")) return;
  event.preventDefault();
  step([...document.querySelectorAll(".hunk button")], by);
});

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.matches("#request-changes")) formData.set("lines", JSON.stringify(Object.values(savedNotes())));
}, true);

document.addEventListener("input", ({ target }) => {
  if (target.matches("#request-changes-changes")) sessionStorage[draftKey()] = target.value;
});

// A form is reset once it has been carried out.
document.addEventListener("reset", ({ target }) => {
  if (!target.matches("#request-changes")) return;
  delete sessionStorage[notesKey()];
  delete sessionStorage[draftKey()];
  for (const box of document.querySelectorAll(".hunk textarea")) box.remove();
});

// A long diff opens with only its first lines in colour.
async function addColours({ dataset }) {
  const address = dataset.colours;
  delete dataset.colours;
  const html = await fetch(address).then((response) => response.text(), () => "");
  const coloured = new DOMParser().parseFromString(html, "text/html").querySelectorAll(".hunk code");
  document.querySelectorAll(".hunk code").forEach((line, at) => {
    if (line.textContent === coloured[at]?.textContent && !line.isEqualNode(coloured[at])) line.replaceWith(coloured[at]);
  });
}

function prepareDiff() {
  if (!$("#review")) return;
  if ($("[data-colours]")) addColours($("[data-colours]"));
  for (const file of document.querySelectorAll(".file")) file.querySelector("button[data-new]")?.removeAttribute("tabindex");
  for (const button of Object.values(savedNotes()).map(buttonAt)) if (button) boxAt(button);
  const draft = $("#request-changes-changes");
  if (draft && !draft.value) draft.value = sessionStorage[draftKey()] || "";
  if (!$("#line-notes > *")) listNotes();
}
document.addEventListener("DOMContentLoaded", prepareDiff);
document.addEventListener("updated", prepareDiff);
