"""What the console shows beside a ticket's row: what holds it up, and who works on it."""

from collections.abc import Iterable
from typing import NamedTuple

from gitslop.model import lifecycle
from gitslop.model.base import Actor
from gitslop.model.events import State
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.operation import reads


class Badges(NamedTuple):
    holds: list[str]
    worker: Actor | None
    active_at: str
    moves: list[State]  # Where a person can put it.
    inherits: bool  # It is blocked only through an ancestor.


@reads
def of(reader: Reader, ticket_ids: Iterable[str]) -> dict[str, Badges]:
    holds = {
        "question": Selection(reader).awaiting_input(),
        "conflict": Selection(reader).where("t.conflicted"),
        "stale": Selection(reader).stale(),
        "overdue": Selection(reader).overdue(),
        "blocked": Selection(reader).held_by("blocked"),
        "deferred": Selection(reader).held_by("deferred"),
    }
    own = "SELECT 1 FROM blockers WHERE src = t.id AND holds"
    inherits = f"t.blocked AND NOT EXISTS ({own}) AS inherits"
    columns = f"id, state, worker, active_at, has_live_descendants, {inherits}"
    found = Selection(reader).among(ticket_ids).records(columns, **holds)
    return {
        each["id"]: Badges(
            [hold for hold in holds if each[hold]],
            each["worker"] and Actor.of(each["worker"]),
            each["active_at"],
            lifecycle.moves_from(lifecycle.STATES[each["state"]], each["has_live_descendants"]),
            bool(each["inherits"]),
        )
        for each in found
    }
