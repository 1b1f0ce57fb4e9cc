"""Time travel: the tracker as it was at a time, or at one of its commits.

The past is made of today's events, less those that came later, so redacted text stays away.
"""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

import pygit2
from pygit2 import Oid

from gitslop.errors import BadInput, NotFound
from gitslop.model import ids, times
from gitslop.model.events import Event
from gitslop.model.ticket import Ticket
from gitslop.store import codec, database, layout
from gitslop.store.index import Index, schema
from gitslop.store.snapshot import Snapshot
from gitslop.store.view import View
from gitslop.tracker.reader import Reader

_REVISION = re.compile(r"([0-9a-f]{7,40}|refs/[A-Za-z0-9_-]+(?:/[A-Za-z0-9_-]+)+)((?:[~^][0-9]*)*)")


def readable_events(snapshot: Snapshot, log_id: str) -> list[Event]:
    """None of a damaged log, which `status` reports."""
    try:
        return snapshot.log(log_id)[0]
    except codec.Unreadable:
        return []


def commit_named(reader: Reader, name: str) -> Oid | None:
    """The tracker commit that a hash, or a name such as refs/slop/main~2, stands for."""
    repository = reader.view.snapshot.repository
    if not (match := _REVISION.fullmatch(name)):
        return None
    start = repository.ref(match[1]) if "/" in match[1] else match[1]
    try:
        commit = repository.git.revparse_single(f"{start}{match[2]}")
    except (KeyError, ValueError, pygit2.GitError):
        return None
    return commit.id if isinstance(commit, pygit2.Commit) and layout.MARKER in commit.tree else None


class Moment(NamedTuple):
    at: str
    commit: Snapshot | None = None  # If it is known, it decides, and the time doesn't.

    def ticket(self, log_id: str, events: list[Event]) -> Ticket:
        """As it was, given its events now."""
        if self.commit:
            known = {event["id"] for event in readable_events(self.commit, log_id)}
            return Ticket(log_id, [event for event in events if event["id"] in known])
        existed = events and events[0]["at"] <= self.at
        return Ticket(log_id, [e for e in events if e["at"] <= self.at] if existed else [])

    def changed_logs(self, reader: Reader) -> list[str]:
        """At least those that have had an event since."""
        if self.commit:
            files = reader.view.snapshot.changed_since(self.commit.commit)
            located = (layout.locate(path) for path, _ in files)
            return [log_id for log_id, name in located if log_id and name == layout.LOG]
        sql = "SELECT id FROM tickets WHERE active_at > ?"
        return [ids.PROJECT, *reader.index.column(sql, self.at)]

    def existing_logs(self, reader: Reader) -> list[str]:
        """At least those that had an event by then."""
        if self.commit:
            return [ids.PROJECT, *reader.index.column("SELECT id FROM tickets")]
        sql = "SELECT id FROM tickets WHERE created_at <= ?"
        return [ids.PROJECT, *reader.index.column(sql, self.at)]


def moment(reader: Reader, when: str) -> Moment:
    if commit := commit_named(reader, when.strip()):
        repository = reader.view.snapshot.repository
        seconds = repository.git[commit].peel(pygit2.Commit).commit_time
        at = times.stamp(datetime.fromtimestamp(seconds, UTC))
        return Moment(at, Snapshot(repository, commit))
    try:
        return Moment(times.parse_when(when, future=False))
    except BadInput as error:
        raise BadInput(f"{error}, or a commit from `git log refs/slop/main`") from None


class _PastView(View):
    def __init__(self, snapshot: Snapshot, index: Index, then: Moment) -> None:
        super().__init__(snapshot, index)
        self.then = then

    def ticket(self, log_id: str) -> Ticket:
        return self.then.ticket(log_id, super().ticket(log_id).events)


class _PastReader(Reader):
    def __init__(self, present: Reader, view: _PastView) -> None:
        super().__init__(present.workspace, view)
        self.present, self.then = present, view.then

    def candidates(self, ref: str) -> list[str]:
        """A ticket goes by its present name, and failing that by the one it had."""
        named = self.present.candidates(ref)
        found = [row.id for row in self.rows(named)] or super().candidates(ref)
        if named and not found:
            raise NotFound(f"{ref!r} didn't exist yet at {self.then.at}; name a later time")
        return found


def readable(reader: Reader, log_id: str) -> Ticket:
    """The ticket at the reader's time. It has no events if its log is damaged."""
    events = readable_events(reader.view.snapshot, log_id)
    if isinstance(reader, _PastReader):
        return reader.then.ticket(log_id, events)
    return Ticket(log_id, events)


def now(reader: Reader) -> str:
    """The time at which the reader stands."""
    return reader.then.at if isinstance(reader, _PastReader) else times.now()


@contextmanager
def reading(reader: Reader, when: str | None) -> Iterator[Reader]:
    """A reader of the tracker as it was then; for `None`, the one given."""
    if when is None:
        yield reader
        return
    then, snapshot = moment(reader, when), reader.view.snapshot
    changed, existing = then.changed_logs(reader), then.existing_logs(reader)
    # Go back from the present or forward from nothing, whichever is the shorter way.
    if len(changed) < len(existing):
        db, logs = database.copied(reader.index.db), changed
    else:
        db, logs = database.empty(schema()), existing
    with closing(db):
        index, existed = Index(db), set(existing)
        db.execute("BEGIN")
        index.put(
            then.ticket(id, readable_events(snapshot, id) if id in existed else [])
            for id in reader.workspace.store.progress(logs, "Going back", logs.__len__)
        )
        index.settle()
        yield _PastReader(reader, _PastView(snapshot, index, then))
