"""Preparing a worktree: its submodules, then `.worktreeinclude`, then `slop.run.setup`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from gitslop.errors import Refused
from gitslop.git import forge_tokens, run
from gitslop.git.location import Location
from gitslop.git.worktrees import included, submodules

# Runs a command line in a folder, and returns its exit code.
Execute = Callable[[list[str], Path], int]

# With `submodule.recurse`, a checkout fails on the submodules that a new worktree lacks.
CHECKOUT = ("checkout", "--quiet", "--no-recurse-submodules")


class SetupFailed(Refused):
    """A worktree couldn't be prepared."""


@contextmanager
def _as_setup_failure() -> Iterator[None]:
    try:
        yield
    except run.GitFailed as error:
        raise SetupFailed(str(error)) from None
    except OSError as error:
        raise SetupFailed(f"can't prepare a worktree: {error}") from None


def _checkouts(clone: Location) -> list[Location]:
    """The caller's worktree, and the clone's main one if that is another."""
    common = clone.common_dir
    if clone.git_dir == common or common.name != ".git":
        return [clone]
    return [clone, replace(clone, cwd=common.parent, git_dir=common, work_tree=common.parent)]


def private_files(clone: Location) -> list[str]:
    """The paths that `add_files` may copy, and that no commit should hold."""
    return [path for each in _checkouts(clone) for path in included.named(each)]


def add_files(clone: Location, tree: Location) -> None:
    """Fill the submodules, and copy in the ignored files that are missing."""
    with _as_setup_failure():
        submodules.fill(tree, [each.git_dir for each in _checkouts(clone)])
        for each in _checkouts(clone):
            if each.work_tree and (paths := included.named(each)):
                included.copy(each.work_tree, paths, tree)


def run_setup(clone: Location, tree: Location, execute: Execute) -> None:
    """Run the set-up command. It comes from git's configuration, never from the tracker."""
    if not (command := (clone.config.get("slop.run.setup") or "").strip()):
        return
    edited = ("diff", "--name-only", "--ignore-submodules=dirty", "HEAD", "--")
    before = run.git(tree, *edited).splitlines()
    if code := execute(forge_tokens.shell_without(clone, command), tree.cwd):
        raise SetupFailed(f"slop.run.setup failed in a new worktree, with exit code {code}")
    if changed := sorted({*run.git(tree, *edited).splitlines()} - {*before}):
        raise SetupFailed(
            f"slop.run.setup changed {changed[0]}, so the worktree no longer holds the commit; "
            "use a command that leaves tracked files alone, such as `npm ci`"
        )
