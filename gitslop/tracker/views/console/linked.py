"""The other tickets that a ticket's page lists, under their headings."""

from collections.abc import Iterator
from typing import NamedTuple

from gitslop.store.caches.conditions import IS_CLOSED
from gitslop.tracker.core import past
from gitslop.tracker.core.listing import dependencies
from gitslop.tracker.core.listing.selection import BY_URGENCY, Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.views import relations
from gitslop.tracker.views.show import Detail

_INHERITED = 12  # The ancestor's own page lists the rest.


class Relation(NamedTuple):
    title: str
    tickets: list[Row]  # Live ones first.
    total: int
    missing: list[str]  # The ids that name no readable ticket.
    through: Row | None  # The ancestor from which the ticket inherits these.


def _inherited(reader: Reader, ticket_id: str) -> Iterator[tuple[str, list[str], str | None]]:
    """The ancestors' blockers and deferrals, which hold the ticket too."""
    above = dependencies.ancestors(reader, ticket_id)
    sql = "SELECT dst FROM blockers WHERE src = ? AND holds AND NOT inside"
    for ancestor in above:
        yield "Blocked by", reader.index.column(sql, ancestor), ancestor
    deferred = Selection(reader).where("t.own_defer > ?", past.now(reader))
    yield "Deferred along with", deferred.keeping(above), None


def of(reader: Reader, ticket: Detail, most: int) -> list[Relation]:
    """Up to `most` tickets of each relation that has any."""
    found = [
        *(_inherited(reader, ticket.id) if ticket.obstacles else ()),
        *((title, getattr(ticket, name), None) for name, title in relations.TITLES.items()),
        ("Led to", reader.pointing_at(ticket.id, "discovered_from"), None),
    ]

    def relation(title: str, ids: list[str], ancestor: str | None) -> Relation:
        known = Selection(reader).keeping(ids, f"t.{IS_CLOSED}, t.state, {BY_URGENCY}")
        missing = sorted(set(ids) - set(known))
        through = reader.row(ancestor) if ancestor else None
        shown = known[: _INHERITED if through else most]
        return Relation(title, reader.rows(shown), len(known), missing, through)

    return [relation(*each) for each in found if each[1]]
