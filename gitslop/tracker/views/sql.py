"""`sql`: one read-only query over views that stay the same when the index changes."""

import json
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from gitslop.errors import BadInput
from gitslop.model import events, ids, lifecycle
from gitslop.model.arguments import Arg, Limit, Offset
from gitslop.model.text import limits, slugs
from gitslop.store.caches import database
from gitslop.tracker.core import journal, past
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, Listing, check_page
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.operation import reads

_LONGEST_VALUE = 16 * limits.MIB
_LARGEST_RESULT = 256 * limits.MIB
_STEPS_BETWEEN_CHECKS = 1000
_ADVICE = "write one SELECT over tickets, edges, sessions or events"

_READING = (
    *(sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ),
    *(sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE),
)
_DESCRIBING = ("table_info", "table_xinfo", "table_list")
_STATES = " ".join(f"WHEN {n} THEN '{state}'" for n, state in enumerate(lifecycle.STATES))


def _actor(column: str, name: str) -> str:
    kind = f"iif({column} GLOB 'agent:*', 'agent', 'human')"
    bare = f"iif(substr({column}, 1, 6) IN ('agent:', 'human:'), substr({column}, 7), {column})"
    return f"nullif({bare}, '') AS {name}, iif({column} != '', {kind}, NULL) AS {name}_kind"


def _index_views(reader: Reader) -> dict[str, str]:
    """The views over the index. It lacks long texts, so `field` reads those from the logs."""
    ready, stale = Selection(reader).ready().literal(), Selection(reader).stale().literal()
    return {
        "tickets": f"""SELECT id, handle(id) AS handle, slug, name,
            CASE state {_STATES} END AS state, priority,
            labels, {_actor("owner", "owner")}, parent, {ready} AS ready, blocked,
            {stale} AS stale, has_open_question AS awaiting_input, conflicted,
            nullif(defer_until, '') AS defer_until, {_actor("worker", "worker")}, session, branch,
            mr, created_at, updated_at, state_at, last_event_at AS last_activity_at,
            field(id, 'summary') AS summary, field(id, 'details_md') AS details_md,
            field(id, 'next_action') AS next_action, field(id, 'resolution') AS resolution,
            field(id, 'meta') AS meta, type, due
            FROM cached.tickets t""",
        "edges": """SELECT src AS ticket, kind, dst AS target FROM cached.edges
            UNION ALL SELECT id, 'parent', parent FROM cached.tickets WHERE parent IS NOT NULL""",
    }


_JOURNAL_VIEWS = {
    "events": f"""SELECT id, nullif(log, '{ids.PROJECT}') AS ticket, verb,
        {_actor("actor", "actor")}, session, at, clock, payload(log, id) AS payload
        FROM journal.envelopes""",
    "sessions": """SELECT id, log AS ticket, actor, actor_kind, harness, confirmed, lost,
        started_at, ended_at, input_tokens, output_tokens, cost_usd, seconds FROM journal.claims""",
}


class Table(Listing):
    entry_fields = ("rows",)

    columns: list[str]
    rows: list[dict[str, Any]]
    total: int


def _define_functions(db: sqlite3.Connection, reader: Reader) -> None:
    def as_json(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, default=str)

    def field(ticket_id: str, name: str) -> Any:
        ticket = reader.view.ticket(ticket_id)
        if name == "meta":
            return as_json(ticket.meta)
        if name == "details_md":
            return reader.details(ticket)
        if name == "summary":
            return ticket.get(name, ticket.name)
        return ticket.resolution if name == "resolution" else ticket.get(name)

    @lru_cache(64)
    def by_id(log_id: str) -> dict[str, events.Event]:
        return {event["id"]: event for event in past.readable_events(reader.view.snapshot, log_id)}

    def payload(log_id: str, event_id: str) -> str | None:
        event = by_id(log_id).get(event_id)
        return event and as_json(events.payload(event))

    functions: dict[str, Callable[..., Any]] = {
        "handle": reader.handle,
        "field": field,
        "payload": payload,
    }
    for name, function in functions.items():
        db.create_function(name, -1, function, deterministic=True)


def _attach(
    db: sqlite3.Connection, source: sqlite3.Connection, name: str, views: dict[str, str]
) -> None:
    path = source.execute("PRAGMA database_list").fetchone()["file"]
    if Path(path).is_file():
        db.execute(f"ATTACH ? AS {name}", (f"{Path(path).as_uri()}?mode=ro",))
    else:
        db.execute(f"ATTACH ':memory:' AS {name}")
        image = bytearray(source.serialize())
        image[18:20] = b"\1\1"  # A copy keeps the header's mark of WAL, which memory can't have.
        db.deserialize(image, name=name)
    for view, select in views.items():
        db.execute(f"CREATE TEMP VIEW {view} AS {select}")


def _only_reading(action: int, subject: str | None, *_: str | None) -> int:
    allowed = action in _READING or (
        action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() in _DESCRIBING
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _guard(db: sqlite3.Connection, deadline: float) -> None:
    # The first use of a table-valued function looks like a write to the schema.
    for function in ("json_each", "json_tree", *(f"pragma_{name}" for name in _DESCRIBING)):
        with suppress(sqlite3.OperationalError):
            db.execute(f"SELECT * FROM {function} LIMIT 0")
    db.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
    db.set_authorizer(_only_reading)


def _answer(db: sqlite3.Connection, query: str, limit: int, offset: int) -> Table:
    cursor = db.execute(query)
    if cursor.description is None:
        raise BadInput(f"the query holds no SELECT; {_ADVICE}")
    columns: list[str] = []
    for name, *_ in cursor.description:
        columns.append(slugs.first_free(name, columns))
    skipped = sum(1 for _ in islice(cursor, offset))
    rows, size = [], 0
    for found in islice(cursor, limit or None):
        values = [value.hex() if isinstance(value, bytes) else value for value in found]
        rows.append(dict(zip(columns, values, strict=True)))
        size += sys.getsizeof(rows[-1]) + sum(map(sys.getsizeof, values))
        if size > _LARGEST_RESULT:
            megabytes = _LARGEST_RESULT // limits.MIB
            raise BadInput(f"the result is over the limit of {megabytes} MiB; page it with --limit")
    total = skipped + len(rows)
    if cursor.fetchone():
        # Counting in SQL spares computing the columns. Not every statement can be nested.
        try:
            nested = f"SELECT count(*) FROM ({query.rstrip().rstrip(';')}\n)"
            total = db.execute(nested).fetchone()[0]
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                raise
            total += 1 + sum(1 for _ in cursor)
    return Table(columns=columns, rows=rows, total=total)


def _refusal(error: sqlite3.Error, seconds: float) -> BadInput:
    code = getattr(error, "sqlite_errorcode", None)
    if code == sqlite3.SQLITE_INTERRUPT:
        return BadInput(
            f"the query passed the limit of {seconds:g} s; narrow it or raise --timeout"
        )
    if code == sqlite3.SQLITE_AUTH or "because it is a view" in str(error):
        return BadInput(f"`sql` can only read; {_ADVICE}")
    return BadInput(f"the query failed: {str(error).rstrip('.')}; {_ADVICE}")


@reads
def sql(
    reader: Reader,
    query: Annotated[str, Arg("One SELECT; - reads stdin", "QUERY", stdin="text")],
    *,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
    timeout: Annotated[float, Arg("Stop the query after this long", "SECONDS")] = 5.0,
) -> Table:
    """Run a read-only SQL query.

    The dialect is SQLite's, and the views are `tickets`, `edges`, `sessions` and `events`. `PRAGMA
    table_info(tickets)` lists a view's columns.
    """
    check_page(limit, offset)
    limits.check_texts(query, "query")
    if not timeout > 0:
        raise BadInput("the timeout must be more than 0 seconds")

    def run(envelopes: sqlite3.Connection | None) -> Table:
        with closing(sqlite3.connect(":memory:", isolation_level=None, uri=True)) as db:
            _define_functions(db, reader)
            _attach(db, reader.index.db, "cached", _index_views(reader))
            if envelopes:
                _attach(db, envelopes, "journal", _JOURNAL_VIEWS)
            deadline = time.monotonic() + timeout
            _guard(db, deadline)
            try:
                return _answer(db, query, limit, offset)
            except sqlite3.Error as error:
                # The query itself can cause the operational errors that look like damage.
                if database.is_damage(error) and not isinstance(error, sqlite3.OperationalError):
                    raise
                if str(error) == "interrupted" and time.monotonic() <= deadline:
                    raise KeyboardInterrupt from None  # SQLite swallowed it.
                raise _refusal(error, timeout) from None

    needs_journal = any(view in query.lower() for view in _JOURNAL_VIEWS)
    return journal.read(reader, run) if needs_journal else run(None)
