"""What a restoration couldn't find. It stays on record until it turns up or is given up."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pygit2 import Oid

from gitslop.git import permissions
from gitslop.git.location import Location
from gitslop.model import ids
from gitslop.model.events import Event
from gitslop.store.caches.index import Index
from gitslop.store.tree import layout
from gitslop.store.tree.repository import Damaged
from gitslop.store.tree.snapshot import Snapshot, readable_log

_SHOWN = 20


class Incomplete(Damaged):
    """The tracker was restored, but not all of it."""


class Expected(NamedTuple):
    """Something that the tracker should hold: a log that the index knew, or else an object."""

    name: str
    log: str | None = None
    events: int = 0
    last_event_at: str | None = None
    object: str | None = None

    def _held(self, snapshot: Snapshot) -> list[Event]:
        content = snapshot.content(layout.log_path(self.log)) if self.log else None
        log = readable_log(snapshot.repository, content)
        return log[0] if log else []

    def falls_short(self, snapshot: Snapshot) -> bool:
        if self.object:
            return Oid(hex=self.object) not in snapshot.repository.git
        return len(self._held(snapshot)) < self.events

    def loss(self, snapshot: Snapshot) -> str | None:
        """Describe what the snapshot still lacks of this, or return None if it is all back."""
        if self.object:
            return self.name if self.falls_short(snapshot) else None
        held = self._held(snapshot)
        if not held:
            return f"{self.name}: all of it"
        if len(held) < self.events:
            return f"{self.name}: {self.events - len(held)} of its {self.events} events"
        # Another clone's events may have made up the number.
        if self.last_event_at and all(event["at"] != self.last_event_at for event in held):
            return f"{self.name}: the event of {self.last_event_at}"
        return None


def indexed(index: Index) -> Iterator[Expected]:
    """Yield what the index knows of each log."""
    if events := index.marks().get("project_events"):
        yield Expected("the project's settings and memory", ids.PROJECT, events)
    for id, name, *known in index.all("SELECT id, name, events, last_event_at FROM tickets"):
        yield Expected(f"{id} ({name})", id, *known)


def _file(location: Location) -> Path:
    return location.state_dir / "lost.json"


def _recorded(location: Location) -> list[Expected]:
    try:
        return [Expected(*row) for row in json.loads(_file(location).read_bytes())]
    except (FileNotFoundError, ValueError, TypeError):
        return []


def record(snapshot: Snapshot, expected: Iterable[Expected]) -> None:
    """Record those of the expected things that the snapshot lacks, wholly or in part."""
    location = snapshot.repository.location
    if lacking := [each for each in expected if each.falls_short(snapshot)]:
        permissions.write(_file(location), json.dumps(_recorded(location) + lacking).encode())


def outstanding(snapshot: Snapshot) -> list[str]:
    recorded = _recorded(snapshot.repository.location)
    return sorted({loss for each in recorded if (loss := each.loss(snapshot))})


def any_is_in(snapshot: Snapshot) -> bool:
    return any(not each.falls_short(snapshot) for each in _recorded(snapshot.repository.location))


def forget(location: Location) -> None:
    _file(location).unlink(missing_ok=True)


def refuse_any(snapshot: Snapshot) -> None:
    """Raise `Incomplete` while a recorded loss is still missing, so that nobody overlooks it."""
    if lost := outstanding(snapshot):
        if len(lost) > _SHOWN:
            lost[_SHOWN:] = [f"and {len(lost) - _SHOWN} more"]
        raise Incomplete(
            "the tracker was damaged or rewritten, and this clone no longer has:"
            + "".join(f"\n  {loss}" for loss in lost)
            + "\n`git slop reindex --heal` fetches what the remote has of that, and gives up the "
            "rest. If the remote was removed, first add it again and run `git slop init`"
        )
