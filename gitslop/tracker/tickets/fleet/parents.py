"""Closing the parents whose children have all closed. No agent is ever given a parent."""

from typing import Unpack

from gitslop.store.caches.conditions import state_in
from gitslop.tracker.core import scope
from gitslop.tracker.core.listing.filters import Filters, in_use
from gitslop.tracker.core.listing.selection import BY_URGENCY, Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import hands_off
from gitslop.tracker.tickets import closing
from gitslop.tracker.tickets.fleet import jobs

_CHILDREN = "SELECT 1 FROM tickets c WHERE c.parent = t.id"
_CHILD_IS_DONE = f"EXISTS ({_CHILDREN} AND c.{state_in('done')} AND c.state_at >= t.state_at)"
_NO_CHILD_IS_REVERTED = f"NOT EXISTS ({_CHILDREN} AND c.reverted IS NOT NULL)"


def finished(reader: Reader, filters: Filters) -> list[Row]:
    """Parents whose children have all closed, one of them as done since the parent was last opened.

    A parent with work of its own closes when that lands. One with a reverted child stays open.
    The parent or a ticket below it must be in scope and pass the filters.
    """
    takes_all = not in_use(filters) and not scope.label(reader.workspace)
    candidates = Selection(reader).ready().where(_CHILD_IS_DONE).where(_NO_CHILD_IS_REVERTED)
    return [
        parent
        for parent in candidates.rows(BY_URGENCY, 0)
        if not jobs.has_own_work(reader.view.ticket(parent.id))
        and (takes_all or scope.select(reader, filters).subtree_of(parent.id).total())
    ]


@hands_off
def close(writer: Writer, **filters: Unpack[Filters]) -> list[Row]:
    """Close the finished parents, then those above them that this finishes, and so on."""
    closed = []
    while parents := finished(writer, filters):
        for parent in parents:
            moved = closing.record_done(writer, parent.id, outcome="All its children are closed.")
            closed.append(moved.ticket)
    return closed
