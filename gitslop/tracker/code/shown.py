"""What this clone last showed each reviewer, which is all that their `approve` may approve."""

import json
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from gitslop.errors import SlopError
from gitslop.git import permissions
from gitslop.model.derived import verdicts
from gitslop.model.ticket import Ticket
from gitslop.tracker.core.reader import Reader


class Depth(IntEnum):
    """How much a view shows. A glance at a newer head doesn't replace a closer look."""

    PAGE = 0  # The console refreshes with nobody watching, so only its first view counts.
    SUMMARY = 1
    SERIES = 2


class Look(NamedTuple):
    head: str
    depth: int = Depth.PAGE
    fork: str | None = None  # The series began after this commit.
    requests: Sequence[str] | None = None  # The requests for changes that were known.


def known_requests(ticket: Ticket) -> list[str]:
    return [request.event["id"] for request in verdicts.change_requests(ticket)]


def _path(reader: Reader, ticket: Ticket) -> Path:
    return reader.workspace.location.state_dir / "shown" / ticket.id


def _viewer(reader: Reader) -> str:
    with suppress(SlopError):  # Reading needs no identity.
        return reader.workspace.actor
    return ""


def _looks(reader: Reader, ticket: Ticket) -> dict[str, Look]:
    """Return the recorded looks by actor, the latest last."""
    with suppress(OSError, ValueError, TypeError):
        return {who: Look(*look) for who, *look in json.loads(_path(reader, ticket).read_bytes())}
    return {}


def remember(
    reader: Reader, ticket: Ticket, depth: Depth, head: str | None = None, fork: str | None = None
) -> None:
    """Note that the caller is being shown that head, or else the one under review."""
    in_review = ticket.state == "review"
    head = head or (ticket.get("head") if in_review else None)
    # A worker who keeps an eye on their own ticket isn't reviewing it.
    if head is None or (reader.holds(ticket) and not (in_review and depth == Depth.SERIES)):
        return
    looks, viewer = _looks(reader, ticket), _viewer(reader)
    new = Look(head, depth, fork, known_requests(ticket))
    old = looks.pop(viewer, None)
    if old is None or (old != new and depth >= max(old.depth, Depth.SUMMARY)):
        rows = [[who, *look] for who, look in {**looks, viewer: new}.items()]
        with suppress(OSError):  # `.git` may be read-only.
            permissions.make_folder(_path(reader, ticket).parent)
            permissions.write_lines(_path(reader, ticket), [json.dumps(rows)])


def last_look(reader: Reader, ticket: Ticket) -> Look | None:
    """Return the caller's last look, or else anyone's: people read, and approve `--as` a name."""
    looks = _looks(reader, ticket)
    return looks.get(_viewer(reader)) or next(reversed(looks.values()), None)
