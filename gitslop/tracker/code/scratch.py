"""Worktrees that exist for the length of one job."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitslop.errors import RemoteFailed
from gitslop.git import run
from gitslop.git.location import Location
from gitslop.git.worktrees import preparing, registry
from gitslop.store import lock
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import exchange

# The user's hooks are for the user's own checkouts and merges.
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
_PREFIX, _NAME = "slop-", "scratch"
# The job holds this lock, beside its worktree. The system frees it if the job is killed.
_IN_USE = "in-use.flock"


@contextmanager
def worktree(workspace: Workspace, commit: str) -> Iterator[Location]:
    """Check the commit out in a scratch worktree. Call `prepare` before running anything there."""
    location = workspace.location
    remove_abandoned(workspace)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder,
        lock.locked(Path(folder) / _IN_USE, 0),
    ):
        path = Path(folder) / _NAME
        with exchange.network_turn(workspace):  # A fetch fails on a worktree that is half made.
            run.git(location, "worktree", "add", "--no-checkout", "--detach", str(path), commit)
        try:
            scratch = Location.find(path)
            switch(scratch, commit)
            yield scratch
        finally:
            # The slow part needs no turn, and the next job does the rest if none comes.
            shutil.rmtree(path, ignore_errors=True)
            with suppress(RemoteFailed), exchange.network_turn(workspace):
                run.attempt(location, "worktree", "remove", "--force", str(path))


def switch(scratch: Location, commit: str) -> None:
    """Make a scratch worktree hold that commit, and nothing that an earlier job left."""
    if (scratch.cwd / ".gitmodules").exists():
        afresh = "git reset -q --hard && git clean -qffdx"
        run.attempt(scratch, "submodule", "foreach", "--recursive", afresh)
    run.git(scratch, *NO_HOOKS, *preparing.CHECKOUT, "--force", "--detach", commit)
    run.git(scratch, "clean", "-qffdx")


def prepare(workspace: Workspace, scratch: Location, execute: preparing.Execute) -> None:
    preparing.add_files(workspace.location, scratch)
    preparing.run_setup(workspace.location, scratch, execute)


def remove_abandoned(workspace: Workspace) -> None:
    """Remove the scratch worktrees of jobs that were killed."""
    for entry, path in registry.entries(workspace.location):
        folder = path.parent
        if path.name != _NAME or not folder.name.startswith(_PREFIX):
            continue
        with suppress(OSError, lock.Busy, RemoteFailed):
            if (folder / _IN_USE).exists():
                with lock.locked(folder / _IN_USE, 0):
                    shutil.rmtree(folder)
            with exchange.network_turn(workspace):
                # Meanwhile another job may have removed the entry, and used its name again.
                if not folder.exists() and (entry, path) in registry.entries(workspace.location):
                    shutil.rmtree(entry)
