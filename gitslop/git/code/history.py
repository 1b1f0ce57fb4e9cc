"""Reading the code's commits. One that isn't in this clone is never an error."""

import hashlib
import re
import stat
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import pygit2
from pygit2 import Commit, Oid
from pygit2.enums import SortMode

from gitslop.errors import BadInput
from gitslop.git import library, run, trees
from gitslop.git.location import Location
from gitslop.model.text import carrying, limits

SHA = re.compile(r"[0-9a-f]{40}")
_CHANGED_LINE = re.compile(rb"^[-+].*", re.MULTILINE)
# Commits aren't always in the order of their dates, so a walk goes this far past its limit.
OLD_COMMITS_IN_A_ROW = 50
_BLOB_DEADLINE = 20.0
_TREES_KEPT = 256
_MISSING = (KeyError, OSError, pygit2.GitError)

Describe = Callable[[Commit], Iterable[Hashable]]


class Span(NamedTuple):
    """The change from one commit, or from nothing, to another."""

    old: Commit | None
    new: Commit

    @classmethod
    def of(cls, commit: Commit) -> "Span":
        return cls(parent(commit), commit)

    @property
    def ids(self) -> tuple[Oid | None, Oid]:
        return self.old.id if self.old else None, self.new.id

    def diff(self) -> pygit2.Diff:
        if self.old is None:
            return self.new.tree.diff_to_tree(context_lines=0, swap=True)
        return self.old.tree.diff_to_tree(self.new.tree, context_lines=0)


def parent(commit: Commit) -> Commit | None:
    with suppress(*_MISSING):
        return next(iter(commit.parents), None)
    return None


def message(commit: Commit) -> str:
    """Return the message without the events that it carries, whose text says nothing of it."""
    return carrying.without_lines(commit.raw_message.decode(errors="replace"))


def is_carrier(commit: Commit) -> bool:
    """Return whether `sync --in-branch` made the commit. It is no ticket's work."""
    below = parent(commit) if commit.raw_message.startswith(carrying.SUBJECT.encode()) else None
    return below is not None and below.tree_id == commit.tree_id


def is_merge(commit: Commit) -> bool:
    return len(commit.parent_ids) > 1


def commit_named(location: Location, revision: str) -> str:
    """Return the commit that a user means by a branch, `HEAD~2` or the like."""
    limits.checked_name(revision, "commit")
    parse = ("rev-parse", "--verify", "--quiet", "--end-of-options")
    found = revision
    # In two steps, because a revision such as `:/text` runs to the end of its argument.
    for suffix in ("", "^{commit}"):
        outcome = run.attempt(location, *parse, found.replace("\0", " ") + suffix)
        if outcome.code != 0 or outcome.text.startswith("^"):
            raise BadInput(f"{revision!r} names no commit here; check it, or run `git fetch`")
        found = outcome.text
    return found


def _digest(parts: Iterable[bytes], length: int) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:length]


def hash_of_paths(paths: Collection[bytes]) -> str:
    return _digest(sorted(paths), 8) if paths else ""


class History:
    def __init__(self, location: Location, repository: pygit2.Repository) -> None:
        # libgit2 misses a shallow boundary when it is opened on a linked worktree.
        if location.git_dir != location.common_dir and location.is_shallow:
            repository = library.opened(location.common_dir)
        self.location, self.git = location, repository
        self._paths: dict[tuple[Oid | None, Oid], str] = {}
        self._fingerprints: dict[tuple[Oid | None, Oid], str] = {}
        self._arrivals: dict[Oid, dict[Oid, Commit]] = {}
        # A commit's trees are mostly the next one's old trees.
        self._entries = lru_cache(_TREES_KEPT)(
            lambda tree: frozenset(trees.lines(repository.odb.read(Oid(tree))[1]) if tree else ())
        )

    def get(self, id: str | Oid | None) -> Commit | None:
        if id is None or not SHA.fullmatch(str(id)):
            return None
        found = self.git.get(id)
        return found if isinstance(found, Commit) else None

    def lacks(self, sha: str) -> bool:
        """Return whether this is a well-formed commit id that this clone doesn't have."""
        return bool(SHA.fullmatch(sha)) and sha not in self.git

    def contains(self, tip: Commit | None, commit: Commit | None) -> bool:
        if tip is not None and commit is not None:
            with suppress(*_MISSING):
                return tip.id == commit.id or self.git.descendant_of(tip.id, commit.id)
        return False

    def fork(self, one: Commit, other: Commit | None) -> Commit | None:
        with suppress(*_MISSING):
            return self.get(self.git.merge_base(one.id, other.id)) if other else None
        return None

    def is_cut_off(self, one: Commit | None, other: Commit | None) -> bool:
        """Return whether a shallow clone lacks the history that would join the two commits."""
        if one is None or other is None or not self.location.is_shallow:
            return False
        return self.fork(one, other) is None

    def _walk(self, tip: Commit, without: Iterable[Commit | None]) -> pygit2.Walker:
        walker = self.git.walk(tip.id, SortMode.NONE)
        for hidden in filter(None, without):
            walker.hide(hidden.id)
        return walker

    def between(self, without: Iterable[Commit | None], tip: Commit, since: int) -> list[Commit]:
        """Return the commits of `tip` that `without` lack, parents first, back to about `since`."""
        found: dict[Oid, Commit] = {}
        old = 0
        for commit in self._walk(tip, without):
            old = old + 1 if commit.commit_time < since else 0
            if old > OLD_COMMITS_IN_A_ROW:
                break
            found[commit.id] = commit
        ordered, path = [], [found.pop(tip.id)] if tip.id in found else []
        while path:
            earlier = next((id for id in path[-1].parent_ids if id in found), None)
            if earlier is None:
                ordered.append(path.pop())
            else:
                path.append(found.pop(earlier))
        return ordered

    def having(
        self,
        wanted: set[Hashable],
        describe: Describe,
        fork: Commit | None,
        tip: Commit,
        since: int,
    ) -> Iterator[Commit]:
        """Yield the commits `between` fork and tip of which `describe` says something `wanted`."""
        return (c for c in self.between([fork], tip, since) if not wanted.isdisjoint(describe(c)))

    def newest(self, tips: Iterable[str], without: Iterable[str], most: int) -> Iterator[Commit]:
        """Yield the latest commits of any of the `tips` that `without` lack."""
        if starts := list(filter(None, map(self.get, tips))):
            walker = self._walk(starts[0], map(self.get, without))
            for start in starts[1:]:
                walker.push(start.id)
            yield from islice(walker, most)

    def first_parents(self, tip: Commit | None) -> Iterator[Commit]:
        while tip is not None:
            yield tip
            tip = parent(tip)

    def arrival(self, commit: Commit, tip: Commit) -> Commit:
        """Return the merge that brought `commit` into the branch at `tip`, or the commit itself."""
        arrivals = self._arrivals.setdefault(tip.id, {})
        if commit.id not in arrivals:
            # One walk answers for all later commits too. In its order, each commit of the branch's
            # own line comes right after those that it brought in.
            brought_by = tip
            for each in reversed(self.between([], tip, commit.commit_time)):
                if each.id in brought_by.parent_ids[:1]:
                    brought_by = each
                if each.commit_time >= commit.commit_time:
                    arrivals[each.id] = brought_by
        return arrivals.get(commit.id, tip)

    def _changed_paths(self, old: bytes, new: bytes, folder: bytes = b"") -> Iterator[bytes]:
        """Yield the paths that differ. Unlike libgit2's diff, it skips unchanged folders."""
        before, after = self._entries(old), self._entries(new)
        below: dict[bytes, list[bytes]] = {}
        for line in before ^ after:
            name, id, mode = trees.parsed(line)
            if stat.S_ISDIR(mode):
                below.setdefault(name, [b"", b""])[line in after] = id
            else:
                yield folder + name
        for name, (was, now) in below.items():
            yield from self._changed_paths(was, now, folder + name + b"/")

    def _files(self, span: Span) -> set[bytes]:
        old = span.old.tree_id.raw if span.old else b""
        return set(self._changed_paths(old, span.new.tree_id.raw))

    def files(self, span: Span) -> set[bytes]:
        with suppress(*_MISSING):
            return self._files(span)
        return set()

    def paths(self, span: Span) -> str:
        """Return a hash of the changed files' names, which needs no blob. Empty if none changes."""
        key = span.ids
        if key not in self._paths:
            self._paths[key] = "unknown"
            with suppress(*_MISSING):
                self._paths[key] = hash_of_paths(self._files(span))
        return self._paths[key]

    def paths_of(self, commit: Commit) -> str:
        """Return `paths` for one commit, where many others will be asked about too."""
        return self.paths(Span.of(commit))

    def fingerprint(self, span: Span) -> str:
        """Return a hash of the change's files and lines, which a squash or rebase leaves alone."""
        if self.paths(span) in ("", "unknown"):
            return ""
        with suppress(*_MISSING):
            return self._hashed(span)
        self.fetch_blobs(span)
        with suppress(*_MISSING):
            return self._hashed(span)
        return ""

    def fetch_blobs(self, span: Span) -> None:
        """In a partial clone, have git fetch the files that it needs for a diff."""
        ends = [str(commit.id) for commit in span if commit is not None]
        run.attempt(self.location, "diff-tree", "--root", "--stat", *ends, deadline=_BLOB_DEADLINE)

    def _hashed(self, span: Span) -> str:
        # The gate asks for one commit's fingerprint several times, and each takes a diff.
        if span.ids not in self._fingerprints:
            self._fingerprints[span.ids] = f"{self.paths(span)}-{_digest(self._content(span), 16)}"
        return self._fingerprints[span.ids]

    def _content(self, span: Span) -> Iterator[bytes]:
        for patch in filter(None, span.diff()):
            old, new = patch.delta.old_file, patch.delta.new_file
            yield f"{old.mode ^ new.mode} {new.id if patch.delta.is_binary else ''}".encode()
            # Sorted, because where a diff starts a block depends on the lines around it.
            yield from sorted(_CHANGED_LINE.findall(patch.data.partition(b"\n@@")[2]))

    def result_on(self, fork: Commit, span: Span) -> str:
        """Return a hash of the files that the change gives when it is made on `fork`.

        Unlike a fingerprint, it depends on where the lines go. Empty if that can't be told.
        """
        with suppress(*_MISSING):
            if span.old is None or span.old.id == fork.id:
                diff = Span(fork, span.new).diff()
            else:
                merged = self.git.merge_trees(span.old.tree, fork.tree, span.new.tree)
                if merged.conflicts is not None:
                    return ""
                diff = fork.tree.diff_to_index(merged)
            return _digest(sorted(delta.new_file.id.raw for delta in diff.deltas), 16)
        return ""

    def merge_gives(
        self, result: Commit, into: Commit, head: Commit, since: Commit | None = None
    ) -> bool | None:
        """Return whether merging `head`, or its changes `since`, gives the files of `result`.

        None if that can't be told.
        """
        with suppress(*_MISSING):
            if since is None:
                merged = self.git.merge_commits(into.id, head.id)
            else:
                merged = self.git.merge_trees(since.tree, into.tree, head.tree)
            if merged.conflicts is None:
                return len(result.tree.diff_to_index(merged)) == 0
        return None
