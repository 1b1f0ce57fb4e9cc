"""When a command starts the background sync, and what it says if that keeps failing.

The process itself is in background_process.py. The two share the files of last_time.py.
"""

import os
import sys
from contextlib import suppress
from typing import NamedTuple

from gitslop.caller import detached
from gitslop.errors import SlopError
from gitslop.git import permissions
from gitslop.git.location import UNBOUND, is_true
from gitslop.store.tree import signing
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import last_time

_TRAIL_WAIT = 300.0
_FETCH_EVERY = 60.0
_FIRST_PAUSE, _LONGEST_PAUSE = 5.0, 600.0
# Without a terminal, git and ssh would ask for a password in a window.
_NO_PROMPTS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}


class Failures(NamedTuple):
    """The exchanges in a row that nobody asked for, and that failed."""

    number: int
    reason: str

    @classmethod
    def of(cls, workspace: Workspace) -> "Failures":
        with suppress(OSError, ValueError):
            number, reason = last_time.path(workspace, "failed").read_text("utf-8").split("\n", 1)
            return cls(int(number), reason)
        return cls(0, "")


def record_failure(workspace: Workspace, problem: SlopError) -> None:
    number = Failures.of(workspace).number + 1
    permissions.write(last_time.path(workspace, "failed"), f"{number}\n{problem}".encode())


def pause_left(workspace: Workspace) -> float:
    """Return the seconds until the next try. The pause triples with each failure."""
    since = last_time.age(workspace, "failed")
    if since is None:
        return 0
    pause = _FIRST_PAUSE * 3.0 ** min(Failures.of(workspace).number - 1, 10)
    return max(min(pause, _LONGEST_PAUSE) - since, 0)


def note_write(workspace: Workspace, *, awaited: bool) -> None:
    """Record that a write waits for the remote. Unless it is `awaited`, it is a worker's trail."""
    if workspace.remote:
        with suppress(OSError):  # The write stands either way.
            last_time.record_first(workspace, "wrote")
            if awaited:
                last_time.record(workspace, "awaited")


def push_is_due(workspace: Workspace) -> bool:
    is_due = (
        last_time.of(workspace, "awaited")
        or last_time.of(workspace, "pushing")
        or last_time.older(workspace, "wrote", _TRAIL_WAIT)
    )
    return bool(is_due) and not signing.may_prompt_regardless(workspace.location.config)


def _fetch_is_due(workspace: Workspace) -> bool:
    since = last_time.age(workspace, "fetched")
    if since is not None and since < _FETCH_EVERY:
        return False
    return bool(workspace.session) or workspace.sessions.any_in_progress()


def is_wanted(workspace: Workspace) -> bool:
    setting = workspace.location.config.get("slop.backgroundsync")
    return is_true(setting or "true") and hasattr(os, "posix_spawn")


def is_overdue(workspace: Workspace) -> bool:
    """Whether writes have waited too long for a background sync that is off or doesn't survive.

    Some sandboxes end every process along with the command that started it.
    """
    if workspace.offline or not last_time.older(workspace, "wrote", _TRAIL_WAIT):
        return False
    is_absent = not is_wanted(workspace) or last_time.older(workspace, "started", _TRAIL_WAIT)
    return is_absent and push_is_due(workspace) and workspace.remote is not None


def start_if_due(workspace: Workspace) -> None:
    """Start the process if there is something to push or it is time to fetch."""
    if workspace.offline or not is_wanted(workspace):
        return
    if not (push_is_due(workspace) or _fetch_is_due(workspace)) or pause_left(workspace):
        return
    location = workspace.location
    with suppress(OSError, SlopError):  # A later command tries again.
        if workspace.remote:
            last_time.record_first(workspace, "started")
            lock, module = location.state_dir / "background.lock", f"{__name__}_process"
            permissions.touch(lock)
            common = location.common_dir
            main = common.parent if common.name == ".git" else common
            folders = [str(location.work_tree or location.git_dir), str(main)]
            command = [sys.executable, "-P", "-m", module, *folders]
            detached.start_unless_running(command, str(lock), UNBOUND | _NO_PROMPTS)


def _tell_of_failures(workspace: Workspace) -> None:
    """Warn once of each failure after the first."""
    failed = last_time.of(workspace, "failed")
    if failed is None or workspace.offline or (last_time.of(workspace, "told") or 0) >= failed:
        return
    failures = Failures.of(workspace)
    if failures.number > 1 and is_wanted(workspace) and workspace.remote:
        with suppress(OSError):
            last_time.record(workspace, "told")
        workspace.warn(
            f"the background sync has failed {failures.number} times: {failures.reason}\n"
            "Your writes are saved here. `git slop sync` tries now"
        )


def keep_going(workspace: Workspace) -> None:
    """What a read or write ends with."""
    _tell_of_failures(workspace)
    start_if_due(workspace)
