"""The history after a long pull, where a walk from the tip for each ticket would be too slow.

Say that the pull took main from A to Z, and that a branch left it at C. Whether Z has the branch's
head, or where they fork, has the same answer for C as for Z. Git finds that in a few steps from C.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import islice

from pygit2 import Commit, Oid

from gitslop.git import run
from gitslop.git.code import history as commits
from gitslop.git.code.history import OLD_COMMITS_IN_A_ROW, Describe, History, is_merge

_LIKELY_BRANCH_LENGTH = 200
_LIST_CHANGES = (
    *("--no-replace-objects", "diff-tree", "--stdin", "--always", "--root", "-r", "-z"),
    *("--diff-merges=first-parent", "--name-status", "--ignore-submodules=none"),
)
# In a partial clone it has to fail at a missing tree, or it would fetch them one by one.
_VARIABLES = {"GIT_ALLOW_PROTOCOL": "none", "GIT_FLUSH": "0"}
_CHANGES = re.compile(rb"([0-9a-f]{40})\0((?:[A-Z]\0[^\0]+\0)*)")


class Pulled(History):
    def __init__(self, history: History, seen: Commit | None, new: list[Commit]) -> None:
        """`new` is what `between` finds after `seen`, or after some date."""
        super().__init__(history.location, history.git)
        oldest = self._tip = new[-1]
        for commit in reversed(new):
            if commit.id in oldest.parent_ids[:1]:
                oldest = commit
        # The line has to start at a first-parent ancestor of the tip, which `seen` may not be.
        before = commits.parent(oldest) or oldest
        if before != seen:
            new = history.between([before], self._tip, 0)
        self._line = [before, *new]
        self._places: dict[Describe, dict[Hashable, list[int]]] = {}
        # For each commit, the place in `_line` of the tip's first-parent ancestor that brought it.
        # Such an ancestor has exactly the commits that stand before it there.
        self._brought_at = {before.id: 0}
        place = len(new)
        for at in range(len(new), 0, -1):
            if self._line[at].id in self._line[place].parent_ids[:1]:
                place = at
            self._brought_at[self._line[at].id] = place

    def _earliest_with_all_of(self, commit: Commit) -> int:
        """Return the place of a commit that has as much of this one's history as the tip has."""

        def places(commits: Iterable[Commit]) -> Iterator[int]:
            return (self._brought_at[each.id] for each in commits if each.id in self._brought_at)

        guess = next(places(islice(self._walk(commit, []), _LIKELY_BRANCH_LENGTH)), 0)
        return max(places(self._walk(commit, [self._line[guess]])), default=guess)

    def _instead_of(self, tip: Commit | None, commit: Commit | None) -> Commit | None:
        """Return an ancestor of `tip` that has as much of the commit's history, or else `tip`."""
        place = self._brought_at.get(tip.id) if tip else None
        if commit is None or not place or self._line[place] != tip:
            return tip
        return self._line[min(place, self._earliest_with_all_of(commit))]

    def contains(self, tip: Commit | None, commit: Commit | None) -> bool:
        return super().contains(self._instead_of(tip, commit), commit)

    def fork(self, one: Commit, other: Commit | None) -> Commit | None:
        return super().fork(one, self._instead_of(other, one))

    def merge_gives(
        self, result: Commit, into: Commit, head: Commit, since: Commit | None = None
    ) -> bool | None:
        # Git would walk to the fork. A branch without merges has just one.
        if since is None and not any(map(is_merge, self.between([into], head, 0))):
            since = self.fork(head, into)
        return super().merge_gives(result, into, head, since)

    def arrival(self, commit: Commit, tip: Commit) -> Commit:
        if tip.id == self._tip.id and (place := self._brought_at.get(commit.id)):
            return self._line[place]
        return super().arrival(commit, tip)

    def between(self, without: Iterable[Commit | None], tip: Commit, since: int) -> list[Commit]:
        hidden = list(filter(None, without))
        if tip.id != self._tip.id or not hidden:
            return super().between([self._instead_of(each, tip) for each in hidden], tip, since)
        place = max(map(self._earliest_with_all_of, hidden))
        found = [*super().between(hidden, self._line[place], since), *self._line[place + 1 :]]
        old = next((at for at, each in enumerate(found) if each.commit_time >= since), len(found))
        return found[max(old - OLD_COMMITS_IN_A_ROW, 0) :]

    def having(
        self,
        wanted: set[Hashable],
        describe: Describe,
        fork: Commit | None,
        tip: Commit,
        since: int,
    ) -> Iterator[Commit]:
        if tip.id != self._tip.id:
            yield from super().having(wanted, describe, fork, tip, since)
            return
        if describe not in self._places:
            places = self._places[describe] = defaultdict(list)
            for at, commit in enumerate(self._line):
                for each in describe(commit):
                    places[each].append(at)
        place = self._earliest_with_all_of(fork) if fork else 0
        yield from super().having(wanted, describe, fork, self._line[place], since)
        found = {at for each in wanted for at in self._places[describe][each] if at > place}
        yield from (self._line[at] for at in sorted(found))

    @cached_property
    def _paths_of_line(self) -> dict[Oid, str]:
        """Git compares trees several times as fast as we do, given them all at once."""
        asked = "".join(f"{commit.id}\n" for commit in self._line[1:]).encode()
        outcome = run.attempt(self.location, *_LIST_CHANGES, input=asked, env=_VARIABLES)
        return {
            Oid(hex=sha.decode()): commits.hash_of_paths(changes.split(b"\0")[1::2])
            for sha, changes in _CHANGES.findall(outcome.stdout if outcome.code == 0 else b"")
        }

    def paths_of(self, commit: Commit) -> str:
        found = self._paths_of_line.get(commit.id)
        return super().paths_of(commit) if found is None else found
