"""Poll cursors, and the events that lie beyond one.

A cursor names commits, not a time, so it also delivers an old event that a merge brings in late.
The list of events between two commits never changes, so a cursor can also point into that list.
"""

import heapq
import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple, Self

from pygit2 import Oid
from pygit2.enums import FileMode

from gitslop.errors import BadInput
from gitslop.model import ids
from gitslop.model.events import Event
from gitslop.store.tree import codec, layout
from gitslop.store.tree.snapshot import Snapshot, changed_files
from gitslop.tracker.core import past
from gitslop.tracker.core.reader import Reader

# Events are sorted this many logs at a time, so that a page costs the same after a large import.
_LOGS_AT_ONCE = 500
_ABBREVIATED = 16
_COMMITS = "[0-9a-f]{7,40}(?:-[0-9a-f]{7,40})?"
_CURSOR = re.compile(
    rf"(?:start|({_COMMITS}))(?:\.({_COMMITS})\.({ids.TICKET_ID}|{ids.PROJECT})?\.([0-9]{{1,9}}))?"
)

# Usually one commit. Two where .git is read-only, so that their merge exists only in memory.
Commits = tuple[Oid, ...]


class Cursor(NamedTuple):
    """Every event in `seen` has been delivered.

    A cursor with a `goal` is partway through the events that `goal` adds. The logs before
    `first_log` are done, and so are `skip` events of the group of logs that begins there.
    """

    seen: Commits = ()
    goal: Commits = ()
    first_log: str = ""
    skip: int = 0

    def __str__(self) -> str:
        seen, goal = ("-".join(str(id)[:_ABBREVIATED] for id in state) for state in self[:2])
        return (seen or "start") + (f".{goal}.{self.first_log}.{self.skip}" if goal else "")

    @classmethod
    def parse(cls, reader: Reader, text: str) -> Self:
        advice = "give the `poll_cursor` of an earlier call, or none to start from the beginning"
        match = _CURSOR.fullmatch(text.strip())
        if not match:
            raise BadInput(f"{text!r} is not a cursor; {advice}")

        def commits_of(names: str | None) -> Commits:
            commits = (
                [past.commit_named(reader, name) for name in names.split("-")] if names else []
            )
            if None in commits:
                raise BadInput(
                    f"the cursor {text} rests on a commit that this clone doesn't have; "
                    f"run `git slop sync`, or {advice}"
                )
            return tuple(filter(None, commits))

        return cls(commits_of(match[1]), commits_of(match[2]), match[3] or "", int(match[4] or 0))


class News(NamedTuple):
    log_id: str
    event: Event
    after: Cursor  # The cursor once this event is delivered.


def present(reader: Reader) -> Commits:
    """The commits that the reader sees."""
    snapshot = reader.view.snapshot
    unmerged = [Oid(hex=reader.index.marks()["fetched"])] if snapshot.changes else []
    return snapshot.commit, *unmerged


def _changed_logs(seen: list[Snapshot], goal: Snapshot, first_log: str) -> Iterator[str]:
    """The ids of the logs that differ, in order. Folders before `first_log` aren't opened."""

    def tree(snapshot: Snapshot, folder: str) -> Oid | None:
        entry = snapshot.repository.entry(snapshot.tree, folder)
        return entry.id if entry and entry.mode == FileMode.TREE else None

    fan_out = (f"tickets/{letter}" for letter in ids.ALPHABET if f"t-{letter}~" > first_log)
    for folder in (ids.PROJECT, *fan_out):
        old = tree(seen[0], folder) if seen else None
        for path, _, _ in changed_files(goal.repository, old, tree(goal, folder), f"{folder}/"):
            log_id, name = layout.locate(path)
            if log_id and name == layout.LOG:
                yield log_id


def _events(state: list[Snapshot], log_id: str) -> list[Event]:
    return codec.union(*(past.readable_events(snapshot, log_id) for snapshot in state))


def _between(reader: Reader, cursor: Cursor, only: str | None) -> Iterator[News]:
    repository = reader.view.snapshot.repository
    seen, goal = (
        [Snapshot(repository, id) for id in state] for state in (cursor.seen, cursor.goal)
    )
    changed = (
        [only]
        if only
        else heapq.merge(*(_changed_logs(seen, each, cursor.first_log) for each in goal))
    )
    logs = (log_id for log_id, _ in groupby(changed) if log_id >= cursor.first_log)
    first_log, skip = cursor.first_log, cursor.skip
    while group := list(islice(logs, _LOGS_AT_ONCE)):
        if group[0] != first_log:
            first_log, skip = group[0], 0
        fresh = []
        for log_id in group:
            known = {event["id"] for event in _events(seen, log_id)}
            fresh.append([(log_id, e) for e in _events(goal, log_id) if e["id"] not in known])
        # A merge keeps each log's own order, whatever its authors' clocks said.
        in_time = heapq.merge(*fresh, key=lambda entry: entry[1]["at"])
        for number, (log_id, event) in islice(enumerate(in_time, 1), skip, None):
            yield News(log_id, event, cursor._replace(first_log=first_log, skip=number))


def beyond(reader: Reader, cursor: Cursor, only: str | None) -> Iterator[News]:
    """Each event that the cursor hasn't delivered yet, in the log `only` or else in all."""
    now = present(reader)
    if cursor.goal:
        yield from _between(reader, cursor, only)
        cursor = Cursor(cursor.goal)
    if cursor.seen != now:
        yield from _between(reader, Cursor(cursor.seen, now), only)
