"""The sessions that this worktree started: a file for each ticket, with a line for each session.

A line that ends in `pending` is from a `start` that hasn't learnt its outcome yet.
"""

from contextlib import suppress

from gitslop.git import permissions
from gitslop.git.location import Location

_PENDING = " pending"


class WorktreeSessions:
    def __init__(self, location: Location) -> None:
        # Outside the cache folder, so that clearing caches doesn't disown a session.
        self.folder = location.git_dir / "slop-sessions"
        # Locked during a claim, whose file exists before the tracker shows its session.
        self.guard = location.git_dir / "slop-sessions.flock"

    def tickets(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("t-*"))

    def _lines(self, ticket_id: str) -> list[str]:
        try:
            return (self.folder / ticket_id).read_text("utf-8", "replace").splitlines()
        except FileNotFoundError:
            return []

    def on(self, ticket_id: str) -> list[str]:
        """Return the sessions that were started here on the ticket, oldest first."""
        return [line.removesuffix(_PENDING) for line in self._lines(ticket_id)]

    def pending_on(self, ticket_id: str) -> list[str]:
        lines = self._lines(ticket_id)
        return [line.removesuffix(_PENDING) for line in lines if line.endswith(_PENDING)]

    def propose(self, ticket_id: str, session: str) -> None:
        if session not in self.on(ticket_id):
            self._save(ticket_id, [*self._lines(ticket_id), session + _PENDING])

    def confirm(self, ticket_id: str, session: str) -> None:
        self._save(ticket_id, [session])

    def forget(self, ticket_id: str, session: str | None = None) -> None:
        """Forget one session on the ticket, or all."""
        lines = self._lines(ticket_id) if session else []
        with suppress(OSError):
            self._save(ticket_id, [ln for ln in lines if ln.removesuffix(_PENDING) != session])

    def mark_idle(self, idle: bool) -> None:
        """Tell hooks/commit-msg that none of the sessions here is in progress."""
        if idle:
            permissions.touch(self.folder / "idle")
        else:
            (self.folder / "idle").unlink(missing_ok=True)

    def any_in_progress(self) -> bool:
        return not (self.folder / "idle").exists() and bool(self.tickets())

    def leave_to_runner(self, session: str) -> None:
        permissions.write(self.folder / "runner", session.encode())

    def is_left_to_runner(self, session: str) -> bool:
        """Whether a runner started this session here, and will close its ticket itself."""
        with suppress(FileNotFoundError):
            return (self.folder / "runner").read_text("utf-8", "replace") == session
        return False

    def _save(self, ticket_id: str, lines: list[str]) -> None:
        path = self.folder / ticket_id
        if not lines:
            path.unlink(missing_ok=True)
            return
        self.folder.mkdir(exist_ok=True)
        self.mark_idle(False)
        permissions.write_lines(path, lines)
