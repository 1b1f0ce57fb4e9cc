"""The index: one row a ticket, kept equal to a snapshot by applying the files that changed."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from gitslop.model import ids, lifecycle, likeness, slugs
from gitslop.model.events import EDGE_FIELDS
from gitslop.model.ticket import Ticket
from gitslop.store import codec, layout, waits
from gitslop.store.repository import Content, Repository
from gitslop.store.snapshot import read_log
from gitslop.store.waits import GIVEN

_COLUMNS = (
    *("id", "state", "parent", "own_defer", "slug", "name", "priority", "owner", "labels"),
    *("created_at", "updated_at", "active_at", "state_at", "worker", "session", "branch", "head"),
    *("mr", "reverted", "asking", "conflicted", "events"),
)
_UPSERT = (
    f"INSERT INTO tickets ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))}) "
    f"ON CONFLICT DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _COLUMNS[1:])}"
)
_BATCH = 500


@cache
def schema() -> str:
    return Path(__file__).with_name("schema.sql").read_text("utf-8")


def _row(ticket: Ticket, labels: list[str]) -> tuple[Any, ...]:
    claim = ticket.active_claim
    return (
        ticket.id,
        lifecycle.STATES.index(ticket.state),
        ticket.get("parent"),
        ticket.get("defer_until", ""),
        slugs.normal(ticket.slug),
        ticket.name,
        ticket.priority,
        ticket.get("owner", ""),
        json.dumps(labels) if labels else "[]",
        ticket.created_at,
        ticket.updated_at,
        ticket.last_activity_at,
        (ticket.state_event or ticket.events[0])["at"],
        claim and claim["actor"],
        claim and claim["session"],
        ticket.get("branch"),
        ticket.get("head"),
        ticket.get("mr"),
        ticket.get("reverted"),
        bool(ticket.open_questions()),
        bool(ticket.conflicts()),
        len(ticket.events),
    )


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection
        self._unsettled = waits.Unsettled()

    def all(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        return self.db.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.db.execute(sql, parameters).fetchone()
        return None if row is None else row[0]

    def marks(self) -> dict[str, Any]:
        """What the index reflects, and small counters that may be lost with it."""
        return dict(self.db.execute("SELECT key, value FROM marks").fetchall())

    def mark(self, **values: object) -> None:
        self.db.executemany("INSERT OR REPLACE INTO marks VALUES (?, ?)", values.items())

    def event_count(self) -> int:
        in_tickets = self.value("SELECT total(events) FROM tally")
        return int(in_tickets) + int(self.marks().get("project_events", 0))

    def apply(self, repository: Repository, files: Iterable[tuple[str, Content | None]]) -> None:
        """Take in changed files. `settle` must follow."""

        def tickets() -> Iterator[Ticket]:
            had_problems = self.value("SELECT 1 FROM problems")
            for path, content in files:
                log_id, name = layout.locate(path)
                if log_id is None or name is None or name == layout.SUMMARY:
                    continue
                if had_problems:
                    self.db.execute("DELETE FROM problems WHERE path = ?", (path,))
                if name == layout.LOG:
                    try:
                        events = [] if content is None else read_log(repository, content)[0]
                    except codec.Unreadable as error:
                        events = []
                        self._report(path, log_id, f"the log can't be read: {error}")
                    yield Ticket(log_id, events)
                elif content is not None and name.startswith(f"{layout.UNREADABLE}/"):
                    self._report(path, log_id, "a damaged copy of the log was kept aside")

        self.put(tickets())

    def _report(self, path: str, log_id: str, reason: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO problems VALUES (?, ?, ?)", (path, log_id, reason))

    def put(self, tickets: Iterable[Ticket]) -> None:
        """Store the tickets, and forget those that have no events. `settle` must follow."""
        remaining = iter(tickets)
        while batch := list(islice(remaining, _BATCH)):
            for project in (ticket for ticket in batch if ticket.id == ids.PROJECT):
                self.mark(
                    project_events=len(project.events),
                    project_conflicted=bool(project.conflicts()),
                    settings=json.dumps(project.table("setting"), default=str),
                )
            self._put([ticket for ticket in batch if ticket.id != ids.PROJECT])

    def _put(self, batch: Sequence[Ticket]) -> None:
        given = json.dumps([ticket.id for ticket in batch])
        old = {
            row["id"]: row
            for row in self.all(
                f"SELECT id, state, parent, own_defer, slug FROM tickets WHERE id IN {GIVEN}", given
            )
        }
        old_edges = set(
            map(tuple, self.all(f"SELECT src, kind, dst FROM edges WHERE src IN {GIVEN}", given))
        )
        rows, names = [], []
        edges: set[tuple[str, str, str]] = set()
        touched_slugs = {row["slug"] for row in old.values()}
        for ticket in batch:
            was = old.get(ticket.id)
            before = (was[1] < waits.LIVE_STATES, was[2], was[3]) if was else None
            if not ticket.events:
                self.db.execute("DELETE FROM tickets WHERE id = ?", (ticket.id,))
                self._unsettled.note(ticket.id, before, None)
                continue
            sets = ticket.sets()
            row = _row(ticket, sets.get("labels", []))
            rows.append(row)
            touched_slugs.add(row[4])
            self._unsettled.note(ticket.id, before, (ticket.live, row[2], row[3]))
            for field, members in sets.items():
                if field in EDGE_FIELDS:
                    edges.update((ticket.id, field, target) for target in members)
                elif field == "labels":
                    names += [(ticket.id, "label", label) for label in members]
                else:
                    names += [(ticket.id, "alias", slugs.normal(alias)) for alias in members]
            names += [(ticket.id, "commit", sha) for sha in ticket.keys_of("commit")]
            if landing := ticket.get("landing"):
                names.append((ticket.id, "commit", landing["commit"]))
            if ticket.live:
                names += [(ticket.id, "words", key) for key in likeness.keys(ticket.name)]
            names += [(ticket.id, "question", asked["id"]) for asked in ticket.questions()]
        self._unsettled.relinked.update(
            src for src, kind, _ in edges ^ old_edges if kind == "blocked_by"
        )
        many = self.db.executemany
        many(_UPSERT, rows)
        many("DELETE FROM edges WHERE src = ? AND kind = ? AND dst = ?", old_edges - edges)
        many("INSERT INTO edges (src, kind, dst) VALUES (?, ?, ?)", edges - old_edges)
        self.db.execute(f"DELETE FROM names WHERE ticket IN {GIVEN}", (given,))
        many("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", names)
        touched = (json.dumps(list(touched_slugs)),)
        self.db.execute(f"DELETE FROM shared_slugs WHERE slug IN {GIVEN}", touched)
        self.db.execute(
            f"INSERT INTO shared_slugs SELECT slug FROM tickets WHERE slug IN {GIVEN} "
            "GROUP BY slug HAVING count(*) > 1",
            touched,
        )

    def settle(self) -> waits.Consequences:
        """Work out what the tickets stored since the last call mean for the others."""
        unsettled, self._unsettled = self._unsettled, waits.Unsettled()
        return waits.settle(self.db, unsettled)

    def forget_unsettled(self) -> None:
        """For after a rollback."""
        self._unsettled = waits.Unsettled()
