"""Finding the files that may hold a text, in a tree or anywhere in a history."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pygit2 import Oid
from pygit2.enums import SortMode

from gitslop.model import attachments
from gitslop.model.events import Event
from gitslop.model.text import redaction
from gitslop.store.tree import layout
from gitslop.store.tree.repository import Content, Repository
from gitslop.store.tree.snapshot import Snapshot, changed_files, readable_log


class Trace(NamedTuple):
    path: str
    events: list[Event]
    rest: list[str]  # Texts outside events: all of a file that is no readable log.


def _trace(
    repository: Repository, clues: Collection[bytes], path: str, content: Content | None
) -> Trace | None:
    """Return the file's texts if it holds one of the clues, which are in lower case."""
    # A summary only repeats its log.
    if (
        content is None
        or path == layout.MARKER
        or (name := layout.locate(path)[1]) == layout.SUMMARY
    ):
        return None
    data = repository.read(content)
    if layout.attaching_event(path):
        data = attachments.text_in(data).encode()
    if not any(map(data.lower().__contains__, clues)):
        return None
    if name == layout.LOG and (log := readable_log(repository, data)):
        return Trace(path, log[0], list(redaction.texts(log[1])))
    return Trace(path, [], [data.decode(errors="replace")])


def in_tree(
    snapshot: Snapshot, clues: Collection[bytes], since: Oid | None = None
) -> Iterable[Trace]:
    """Search the snapshot's files, or those of them that differ from `since`."""
    return snapshot.digests(
        since, lambda path, content: _trace(snapshot.repository, clues, path, content), "Searching"
    )


def in_history(
    repository: Repository, clues: Collection[bytes], tip: Oid, since: Oid | None = None
) -> Iterator[Trace]:
    """Search every version of every file in the commits `since..tip`."""
    walk = repository.git.walk(tip, SortMode.NONE)
    if since:
        walk.hide(since)
    for commit in walk:
        trees = list(map(repository.tree_of, commit.parent_ids))
        for path, _, entry in changed_files(
            repository, trees[0] if trees else None, commit.tree_id
        ):
            is_own = all(repository.entry(tree, path) != entry for tree in trees[1:])
            if is_own and (trace := _trace(repository, clues, path, entry)):
                yield trace


def is_cut_short(repository: Repository, tip: Oid) -> bool:
    """Whether a shallow fetch left out some of the commit's history."""
    with suppress(FileNotFoundError):
        ends = (repository.location.common_dir / "shallow").read_text("ascii").split()
        return any(repository.contains(tip, Oid(hex=end)) for end in ends)
    return False
