"""What a lane leaves on disk, so that the next runner can tell that its ticket was abandoned.

Each lane has a file of ids and stages: its sessions, each written before it is claimed, its ticket,
the requests for changes that its agents were shown, and the commits at which they finished. The
runner holds a lock on the file, which the system frees however the runner ends.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from gitslop.git.location import Location
from gitslop.machine import logs
from gitslop.model import ids
from gitslop.store import lock

_WORKING, _DELIVERING = "working", "delivering"


class LaneState:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.marker = path.with_suffix(".pid")
        self._held = ExitStack()
        self._held.enter_context(lock.locked(path, 0))

    @classmethod
    def new(cls, location: Location) -> "LaneState":
        # Under another name until it is locked, or a runner could take it for abandoned.
        saved = cls(logs.folder(location, "lanes") / f"{ids.random_id('l')}.new")
        saved.path = saved.path.rename(saved.path.with_suffix(".lane"))
        return saved

    @classmethod
    def abandoned(cls, location: Location) -> Iterator["LaneState"]:
        """The files that no runner has locked."""
        for path in sorted(logs.folder(location, "lanes").glob("*.lane")):
            with suppress(lock.Busy):
                yield cls(path)

    def remember(self, ids: Iterable[str]) -> None:
        self._append("\n".join(ids))

    def remembered(self, kind: str) -> list[str]:
        """The ids of sessions (s), tickets (t) or events (e)."""
        return [line for line in self.path.read_text().split() if line.startswith(f"{kind}-")]

    def remember_finished(self, commit: str) -> None:
        self._append(f"c-{commit}")

    def was_finished(self, commit: str) -> bool:
        return f"c-{commit}" in self.remembered("c")

    def new_session(self) -> str:
        session = ids.random_id("s")
        self._append(session)
        return session

    @property
    def needs_agent(self) -> bool:
        """False while an agent's finished work is being delivered."""
        text = self.path.read_text()
        return text.rfind(_WORKING) >= text.rfind(_DELIVERING)

    @needs_agent.setter
    def needs_agent(self, needed: bool) -> None:
        self._append(_WORKING if needed else _DELIVERING)

    def _append(self, line: str) -> None:
        with self.path.open("a") as stream:
            stream.write(f"{line}\n")

    def release(self) -> None:
        """Unlock the file, so that a runner can pick the lane up."""
        self._held.close()

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self.release()
