"""How far the code has been scanned. A cache: without it, the next scan looks further back."""

import json
from contextlib import suppress
from typing import NamedTuple

from gitslop.git import permissions
from gitslop.git.location import Location


class ScanTriggers(NamedTuple):
    """A scan is due when one of these changes. Every command reads them, so they are few."""

    tips: dict[str, str | None]  # The base branch, or the places where it may appear.
    sources: str  # The fetched tracker's commit, and the remotes.
    fetched_at: int  # The user's own last `git fetch`.


class Position(NamedTuple):
    base: str | None
    base_ref: str
    reviews: dict[str, str]  # The tickets that were searched for, and in which round.
    to_reread: list[str]  # Commits to read again when the tracker has news.
    branches: dict[str, str]  # The remote's, as last seen. Empty for one that is gone.
    doubts: dict[str, str]  # Why a ticket in review stays open although something has landed.
    forks: dict[str, str]  # Where each head under review leaves `base`.


def _line(location: Location, number: int) -> bytes:
    with (location.state_dir / "scan.jsonl").open("rb") as lines:
        return [lines.readline() for _ in range(number)][-1]


def triggers(location: Location) -> ScanTriggers:
    with suppress(OSError, ValueError, TypeError):
        return ScanTriggers(**json.loads(_line(location, 1)))
    return ScanTriggers({}, "", 0)


def position(location: Location) -> Position:
    with suppress(OSError, ValueError, TypeError):
        return Position(**json.loads(_line(location, 2)))
    return Position(None, "", {}, [], {}, {}, {})


def save(location: Location, triggers: ScanTriggers, position: Position) -> None:
    lines = [json.dumps(part._asdict()) for part in (triggers, position)]
    with suppress(OSError):
        permissions.write_lines(location.state_dir / "scan.jsonl", lines)
