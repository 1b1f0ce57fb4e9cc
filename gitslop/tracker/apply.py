"""`apply`: a whole graph of tickets, created or brought up to date in one commit."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gitslop.errors import BadInput
from gitslop.model import ids, lifecycle, limits, slugs
from gitslop.model.base import Model
from gitslop.model.events import member_key
from gitslop.tracker import arguments, fields, shaping
from gitslop.tracker.fields import Fields
from gitslop.tracker.operation import hands_off
from gitslop.tracker.rows import Row
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer

_VIA = "apply"
_LISTS = ("labels", *fields.LINKS)


class Entry(Fields, total=False):
    """A ticket. Entries name each other, and existing tickets, by slug. A new one needs a name."""

    name: str | None
    draft: bool | None


class Applied(Model):
    created: list[Row]
    updated: list[Row]
    unchanged: list[Row]


class _Item(NamedTuple):
    place: str
    key: str  # What the other entries call it.
    given: dict[str, Any]


def _items(tickets: Sequence[Entry]) -> list[_Item]:
    items: dict[str, _Item] = {}
    for number, entry in enumerate(tickets, 1):
        arguments.check_value(f"entry {number}", entry, dict)
        label = entry.get("slug") or entry.get("name")
        place = f"entry {number} ({label!r:.60})" if label else f"entry {number}"
        with fields.naming(place):
            given = fields.expanded(fields.dated(entry), Entry)
            if "slug" in given:
                key = slugs.checked(given["slug"])
            elif "name" in given:
                key = slugs.from_name(limits.checked_name(given["name"]))
            else:
                raise BadInput("it has no name; give one, or the slug of a ticket to update")
            if key in items:
                raise BadInput(f"{items[key].place} has the slug {key} too; give each its own")
        items[key] = _Item(place, key, given)
    return list(items.values())


def _existing(writer: Writer, item: _Item) -> str | None:
    if "slug" in item.given:
        return writer.resolve(item.key) if writer.candidates(item.key) else None
    # A slug that merely follows from the name may belong to some other ticket.
    sql = f"SELECT id FROM tickets WHERE ({fields.SLUG_OR_NUMBERED}) AND name = ?2 ORDER BY state"
    found: str | None = writer.index.value(sql, item.key, item.given["name"])
    return found


def _create(writer: Writer, item: _Item, given: dict[str, Any]) -> str:
    if "name" not in given:
        raise BadInput(f"no ticket has the slug {item.key}; to create it, give a name")
    name = limits.checked_name(given["name"])
    # Two clones that apply one file without the remote end up with one ticket.
    id = ids.derived_id("t", _VIA, item.key, name)
    taken = writer.view.ticket(id).events
    draft = bool(item.given.get("draft"))
    return shaping.create(writer, name, given, draft=draft, id=None if taken else id)


def _update(writer: Writer, id: str, item: _Item, given: dict[str, Any]) -> None:
    ticket = writer.view.ticket(id)
    given.pop("slug", None)  # It may be the id from an import, which renames nothing.
    state = "draft" if item.given.get("draft") else "open"
    moves = "draft" in item.given and {ticket.state, state} == {"draft", "open"}
    shaping.write(writer, ticket, "ticket.updated", given, {"state": state} if moves else {})


def _stored(id: str, field: str, member: str) -> tuple[str, str, str]:
    """The ticket, field and member under which a link is kept."""
    return (member, "blocked_by", id) if field == "blocks" else (id, field, member)


def _applied_before(writer: Writer, id: str, field: str) -> Iterator[str]:
    """The members that only `apply` added. What people and agents added isn't its to remove."""
    present = writer.view.ticket(id).members(field)
    for member in writer.pointing_at(id, "blocked_by") if field == "blocks" else present:
        holder, name, target = _stored(id, field, member)
        heads = writer.view.ticket(holder).heads(member_key(name, target))
        if all(write.event.get("via") == _VIA for write in heads if write.value):
            yield member


def _links(writer: Writer, item: _Item, id_of: dict[str, str]) -> dict[str, dict[str, bool]]:
    def resolved(ref: str) -> str:
        return id_of.get(slugs.normal(ref)) or writer.resolve(ref)

    return {
        field: {
            ref if field == "labels" else resolved(ref): add
            for ref, add in fields.signed(item.given[field]).items()
        }
        for field in _LISTS
        if field in item.given
    }


def _link(writer: Writer, items: Sequence[_Item], id_of: dict[str, str]) -> None:
    links = {}
    for item in items:
        with fields.naming(item.place):
            links[id_of[item.key]] = _links(writer, item, id_of)
    wanted = {
        _stored(id, field, member)
        for id, lists in links.items()
        for field, members in lists.items()
        for member in members
    }
    for item in items:
        id = id_of[item.key]
        given: dict[str, Any] = {}
        with fields.naming(item.place):
            for field, members in links[id].items():
                before = _applied_before(writer, id, field)
                gone = {old: False for old in before if _stored(id, field, old) not in wanted}
                given[field] = fields.with_signs(members | gone)
            if (parent := item.given.get("parent")) is not None:
                given["parent"] = id_of.get(slugs.normal(parent), parent)
            if given:
                shaping.write(writer, writer.view.ticket(id), "ticket.updated", given, {})


@hands_off
def _apply(writer: Writer, *items: _Item) -> Applied:
    writer.via = _VIA
    places: dict[str, str] = {}
    events_before: dict[str, int] = {}
    id_of: dict[str, str] = {}
    # Explicit slugs go first, so that no derived one takes them.
    for item in sorted(items, key=lambda item: "slug" not in item.given):
        given = {k: v for k, v in item.given.items() if k not in (*fields.LINKS, "parent", "draft")}
        with fields.naming(item.place):
            if id := _existing(writer, item):
                if id in places:
                    raise BadInput(f"{places[id]} is the same ticket; keep one")
                events_before[id] = len(writer.view.ticket(id).events)
                _update(writer, id, item, given)
            else:
                id = _create(writer, item, given)
        id_of[item.key], places[id] = id, item.place
    _link(writer, items, id_of)
    writer.settle()
    result = Applied(created=[], updated=[], unchanged=[])
    for row in writer.rows(id_of[item.key] for item in items):
        if row.id not in events_before:
            result.created.append(row)
        elif len(writer.view.ticket(row.id).events) > events_before[row.id]:
            result.updated.append(row)
            if row.state in lifecycle.CLOSED:
                writer.warn(
                    f"{places[row.id]} changed {row.handle}, which is {row.state}; "
                    "if it is new work, give it a slug of its own"
                )
        else:
            result.unchanged.append(row)
    return result


def apply(workspace: Workspace, tickets: Sequence[Entry]) -> Applied:
    """Create the tickets that don't exist and update those that do: all of them, or none.

    Fields that an entry leaves out stay as they are.
    """
    arguments.check_value("tickets", tickets, Sequence[object])
    if not tickets:
        raise BadInput("there are no tickets to apply; give at least one")
    return _apply(workspace, *_items(tickets))
