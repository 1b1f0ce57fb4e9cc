"""One attempt by one agent in one worktree."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from gitslop.git import forge_tokens, permissions
from gitslop.git.location import Location
from gitslop.machine import processes
from gitslop.machine.program import Program
from gitslop.model.base import split_actor
from gitslop.model.events import Usage
from gitslop.runner.agents import grants
from gitslop.runner.agents.faults import Fault
from gitslop.runner.agents.providers import LIMIT_EXIT_CODE, Provider
from gitslop.runner.agents.reports import AgentReport
from gitslop.tracker.core.workspace import Workspace


def actor(workspace: Workspace) -> str:
    """The user's name as an agent's, which may take their tickets. They may approve its work."""
    return f"agent:{split_actor(workspace.actor)[1]}"


def variables(ticket_id: str, session: str, actor: str) -> dict[str, str]:
    """The environment that tells `git slop` for whom and on what it is being run."""
    return {"SLOP_TICKET": ticket_id, "SLOP_SESSION": session, "SLOP_ACTOR": actor}


class _Stuck(Exception):
    pass


class Agent:
    def __init__(
        self, provider: Provider, worktree: Location, log: Path, budget: float | None = None
    ) -> None:
        """`budget` is in dollars, for a provider that takes one."""
        self.budget = budget
        self.provider = provider
        self.worktree = worktree
        self.report = AgentReport(log, provider.meters)
        self.exit_code: int | None = None  # None unless it ended by itself.
        self.seconds = 0.0
        self._database = log.with_suffix(".sqlite")

    @property
    def usage(self) -> Usage:
        return {**self.report.usage, "seconds": self.seconds}

    @property
    def finished(self) -> bool:
        """Whether it exited without an error. If not, its commits and its `done` may be partial."""
        return self.exit_code == 0 and not self.report.ended_in_error

    @property
    def ran_out(self) -> bool:
        """Whether it stopped because its budget was spent."""
        spent = self.report.usage.get("cost_usd", 0)
        return self.budget is not None and spent >= self.budget and not self.finished

    @property
    def fault(self) -> Fault | None:
        """What kept the provider from serving it, if anything. That is never the ticket's fault."""
        return "limit" if self.exit_code == LIMIT_EXIT_CODE else self.report.fault

    def run(
        self,
        prompt: str,
        env: dict[str, str],
        marker: Path,
        limit: float,
        watch: Callable[[], None],
    ) -> None:
        """Run it until it ends, or is stuck on a fault.

        `env` comes from `variables`. The rest is as for `processes.supervise`.
        """

        def read_and_watch() -> None:
            self.report.read()
            watch()
            if self.report.stuck:
                raise _Stuck

        command = self._command(prompt, env)
        log, began = self.report.log, time.monotonic()
        log.touch()
        self.report.prompt = prompt
        try:
            with suppress(_Stuck):
                self.exit_code = processes.supervise(
                    command, self.worktree.cwd, log, marker, limit, read_and_watch
                )
        finally:
            self.seconds = round(time.monotonic() - began, 3)
            self.report.read(to_the_end=True)
            self._read_database()
            if self.provider.tidy:
                self.provider.tidy(self.worktree)

    def _command(self, prompt: str, env: dict[str, str]) -> Program:
        granted, policy = self.provider.permissions, self.report.log.with_suffix(".toml")
        if granted.policy:
            policy.write_text(granted.policy)
        if granted.told:
            prompt += f"\n# What you may do\n\n{granted.told}"
        values = {
            "writable": _needed_to_commit(self.worktree),
            "database": [str(self._database)],
            "session": [env["SLOP_SESSION"]],
            "policy": [str(policy)],
            "variable": [f"{name}={grants.toml(value)}" for name, value in env.items()],
            "budget": [] if self.budget is None else [f"{self.budget:.2f}"],
        }
        command = self.provider.command(prompt, values)
        env = forge_tokens.blanked(self.worktree) | env
        # That variable keeps the session-start hook from repeating the prompt's context pack.
        return command._replace(env={**command.env, **env, "SLOP_BRIEFED": "1"})

    def _read_database(self) -> None:
        if self.provider.usage_query and self._database.exists():
            with suppress(sqlite3.Error), closing(sqlite3.connect(self._database)) as database:
                read, written = database.execute(self.provider.usage_query).fetchone()
                self.report.usage = Usage(input_tokens=int(read), output_tokens=int(written))


def _needed_to_commit(worktree: Location) -> list[str]:
    """The folders a sandbox must let it write for commits and tickets: no hooks or config."""
    # A bare repository lacks this one until the first commit in a worktree, which is too late.
    permissions.make_folder(worktree.common_dir / "logs")
    shared = [worktree.common_dir / name for name in ("objects", "refs", "logs", "reftable", "lfs")]
    own = [worktree.git_dir] if worktree.git_dir != worktree.common_dir else []
    return [str(path) for path in (*own, *shared, worktree.state_dir) if path.is_dir()]
