"""Choosing tickets from the index, and the rule for when a ticket is ready."""

import json
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from gitslop.errors import BadInput
from gitslop.model import lifecycle, times
from gitslop.model.base import split_actor
from gitslop.model.events import State
from gitslop.model.text import limits, slugs, words
from gitslop.model.times import local_time
from gitslop.store.caches.conditions import AT_WORK, GIVEN, IN_REVIEW, IS_LIVE, state_in
from gitslop.store.caches.hierarchy import with_descendants
from gitslop.tracker.core import past
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row

BY_URGENCY = "t.priority, t.created_at, t.id"
LONGEST_ASKED = "t.asked_at, t.active_at, t.id"
# So many tickets are quicker to fetch and sort than to find by walking in order.
_FEW = 500


class Obstacle(NamedTuple):
    absent: str  # The SQL that is true of a ticket without it. A `?` stands for the time now.
    sentence: str


# An open ticket is ready when it has none of these.
_OBSTACLES = {
    "blocked": Obstacle("t.blocked = 0", "is blocked"),
    "children": Obstacle("t.has_live_descendants = 0", "has unfinished children"),
    "question": Obstacle("t.has_open_question = 0", "has an unanswered question"),
    "deferred": Obstacle("t.defer_until <= ?", "is deferred until {until}"),
}


def _state_in(*states: State) -> str:
    """A test of the state. Without the likelihood, SQLite prefers its index to a narrower one."""
    return f"likelihood(t.{state_in(*states)}, 0.5)"


@dataclass
class Selection:
    """Conditions on `tickets t`, all of which must hold. A method that adds one returns self."""

    reader: Reader
    clauses: list[str] = field(default_factory=list)
    parameters: list[object] = field(default_factory=list)
    tallied: bool = True
    labels: list[str] = field(default_factory=list)

    def where(self, clause: str, *parameters: object, tallied: bool = False) -> Self:
        """Add a condition. Pass `tallied` if the table `tally` has its columns, to count faster."""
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

    def in_states(self, states: Iterable[State]) -> Self:
        return self.where(_state_in(*states), tallied=True)

    def with_labels(self, labels: list[str]) -> Self:
        for label in labels:
            # The first test is quick, and the second exact.
            exactly = "EXISTS (SELECT 1 FROM json_each(t.labels) WHERE value = ?)"
            self.where(f"instr(t.labels, ?) AND {exactly}", json.dumps(label), label, tallied=True)
            self.labels.append(label)
        return self

    def owned_by(self, owner: str) -> Self:
        return self.where("t.owner != '' AND t.owner IN (?, ?)", *spellings(owner), tallied=True)

    def mine(self) -> Self:
        """Keep those that the caller owns or works on, as a person or through an agent."""
        names = spellings(split_actor(self.reader.workspace.actor)[1])
        return self.where("t.owner IN (?, ?) OR t.worker IN (?, ?)", *names, *names)

    def of_types(self, types: list[str]) -> Self:
        return self.where(f"t.type IN {GIVEN}", json.dumps([each.lower() for each in types]))

    def due_before(self, at: str) -> Self:
        return self.where("t.due < ?", at)

    def overdue(self) -> Self:
        return self.in_states(lifecycle.LIVE).due_before(past.now(self.reader))

    def at_priority(self, priority: int) -> Self:
        if not 0 <= priority <= 4:
            raise BadInput("priority must be 0 (urgent) to 4")
        return self.where("t.priority = ?", priority, tallied=True)

    def _at_present(self, clause: str) -> Self:
        return self.where(clause, *[past.now(self.reader)] * clause.count("?"), tallied=True)

    def ready(self, *, include_awaiting: bool = False) -> Self:
        self.in_states(["open"])
        for name, obstacle in _OBSTACLES.items():
            if not (include_awaiting and name == "question"):
                self._at_present(obstacle.absent)
        return self

    def held_by(self, obstacle: str) -> Self:
        return self._at_present(f"NOT ({_OBSTACLES[obstacle].absent})")

    def stale(self) -> Self:
        """Keep work that has gone quiet, unless it waits for an answer."""
        now, settings = datetime.fromisoformat(past.now(self.reader)), self.reader.settings
        return self.where(
            f"t.{AT_WORK} AND t.active_at < iif(t.{IN_REVIEW}, ?, ?) AND t.has_open_question = 0",
            times.to_text(now - settings.duration("review_stale_after")),
            times.to_text(now - settings.duration("stale_after")),
        )

    def named(self, text: str | None) -> Self:
        """Keep those with the text in their name or slug, whatever the case and accents."""
        if not text or text.isspace():
            return self
        clause = "instr(t.folded_name, ?) OR instr(t.slug, ?)"
        return self.where(clause, words.folded(text), slugs.normal(text))

    def children_of(self, ref: str) -> Self:
        return self.where("t.parent = ?", self.reader.resolve_parent(ref))

    def subtree_of(self, ref: str) -> Self:
        top = self.reader.resolve_parent(ref)
        return self.among(with_descendants(self.reader.index.db, [top]))

    def blocked(self) -> Self:
        return self.where("t.blocked = 1", tallied=True)

    def awaiting_input(self) -> Self:
        return self.where(f"t.has_open_question = 1 AND t.{IS_LIVE}", tallied=True)

    def literal(self) -> str:
        """The condition with its parameters written in, as a view needs it."""
        quoted = (self.reader.index.value("SELECT quote(?)", each) for each in self.parameters)
        return re.sub(r"\?", lambda _: next(quoted), f"({self.condition})")

    def ids(self, order: str) -> list[str]:
        return [row[0] for row in self.records("t.id", f"ORDER BY {order}")]

    def keeping(self, ticket_ids: list[str]) -> list[str]:
        """Those of the tickets that meet the conditions, in the order given."""
        source = "json_each(?) given CROSS JOIN tickets t ON t.id = given.value"
        sql = f"SELECT t.id FROM {source} WHERE {self.condition}"
        return self.reader.index.column(sql, json.dumps(ticket_ids), *self.parameters)

    def records(self, columns: str, rest: str = "", /, **tests: "Selection") -> list[sqlite3.Row]:
        """These columns of the tickets, and one for each test: whether the ticket passes it."""
        named = "".join(f", {test.condition} AS {name}" for name, test in tests.items())
        sql = f"SELECT {columns}{named} FROM tickets t WHERE {self.condition} {rest}"
        first = (parameter for test in tests.values() for parameter in test.parameters)
        return self.reader.index.all(sql, *first, *self.parameters)

    def _groups(self) -> list[sqlite3.Row]:
        """The state, priority and number of the tickets that match, from a tally."""
        table = "label_tally" if self.labels else "tally"
        sql = f"""SELECT state, priority, sum(tickets) n FROM {table} t WHERE {self.condition}
            GROUP BY 1, 2 HAVING n ORDER BY 1, 2"""
        return self.reader.index.all(sql, *self.parameters)

    def total(self) -> int:
        if self.tallied:
            return sum(group["n"] for group in self._groups())
        return int(self.records("count(*)")[0][0])

    def rows(self, order: str, limit: int, offset: int = 0) -> list[Row]:
        """The tickets in this SQL order. A limit of 0 means all."""
        return self._rows(self.condition, self.parameters, order, limit or -1, offset)

    def _rows(
        self, condition: str, parameters: list[object], order: str, limit: int, offset: int
    ) -> list[Row]:
        # Find the ids first: an index often has them, so the skipped rows are never read.
        sql = f"SELECT t.id FROM tickets t WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?"
        return self.reader.rows(self.reader.index.column(sql, *parameters, limit, offset))

    def page(self, limit: int, offset: int = 0) -> tuple[list[Row], int]:
        """A page of rows by state and urgency, and their total.

        Left to itself, SQLite would walk every ticket in that order to find a few that match.
        """
        order = f"t.state, {BY_URGENCY}"
        if not self.tallied:
            few = [row[0] for row in self.records("t.id", f"LIMIT {_FEW + 1}")]
            if len(few) <= _FEW:
                return Selection(self.reader).among(few).rows(order, limit, offset), len(few)
            return self.rows(order, limit, offset), self.total()
        rows: list[Row] = []
        groups = self._groups()
        total = sum(group["n"] for group in groups)
        if self.labels and (rare := self._with_rare_label()) is not None:
            few = self.keeping(rare)
            return Selection(self.reader).among(few).rows(order, limit, offset), total
        for state, priority, size in groups:
            wanted = min(size - offset, (limit or total) - len(rows))
            if wanted > 0:
                group = f"{_state_in(lifecycle.STATES[state])} AND t.priority = {priority}"
                condition = f"{group} AND {self.condition}"
                rows += self._rows(condition, self.parameters, "t.created_at, t.id", wanted, offset)
            offset = max(offset - size, 0)
        return rows, total

    def _with_rare_label(self) -> list[str] | None:
        """The tickets with one of the wanted labels, if few have that label."""
        sql = f"SELECT ticket FROM names WHERE kind = 'label' AND name = ? LIMIT {_FEW + 1}"
        found = (self.reader.index.column(sql, label) for label in self.labels)
        return next((tickets for tickets in found if len(tickets) <= _FEW), None)


def spellings(owner: str) -> tuple[str, str]:
    """The stored owners that a name stands for: of either kind, unless it names one."""
    kind, name = split_actor(owner)
    return (owner, owner) if kind else (f"human:{name}", f"agent:{name}")


def obstacles(reader: Reader, ticket_id: str) -> list[str]:
    """What, apart from its state, keeps the ticket from being ready."""
    tests = {name: Selection(reader).held_by(name) for name in _OBSTACLES}
    (found,) = Selection(reader).where("t.id = ?", ticket_id).records("defer_until", **tests)
    until = local_time(found["defer_until"])
    return [each.sentence.format(until=until) for name, each in _OBSTACLES.items() if found[name]]
