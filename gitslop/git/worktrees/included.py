"""`.worktreeinclude`: ignored files, such as `.env`, that are copied into each new worktree."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from gitslop.git import run
from gitslop.git.location import Location

_LIST = ".worktreeinclude"


def _paths(listing: bytes) -> list[str]:
    return os.fsdecode(listing).split("\0")[:-1]


def _ignored(tree: Location, paths: Iterable[str]) -> list[str]:
    # With `./`, a name that begins with a colon is no pathspec magic.
    asked = os.fsencode("".join(f"./{path}\0" for path in paths))
    found = _paths(run.attempt(tree, "check-ignore", "-z", "--stdin", input=asked).stdout)
    return [path.removeprefix("./") for path in found]


def _is_free(top: Path, path: str) -> bool:
    """Whether nothing is at the path, and only plain folders lead to it: no link, no submodule."""
    folders = [top / parent for parent in Path(path).parents[:-1]]
    return not os.path.lexists(top / path) and not any(
        each.is_symlink() or each.is_file() or (each / ".git").exists() for each in folders
    )


def named(source: Location) -> list[str]:
    """The ignored files that the checkout's list names. A commit under test can't ask for more."""
    top = source.work_tree
    if top is None or not (top / _LIST).is_file():
        return []
    listing = ("ls-files", "-z", "--others", "--ignored", f"--exclude-from={top / _LIST}")
    paths = _paths(run.attempt(source, *listing).stdout)
    # A path that ends in a slash is another repository.
    return _ignored(source, (path for path in paths if not path.endswith("/")))


def copy(top: Path, paths: list[str], tree: Location) -> None:
    """Copy the files that the worktree lacks and ignores, so that `git add .` takes none."""
    for path in _ignored(tree, (path for path in paths if _is_free(tree.cwd, path))):
        original, new = top / path, tree.cwd / path
        new.parent.mkdir(parents=True, exist_ok=True)
        if original.is_symlink() and not original.resolve().is_relative_to(top):
            new.symlink_to(original.resolve())  # A relative link would lead elsewhere from here.
        else:
            shutil.copy2(original, new, follow_symlinks=False)


def committed(tree: Location, paths: Iterable[str], commits: str) -> list[str]:
    """Those of the files that one of the commits holds, even if a later one removes it."""
    changed = ("log", "-z", "--format=", "--name-only", "--no-renames", "--diff-merges=combined")
    return sorted({*paths} & {*_paths(run.attempt(tree, *changed, commits, "--").stdout)})
