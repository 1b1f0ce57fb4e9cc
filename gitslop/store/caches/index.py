"""The index: one row a ticket, kept equal to a snapshot by applying the files that changed."""

import json
import sqlite3
from collections.abc import Iterable, Sequence, Set
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from pygit2 import Oid

from gitslop.model import fields, ids, lifecycle
from gitslop.model.derived import lanes, needs, usage
from gitslop.model.derived.mirror import Mirror
from gitslop.model.events import EDGE_FIELDS
from gitslop.model.text import similarity, slugs, words
from gitslop.model.ticket import Ticket
from gitslop.store.caches import conditions, keys, waits
from gitslop.store.caches.conditions import GIVEN
from gitslop.store.tree import codec, layout
from gitslop.store.tree.repository import Content, Repository
from gitslop.store.tree.snapshot import Progress, Snapshot, no_progress, read_log

_COPIED = [key for key, field in fields.VALUES.items() if field.indexed]
_COLUMNS = (
    *("id", "state", "parent", "own_defer", "slug", "name", "folded_name", "priority", "owner"),
    *("labels", "label_keys", "meta_keys"),
    *("created_at", "updated_at", "last_event_at", "active_at", "state_at", "worker", "session"),
    *("has_open_question", "asked_at", "conflicted", "events", *_COPIED),
    *("input_tokens", "output_tokens", "unpriced_tokens", "cost_usd"),
)
_BATCH = 500  # Times the columns, it must stay under SQLite's limit of 32,766 parameters.
_WRITING_CACHE_KIB = 60_000


class IndexEntry(NamedTuple):
    """All that the index keeps of one log."""

    id: str
    row: tuple[Any, ...] | None  # None for the project, and for a ticket without events.
    edges: list[tuple[str, str, str]]
    names: list[tuple[str, str, str]]
    marks: dict[str, Any]
    born: str | None = None  # When the ticket came into this tracker.
    needs: Sequence[tuple[str, ...]] = ()


@cache
def schema() -> str:
    return Path(__file__).with_name("schema.sql").read_text("utf-8").format_map(vars(conditions))


def _row(ticket: Ticket, labels: list[str], names: dict[str, Any]) -> tuple[Any, ...]:
    claim = ticket.active_claim
    asked = [question["at"] for question in ticket.open_questions()]
    return (
        ticket.id,
        lifecycle.STATES.index(ticket.state),
        ticket.get("parent"),
        ticket.get("defer_until", ""),
        slugs.normal(ticket.slug),
        ticket.name,
        words.folded(ticket.name),
        ticket.priority,
        ticket.get("owner", ""),
        json.dumps(labels) if labels else "[]",
        keys.joined(names["label"]),
        keys.joined(names["meta"]),
        ticket.created_at,
        ticket.updated_at,
        ticket.last_activity_at,
        ticket.quiet_since,
        (ticket.state_event or ticket.events[0])["at"],
        claim and claim["actor"],
        claim and claim["session"],
        bool(asked),
        min(asked, default=None),
        bool(ticket.conflicts()),
        len(ticket.events),
        *map(ticket.get, _COPIED),
        *usage.amounts(usage.recorded_in(ticket.events)),
    )


def _former(ticket: Ticket) -> set[str]:
    """The ticket's former slugs, parents and link targets, by which `--at` finds it."""
    found = {
        target
        for event in ticket.events
        if "remove" in event
        for field in EDGE_FIELDS
        for target in event["remove"].get(field, ())
    }
    for key in ("slug", "parent"):
        if len(history := ticket.history(key)) > 1:
            found.update(slugs.normal(write.value) for write in history if write.value)
    return found


def _changed_files(ticket: Ticket) -> set[str]:
    """Hashes of the sets of files that the ticket has put up for review."""
    rounds = (work for work in ticket.table("work").values() if isinstance(work, dict))
    lists = (work.get(key) for work in rounds for key in ("whole", "commits"))
    found = (each for listed in lists if isinstance(listed, list) for each in listed)
    return {str(fingerprint).partition("-")[0] for fingerprint in found if fingerprint}


def entry_of(ticket: Ticket) -> IndexEntry:
    id = ticket.id
    if id == ids.PROJECT:
        marks = {
            "project_events": len(ticket.events),
            "settings": json.dumps(ticket.table("setting"), default=str),
        }
        return IndexEntry(id, None, [], [], marks, needs=needs.entries(ticket))
    if not ticket.events:
        return IndexEntry(id, None, [], [], {})
    sets = ticket.sets()
    labels, landing = sets.get("labels", []), ticket.get("landing")
    imports = [event["imported_at"] for event in ticket.events if "imported_at" in event]
    names = {
        "label": sorted(map(keys.caseless, labels)),
        "meta": sorted(keys.of_meta(*entry) for entry in ticket.table("meta").items()),
        "scope": [keys.caseless(str(scope))] if (scope := ticket.get("scope")) else (),
        "alias": map(slugs.normal, sets.get("aliases", ())),
        "commit": ticket.keys_of("commit") + ([landing["commit"]] if landing else []),
        "words": similarity.keys(ticket.name) if ticket.live else (),
        "former": _former(ticket),
        "branch": filter(
            None, (c["claim"].get("branch") for c in ticket.claim_chain if ticket.live)
        ),
        "change": _changed_files(ticket) if ticket.claims and not landing else (),
        "lane": filter(None, [lanes.stage(ticket)]),
        "question": [asked["id"] for asked in ticket.questions()],
        **(mirror.names() if (mirror := Mirror.of(ticket)) else {}),
    }
    return IndexEntry(
        id,
        _row(ticket, labels, names),
        [(id, field, target) for field in EDGE_FIELDS for target in sets.get(field, ())],
        [(id, kind, name) for kind, listed in names.items() for name in listed],
        {},
        min(imports, default=ticket.created_at),
        needs.entries(ticket),
    )


def _digest(
    repository: Repository, path: str, content: Content | None
) -> tuple[str, str | None, IndexEntry | None] | None:
    """Read one file: its path, its problem if any, and its entry. None if it is not indexed."""
    log_id, name = layout.locate(path)
    if log_id and name == layout.LOG:
        try:
            events = [] if content is None else read_log(repository, content)[0]
        except codec.Unreadable as error:
            return path, f"the log can't be read: {error}", entry_of(Ticket(log_id, []))
        return path, None, entry_of(Ticket(log_id, events))
    if name and name.startswith(f"{layout.UNREADABLE}/"):
        dismissed = content is None or not repository.size(content)
        return path, None if dismissed else "a damaged copy of the log was kept aside", None
    return None


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection
        self._unpropagated = waits.Unpropagated()

    def all(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        return self.db.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.db.execute(sql, parameters).fetchone()
        return None if row is None else row[0]

    def names(self, kind: str) -> list[str]:
        """The different names of one kind, such as all labels, however many tickets have each."""
        sql = """WITH RECURSIVE found(name) AS (
            SELECT min(name) FROM names WHERE kind = ?1 UNION ALL
            SELECT (SELECT min(name) FROM names WHERE kind = ?1 AND name > found.name)
            FROM found WHERE name IS NOT NULL
        ) SELECT name FROM found WHERE name IS NOT NULL"""
        return self.column(sql, kind)

    def marks(self) -> dict[str, Any]:
        """What the index reflects, and small counters that may be lost with it."""
        return dict(self.db.execute("SELECT key, value FROM marks").fetchall())

    def mark(self, **values: object) -> None:
        self.db.executemany("INSERT OR REPLACE INTO marks VALUES (?, ?)", values.items())

    def event_count(self) -> int:
        in_tickets = self.value("SELECT total(events) FROM tally")
        return int(in_tickets) + int(self.marks().get("project_events", 0))

    def catch_up(
        self, snapshot: Snapshot, since: Oid | None, progress: Progress = no_progress
    ) -> None:
        """Take in the files that changed since that commit. `propagate` must follow."""
        digest = partial(_digest, snapshot.repository)
        known = set(self.column("SELECT path FROM problems"))

        def logs() -> Iterable[IndexEntry]:
            for path, problem, log in snapshot.digests(
                since, digest, "Reading the tracker", progress
            ):
                if problem:
                    row = (path, layout.locate(path)[0], problem)
                    self.db.execute("INSERT OR REPLACE INTO problems VALUES (?, ?, ?)", row)
                elif path in known:
                    self.db.execute("DELETE FROM problems WHERE path = ?", (path,))
                if log:
                    yield log

        self.put_entries(logs())

    def put(self, tickets: Iterable[Ticket]) -> None:
        """Store the tickets, and forget those that have no events. `propagate` must follow."""
        self.put_entries(map(entry_of, tickets))

    def put_entries(self, logs: Iterable[IndexEntry]) -> None:
        self.db.execute(f"PRAGMA cache_size = -{_WRITING_CACHE_KIB}")
        remaining = iter(logs)
        while batch := list(islice(remaining, _BATCH)):
            self._put_batch(batch)

    def _put_batch(self, batch: Sequence[IndexEntry]) -> None:
        given = json.dumps([log.id for log in batch])
        columns = ", ".join(_COLUMNS)
        old = {
            r[0]: r for r in self.all(f"SELECT {columns} FROM tickets WHERE id IN {GIVEN}", given)
        }
        for log in batch:
            if log.marks:
                self.mark(**log.marks)
            elif not log.row:
                self.db.execute("DELETE FROM tickets WHERE id = ?", (log.id,))
            self._unpropagated.note(log.id, _shape(old.get(log.id)), _shape(log.row))
        rows = [log.row for log in batch if log.row]
        if new := [row for row in rows if row[0] not in old]:
            # One statement, since for each one with triggers SQLite copies the pages it changes.
            values = ", ".join([f"({', '.join('?' * len(_COLUMNS))})"] * len(new))
            self.db.execute(f"INSERT INTO tickets ({columns}) VALUES {values}", [*chain(*new)])
        for row in rows:
            if row[0] in old:
                self._update(old[row[0]], row)
        if rows:
            self.db.execute(
                """INSERT INTO marks VALUES ('first_born', ?)
                ON CONFLICT DO UPDATE SET value = excluded.value WHERE excluded.value < value""",
                (min(log.born for log in batch if log.born),),
            )

        edges = {edge for log in batch for edge in log.edges}
        changed = self._replace("edges", ("src", "kind", "dst"), given, edges)
        self._unpropagated.relinked.update(src for src, kind, _ in changed if kind == "blocked_by")
        names = {name for log in batch for name in log.names}
        self._replace("names", ("ticket", "kind", "name"), given, names)
        self._replace("needs", needs.Entry._fields, given, {n for log in batch for n in log.needs})

        moved = {(row[0], row[4]) for row in rows} ^ {(row[0], row[4]) for row in old.values()}
        if moved:
            touched = (json.dumps([slug for _, slug in moved]),)
            self.db.execute(f"DELETE FROM shared_slugs WHERE slug IN {GIVEN}", touched)
            self.db.execute(
                f"INSERT INTO shared_slugs SELECT slug FROM tickets WHERE slug IN {GIVEN} "
                "GROUP BY slug HAVING count(*) > 1",
                touched,
            )

    def _update(self, old: sqlite3.Row, row: tuple[Any, ...]) -> None:
        """Set only the columns that differ, since SQLite rewrites each index that has one."""
        changed = {
            name: new for name, was, new in zip(_COLUMNS, old, row, strict=True) if was != new
        }
        if changed:
            sql = f"UPDATE tickets SET {', '.join(f'{name} = ?' for name in changed)} WHERE id = ?"
            self.db.execute(sql, (*changed.values(), row[0]))

    def _replace(
        self, table: str, columns: tuple[str, ...], given: str, rows: Set[tuple[str, ...]]
    ) -> Set[tuple[str, ...]]:
        """Make these the table's rows for the given tickets. Returns those that came or went."""
        listed, values = ", ".join(columns), ", ".join("?" * len(columns))
        old = set(
            map(
                tuple,
                self.all(f"SELECT {listed} FROM {table} WHERE {columns[0]} IN {GIVEN}", given),
            )
        )
        if gone := old - rows:
            self.db.executemany(f"DELETE FROM {table} WHERE ({listed}) = ({values})", gone)
        if fresh := sorted(rows - old):
            self.db.executemany(f"INSERT INTO {table} ({listed}) VALUES ({values})", fresh)
        return old ^ rows

    def propagate(self) -> waits.Consequences:
        """Work out what the tickets stored since the last call mean for the others."""
        changes, self._unpropagated = self._unpropagated, waits.Unpropagated()
        return waits.propagate(self.db, changes)

    def forget_unpropagated(self) -> None:
        """Call this after a rollback."""
        self._unpropagated = waits.Unpropagated()


def _shape(row: sqlite3.Row | tuple[Any, ...] | None) -> waits.Shape | None:
    return (lifecycle.STATES[row[1]] in lifecycle.LIVE, row[2], row[3]) if row else None
