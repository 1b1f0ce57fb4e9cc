"""Conflicts that merges left: rival values, shared slugs and cycles, each with its fix."""

import shlex
from itertools import chain, islice
from typing import Any

from gitslop.model import graph
from gitslop.model.base import Actor, Model
from gitslop.model.text import limits
from gitslop.model.ticket import Rivals, Ticket
from gitslop.store.caches import waits
from gitslop.tracker.core.listing.need_rows import NeedRows
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.writer import describe_cycle


class Conflict(Model):
    """`field` is a field's name, or `cycle`, or `slug` for one that several tickets have."""

    ticket: str
    handle: str
    field: str
    values: list[Any]
    by: list[Actor]
    since: str | None
    detail: str
    fix: str


def decoded(key: str, value: Any) -> Any:
    """A stored value as results give it: `meta` is stored as JSON text."""
    return limits.meta_value(value) if value is not None and key.startswith("meta.") else value


def _of_field(ticket: Ticket, handle: str, rivals: Rivals) -> Conflict:
    values = [decoded(rivals.key, write.value) for write in rivals.writes]
    table, _, entry = rivals.key.partition(".")
    what = f"the question {entry} was answered" if table == "answer" else f"{rivals.key} was set"
    return Conflict(
        ticket=ticket.id,
        handle=handle,
        field=rivals.key,
        values=values,
        by=[Actor.of(write.event["actor"]) for write in rivals.writes],
        since=max(write.event["at"] for write in rivals.writes),
        detail=f"{what} in {len(values)} clones at once; the first value shows",
        fix=f"git slop settle {handle} {shlex.quote(rivals.key)}",
    )


def sharing_slug(reader: Reader, slug: str) -> list[str]:
    """The tickets that have this slug, the oldest first."""
    sql = "SELECT id FROM tickets WHERE slug = ? ORDER BY created_at, id"
    return reader.index.column(sql, slug)


def _of_slug(reader: Reader, slug: str, ticket_id: str | None = None) -> Conflict:
    sharing = sharing_slug(reader, slug)
    ticket_id = ticket_id or sharing[-1]
    return Conflict(
        ticket=ticket_id,
        handle=reader.handle(ticket_id),
        field="slug",
        values=sharing,
        by=[],
        since=None,
        detail=f"{len(sharing)} tickets have the slug {slug}",
        fix="git slop reindex --heal",
    )


def of_cycles(reader: Reader, through: str | None = None) -> list[Conflict]:
    arcs = waits.pending_loops(reader.index.db)
    found: dict[str, Conflict] = {}
    for nodes in sorted(graph.tangles(arcs), key=min):
        starts = sorted(node for node in nodes if through in (None, node[0]))
        if not starts:
            continue
        cycle = graph.shortest_cycle(arcs, starts[0], min(arcs[starts[0]]))
        members = list(dict.fromkeys(id for id, _ in cycle))
        ticket_id, fix = _breaking(reader, cycle)
        found[fix] = Conflict(
            ticket=through or ticket_id,
            handle=reader.handle(through or ticket_id),
            field="cycle",
            values=members,
            by=[],
            since=None,
            detail=describe_cycle(reader, cycle),
            fix=fix,
        )
    return list(found.values())


def _breaking(reader: Reader, cycle: list[waits.Node]) -> tuple[str, str]:
    """A ticket on the cycle, and the command that takes its link out of it."""
    for (src, _), (dst, gate) in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
        if not gate and reader.view.ticket(src).has("blocked_by", dst):
            return src, f"git slop update {reader.handle(src)} --blocked-by -{reader.handle(dst)}"
    child = min(id for id, _ in cycle)
    return child, f"git slop update {reader.handle(child)} --clear-parent"


def _of_fields(reader: Reader, ticket: Ticket) -> list[Conflict]:
    return [_of_field(ticket, reader.handle(ticket.id), rivals) for rivals in ticket.conflicts()]


def of_ticket(reader: Reader, ticket: Ticket) -> list[Conflict]:
    shared = reader.index.column("SELECT slug FROM shared_slugs WHERE slug = ?", ticket.slug)
    return [
        *_of_fields(reader, ticket),
        *(_of_slug(reader, slug, ticket.id) for slug in shared),
        *of_cycles(reader, ticket.id),
    ]


def of_tracker(reader: Reader, limit: int, *, mine: bool) -> tuple[list[Conflict], int]:
    """Up to `limit` conflicts (0 for all), and how many there are.

    `mine` keeps those on the caller's tickets, and those over a value that the caller set.
    """
    rows = NeedRows(reader, "conflict", mine=mine)
    cycles, slugs = of_cycles(reader), reader.index.column("SELECT slug FROM shared_slugs")
    if mine:
        own = Selection(reader).mine()
        cycles = [cycle for cycle in cycles if own.keeping(cycle.values)]
        own.where("t.slug IN (SELECT slug FROM shared_slugs)")
        slugs = [row[0] for row in own.records("DISTINCT t.slug")]
    of_fields = (
        conflict
        for id, key in rows.oldest(limit)
        for conflict in _of_fields(reader, reader.view.ticket(id))
        if conflict.field == key
    )
    found = chain(cycles, of_fields, (_of_slug(reader, slug) for slug in slugs))
    return list(islice(found, limit or None)), len(cycles) + rows.total() + len(slugs)
