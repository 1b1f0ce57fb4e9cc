// Moving a card by dragging or by keyboard. Both press one of the card's own buttons.
"use strict";

function buttonFor(card, lane) {
  return card.querySelector(`button[value$=" ${lane.id.replace("lane-", "")}"]`);
}

const lanes = () => [...document.querySelectorAll("#board > section")];
let dragged;

document.addEventListener("dragstart", ({ target }) => {
  dragged = target.closest?.(".tile");
  if (!dragged) return;
  root.classList.add("holding");
  for (const lane of lanes()) lane.classList.toggle("takes", Boolean(buttonFor(dragged, lane)));
});

document.addEventListener("dragover", (event) => {
  if (event.target.closest?.(".takes")) event.preventDefault();
});

document.addEventListener("drop", (event) => {
  const lane = event.target.closest?.(".takes");
  if (!lane) return;
  event.preventDefault();
  buttonFor(dragged, lane).click();
});

document.addEventListener("dragend", () => {
  root.classList.remove("holding");
  for (const lane of lanes()) lane.classList.remove("takes");
});

document.addEventListener("keydown", (event) => {
  const card = event.target.closest(".tile");
  if (!card || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.key === "m") {
    card.querySelector("details").open = true;
    card.querySelector("details button").focus();
  } else if (event.shiftKey && (event.key === "ArrowLeft" || event.key === "ArrowRight")) {
    const ahead = event.key === "ArrowLeft" ? lanes().reverse() : lanes();
    const further = ahead.slice(ahead.indexOf(card.parentElement) + 1);
    further.map((lane) => buttonFor(card, lane)).find(Boolean)?.click();
  } else return;
  event.preventDefault();
});
