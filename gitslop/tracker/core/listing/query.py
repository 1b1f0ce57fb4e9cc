"""Counting and paging the tickets that meet some conditions, without reading all the others."""

import json
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import NamedTuple, Self

from gitslop.model import lifecycle
from gitslop.model.events import State
from gitslop.model.text import limits
from gitslop.store.caches.conditions import GIVEN, state_in
from gitslop.tracker.core.listing import ordering, paging
from gitslop.tracker.core.listing.ordering import USUAL, Order
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row

# So many tickets are quicker to fetch and sort than to find by walking in order.
_FEW = 500
# So many are quicker to count in a date's index than to find among all the others.
_RANGE = 20_000

# The state, the priority and the number of some tickets.
Group = tuple[int, int, int]


class Lookup(NamedTuple):
    """A query for the ids that meet one condition, which has an index of its own."""

    sql: str
    parameters: tuple[object, ...]


def any_state_of(*states: State) -> str:
    """A test of the state. Without the likelihood, SQLite prefers its index to a narrower one."""
    return f"likelihood(t.{state_in(*states)}, 0.5)"


@dataclass
class Query:
    """Conditions on `tickets t`, all of which must hold. A method that adds one returns self.

    A few matches are fetched and sorted. Many are found by walking an index that has the order,
    until the page is full. SQLite can't choose, since it doesn't know how many match.
    """

    reader: Reader
    clauses: list[str] = field(default_factory=list)
    parameters: list[object] = field(default_factory=list)
    # The conditions that a tally can check, each with its parameters.
    in_tally: list[tuple[str, tuple[object, ...]]] = field(default_factory=list)
    by_labels: bool = False
    lookups: list[Lookup] = field(default_factory=list)
    ranges: list[tuple[str, str]] = field(default_factory=list)  # Tests of a date, with the time.
    candidates: list[str] | None = None  # If given, no other ticket matches.

    def where(self, clause: str, *parameters: object, tallied: bool = False) -> Self:
        """Add a condition. Pass `tallied` if the table `tally` has its columns, to count faster."""
        limits.check_texts(list(parameters), "filter")
        self.clauses.append(f"({clause})")
        self.parameters += parameters
        if tallied:
            self.in_tally.append((self.clauses[-1], parameters))
        return self

    def found_by(self, sql: str, *parameters: object) -> Self:
        """Give a query for the ids that meet the last condition. It is used if they are few."""
        self.lookups.append(Lookup(sql, parameters))
        return self

    def among(self, ticket_ids: Iterable[str]) -> Self:
        self.candidates = list(ticket_ids)
        self.where(f"t.id IN {GIVEN}")
        self.parameters.append(json.dumps(self.candidates))
        return self

    def dated(self, test: str, at: str) -> Self:
        """Compare a column with a time. `test` is the column and an operator, as in `due <`."""
        self.ranges.append((test, at))
        # The plus keeps SQLite from that column's index, which may hold nearly every ticket.
        return self.where(f"+t.{test} ?", at).found_by(f"SELECT id FROM tickets WHERE {test} ?", at)

    @property
    def tallied(self) -> bool:
        return len(self.in_tally) == len(self.clauses)

    @property
    def condition(self) -> str:
        return " AND ".join(self.clauses) or "1"

    def literal(self) -> str:
        """The condition with its parameters written in, as a view needs it."""
        quoted = (self.reader.index.value("SELECT quote(?)", each) for each in self.parameters)
        return re.sub(r"\?", lambda _: next(quoted), f"({self.condition})")

    def ids(self, order: str) -> list[str]:
        return self._ids("1", order, 0)

    def keeping(self, ticket_ids: list[str], order: str | None = None) -> list[str]:
        """Those of the tickets that meet the conditions, in this SQL order or else as given."""
        sql = f"""SELECT t.id FROM {GIVEN} given CROSS JOIN tickets t ON t.id = given.value
            WHERE {self.condition} {f"ORDER BY {order}" if order else ""}"""
        return self.reader.index.column(sql, json.dumps(ticket_ids), *self.parameters)

    def records(self, columns: str, rest: str = "", /, **tests: "Query") -> list[sqlite3.Row]:
        """These columns of the tickets, and one for each test: whether the ticket passes it."""
        named = "".join(f", {test.condition} AS {name}" for name, test in tests.items())
        sql = f"SELECT {columns}{named} FROM tickets t WHERE {self.condition} {rest}"
        first = (parameter for test in tests.values() for parameter in test.parameters)
        return self.reader.index.all(sql, *first, *self.parameters)

    def total(self) -> int:
        if self.tallied:
            return sum(size for _, _, size in self._groups())
        few = self._looked_up(_FEW)
        return self._counted() if few is None else len(self.keeping(few))

    def rows(self, order: str, limit: int, offset: int = 0) -> list[Row]:
        """The tickets in this SQL order. A limit of 0 means all."""
        if (few := self._looked_up(_FEW)) is None:
            return self.reader.rows(self._ids("1", order, limit, offset))
        return self.reader.rows(paging.page(self.keeping(few, order), limit, offset))

    def page(self, limit: int, offset: int = 0, sort: str | None = None) -> tuple[list[Row], int]:
        """A page of rows and their total. `sort` is a value of --sort."""
        ids, total = self.page_of_ids(limit, offset, sort)
        return self.reader.rows(ids), total

    def page_of_ids(self, limit: int, offset: int, sort: str | None) -> tuple[list[str], int]:
        order = ordering.named(sort)
        most = _FEW * (2 if order.index_name else 1)  # Walking those indexes means reading rows.
        few = self._looked_up(most)
        if few is None and not (self.tallied or self.lookups):
            first = [row[0] for row in self.records("t.id", f"LIMIT {most + 1}")]
            few = first if len(first) <= most else None
        if few is None:
            groups = self._groups()
            total = sum(size for _, _, size in groups) if self.tallied else self._counted()
            wanted = min(limit or total, total - offset)
            if wanted <= 0:
                return [], total
            if not order.index_name:
                return self._by_group(order, groups, wanted, offset), total
            if total > most:
                return self._along_index(order, groups, wanted, offset), total
            few = self._by_group(USUAL, groups, total, 0)
        found = self.keeping(few, order.in_full)
        return paging.page(found, limit, offset), len(found)

    def _has_at_most(self, most: int, sql: str, *parameters: object) -> bool:
        return not self.reader.index.value(f"{sql} LIMIT 1 OFFSET {most}", *parameters)

    def _looked_up(self, most: int) -> list[str] | None:
        """The candidates, or else the ids from a lookup that finds no more than this many."""
        found = self.candidates
        for sql, parameters in self.lookups:
            if found is None and self._has_at_most(most, sql, *parameters):
                found = self.reader.index.column(sql, *parameters)
        return None if found is None else list(dict.fromkeys(found))

    def _groups(self) -> list[Group]:
        """The tickets that meet the conditions which a tally can check."""
        table = "label_tally" if self.by_labels else "tally"
        condition = " AND ".join(clause for clause, _ in self.in_tally) or "1"
        sql = f"""SELECT state, priority, sum(tickets) n FROM {table} t WHERE {condition}
            GROUP BY 1, 2 HAVING n"""
        parameters = (each for _, some in self.in_tally for each in some)
        return list(map(tuple, self.reader.index.all(sql, *parameters)))

    def _counted(self) -> int:
        """The number of matches where no tally has it, from the narrowest index."""
        value = self.reader.index.value
        if len(self.clauses) == len(self.ranges) == 1 and self.ranges[0][0].endswith("_at <"):
            # Most tickets are old, so the others are quicker to count.
            test, at = self.ranges[0]
            return (
                Query(self.reader).total() - Query(self.reader).dated(f"{test[:-1]}>=", at).total()
            )
        if len(self.clauses) == len(self.lookups) == 1:
            sql, parameters = self.lookups[0]
            return int(value(f"SELECT count(*) FROM ({sql})", *parameters))
        needed = set(re.findall(r"\bt\.(\w+)", self.condition))
        for test, at in self.ranges:
            order = ordering.named(test.split()[0])
            source = f"tickets t INDEXED BY {order.index_name} WHERE t.{test} ?"
            is_covered = needed <= set(order.columns)
            if self._has_at_most(_RANGE if is_covered else 2 * _FEW, f"SELECT 1 FROM {source}", at):
                sql = f"SELECT count(*) FROM {source} AND {self.condition}"
                return int(value(sql, at, *self.parameters))
        return self._count("1")

    def _count(self, also: str) -> int:
        return int(self.records("count(*)", f"AND {also}")[0][0])

    def _ids(self, also: str, order: str, limit: int, offset: int = 0) -> list[str]:
        # An index often has the ids, so the skipped rows are never read.
        rest = f"AND {also} ORDER BY {order} LIMIT {limit or -1} OFFSET {offset}"
        sql = f"SELECT t.id FROM tickets t WHERE {self.condition} {rest}"
        return self.reader.index.column(sql, *self.parameters)

    def _along_index(
        self, order: Order, groups: list[Group], wanted: int, offset: int
    ) -> list[str]:
        """Walk the order's index. The tickets that it lacks follow in the usual order."""
        has_value = order.has_value or "1"
        states = ", ".join({str(state) for state, _, _ in groups})
        # The index is walked under a name of its own, so that a ticket in another state, or of
        # another date where the index has that, is passed over without reading its row.
        dates = "".join(f" AND +t.{test} ?" for test, _ in self.ranges)
        walk = f"{has_value} AND +t.state IN ({states}){dates} ORDER BY {order.sql}"
        sql = f"""SELECT t.id FROM tickets walked INDEXED BY {order.index_name} CROSS JOIN tickets t
            ON t.id = walked.id WHERE ({self.condition}) IS TRUE AND {walk.replace("t.", "walked.")}
            LIMIT ? OFFSET ?"""
        parameters = (*self.parameters, *(at for _, at in self.ranges), wanted, offset)
        found: list[str] = self.reader.index.column(sql, *parameters)
        if len(found) == wanted:
            return found
        skipped = offset if found or not offset else self._count(has_value)
        rest = replace(self, clauses=[*self.clauses, f"NOT ({has_value})"])
        usual = USUAL._replace(reverse=order.reverse)
        return found + rest._by_group(usual, groups, wanted - len(found), offset - skipped)

    def _by_group(self, order: Order, groups: list[Group], wanted: int, offset: int) -> list[str]:
        """Read one state and priority at a time, and pass over whole groups for the offset."""
        place = itemgetter(1, 0) if order.columns[0] == "priority" else itemgetter(0, 1)
        inside = order._replace(columns=order.columns[2:]).sql
        found: list[str] = []
        for state, priority, size in sorted(groups, key=place, reverse=order.reverse):
            group = f"{any_state_of(lifecycle.STATES[state])} AND t.priority = {priority}"
            size = self._count(group) if offset and not self.tallied else size
            if size > offset:
                found += self._ids(group, inside, min(size - offset, wanted - len(found)), offset)
            if len(found) == wanted:
                break
            offset = max(offset - size, 0)
        return found


def in_order(reader: Reader, ticket_ids: list[str], sort: str | None) -> list[str]:
    """The tickets by a value of --sort, or as they are without one."""
    if sort is None:
        return ticket_ids
    return Query(reader).keeping(ticket_ids, ordering.named(sort).in_full)
