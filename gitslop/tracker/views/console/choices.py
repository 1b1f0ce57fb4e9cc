"""Which tickets the console's overview, board and graph show first."""

from typing import NamedTuple, Unpack

from gitslop.model import lifecycle
from gitslop.model.events import State
from gitslop.store.caches.conditions import AT_WORK, IS_OPEN, state_in
from gitslop.tracker.core.listing import known
from gitslop.tracker.core.listing.filters import Filters, select
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.operation import reads

_CARDS_IN_COLUMN = 15


class Column(NamedTuple):
    state: State
    tickets: list[Row]
    total: int


def filtered(reader: Reader, filters: Filters) -> Selection:
    """As `select`, but `owner` also finds a ticket's worker, since a card shows either of them."""
    if (name := filters.get("owner")) is None:
        return select(reader, filters)
    chosen = select(reader, {**filters, "owner": None})
    if name.lower() in ("me", "@me"):
        return chosen.mine()
    name = known.actor(reader.workspace, name)
    if not Selection(reader).owned_or_worked_by(name).total():
        known.owner_to_find(reader, name)  # It suggests near names.
    return chosen.owned_or_worked_by(name)


@reads
def latest_at_work(reader: Reader, limit: int) -> list[str]:
    """The tickets in progress that were active most recently."""
    working = Selection(reader).where(f"{AT_WORK} AND {state_in('in_progress')}")
    return [row.id for row in working.rows("active_at DESC", limit)]


@reads
def graph_focus(reader: Reader, most: int) -> str | None:
    """An urgent ticket, at best one that waits, if over `most` are live."""
    if Selection(reader).in_states(lifecycle.LIVE).total() <= most:
        return None
    waits = ("t.blocked = 1", "t.has_live_descendants = 1")
    for condition in (*(f"t.{IS_OPEN} AND {each}" for each in waits), *waits, "1"):
        live = Selection(reader).in_states(lifecycle.LIVE)
        if rows := live.where(condition, tallied=True).page(1)[0]:
            return rows[0].id
    return None


@reads
def board_columns(reader: Reader, **filters: Unpack[Filters]) -> list[Column]:
    """The first tickets in each state: the most urgent if it is live, else the latest to close."""
    found = []
    for state in lifecycle.STATES:
        chosen = filtered(reader, filters).in_states([state])
        sort = None if state in lifecycle.LIVE else "-closed"
        found.append(Column(state, *chosen.page(_CARDS_IN_COLUMN, sort=sort)))
    return found
