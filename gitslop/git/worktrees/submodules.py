"""Filling a worktree's submodules, from the clone's own copies where it has them."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gitslop.git import run
from gitslop.git.location import Config, Location, is_true
from gitslop.git.remote import without_credentials
from gitslop.git.worktrees import registry

# The commits that we have checked out in a submodule. Any that came after them are someone's work.
_GIVEN = "refs/slop-given"
_DEADLINE = 3600


class Submodule(NamedTuple):
    name: str
    path: str
    commit: str

    def inside(self, tree: Location) -> Location | None:
        """Its repository, if it is checked out in that worktree."""
        folder = tree.cwd / self.path
        return Location.find(folder) if (folder / ".git").exists() else None


def _listed(tree: Location) -> Iterator[Submodule]:
    """The submodules of the index, without those that the project or the clone has turned off."""
    if not (tree.cwd / ".gitmodules").is_file():
        return
    declared = Config(run.attempt(tree, "config", "--file=.gitmodules", "--list", "-z").stdout)
    entries = os.fsdecode(run.attempt(tree, "ls-files", "--stage", "-z").stdout).split("\0")
    links = (entry.split("\t", 1) for entry in entries if entry.startswith("160000 "))
    commits = {path: facts.split()[1] for facts, path in links}
    for name in declared.subsections("submodule", "path"):
        key = f"submodule.{name}"
        path = (declared.get(f"{key}.path") or "").rstrip("/")
        update = tree.config.get(f"{key}.update") or declared.get(f"{key}.update")
        is_active = is_true(tree.config.get(f"{key}.active") or "true")
        if path in commits and is_active and update != "none" and ".." not in Path(name).parts:
            yield Submodule(name, path, commits[path])


def _is_edited(inner: Location, untracked: str) -> bool:
    status = ("status", "--porcelain", f"--untracked-files={untracked}", "--ignore-submodules=all")
    return bool(run.git(inner, *status))


def _is_as_we_left_it(inner: Location) -> bool:
    if not (inner.git_dir / "index").exists():  # It was cloned, and its checkout failed.
        return True
    given = run.git(inner, "for-each-ref", "--points-at=HEAD", _GIVEN)
    return bool(given) and not _is_edited(inner, "no")


def hold_work(tree: Location) -> bool:
    """Whether a submodule has commits or changes that would go with this worktree."""
    own = ("rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags", f"--glob={_GIVEN}")
    return any(
        run.git(inner, *own) or _is_edited(inner, "normal") or hold_work(inner)
        for inner in filter(None, (each.inside(tree) for each in _listed(tree)))
    )


def _check_out(tree: Location, module: Submodule, copies: Sequence[Path]) -> None:
    update = ("submodule", "--quiet", "update", "--checkout", "--force")
    only = ("--", f":(literal){module.path}")
    for copy in copies:
        # Its own work tree may be gone, or differ.
        source = replace(tree, git_dir=copy)
        if run.attempt(source, "cat-file", "-e", module.commit).code != 0:
            continue
        if inner := module.inside(tree):
            run.attempt(
                inner, "fetch", "--quiet", "--no-recurse-submodules", str(copy), module.commit
            )
        key = f"submodule.{module.name}"
        local = (f"{key}.url={copy}", f"{key}.active=true", "protocol.file.allow=always")
        options = (word for setting in local for word in ("-c", setting))
        if run.attempt(tree, *options, *update, "--no-fetch", *only).code == 0:
            url = run.attempt(source, "config", "remote.origin.url").text
            if url and (inner := module.inside(tree)):
                run.git(inner, "config", "--", "remote.origin.url", url)
            return
    outcome = run.attempt(tree, *update, "--init", *only, deadline=_DEADLINE)
    if outcome.code != 0:
        reason = without_credentials(outcome.stderr).partition("\n")[0].removeprefix("fatal: ")
        raise run.GitFailed(
            f"can't check out the submodule {module.path}: {reason}; to do without it, run "
            f"`git config {shlex.quote(f'submodule.{module.name}.active')} false`"
        )


def fill(tree: Location, git_dirs: Sequence[Path]) -> None:
    """Check out each submodule, at any depth, unless someone has worked in it.

    A commit that a submodule of one of `git_dirs` has needs no network.
    """
    for module in _listed(tree):
        inner = module.inside(tree)
        if inner and not _is_as_we_left_it(inner):
            continue
        copies = [path for each in git_dirs if (path := each / "modules" / module.name).is_dir()]
        _check_out(tree, module, copies)
        if inner := module.inside(tree):
            run.git(inner, "update-ref", f"{_GIVEN}/{module.commit}", "HEAD")
            fill(inner, copies)


def reconnect(tree: Location) -> None:
    """Point each submodule and its repository at each other again, after either has moved."""
    for module in _listed(tree):
        folder, git_dir = tree.cwd / module.path, tree.git_dir / "modules" / module.name
        if (folder / ".git").is_file() and git_dir.is_dir():
            registry.point_at(git_dir, folder)
            run.git(tree, "config", f"--file={git_dir / 'config'}", "core.worktree", str(folder))
            reconnect(Location.find(folder))
