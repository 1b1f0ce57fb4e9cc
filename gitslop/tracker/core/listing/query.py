"""Counting and paging the tickets that meet some conditions, without reading all the others."""

import json
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Self

from gitslop.model import lifecycle
from gitslop.model.events import State
from gitslop.model.text import limits
from gitslop.store.caches.conditions import GIVEN, state_in
from gitslop.tracker.core.listing import ordering, paging, routes
from gitslop.tracker.core.listing.ordering import USUAL, Order
from gitslop.tracker.core.listing.routes import ROW_COST, Condition, Route, Sql, all_of
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row

# So many tickets are quicker to fetch and sort than to find by walking in order.
_FEW = 500

# The state, the priority and the number of some tickets.
Group = tuple[int, int, int]


def any_state_of(*states: State) -> str:
    """A test of the state. Without the likelihood, SQLite prefers its index to a narrower one."""
    return f"likelihood(t.{state_in(*states)}, 0.5)"


@dataclass
class Query:
    """Conditions on `tickets t`, all of which must hold. A method that adds one returns self.

    A few matches are fetched and sorted. Many are found by walking an index that has the order,
    until the page is full.
    """

    reader: Reader
    conditions: list[Condition] = field(default_factory=list)
    candidates: list[str] | None = None  # If given, no other ticket matches.
    # The smallest index that has all matches in the usual order, and a test that its tickets pass.
    in_order: tuple[str, str] = ("in_order", "1")

    def where(self, clause: str, *parameters: object, tallied: bool = False) -> Self:
        """Add a condition. Pass `tallied` if the table `tally` has its columns, to count faster."""
        limits.check_texts(list(parameters), "filter")
        self.conditions.append(Condition(Sql(clause, parameters), tallied))
        return self

    def found_by(self, sql: str, *parameters: object) -> Self:
        """Give a query for the ids that meet the last condition. It is used if they are few."""
        self.conditions[-1] = self.conditions[-1]._replace(lookup=Sql(sql, parameters))
        return self

    def indexed(self) -> Self:
        """Say that the last condition has an index of its own."""
        clause, parameters = self.conditions[-1].seeking
        return self.found_by(f"SELECT id FROM tickets t WHERE {clause}", *parameters)

    def among(self, ticket_ids: Iterable[str]) -> Self:
        self.candidates = list(ticket_ids)
        self.conditions.append(Condition(Sql(f"t.id IN {GIVEN}", (json.dumps(self.candidates),))))
        return self

    def dated(self, test: str, at: str) -> Self:
        """Compare a column with a time. `test` is the column and an operator, as in `due <`."""
        # The plus keeps SQLite from that column's index, which may hold nearly every ticket.
        self.conditions.append(Condition(Sql(f"+t.{test} ?", (at,)), date=test.split()[0]))
        return self.indexed()

    @property
    def tallied(self) -> bool:
        return all(each.tallied for each in self.conditions)

    @property
    def condition(self) -> str:
        return all_of(each.test for each in self.conditions).text

    @property
    def parameters(self) -> tuple[object, ...]:
        return all_of(each.test for each in self.conditions).parameters

    @property
    def _lookups(self) -> list[Sql]:
        return [each.lookup for each in self.conditions if each.lookup]

    def literal(self) -> str:
        """The condition with its parameters written in, as a view needs it."""
        quoted = (self.reader.index.value("SELECT quote(?)", each) for each in self.parameters)
        return re.sub(r"\?", lambda _: next(quoted), f"({self.condition})")

    def ids(self, order: str) -> list[str]:
        return self._ids("1", order, 0)

    def keeping(self, ticket_ids: list[str], order: str | None = None) -> list[str]:
        """Those of the tickets that meet the conditions, in this SQL order or else as given."""
        if len(ticket_ids) > 10 * _FEW and not order and self.candidates is None:
            (source, parameters), cost, _, _ = self._route()
            if cost < len(ticket_ids) * ROW_COST:
                passing = set(self.reader.index.column(f"SELECT t.id FROM {source}", *parameters))
                return [id for id in ticket_ids if id in passing]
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
        if self.candidates is None and not self._lookups:
            return self._count("1")
        few = self._looked_up(_FEW)
        return self._counted(self._route()) if few is None else len(self.keeping(few))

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
        if (few := self._looked_up(_FEW)) is not None:
            found = self.keeping(few, order.in_full)
            return paging.page(found, limit, offset), len(found)
        # Between two lookups, SQLite might walk along the worse.
        route = None if self.tallied and len(self._lookups) < 2 else self._route()
        if route and self._is_sorting_quicker(route, order):
            found = self._sorted(route, order)
            return paging.page(found, limit, offset), len(found)
        groups = self._groups()
        total = self._counted(route) if route and not self.tallied else sum(n for _, _, n in groups)
        wanted = min(limit or total, total - offset)
        if wanted <= 0:
            return [], total
        if order.is_of_closed and all(state < len(lifecycle.LIVE) for state, _, _ in groups):
            order = USUAL._replace(reverse=order.reverse)
        if order.index_name:
            return self._along_index(order, groups, total, wanted, offset), total
        return self._by_group(order, groups, wanted, offset), total

    def _is_sorting_quicker(self, route: Route, order: Order) -> bool:
        """Whether to sort all matches, and not to count them and then walk to fill the page."""
        sorting = route.cost_of_sorting(order, route.matches)
        if self.tallied:
            return route.cost + sorting <= 2 * _FEW * ROW_COST
        return sorting <= max(_FEW * ROW_COST, route.cost / 2)

    def _has_at_most(self, most: int, sql: str, *parameters: object) -> bool:
        return not self.reader.index.value(f"{sql} LIMIT 1 OFFSET {most}", *parameters)

    def _looked_up(self, most: int) -> list[str] | None:
        """The candidates, or else the ids from a lookup that finds no more than this many."""
        found = self.candidates
        for sql, parameters in self._lookups:
            if found is None and self._has_at_most(most, sql, *parameters):
                found = self.reader.index.column(sql, *parameters)
        return None if found is None else list(dict.fromkeys(found))

    def _groups(self) -> list[Group]:
        """The matches by state and priority. Unless the query is `tallied`, there may be fewer."""
        # The tally by labels is large, and worth reading only for an exact number.
        checked = all_of(
            each.test
            for each in self.conditions
            if self.tallied or (each.tallied and "label_keys" not in each.test.columns)
        )
        table = "label_tally" if "label_keys" in checked.columns else "tally"
        sql = f"""SELECT state, priority, sum(tickets) n FROM {table} t WHERE {checked.text}
            GROUP BY 1, 2 HAVING n"""
        return list(map(tuple, self.reader.index.all(sql, *checked.parameters)))

    def _route(self, groups: list[Group] | None = None) -> Route:
        groups = groups or self._groups()
        if not groups:
            return Route(Sql("tickets t WHERE 0"), 0, 0)
        index_name, shared = self.in_order
        within = (
            f"t.state IN {_listed(groups, 0)} AND t.priority IN {_listed(groups, 1)} AND {shared}"
        )
        return routes.cheapest(self.reader.index, self.conditions, index_name, Sql(within))

    def _sorted(self, route: Route, order: Order, limit: int = -1, offset: int = 0) -> list[str]:
        source, parameters = route.source
        if route.lacks(order):  # SQLite would read each row before it tests the conditions.
            source = f"tickets t WHERE t.id IN (SELECT t.id FROM {source})"
        sql = f"SELECT t.id FROM {source} ORDER BY {order.in_full} LIMIT ? OFFSET ?"
        return self.reader.index.column(sql, *parameters, limit, offset)

    def _counted(self, route: Route) -> int:
        """The number of matches where no tally has it."""
        first, *others = [each for each in self.conditions if not each.tallied]
        source = route.source
        if first.date in ("created_at", "updated_at") and not others:
            # Where most pass the date, those that fail it are quicker to count.
            undated = replace(self, conditions=[each for each in self.conditions if each.tallied])
            test, (at,) = first.test
            opposite = f"{first.date} {'>=' if '<' in test else '<'}"
            failing = replace(undated, conditions=[*undated.conditions]).dated(opposite, str(at))
            if (other := failing._route()).cost < route.cost:
                return undated.total() - self._rows_in(other.source)
        elif first.lookup and len(self.conditions) == 1:
            source = first.lookup._replace(text=f"({first.lookup.text})")
        return self._rows_in(source)

    def _rows_in(self, source: Sql) -> int:
        sql = f"SELECT count(*) FROM {source.text}"
        return int(self.reader.index.value(sql, *source.parameters))

    def _count(self, also: str) -> int:
        return int(self.records("count(*)", f"AND {also}")[0][0])

    def _ids(self, also: str, order: str, limit: int, offset: int = 0) -> list[str]:
        # An index often has the ids, so the skipped rows are never read.
        rest = f"AND {also} ORDER BY {order} LIMIT {limit or -1} OFFSET {offset}"
        sql = f"SELECT t.id FROM tickets t WHERE {self.condition} {rest}"
        return self.reader.index.column(sql, *self.parameters)

    def _along_index(
        self, order: Order, groups: list[Group], total: int, wanted: int, offset: int
    ) -> list[str]:
        """Walk the order's index. The tickets that it lacks follow in the usual order.

        Sort instead where that seems cheaper, or where the walk takes much longer than it should.
        """
        index, has_value = self.reader.index, order.has_value or "1"
        states = f"t.state IN {_listed(groups, 0)}"
        in_states = index.value(f"SELECT total(tickets) FROM tally t WHERE {states}")
        passed = int((offset + wanted) * in_states / total)
        if total <= _FEW or passed > _FEW:
            route = self._route(groups)
            if (
                total <= _FEW
                or route.cost + route.cost_of_sorting(order, total) < passed * ROW_COST
            ):
                return self._sorted(route, order, wanted, offset)
        # What the index can decide by itself is checked first, without reading the row. IS TRUE
        # keeps SQLite from seeking by a later column, after which it would sort.
        known = routes.columns_of(index, str(order.index_name))
        decided = [each.seeking for each in self.conditions if each.test.columns <= known]
        sought = [each for each in decided if each.columns == {order.columns[0]}]
        checked, given = all_of(each for each in decided if each not in sought)
        early, parameters = all_of(
            [Sql(f"{has_value} AND +{states} AND ({checked}) IS TRUE", given), *sought]
        )
        walk = f"""SELECT t.id FROM tickets t INDEXED BY {order.index_name} WHERE {early}
            ORDER BY {order.sql}"""
        most = 3 * passed + _FEW
        sql = f"""SELECT t.id FROM ({walk} LIMIT {most}) walked CROSS JOIN tickets t
            ON t.id = walked.id WHERE ({self.condition}) IS TRUE LIMIT ? OFFSET ?"""
        found: list[str] = index.column(sql, *parameters, *self.parameters, wanted, offset)
        if len(found) == wanted:
            return found
        if not self._has_at_most(most, walk, *parameters):
            return self._sorted(self._route(groups), order, wanted, offset)
        skipped = offset if found or not offset else self._count(has_value)
        rest = replace(self, conditions=[*self.conditions, Condition(Sql(f"NOT ({has_value})"))])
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


def _listed(groups: list[Group], part: int) -> str:
    """The groups' states (0) or priorities (1), as an SQL list."""
    return f"({', '.join(sorted({str(group[part]) for group in groups}))})"


def in_order(reader: Reader, ticket_ids: list[str], sort: str | None, limit: int = 0) -> list[str]:
    """The tickets by a value of --sort, or as they are without one.

    With a limit, those after so many may be left out.
    """
    if sort is None:
        return ticket_ids
    if limit and len(ticket_ids) > 10 * (most := 3 * limit + _FEW):
        # Of so many, enough are likely to be among the first of all tickets.
        leading = Query(reader).page_of_ids(most, 0, sort)[0]
        if len(found := list(filter(set(ticket_ids).__contains__, leading))) >= limit:
            return found
    # In the order of their ids, the rows are quicker to read.
    return Query(reader).keeping(sorted(ticket_ids), ordering.named(sort).in_full)
