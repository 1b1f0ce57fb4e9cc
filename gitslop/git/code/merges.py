"""What a merge would give, worked out in memory."""

from typing import NamedTuple

from pygit2 import Commit, IndexEntry, Oid
from pygit2.enums import MergeFavor

from gitslop.git.code.history import History


class Merge(NamedTuple):
    tree: Oid
    conflicts: list[str]  # In these files, the tree has the head's side of each conflict.


def preview(history: History, base: Commit, head: Commit) -> Merge:
    """Return the files that `base` would have with `head` merged into it."""
    if history.contains(head, base):
        return Merge(head.tree_id, [])
    git = history.git
    index = git.merge_commits(base, head)
    conflicts = sorted({side.path for sides in index.conflicts or () for side in sides if side})
    if conflicts:
        index = git.merge_commits(base, head, favor=MergeFavor.THEIRS)
        # What remains is about whole files: one side deleted or renamed what the other changed.
        remaining = list(index.conflicts or ())
        for path in {side.path for sides in remaining for side in sides if side}:
            assert index.conflicts is not None
            del index.conflicts[path]
        for theirs in filter(None, (sides[2] for sides in remaining)):
            index.remove_directory(theirs.path)  # The base may have a folder of that name.
            index.add(IndexEntry(theirs.path, theirs.id, theirs.mode))
    return Merge(index.write_tree(git), conflicts)
