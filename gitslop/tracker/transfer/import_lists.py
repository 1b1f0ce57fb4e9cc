"""Finding the tickets for a list whose tasks get renumbered, reordered and reworded.

A number alone can't be trusted there: insert one task, and T005 means what T004 meant. So tasks
are paired by title first. Their aliases, such as `login:T005`, then move with them.
"""

import json
import re
from collections import Counter, deque
from collections.abc import Callable, Hashable
from difflib import SequenceMatcher
from typing import NamedTuple

from gitslop.formats.records import Listed, Record
from gitslop.model import ids, lifecycle
from gitslop.model.text import slugs
from gitslop.model.ticket import Ticket
from gitslop.store.caches.conditions import GIVEN, state_in
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.transfer.import_batch import Outline

_ALIKE_FROM = 0.6
# How far a reworded task is looked for, among those without a match. It keeps the search linear.
_NEARBY = 20
_COPY_FROM = 3  # Different plans may well share a title or two.


class _Task(NamedTuple):
    """A record or a ticket, as its source last described it."""

    id: str  # A record's key, or a ticket's id.
    number: str
    title: str
    parent: str  # Its title, once `_with_parent_titles` has put that for its id.
    section: str
    created: str  # To the minute, or empty.
    closed: bool


def _imported(ticket: Ticket, key: str) -> str:
    writes = (write for write in reversed(ticket.history(key)) if "source" in write.event)
    return next((str(write.value or "") for write in writes), "")


def _title(name: str | None) -> str:
    return " ".join(slugs.normal(name or "").split())


def _minute(at: str | None) -> str:
    return (at or "")[: len("YYYY-MM-DDThh:mm")]


def _of_outline(outline: Outline) -> _Task:
    assert outline.listed
    return _Task(
        outline.key,
        slugs.normal(outline.listed.number),
        _title(outline.name),
        next((link.target for link in outline.links if link.kind == "parent"), ""),
        outline.section or "",
        _minute(outline.created_at),
        outline.closed,
    )


def _with_parent_titles(tasks: list[_Task]) -> list[_Task]:
    titles = {task.id: task.title for task in tasks}
    return [task._replace(parent=titles.get(task.parent, "")) for task in tasks]


class ListMatching:
    """Pairs the records of one list with the tickets that earlier imports of it made."""

    def __init__(
        self, reader: Reader, source: str, outlines: list[Outline], exists: Callable[[str], bool]
    ) -> None:
        assert outlines[0].listed
        self._reader, self._source, self._exists = reader, source, exists
        self._list, self._outlines = outlines[0].listed, outlines
        self.ids: dict[str, str] = {}  # By key.
        self._tickets = {task.id: task for task in self._earlier()}  # Those without a match.
        self._records = _with_parent_titles(list(map(_of_outline, outlines)))  # The same.
        # A new list may be an old one that was moved, renamed or piped in.
        self.copy_of = [] if self._tickets else self._lists_with_these_tasks()
        self._pair_same_titles()
        first_ids = self._pair_by_first_id()
        self._pair_reworded()
        self.kept_title = set(self.ids)
        self._pair_by(lambda task: (task.number, task.created), self._may_be_rewritten)
        self.ids |= {record.id: first_ids[record.id] for record in self._records}

    def _earlier(self) -> list[_Task]:
        """Return the list's tickets in the order of their numbers, or else of their creation."""
        sql = """SELECT ticket, min(name) FROM names
            WHERE kind = 'alias' AND name > ?1 || ':' AND name < ?1 || ';' GROUP BY 1"""
        found = []
        for id, alias in self._reader.index.all(sql, self._list.name):
            ticket, number = self._reader.view.ticket(id), alias.partition(":")[2]
            if self._is_ours(ticket):
                task = _Task(
                    id,
                    number,
                    _title(_imported(ticket, "name")),
                    _imported(ticket, "parent"),
                    _imported(ticket, "meta.section"),
                    "" if ticket.events[0].get("undated") else _minute(ticket.created_at),
                    _imported(ticket, "state") in lifecycle.CLOSED,
                )
                digits = [int(each) for each in re.findall(r"\d{1,9}", number)]
                found.append((digits, ticket.created_at, task))
        return _with_parent_titles([task for *_, task in sorted(found)])

    def _pair(self, record: _Task, ticket_id: str) -> None:
        self.ids[record.id] = ticket_id
        self._tickets.pop(ticket_id, None)

    def _forget_paired(self) -> None:
        self._records = [record for record in self._records if record.id not in self.ids]

    def _pair_by(
        self,
        trait: Callable[[_Task], Hashable],
        allowed: Callable[[_Task, _Task], bool] = lambda record, ticket: True,
    ) -> None:
        """Pair those that have the same trait. Several that share one are paired in order."""
        waiting: dict[Hashable, deque[_Task]] = {}
        for ticket in self._tickets.values():
            waiting.setdefault(trait(ticket), deque()).append(ticket)
        for record in self._records:
            if (same := waiting.get(trait(record))) and allowed(record, same[0]):
                self._pair(record, same.popleft().id)
        self._forget_paired()

    def _pair_same_titles(self) -> None:
        """Plans repeat titles such as "Write tests", so try the closest agreement first."""

        def place(task: _Task) -> Hashable:
            return (
                task.title,
                task.parent,
                task.section,
                task.created and task.number + task.created,
            )

        # If none of the namesakes came or went, their order says more than their numbers.
        before, now = (
            Counter(map(place, each)) for each in (self._tickets.values(), self._records)
        )
        self._pair_by(place, lambda record, _: before[place(record)] == now[place(record)])
        self._pair_by(lambda task: (place(task), task.number))
        self._pair_by(place)
        self._pair_by(lambda task: (task.title, task.parent, task.created))
        self._pair_by(lambda task: (task.title, task.created))

    def _pair_by_first_id(self) -> dict[str, str]:
        """Derive the id that each record gets if it is new, and pair it if that ticket exists.

        That finds a task that was removed and is back, or whose title was redacted here.
        """
        taken, first_ids = set(self.ids.values()), {}
        tries: Counter[str] = Counter()
        for record in self._records:
            seed = f"{record.number} {record.created}" if record.created else record.title
            id = ""
            while not id or id in taken:
                tries[seed] += 1
                id = ids.derived_id("t", self._source, self._list.name, seed, str(tries[seed]))
            first_ids[record.id] = id
            if self._exists(id):
                self._pair(record, id)
        self._forget_paired()
        return first_ids

    def _pair_reworded(self) -> None:
        """Pair similar titles, the most alike first. Tasks with a creation time don't need it."""
        tickets = [ticket for ticket in self._tickets.values() if not ticket.created]
        by_number = {ticket.number: [ticket] for ticket in tickets}
        pairs = []
        for position, record in enumerate(self._records):
            middle = position * len(tickets) // len(self._records)
            near = tickets[max(middle - _NEARBY, 0) : middle + _NEARBY]
            matcher = SequenceMatcher(b=_words(record.title), autojunk=False)
            for ticket in {*near, *by_number.get(record.number, ())}:
                matcher.set_seq1(_words(ticket.title))
                ratio = matcher.ratio()
                if ratio >= _ALIKE_FROM and self._may_be_reworded(record, ticket, matcher):
                    pairs.append((-ratio, record.number != ticket.number, position, ticket.id))
        for *_, position, ticket_id in sorted(pairs):
            if ticket_id in self._tickets and self._records[position].id not in self.ids:
                self._pair(self._records[position], ticket_id)
        self._forget_paired()

    def _state(self, task: _Task) -> str:
        return self._reader.view.ticket(task.id).state

    def _may_be_reworded(self, record: _Task, ticket: _Task, titles: SequenceMatcher[str]) -> bool:
        """Open work must not vanish into a finished ticket, as "Add Order" into "Add User"."""
        if record.closed or ticket.closed:
            return record.closed
        swaps_words = any(change == "replace" for change, *_ in titles.get_opcodes())
        return not swaps_words or self._state(ticket) not in lifecycle.CLOSED

    def _may_be_rewritten(self, record: _Task, ticket: _Task) -> bool:
        """New work must not take over a ticket that someone began, only because of its number."""
        return bool(record.created) or record.closed or self._state(ticket) in ("open", "draft")

    def _lists_with_these_tasks(self) -> list[str]:
        """Name the lists that have a ticket for most of this one's tasks."""
        titles = [outline.name for outline in self._outlines]
        sql = f"""SELECT substr(names.name, 1, instr(names.name, ':') - 1), min(id)
            FROM tickets JOIN names ON ticket = id AND kind = 'alias' AND instr(names.name, ':')
            WHERE NOT {state_in("dropped")} AND tickets.name IN {GIVEN}
            GROUP BY 1 HAVING count(DISTINCT id) >= ?"""
        least = max(_COPY_FROM, len(titles) // 2 + 1)
        found = self._reader.index.all(sql, json.dumps(titles), least)
        return [name for name, id in found if self._is_ours(self._reader.view.ticket(id))]

    def _is_ours(self, ticket: Ticket) -> bool:
        return ticket.events[0].get("source") == self._source

    def removed(self) -> dict[str, Record]:
        """Return a record for each ticket whose task is gone, which frees its number."""
        found = {}
        for task in self._tickets.values() if self._list.whole else ():
            key, listed = f"{self._list.name}:{task.number}", Listed(self._list.name, task.number)
            record = Record(key, "", members={"aliases": []}, complete=False, listed=listed)
            if self._state(task) not in lifecycle.CLOSED:
                record.values = {"state": "dropped", "reason": "Removed from its list"}
            found[task.id] = record
        return found


def _words(title: str) -> list[str]:
    """Split a title into pieces to compare: the start of each word, so that endings don't count."""
    return [word[:4] for word in re.findall(r"[^\W_\u3000-\u9fff]+|\w", title)]
