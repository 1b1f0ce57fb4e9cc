"""The ids of the events that travel in branches, and so don't wait for a push from this clone."""

from collections.abc import Iterable
from contextlib import suppress

from gitslop.git import permissions
from gitslop.git.location import Location

# The oldest are forgotten, since some clone has long since published them.
_KEPT = 20_000


def read(location: Location) -> list[str]:
    with suppress(OSError):
        return (location.state_dir / "carried-ids").read_text("ascii", "replace").split()
    return []


def add(location: Location, event_ids: Iterable[str]) -> None:
    known = list(dict.fromkeys([*read(location), *event_ids]))
    with suppress(OSError):
        permissions.write_lines(location.state_dir / "carried-ids", known[-_KEPT:])
