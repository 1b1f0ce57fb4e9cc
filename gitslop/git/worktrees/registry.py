"""Git's record of a clone's linked worktrees.

`git worktree prune` and `repair` would also act on the user's own worktrees, and in a copied clone
`repair` takes over those of the original.
"""

import os
from contextlib import suppress
from pathlib import Path

from gitslop.git.location import Location


def _pointer(file: Path) -> Path:
    text = os.fsdecode(file.read_bytes()).removeprefix("gitdir: ").rstrip("\n")
    return Path(os.path.normpath(file.parent / text))


def entries(clone: Location) -> list[tuple[Path, Path]]:
    """For each worktree, its folder within `.git`, and where git takes the worktree to be."""
    found = []
    for file in clone.common_dir.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            found.append((file.parent, _pointer(file).parent))
    return found


def is_orphan(worktree: Path) -> bool:
    """Whether it is a worktree whose repository is no longer where it was."""
    return (worktree / ".git").is_file() and not _pointer(worktree / ".git").exists()


def point_at(git_dir: Path, worktree: Path) -> None:
    (worktree / ".git").write_bytes(b"gitdir: %b\n" % bytes(git_dir))


def connect(entry: Path, worktree: Path) -> None:
    (entry / "gitdir").write_bytes(bytes(worktree / ".git") + b"\n")
    point_at(entry, worktree)
