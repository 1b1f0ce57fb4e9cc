"""Our own JSON Lines: a header, and then each log with all its events. docs/import.md has more."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitslop.errors import BadInput
from gitslop.formats import files
from gitslop.formats.extract import Fields
from gitslop.formats.reading import Reading
from gitslop.formats.records import File, Log
from gitslop.model import attachments, ids
from gitslop.model.fields import VALUES
from gitslop.model.text import credentials
from gitslop.model.ticket import Ticket
from gitslop.store.tree import codec, layout

VERSION = 1
_NAME = "git-slop"
_LOG_ID = re.compile(f"{ids.TICKET_ID}|{ids.PROJECT}")
_PLAIN_PATH = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*", re.ASCII)


def _line(fields: dict[str, Any]) -> str:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def header(tickets: int) -> str:
    return _line({"type": "header", "format": _NAME, "version": VERSION, "tickets": tickets})


def _folded(ticket: Ticket) -> dict[str, Any]:
    """The current values, for programs that don't want to fold the events. Import ignores them."""
    if ticket.id == ids.PROJECT:
        return {"settings": ticket.table("setting"), "memories": ticket.table("memory")}
    values = {key: ticket.get(key) for key in VALUES}
    values["ticket_type"] = values.pop("type")  # A line's own `type` says what the line holds.
    return {
        **{key: value for key, value in values.items() if value is not None},
        "state": ticket.state,
        "priority": ticket.priority,
        **ticket.sets(),
        "meta": ticket.meta,
        "created_at": ticket.created_at,
        "updated_at": ticket.updated_at,
    }


def log_lines(log: Log) -> Iterator[str]:
    """Write a log as one line. If it is too long or doesn't fit JSON, write each event as TOML."""
    start = {"type": "project" if log.id == ids.PROJECT else "ticket", "id": log.id}
    with suppress(TypeError, ValueError):
        line = _line(start | _folded(Ticket(log.id, log.events)) | {"events": log.events})
        if len(line) < files.LINE_LIMIT and not log.extras:
            yield line
            return
    for event in log.events:
        yield _line(start | {"toml": codec.encode_log([event], log.extras).decode()})


def file_line(file: File) -> str:
    content = base64.b64encode(file.content).decode()
    return _line({"type": "file", "path": file.path, "base64": content})


def fits(first: Fields) -> bool:
    return first.get("format") == _NAME or (
        first.get("type") in ("ticket", "project") and bool(first.keys() & {"events", "toml"})
    )


def _file(fields: Fields, reading: Reading) -> File:
    path = str(fields.get("path"))
    if not _PLAIN_PATH.fullmatch(path) or path in (layout.MARKER, "tickets", ids.PROJECT):
        raise BadInput(f"{path!r} is no path for a file of the tracker")
    try:
        text = base64.b64decode(fields["base64"], validate=True).decode(errors="surrogateescape")
    except (KeyError, TypeError, ValueError):
        raise BadInput("the file's content is not base64") from None
    content = reading.masked(path, text).encode(errors="surrogateescape")
    is_checked = layout.attaching_event(path) and not reading.allow_secret
    if is_checked and any(credentials.found(attachments.text_in(content))):
        raise BadInput(f"{path} holds a credential that can't be masked; --allow-secret takes it")
    return File(path, content)


def _log(fields: Fields) -> Log:
    id = str(fields.get("id"))
    if not _LOG_ID.fullmatch(id):
        raise BadInput(f"{id!r} is not a ticket id")
    try:
        if "toml" in fields:
            return Log(id, *codec.decode_log(str(fields["toml"]).encode()))
        # Through TOML and back, so that nothing gets in which a reader would then refuse.
        events: Any = fields.get("events")
        stored = codec.decode_log(codec.encode_log(events))[0]
        if stored != codec.union(events):
            raise BadInput("an event holds a value that TOML can't, such as null")
    except (codec.Unreadable, AttributeError, TypeError, ValueError, RecursionError) as error:
        raise BadInput(f"the events of {id} are damaged: {error}") from None
    return Log(id, stored, {})


def read(path: Path, reading: Reading) -> Iterator[Log | File]:
    promised, tickets = 0, set()
    for place, fields in files.objects(path, reading):
        if fields.get("type") == "header":
            if str(fields.get("version")) != str(VERSION):
                raise BadInput(
                    f"the export has version {fields.get('version')!r}, and this git slop reads "
                    f"{VERSION}; upgrade git slop"
                )
            promised = count if isinstance(count := fields.get("tickets"), int) else 0
        elif fields.get("type") == "file":
            yield from reading.converted(place, _file, fields, reading)
        else:
            tickets.add(str(fields.get("id")))
            yield from reading.converted(place, _log, fields)
    if (found := len(tickets - {ids.PROJECT})) < promised:
        cause = f"it is cut short, with {found:,} of the {promised:,} tickets that its header names"
        reading.bad(path.name, cause)
