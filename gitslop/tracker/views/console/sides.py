"""A conflict in plain words: what happened, and the choices that can end it."""

from os.path import commonprefix
from typing import Any, Literal, NamedTuple

from gitslop.model import fields
from gitslop.model.base import Actor
from gitslop.model.ticket import Ticket
from gitslop.tracker.core.describe import brief
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.operation import reads
from gitslop.tracker.tickets import settling
from gitslop.tracker.tickets.conflicts import Conflict

_SHARED_SHOWN = 150
_FIELD_NAMES = {
    "details_md": "details",
    "acceptance": "acceptance criteria",
    "due": "due date",
    "defer_until": "deferral",
    "mr": "merge request",
    "reason": "reason for dropping it",
    "adhoc": "mark for unplanned work",
}
_TABLE_NAMES = {"meta": "field", "memory": "memory", "setting": "setting"}


class Side(NamedTuple):
    value: Any  # Text, unless the field holds something that has no words. None for no value.
    by: Actor | None = None
    obstacle: str | None = None  # Why it can't be chosen.
    ticket: str | None = None  # The one that has the slug, or the link.
    blocker: str | None = None  # Of a link; without one, the link is to the parent.


class Sides(NamedTuple):
    kind: Literal["values", "slug", "cycle"]
    headline: str
    sides: list[Side]
    slug: str | None = None


def _title(reader: Reader, id: str) -> str:
    return next((f"“{brief(row.name)}” ({row.handle})" for row in reader.rows([id])), id)


def _in_words(reader: Reader, key: str, value: Any, options: list[str]) -> Any:
    if key.startswith("answer.") and isinstance(value, dict):
        chosen = [text for n, text in enumerate(options, 1) if n == value.get("option")]
        words = ": ".join(dict.fromkeys(map(str, filter(None, [*chosen, value.get("text")]))))
        return f"{words}\nWhy: {value['why']}" if value.get("why") else words
    if value is None or key not in fields.VALUES:
        return value
    if isinstance(value, list):
        return "\n".join(f"• {item}" for item in value)
    match key:
        case "parent":
            return _title(reader, value)
        case "priority":
            return f"P{value}"
        case "state":
            return value.replace("_", " ").capitalize()
        case "adhoc":
            return "Yes" if value else "No"
    return fields.VALUES[key].kind.show(value)


def _where_they_differ(values: list[Any]) -> list[Any]:
    """Leave out most of a long beginning that all texts share, so that a page shows the rest."""
    if not all(isinstance(value, str) for value in values):
        return values
    skipped = len(commonprefix(values)) - _SHARED_SHOWN
    return [f"…{value[skipped:]}" for value in values] if skipped > _SHARED_SHOWN else values


def _of_values(reader: Reader, ticket: Ticket, conflict: Conflict) -> Sides:
    key = conflict.field
    table, _, entry = key.partition(".")
    asked = next((e["question"] for e in ticket.questions() if key == f"answer.{e['id']}"), None)
    if asked:
        headline = f"“{brief(asked['text'], 300)}” was answered in different ways at once."
    else:
        what = _FIELD_NAMES.get(key, key.replace("_", " "))
        what = f"{_TABLE_NAMES[table]} “{entry}”" if table in _TABLE_NAMES else what
        headline = f"These changes to the {what} were made at once. Choose the one to keep."
    options = asked.get("options", []) if asked else []
    words = _where_they_differ([_in_words(reader, key, each, options) for each in conflict.values])
    obstacles = [settling.obstacle(reader, ticket, key, each) for each in conflict.values[1:]]
    sides = list(map(Side, words, conflict.by, [None, *obstacles]))
    return Sides("values", headline, sides)


def _of_cycle(reader: Reader, members: list[str]) -> Sides:
    links = []
    for ticket in map(reader.view.ticket, members):
        title = _title(reader, ticket.id)
        for other in members:
            if ticket.has("blocked_by", other):
                text = f"{title} waits for {_title(reader, other)}"
                links.append(Side(text, ticket=ticket.id, blocker=other))
            if ticket.get("parent") == other:
                links.append(Side(f"{title} is part of {_title(reader, other)}", ticket=ticket.id))
    headline = "These tickets wait for each other, so none can start until a link is removed."
    return Sides("cycle", headline, links)


@reads
def of(reader: Reader, conflict: Conflict) -> Sides:
    ticket = reader.view.ticket(conflict.ticket)
    if conflict.by:
        return _of_values(reader, ticket, conflict)
    if conflict.field == "cycle":
        return _of_cycle(reader, conflict.values)
    headline = f"These tickets have the same slug, {ticket.slug}. Only one can keep it."
    sides = [Side(_title(reader, id), ticket=id) for id in conflict.values]
    return Sides("slug", headline, sides, ticket.slug)
