"""What this clone's runners are doing now, for the console.

Each keeps a file up to date, and holds a lock beside it, which the system frees however it ends.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from gitslop.git import permissions
from gitslop.git.location import Location
from gitslop.machine import logs
from gitslop.model import ids
from gitslop.model.base import Model
from gitslop.model.derived.usage import Spent
from gitslop.store import lock


class LaneNow(Model):
    ticket: str
    phase: str
    began: str
    log: str | None  # The name of the latest, in the ticket's folder.
    usage: Spent | None

    def log_path(self, location: Location) -> Path | None:
        folder = logs.run_folder(location) / "logs" / Path(self.ticket).name
        return folder / Path(self.log).name if self.log else None


class RunnerNow(Model):
    provider: str
    agents: int
    state: str | None  # Why it takes no new tickets, if it doesn't.
    usage: Spent | None
    max_cost: float | None
    lanes: list[LaneNow]


@contextmanager
def reporting(location: Location) -> Iterator[Callable[[RunnerNow], None]]:
    """Yield the function by which a runner says what it is doing."""
    path, told = logs.folder(location, "runners") / f"{ids.random_id('r')}.json", None

    def report(now: RunnerNow) -> None:
        nonlocal told
        if now != told:
            with suppress(OSError):  # The work matters more than the report.
                permissions.write_lines(path, [now.model_dump_json()])
                told = now

    with lock.locked(path.with_suffix(".flock"), 0):
        try:
            yield report
        finally:
            _remove(path)


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_suffix(".flock").unlink(missing_ok=True)


def running(location: Location) -> list[RunnerNow]:
    """List the live runners, and remove the files of those that were killed."""
    found = []
    for path in sorted(logs.run_folder(location).glob("runners/r-*.json")):
        with suppress(OSError, ValidationError):
            try:
                with lock.locked(path.with_suffix(".flock"), 0):
                    _remove(path)
            except lock.Busy:
                found.append(RunnerNow.model_validate_json(path.read_bytes()))
    return found
