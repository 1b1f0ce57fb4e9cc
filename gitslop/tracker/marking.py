"""Writes that say which file they came from, so that its next application can tell its own."""

from gitslop.model.events import Change
from gitslop.model.ticket import Ticket
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer


class Marking(Writer):
    """Adds to the same commit as `writer`, with `via` on every event."""

    def __init__(self, writer: Writer, via: str, workspace: Workspace | None = None) -> None:
        super().__init__(workspace or writer.workspace, writer.draft, confirmed=writer.confirmed)
        self.warnings = writer.warnings
        self.via = via

    def record(
        self,
        log_id: str,
        verb: str,
        change: Change,
        *,
        id: str | None = None,
        replacing: bool = True,
    ) -> Ticket:
        return super().record(log_id, verb, {**change, "via": self.via}, id=id, replacing=replacing)
