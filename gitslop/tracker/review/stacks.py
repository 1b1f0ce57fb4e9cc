"""Other tickets' work in a branch, and whether it may land with that branch.

Say `docs` is stacked on `parser`, whose commits are P1 and P2. Landing `docs` lands those too, so
`parser` must be approved at P2, and the branch must hold both. That goes for copies as well: a
cherry-pick or squash of them is recognised by its trailer or by its fingerprint.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pygit2 import Commit

from gitslop.git.code import history as commits
from gitslop.git.code.history import Span
from gitslop.model.base import TRACKER_ACTOR
from gitslop.model.derived import verdicts
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import linking
from gitslop.tracker.code.linking import Code, Submission
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.operation import reads

_UNLANDED = """SELECT id, head FROM tickets
    WHERE id IN (SELECT ticket FROM names WHERE kind = 'change') AND id != ?
    ORDER BY state_at DESC LIMIT 200"""


class Layer(NamedTuple):
    """Another ticket, and its commits in the branch."""

    ticket: Ticket
    commits: list[Commit]
    is_folded_in: bool = False  # No commit is a copy, but the head has all of its change.


def _first_submitted(ticket: Ticket, fingerprint: str) -> str | None:
    """Return the time at which the ticket first put that change up for review."""
    times = (
        ticket.history(f"work.{sha}")[0].event["at"]
        for sha in ticket.table("work")
        if (work := Submission.of(ticket, sha)) and fingerprint in (*work.whole, *work.commits)
    )
    return min(times, default=None) if fingerprint else None


class Stack:
    def __init__(self, code: Code, ticket: Ticket, head: Commit) -> None:
        self.code, self.history, self.ticket, self.head = code, code.history, ticket, head
        # All that landing the head puts on the base branch, merges included, oldest first.
        self.incoming = self.history.between([code.base_tip], head, 0)

    def layers(self) -> list[Layer]:
        found: dict[str, Layer] = {}
        for commit in self.incoming:
            for other in self._owners(commit):
                found.setdefault(other.id, Layer(other, [])).commits.append(commit)
        for other in self._folded_in():
            found.setdefault(other.id, Layer(other, [self.head], is_folded_in=True))
        return list(found.values())

    def _fingerprint(self, commit: Commit) -> str:
        return "" if commits.is_merge(commit) else self.history.fingerprint(Span.of(commit))

    def _owners(self, commit: Commit) -> Iterator[Ticket]:
        code, sha = self.code, str(commit.id)
        in_trailers = code.in_trailers(commit)
        is_ours = code.claims(self.ticket, commit)
        by_branch = set() if in_trailers else self._by_branch(commit, is_ours)
        candidates = {*in_trailers, *by_branch, *code.linked_to(sha), *self._same_files(commit)}
        for other in map(code.reader.view.ticket, sorted(candidates - {self.ticket.id})):
            if (
                other.id in in_trailers | by_branch
                or self._submitted_before_us(other, self._fingerprint(commit))
                or (not is_ours and self._is_more_than_a_mention(other, commit))
            ) and not self._was_taken_over(other, commit):
                yield other

    def _same_files(self, commit: Commit) -> list[str]:
        """Return the unlanded tickets that have submitted a change to the same files."""
        paths = self.history.paths(Span.of(commit))
        sql = "SELECT ticket FROM names WHERE kind = 'change' AND name = ?"
        return self.code.reader.index.column(sql, paths)

    def _submitted_before_us(self, other: Ticket, fingerprint: str) -> bool:
        theirs, ours = (_first_submitted(each, fingerprint) for each in (other, self.ticket))
        return theirs is not None and (ours is None or theirs < ours)

    def _is_more_than_a_mention(self, other: Ticket, commit: Commit) -> bool:
        """Return whether the commit is linked to `other` for more than naming it."""
        if not other.claims or other.get("landing") or not other.history(f"commit.{commit.id}"):
            return False
        is_older = self.history.contains(self.code.began_at(self.ticket), commit)
        return is_older or other.get(f"found.{commit.id}") != self.ticket.get("branch")

    @cached_property
    def _on_their_branches(self) -> dict[tuple[int, str], list[tuple[str, Commit]]]:
        """Index the commits on the branches where other tickets were started.

        Each is filed, with its ticket, under what a rebase keeps of it.
        """
        code, found = self.code, dict[tuple[int, str], list[tuple[str, Commit]]]()
        for sha, started in code.started_branches.items():
            tip = self.history.get(sha)
            for id in (id for branch, id in started if branch != self.ticket.get("branch")):
                for commit in code.own(code.reader.view.ticket(id), tip) if tip else ():
                    found.setdefault(linking.origin(commit), []).append((id, commit))
        return found

    def _by_branch(self, commit: Commit, is_ours: bool) -> set[str]:
        """Return the tickets whose branch has this commit (unless it is ours) or its original."""
        return {
            id
            for id, theirs in self._on_their_branches.get(linking.origin(commit), ())
            if (not is_ours if theirs == commit else self._is_copy(commit, theirs))
        }

    def _is_copy(self, commit: Commit, theirs: Commit) -> bool:
        fingerprint = self._fingerprint(commit)
        submitted = (self.code.reader.view.ticket(id) for id in self.code.linked_to(str(theirs.id)))
        # Once they are in review, `_submitted_before_us` knows which is the original.
        is_submitted = any(_first_submitted(ticket, fingerprint) for ticket in submitted)
        return bool(fingerprint) and fingerprint == self._fingerprint(theirs) and not is_submitted

    def _folded_in(self) -> Iterator[Ticket]:
        """Yield the tickets whose submitted change is all in the head, mixed into other commits."""
        history, tip, reader = self.history, self.code.base_tip, self.code.reader
        ours = history.files(Span(history.fork(self.head, tip), self.head))
        for id, sha in reader.index.all(_UNLANDED, self.ticket.id):
            if (theirs := history.get(sha)) is None or tip is None:
                continue
            change = Span(history.fork(theirs, tip), theirs)
            if (
                set() < history.files(change) <= ours
                and not (history.contains(self.head, theirs) or history.contains(theirs, self.head))
                and self._submitted_before_us(reader.view.ticket(id), history.fingerprint(change))
                and history.merge_gives(self.head, self.head, theirs, change.old)
                and not history.merge_gives(tip, tip, theirs)
                and not self._was_taken_over(reader.view.ticket(id), self.head)
            ):
                yield reader.view.ticket(id)

    def _was_taken_over(self, other: Ticket, commit: Commit) -> bool:
        """Return whether `link --commit` has handed this commit of a closed ticket to us."""
        links = self.ticket.heads(f"commit.{commit.id}")
        return not other.live and any(w.value and w.event["actor"] != TRACKER_ACTOR for w in links)

    def _is_exactly(self, layer: Layer, sha: str | None) -> bool:
        """Whether the layer is that head of its ticket: no more, and no less either, since the
        head's last commit may mend its first.
        """
        if layer.is_folded_in:
            return bool(sha == layer.ticket.get("head"))
        head, work = self.history.get(sha), Submission.of(layer.ticket, sha) or Submission()
        prints = {commit.id: self._fingerprint(commit) for commit in layer.commits}
        here, known = set(prints.values()) - {""}, {*work.whole, *work.commits} - {""}
        no_more = all(
            self.history.contains(head, c) or prints[c.id] in known for c in layer.commits
        )
        return no_more and (
            self.history.contains(self.head, head)
            or set() < here <= set(work.whole)
            or (bool(work.commits) and here.issuperset(work.commits))
        )

    def _has_landed(self, layer: Layer) -> bool:
        other, tip, gives = layer.ticket, self.code.base_tip, self.history.merge_gives
        if other.state != "done" or other.get("reverted") or tip is None:
            return False
        return (
            (bool(other.get("landing")) and self._is_exactly(layer, other.get("head")))
            or bool(gives(tip, tip, layer.commits[-1]))
            or all(gives(tip, tip, commit, commits.parent(commit)) for commit in layer.commits)
        )

    def objection(self, layer: Layer) -> str | None:
        """Say why the other ticket's commits may not land, and what to do about it."""
        other, approved = layer.ticket, verdicts.approved_head(layer.ticket)
        handle, last = self.code.reader.handle(other.id), str(layer.commits[-1].id)[:12]
        holds = f"it holds work of {handle} {other.slug} ({last})"
        if self._has_landed(layer):
            return None
        if not other.live:
            ref = self.code.reader.handle(self.ticket.id)
            return (
                f"{holds}, which is {other.state} without it: take that out of the branch, or "
                f"make each commit this ticket's with `git slop link {ref} --commit REV`"
            )
        if other.state != "review" or approved is None:
            return f"{holds}, which isn't approved: have it reviewed, or take it out of the branch"
        if not self._is_exactly(layer, approved):
            return f"{holds}, which is approved at {approved[:12]} instead: rebase onto that"
        theirs, ours = (verdicts.deciding_check(each, None) for each in (other, self.ticket))
        if theirs and theirs["exit_code"] and ours is None:
            return f"{holds}, whose latest check failed: run `git slop check` on this ticket"
        return None


@reads
def holds_unapproved_work(reader: Reader, ticket_id: str) -> bool:
    """Whether the head under review would bring along commits of a ticket that may not land."""
    code, ticket = Code(reader), reader.view.ticket(ticket_id)
    head = code.history.get(ticket.get("head"))
    if head is None:
        return False
    stack = Stack(code, ticket, head)
    return any(map(stack.objection, stack.layers()))
