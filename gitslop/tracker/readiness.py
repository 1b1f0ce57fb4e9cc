"""Ready and stale, which depend on the time, as conditions over the index."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from gitslop.errors import BadInput
from gitslop.model import lifecycle, limits, times, words
from gitslop.model.base import split_actor
from gitslop.model.events import State
from gitslop.store.waits import GIVEN, LIVE_STATES, with_descendants
from gitslop.tracker import fields, past
from gitslop.tracker.reader import Reader
from gitslop.tracker.rows import Row

BY_URGENCY = "t.priority, t.created_at, t.id"


def number(state: State) -> int:
    return lifecycle.STATES.index(state)


@dataclass
class Selection:
    """Conditions on `tickets t`, all of which must hold."""

    reader: Reader
    clauses: list[str] = field(default_factory=list)
    parameters: list[object] = field(default_factory=list)
    tallied: bool = True

    def where(self, clause: str, *parameters: object, tallied: bool = False) -> Self:
        """`tallied`: the clause uses only columns that the table `tally` has too."""
        limits.check_texts(list(parameters), "filter")
        self.clauses.append(f"({clause})")
        self.parameters += parameters
        self.tallied &= tallied
        return self

    def among(self, ticket_ids: Iterable[str]) -> Self:
        self.where(f"t.id IN {GIVEN}")
        self.parameters.append(json.dumps(list(ticket_ids)))
        return self

    @property
    def condition(self) -> str:
        return " AND ".join(self.clauses) or "1"

    def in_states(self, states: list[State] | None) -> Self:
        if not states:
            return self
        if unknown := set(states) - set(lifecycle.STATES):
            raise BadInput(f"{min(unknown)!r} is no state; use {', '.join(lifecycle.STATES)}")
        return self.where(f"t.state IN ({', '.join(str(number(s)) for s in states)})", tallied=True)

    def matching(
        self, labels: list[str] | None = None, owner: str | None = None, priority: int | None = None
    ) -> Self:
        for label in labels or ():
            self.where(
                "t.id IN (SELECT ticket FROM names WHERE kind = 'label' AND name = ?)", label
            )
        if owner is not None:
            self.where("t.owner IN (?, ?)", *spellings(owner), tallied=True)
        if priority is not None:
            self.where("t.priority = ?", priority, tallied=True)
        return self

    def ready(self, *, include_awaiting: bool = False) -> Self:
        unheld = f"t.state = {number('open')} AND t.blocked = 0 AND t.busy_below = 0"
        self.where(f"{unheld} AND t.defer_until <= ?", past.now(self.reader), tallied=True)
        return self if include_awaiting else self.where("t.asking = 0", tallied=True)

    def stale(self) -> Self:
        now, settings = datetime.fromisoformat(past.now(self.reader)), self.reader.settings
        return self.where(
            f"t.state IN ({number('in_progress')}, {number('review')}) "
            f"AND t.active_at < iif(t.state = {number('review')}, ?, ?)",
            times.stamp(now - settings.duration("review_stale_after")),
            times.stamp(now - settings.duration("stale_after")),
        )

    def named(self, text: str | None) -> Self:
        """With the text in its name or slug, whatever the case and accents."""
        if not text:
            return self
        self.reader.index.db.create_function("folded", 1, words.folded, deterministic=True)
        return self.where("instr(folded(t.name || ' ' || t.slug), ?)", words.folded(text))

    def children_of(self, ref: str | None) -> Self:
        if ref is None:
            return self
        return self.where("t.parent = ?", fields.resolve_parent(self.reader, ref))

    def subtree_of(self, ref: str | None) -> Self:
        if ref is None:
            return self
        top = fields.resolve_parent(self.reader, ref)
        return self.among(with_descendants(self.reader.index.db, [top]))

    def blocked(self) -> Self:
        return self.where("t.blocked = 1", tallied=True)

    def awaiting_input(self) -> Self:
        return self.where(f"t.asking = 1 AND t.state < {LIVE_STATES}", tallied=True)

    def literal(self) -> str:
        """The condition with its parameters written in, as a view needs it."""
        quoted = (self.reader.index.value("SELECT quote(?)", each) for each in self.parameters)
        return re.sub(r"\?", lambda _: next(quoted), f"({self.condition})")

    def ids(self, order: str) -> list[str]:
        sql = f"SELECT t.id FROM tickets t WHERE {self.condition} ORDER BY {order}"
        return self.reader.index.column(sql, *self.parameters)

    def keeping(self, ticket_ids: list[str]) -> list[str]:
        """Those of the tickets that meet the conditions, in the order given."""
        source = "json_each(?) given CROSS JOIN tickets t ON t.id = given.value"
        sql = f"SELECT t.id FROM {source} WHERE {self.condition}"
        return self.reader.index.column(sql, json.dumps(ticket_ids), *self.parameters)

    def total(self) -> int:
        source = "total(tickets) FROM tally" if self.tallied else "count(*) FROM tickets"
        sql = f"SELECT {source} t WHERE {self.condition}"
        return int(self.reader.index.value(sql, *self.parameters))

    def rows(self, order: str, limit: int, offset: int = 0) -> list[Row]:
        """A limit of 0 means all."""
        clauses = f"WHERE {self.condition} ORDER BY {order} LIMIT ? OFFSET ?"
        return self.reader.select(clauses, *self.parameters, limit or -1, offset)


def spellings(owner: str) -> tuple[str, str]:
    """The stored owners that a name stands for: of either kind, unless it names one."""
    kind, name = split_actor(owner)
    return (owner, owner) if kind else (f"human:{name}", f"agent:{name}")


def obstacles(reader: Reader, ticket_id: str) -> list[str]:
    """What, apart from its state, keeps the ticket from being ready."""
    sql = "SELECT blocked, busy_below, asking, defer_until FROM tickets WHERE id = ?"
    blocked, busy_below, asking, defer_until = reader.index.all(sql, ticket_id)[0]
    reasons = {
        "is blocked": blocked,
        "has unfinished children": busy_below,
        "has an unanswered question": asking,
        f"is deferred until {defer_until[:10]}": defer_until > past.now(reader),
    }
    return [reason for reason, holds in reasons.items() if holds]
