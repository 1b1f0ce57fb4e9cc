"""Checks and landings, which take minutes. They run beside the requests, and outlive any page."""

import math
import shlex
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gitslop.errors import Refused
from gitslop.git.worktrees.preparing import Execute
from gitslop.machine import logs, processes
from gitslop.machine.program import Program
from gitslop.model import times
from gitslop.tracker.core.workspace import Workspace
from gitslop.web.failures import explain

Kind = Literal["check", "land"]


@dataclass
class Job:
    kind: Kind
    head: str
    log: Path
    began: str = field(default_factory=times.now)
    command: str | None = None  # The one that is running now.
    stopping: bool = False
    result: str | None = None  # Set last, when it has ended.
    failed: bool = False
    warnings: list[str] = field(default_factory=list)

    def _watch(self) -> None:
        if self.stopping:
            raise Refused("you stopped it")

    def execute(self, arguments: list[str], folder: Path) -> int:
        """Run a program, with its output in the log. It ends with the console at the latest."""
        self._watch()
        self.command = arguments[-1] if arguments[:2] == ["sh", "-c"] else shlex.join(arguments)
        try:
            marker = self.log.with_suffix(".pid")
            program = Program(arguments)
            code = processes.supervise(program, folder, self.log, marker, math.inf, self._watch)
        finally:
            self.command = None
        assert code is not None
        return code

    def run(self, work: Callable[[Execute], str]) -> None:
        try:
            self.result = work(self.execute)
        except Exception as error:
            self.failed, self.result = True, explain(error)[0]


class Jobs:
    """The latest job of each ticket, in each repository."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[tuple[Path, str], Job] = {}

    def of(self, workspace: Workspace, ticket_id: str) -> Job | None:
        return self._latest.get((workspace.location.common_dir, ticket_id))

    def start(
        self,
        workspace: Workspace,
        ticket_id: str,
        kind: Kind,
        head: str,
        work: Callable[[Execute], str],
    ) -> None:
        """Begin the work in a thread, which from now on is the only one to use that workspace."""
        with self._lock:
            if (earlier := self.of(workspace, ticket_id)) and earlier.result is None:
                raise Refused(f"its `{earlier.kind}` is still running; wait for it, or stop it")
            job = Job(kind, head, logs.new(workspace.location, ticket_id, kind))
            self._latest[workspace.location.common_dir, ticket_id] = job
        workspace.warn = job.warnings.append
        threading.Thread(target=job.run, args=[work], daemon=True).start()
