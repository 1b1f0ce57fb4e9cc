"""A lane's worktree. Nothing here commits or discards a change that an agent left uncommitted."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from gitslop.errors import NotFound, SlopError
from gitslop.git import run
from gitslop.git.location import Location
from gitslop.git.worktrees import included, preparing, registry, submodules
from gitslop.model import ids
from gitslop.tracker.code import scratch
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import exchange

# The subject under which earlier versions committed what an agent had left.
_UNFINISHED = "WIP: unfinished work, saved by git slop run"
_DEADLINE = 60


class BranchInUse(SlopError):
    """The lane's branch is checked out in another worktree."""


class _Prepared(NamedTuple):
    """What preparing a worktree has put in it. It is kept in the worktree's git folder."""

    set_up_at: str = ""  # The worktree's path at the time, which build tools write into files.
    private: Sequence[str] = ()  # The files of `.worktreeinclude`.
    made: Sequence[str] = ()  # As lines of `git status`.


def root(location: Location) -> Path:
    """The folder for this clone's worktrees.

    It is outside the repository: agents and build tools refuse to work under a `.git` folder, and
    in the work tree they would find its configuration files above their own.
    """
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "git-slop" / "worktrees"
    folder = Path(location.config.get("slop.run.worktrees") or data).expanduser()
    common = location.common_dir.resolve()
    top = common.parent if common.name == ".git" else common
    return (top / folder / ids.derived_id(top.name, ascii(common))).resolve()


class Worktree:
    def __init__(self, clone: Workspace, location: Location, branch: str) -> None:
        self.clone = clone
        self.location = location
        self.path = location.cwd
        self.branch = branch
        self._record = location.git_dir / "slop-prepared.json"

    @classmethod
    def open(cls, clone: Workspace, ticket_id: str, branch: str, start: str) -> "Worktree":
        """The ticket's worktree as it was left, or a new one. A new branch begins at `start`."""
        path = root(clone.location) / ticket_id
        scratch.remove_abandoned(clone)
        _follow_move(clone, path)
        location = _registered(clone.location, path) or _added(clone, path, branch, start)
        # No agent runs here now, so a lock is one that a killed git left.
        (location.git_dir / "index.lock").unlink(missing_ok=True)
        if not (location.git_dir / "index").exists():
            run.git(location, *preparing.CHECKOUT, "--force")
        return cls(clone, location, branch)

    def _prepared(self) -> _Prepared:
        with suppress(OSError, ValueError, TypeError):
            return _Prepared(*json.loads(self._record.read_bytes()))
        return _Prepared()

    def prepare(self, execute: preparing.Execute, base: str) -> str | None:
        """Add submodules and included files, and run `slop.run.setup` if it hasn't passed here.

        On a branch with commits of its own, these may be the cause of a failure. So its message is
        returned for an agent to act on, instead of being raised.
        """
        clone, (set_up_at, private, _) = self.clone.location, self._prepared()
        earlier_work = self.changes(ignored=True)
        # Also those that aren't copied now: the branch may hold one from an earlier worktree.
        private = sorted({*private, *preparing.private_files(clone)})
        try:
            preparing.add_files(clone, self.location)
            if set_up_at != str(self.path):
                preparing.run_setup(clone, self.location, execute)
                set_up_at = str(self.path)
        except preparing.SetupFailed as error:
            if not earlier_work:
                self.succeeds("reset", "--hard", "--no-recurse-submodules")
            if not self.has_commits(base):
                raise
            return str(error)
        finally:
            made = [line for line in self.status(ignored=True) if line not in earlier_work]
            self._record.write_text(json.dumps(_Prepared(set_up_at, private, made)))
        return None

    def leaked(self, base: str) -> list[str]:
        """The included files that the branch's commits hold. Such a branch must not be pushed."""
        private, commits = self._prepared().private, f"{base}..refs/heads/{self.branch}"
        return included.committed(self.location, private, commits) if private else []

    def git(self, *arguments: str) -> str:
        return run.git(self.location, *arguments)

    def succeeds(self, *arguments: str, **env: str) -> bool:
        return run.attempt(self.location, *arguments, env=env, deadline=_DEADLINE).code == 0

    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    def includes(self, commit: str) -> bool:
        return self.succeeds("merge-base", "--is-ancestor", commit, "HEAD")

    def has_had(self, commit: str) -> bool:
        """Whether the commit is in the branch, or was until it was rewritten here."""
        return self.includes(commit) or commit in self.git(
            "log", "--walk-reflogs", "--format=%H", f"refs/heads/{self.branch}", "--"
        )

    def catch_up(self, earlier_work: Sequence[str], base: str) -> None:
        """Take in what was done elsewhere, and the base if the branch has nothing of its own."""
        if not self.return_to_branch():
            return
        merge = ("merge", "--ff", "--no-autostash", "--no-log", "-m", "Merge earlier work")
        for commit in earlier_work:
            if not self.has_had(commit) and not self.succeeds(*merge, commit):
                self.succeeds("merge", "--abort")
        self.succeeds("merge", "--ff-only", "--no-autostash", base)

    def return_to_branch(self) -> bool:
        """Bring the branch to a HEAD that went ahead of it. False if git is in mid-operation, or
        HEAD has gone another way.
        """
        marks = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
        if any((self.location.git_dir / mark).exists() for mark in marks):
            return False
        if self.git("branch", "--show-current") == self.branch:
            return True
        tip = self.clone.store.repository.ref(f"refs/heads/{self.branch}")
        may_move = not tip or self.includes(str(tip))
        return may_move and self.succeeds(*preparing.CHECKOUT, "-B", self.branch)

    def status(self, *, ignored: bool = False) -> list[str]:
        """Lines of `git status --porcelain`."""
        which = "matching" if ignored else "no"
        status = ("-c", "core.quotePath=false", "status", "--porcelain", f"--ignored={which}")
        options = ("--untracked-files=normal", "--ignore-submodules=untracked")
        return self.git(*status, *options).splitlines()

    def changes(self, *, ignored: bool = False) -> list[str]:
        """The status, without files that are as `prepare` made them."""
        made = {line for line in self._prepared().made if line[:2] in ("??", "!!")}
        return [
            line
            for line in self.status(ignored=ignored)
            if line not in made or _changed_since(self.path / line[3:].strip('"'), self._record)
        ]

    def has_commits(self, base: str, tip: str = "HEAD") -> bool:
        return bool(self.git("rev-list", "--no-merges", "--max-count=1", f"{base}..{tip}"))

    def is_unfinished(self) -> bool:
        return self.git("log", "--no-show-signature", "-1", "--format=%s") == _UNFINISHED

    def is_all_committed(self, *, finished: bool) -> bool:
        """Whether the branch holds all that is here. Unfinished work may need ignored files too."""
        return self.return_to_branch() and not (
            self.changes(ignored=not finished) or submodules.hold_work(self.location)
        )

    def remove(self) -> bool:
        """Remove it, unless it holds uncommitted work."""
        if self.changes():
            return False
        # Git needs force for submodules, and for untracked files that the set-up made.
        remove = ("worktree", "remove", "--force", str(self.path))
        with exchange.network_turn(self.clone):
            return run.attempt(self.clone.location, *remove).code == 0


def _changed_since(path: Path, stamp: Path) -> bool:
    """Whether the file, or anything in the folder, is newer than `stamp`."""
    since = stamp.stat().st_mtime_ns
    with suppress(OSError):
        return any(each.lstat().st_mtime_ns > since for each in chain([path], path.rglob("*")))
    return True


def _follow_move(clone: Workspace, path: Path) -> None:
    """Bring the ticket's worktree to `path`, if it was made before the clone was moved."""
    for entry, old in registry.entries(clone.location):
        if old.name != path.name or old == path:
            continue
        # The folder for worktrees may have moved too, with the clone or the home folder.
        left = path.parent.parent / old.parent.name / path.name
        with exchange.network_turn(clone):
            if registry.is_orphan(left) and not path.exists():
                path.parent.mkdir(exist_ok=True)
                registry.connect(entry, left.rename(path))
                submodules.reconnect(Location.find(path))
                with suppress(OSError):
                    left.parent.rmdir()
            elif not _registered(clone.location, old) and (left == old or not old.exists()):
                shutil.rmtree(entry)  # It is gone, or belongs to the clone that this is a copy of.


def _registered(clone: Location, path: Path) -> Location | None:
    with suppress(NotFound):
        found = Location.find(path)
        if found.work_tree == path and found.common_dir.samefile(clone.common_dir):
            return found
    return None


def _added(clone: Workspace, path: Path, branch: str, start: str) -> Location:
    location, ref = clone.location, f"refs/heads/{branch}"
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        # Left by an earlier clone at this place, perhaps with work in it.
        path.rename(path.with_name(ids.random_id(path.name)))
    # A fetch fails if it comes upon a worktree that is half made.
    with exchange.network_turn(clone):
        run.attempt(location, "worktree", "remove", "--force", "--force", str(path))
        if not clone.store.repository.ref(ref):
            run.git(location, "branch", "--create-reflog", "--no-track", branch, start)
        elif run.git(location, "for-each-ref", "--format=%(worktreepath)", ref):
            raise BranchInUse(f"the branch {branch} is checked out in another worktree")
        run.git(location, "worktree", "add", "--quiet", "--no-checkout", str(path), branch)
    return Location.find(path)
