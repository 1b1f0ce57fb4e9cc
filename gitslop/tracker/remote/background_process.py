"""The background sync: a short-lived process that exchanges the tracker, one for each clone."""

import os
import sys
import time
from contextlib import suppress

from gitslop.caller import detached
from gitslop.errors import SlopError
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import background, last_time, publishing

# Long enough for the hand-off that often follows a write, which takes the write along.
_GATHER = 4.0
# Writes less than this many seconds apart are one burst.
_BURST_GAP = 2.0
# How long a burst may hold up each push in turn.
_PATIENCE = (7.0, 90.0, 240.0)
_TRIES = 3


def _in_burst(workspace: Workspace) -> bool:
    since = last_time.age(workspace, "awaited")
    return since is not None and since < _BURST_GAP


def _gather(workspace: Workspace, patience: float) -> bool:
    """Wait for further writes. Returns whether they were still coming when time ran out."""
    end = time.monotonic() + patience
    time.sleep(_GATHER)
    while _in_burst(workspace):
        if time.monotonic() >= end:
            return True
        time.sleep(_BURST_GAP / 4)
    return False


def _opened(folders: list[str]) -> Workspace:
    """Open the first that is still there. A worktree may be removed right after a write."""
    return Workspace(next(filter(os.path.isdir, folders), folders[-1]))


def _exchange_until_idle(folders: list[str]) -> None:
    workspace, cut_short = _opened(folders), 0
    while True:
        if last_time.of(workspace, "awaited"):
            patience = _PATIENCE[min(cut_short, len(_PATIENCE) - 1)]
            cut_short = cut_short + 1 if _gather(workspace, patience) else 0
        workspace = _opened(folders)  # The user may have turned it off, or stopped sharing.
        if not (workspace.remote and background.is_wanted(workspace)):
            return
        try:
            publishing.exchange_unasked(workspace, queue=True)
        except SlopError:
            if background.Failures.of(workspace).number >= _TRIES:
                return
            time.sleep(background.pause_left(workspace))
            continue
        finally:
            last_time.forget(workspace, "started")
        if not background.push_is_due(workspace):
            return


def main() -> None:
    # Whoever reads a pipe that the caller had open would wait for us to end.
    os.closerange(detached.LOCK + 1, os.sysconf("SC_OPEN_MAX"))
    os.chdir("/")
    with suppress(SlopError, OSError):  # The repository may be gone.
        _exchange_until_idle(sys.argv[1:])
        os.close(detached.LOCK)
        workspace = _opened(sys.argv[1:])
        if background.push_is_due(workspace):  # A write that found the lock taken just now.
            background.start_if_due(workspace)


if __name__ == "__main__":
    main()
