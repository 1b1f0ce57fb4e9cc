"""`apply`: a whole graph of tickets, created or brought up to date in one commit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, cast

from pydantic import SkipValidation

from gitslop.errors import BadInput, Refused
from gitslop.model import ids, lifecycle
from gitslop.model.arguments import Arg
from gitslop.model.base import Model
from gitslop.model.events import Change, member_key
from gitslop.model.fields import Fields
from gitslop.model.text import credentials, limits, slugs
from gitslop.model.ticket import Ticket
from gitslop.tracker import parameters
from gitslop.tracker.bulk import lineage, undo
from gitslop.tracker.bulk.lineage import VIA, Lineage
from gitslop.tracker.bulk.variables import Variables
from gitslop.tracker.code import refresh
from gitslop.tracker.core import perform
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import hands_off, operation
from gitslop.tracker.tickets import editing, inputs

_NAMESAKES_NAMED = 10


class PlanEntry(Fields, total=False):
    """A ticket. Entries name each other, and existing tickets, by slug. A new one needs a name."""

    name: str | None
    draft: bool | None


class Applied(Model):
    created: list[Row]
    updated: list[Row]
    unchanged: list[Row]


class _Checked(NamedTuple):
    place: str
    key: str  # What the other entries call it.
    given: dict[str, Any]


def _items(tickets: Sequence[PlanEntry], variables: Variables | None) -> list[_Checked]:
    items: dict[str, _Checked] = {}
    for number, entry in enumerate(tickets, 1):
        parameters.check_value(f"entry {number}", entry, dict)
        label = credentials.masked(str(entry.get("slug") or entry.get("name") or ""))
        place = f"entry {number} ({label!r:.60})" if label else f"entry {number}"
        with inputs.naming(place):
            filled = variables.filled(entry) if variables else entry
            given = inputs.expanded(inputs.dated(filled), PlanEntry)
            if "slug" in given:
                key = slugs.checked(given["slug"])
            elif "name" in given:
                key = slugs.from_name(limits.checked_name(given["name"]))
            else:
                raise BadInput("it has no name; give one, or the slug of a ticket to update")
            if key in items:
                raise BadInput(f"{items[key].place} has the slug {key} too; give each its own")
        items[key] = _Checked(place, key, given)
    return list(items.values())


class _PlanWriter(Writer):
    """Adds to another writer's commit, and marks each event as the plan's."""

    def __init__(self, writer: Writer, plan: Lineage) -> None:
        super().__init__(writer.workspace, writer.transaction, confirmed=writer.confirmed)
        self.warnings, self.via, self.plan = writer.warnings, VIA, plan
        self.changed: set[str] = set()

    def record(self, log_id: str, verb: str, change: Change, **options: Any) -> Ticket:
        marks: dict[str, Any] = {"plan_id": self.plan.id} if self.plan.size else {}
        if verb in ("ticket.created", "ticket.adopted"):
            marks["plan_size"] = self.plan.size
        self.changed.add(log_id)
        return super().record(log_id, verb, cast(Change, {**change, **marks}), **options)


def _existing(writer: Writer, item: _Checked) -> list[str]:
    """The tickets that the entry could stand for."""
    if "slug" in item.given:
        return [writer.resolve(item.key)] if writer.candidates(item.key) else []
    # A slug that merely follows from the name may belong to some other ticket.
    sql = f"SELECT id FROM tickets WHERE ({inputs.SLUG_OR_NUMBERED}) AND name = ?2 ORDER BY state"
    return writer.index.column(sql, item.key, item.given["name"])


def _create(writer: _PlanWriter, item: _Checked, given: dict[str, Any]) -> str:
    if "name" not in given:
        raise BadInput(f"no ticket has the slug {item.key}; to create it, give a name")
    name = limits.checked_name(given["name"])
    if "slug" in given:  # With --new, it may be taken.
        given["slug"] = inputs.free_slug(writer, item.key)
    # Two clones that apply one file without the remote end up with one ticket.
    id = ids.derived_id("t", writer.plan.id, item.key, name)
    taken = writer.view.ticket(id).events
    draft = bool(item.given.get("draft"))
    return editing.create(writer, name, given, draft=draft, id=None if taken else id)


def _update(writer: Writer, id: str, item: _Checked, given: dict[str, Any]) -> None:
    ticket = writer.view.ticket(id)
    given.pop("slug", None)  # It may be the id from an import, which renames nothing.
    state = "draft" if item.given.get("draft") else "open"
    moves = "draft" in item.given and {ticket.state, state} == {"draft", "open"}
    base: dict[str, Any] = {"state": state} if moves else {}
    if "name" in given and undo.was_dropped(ticket):
        base = {"state": state, "reason": None}
    editing.write(writer, ticket, "ticket.updated", given, base)


def _stored(id: str, field: str, member: str) -> tuple[str, str, str]:
    """The ticket, field and member under which a link is kept."""
    return (member, "blocked_by", id) if field == "blocks" else (id, field, member)


def _applied_before(writer: _PlanWriter, id: str, field: str) -> Iterator[str]:
    """The members that only this plan added. The file must not remove what others added."""
    ticket = writer.view.ticket(id)
    home = lineage.membership(ticket)
    plans = (None, writer.plan.id, home and home.plan)
    for member in (
        writer.pointing_at(id, "blocked_by") if field == "blocks" else ticket.members(field)
    ):
        holder, name, target = _stored(id, field, member)
        heads = writer.view.ticket(holder).heads(member_key(name, target))
        added = [write.event for write in heads if write.value]
        if all(event.get("via") == VIA and event.get("plan_id") in plans for event in added):
            yield member


def _links(writer: Writer, item: _Checked, id_of: dict[str, str]) -> dict[str, dict[str, bool]]:
    def resolved(ref: str) -> str:
        return id_of.get(slugs.normal(ref)) or writer.resolve(ref)

    links = {
        field: {resolved(ref): add for ref, add in inputs.signed(item.given[field]).items()}
        for field in inputs.LINKS
        if field in item.given
    }
    if "labels" in item.given:
        ticket = writer.view.ticket(id_of[item.key])
        links["labels"] = inputs.labels(writer, ticket, item.given["labels"])
    return links


def _link(writer: _PlanWriter, items: Sequence[_Checked], id_of: dict[str, str]) -> None:
    """Write parents, edges and labels, and remove those that the file no longer lists."""
    links = {}
    for item in items:
        with inputs.naming(item.place):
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
        with inputs.naming(item.place):
            for field, members in links[id].items():
                before = _applied_before(writer, id, field)
                gone = {old: False for old in before if _stored(id, field, old) not in wanted}
                given[field] = inputs.with_signs(members | gone)
            if (parent := item.given.get("parent")) is not None:
                given["parent"] = id_of.get(slugs.normal(parent), parent)
            if given:
                editing.write(writer, writer.view.ticket(id), "ticket.updated", given, {})


def _namesakes_refusal(writer: Writer, namesakes: list[tuple[_Checked, str]]) -> Refused:
    listed = "".join(
        f"\n  {item.place} would be {row.handle} {row.slug} ({row.state}): {row.name}"
        for item, id in namesakes[:_NAMESAKES_NAMED]
        for row in [writer.row(id)]
    )
    return Refused(
        "this file doesn't look like the plan that made the tickets below, so nothing was written. "
        "For new tickets, give the entries slugs of their own; to change these, add --adopt"
        f"{listed}"
    )


def _apply(outer: Writer, adopt: bool, new: bool, *items: _Checked) -> Applied:
    found = {}
    for item in items:
        with inputs.naming(item.place):
            found[item.key] = [] if new and "name" in item.given else _existing(outer, item)
    # An entry without a name can't be new: it names its ticket, as `update` does.
    named = {item.key: item.given for item in items if "name" in item.given}
    plan = lineage.trace(outer, named, found)
    writer = _PlanWriter(outer, plan._replace(id=ids.random_id("p")) if new else plan)
    before = {key: ones[0] for key, ones in found.items() if ones} | writer.plan.own
    namesakes = [
        (item, before[item.key])
        for item in items
        if item.key in named and item.key in before and item.key not in writer.plan.own
    ]
    if adopt:
        for _, id in namesakes:
            writer.record(id, "ticket.adopted", {})
    places: dict[str, str] = {}
    id_of: dict[str, str] = {}
    # Explicit slugs go first, so that no derived one takes them.
    for item in sorted(items, key=lambda item: "slug" not in item.given):
        given = {k: v for k, v in item.given.items() if k not in (*inputs.LINKS, "parent", "draft")}
        with inputs.naming(item.place):
            if item.key in before:
                id = before[item.key]
                if id in places:
                    raise BadInput(f"{places[id]} is the same ticket; keep one")
                _update(writer, id, item, given)
            else:
                id = _create(writer, item, given)
        id_of[item.key], places[id] = id, item.place
    _link(writer, items, id_of)
    if namesakes and writer.changed and not adopt:
        raise _namesakes_refusal(writer, namesakes)
    writer.propagate()
    result, existed = Applied(created=[], updated=[], unchanged=[]), set(before.values())
    for row in writer.rows(id_of[item.key] for item in items):
        if row.id not in existed:
            result.created.append(row)
        elif row.id in writer.changed:
            result.updated.append(row)
            if row.state in lifecycle.CLOSED:
                writer.warn(
                    f"{places[row.id]} changed {row.handle}, which is {row.state}; "
                    "if it is new work, give it a slug of its own"
                )
        else:
            result.unchanged.append(row)
    return result


@operation
def apply(
    workspace: Workspace,
    tickets: Sequence[SkipValidation[PlanEntry]],  # `_items` checks them, and names the faulty one.
    *,
    dry_run: Annotated[bool, Arg("Only show what would change")] = False,
    adopt: Annotated[bool, Arg("Let entries change tickets that this plan didn't make")] = False,
    new: Annotated[bool, Arg("Make fresh tickets, as for a checklist")] = False,
    variables: Mapping[str, str] | None = None,
) -> Applied:
    """Create the tickets that don't exist and update those that do: all of them, or none.

    Fields that an entry leaves out stay as they are. An entry with the name or slug of a ticket
    that this plan didn't make is refused, unless `adopt` is set. `dry_run` writes nothing.
    With `new`, each entry with a name makes a fresh ticket. With that or `variables`, `${NAME}` in
    a text is replaced.
    """
    if not tickets:
        raise BadInput("there are no tickets to apply; give at least one")
    if new and adopt:
        raise BadInput("--new and --adopt contradict each other; keep one")
    filling = Variables(variables or {}) if new or variables else None
    items = _items(tickets, filling)
    if filling and filling.unused:
        workspace.warn(f"no entry uses ${{{min(filling.unused)}}}")
    if dry_run:
        refresh.catch_up(workspace)
        return perform.rehearse(workspace, lambda writer: _apply(writer, adopt, new, *items))
    return hands_off(_apply)(workspace, adopt, new, *items)
