"""Recognising that a ticket's work has reached the base branch.

A wrong close releases dependants early, so whatever is in doubt closes nothing.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pygit2 import Commit

from gitslop.git.code import history as commits
from gitslop.git.code.history import Span
from gitslop.model import lifecycle
from gitslop.model.base import TRACKER_ACTOR
from gitslop.model.events import Change, Event
from gitslop.model.text import messages
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import linking, parts
from gitslop.tracker.code.linking import Code, Submission


class FoundLanding(NamedTuple):
    commit: Commit
    how: str
    rewritten: Sequence[Commit] = ()  # What a rebase made of the ticket's commits.


def event_for(ticket: Ticket, landing: FoundLanding, actor: str = TRACKER_ACTOR) -> Event:
    """Return the event that closes the ticket, or that moves on to its next unlanded part.

    A close is void if the state or head that it rests on was replaced where we couldn't see.
    """
    if next_part := parts.next_up(ticket, landing.commit):
        return next_part
    rests_on = sorted({w.event["id"] for key in ("state", "head") for w in ticket.heads(key)})
    change: Change = {
        "set": {"state": "done", "landing": {"commit": str(landing.commit.id), "how": landing.how}},
        "rests_on": rests_on,
    }
    if ticket.active_claim:
        change["ends"] = ticket.active_claim["session"]
    return linking.derived(ticket, "ticket.landed", change, *rests_on, actor=actor)


def _reopening(ticket: Ticket) -> Event | None:
    """Return the event that last brought the ticket back from a close."""
    closes = {w.event["id"] for w in ticket.history("state") if w.value in lifecycle.CLOSED}
    revivals = (
        event
        for event, state in reversed(ticket.history("state"))
        if state not in lifecycle.CLOSED and not closes.isdisjoint(event.get("replaces", ()))
    )
    return next(revivals, None)


def _landed_before(code: Code, ticket: Ticket, commit: Commit) -> bool:
    earlier = (write.value["commit"] for write in ticket.history("landing") if write.value)
    return any(code.history.contains(code.history.get(sha), commit) for sha in earlier)


def is_spent(code: Code, ticket: Ticket, commit: Commit) -> bool:
    """Return whether the commit is from before the ticket, or before it was last reopened."""
    if commit.commit_time < linking.born(ticket):
        return True
    reopened = _reopening(ticket)
    if reopened is None:
        return False
    links = ticket.history(f"commit.{commit.id}")
    return (
        commit.commit_time < linking.seconds(reopened.get("imported_at", reopened["at"]))
        or (bool(links) and links[0].event["clock"] < reopened["clock"])
        or _landed_before(code, ticket, commit)
    )


def merged(code: Code, head: Commit) -> FoundLanding:
    assert code.base_tip is not None
    arrival = code.history.arrival(head, code.base_tip)
    return FoundLanding(arrival, "fast-forward" if arrival.id == head.id else "merge")


class Search:
    """Looks for the landing of one ticket in review.

    Say the branch left main at F and has the commits A and B. If main now contains B, that is a
    merge or fast-forward. Otherwise each commit on main since F is fingerprinted. One that matches
    F..B is a squash, and two that match A and B are a rebase. A commit that matches neither still
    counts if it names the ticket or its request, and merging B into it would change nothing.
    """

    def __init__(self, code: Code, ticket: Ticket) -> None:
        self.code, self.ticket, self.history = code, ticket, code.history
        self.head = self.history.get(ticket.get("head"))
        self.work = Submission.under_review(ticket)
        if self.work and self.head is not None:
            # Whoever recorded the head may not have fetched all of the base that it had merged.
            fork = code.fork(self.head)
            if fork is not None and str(fork.id) != self.work.fork:
                self.work.whole += filter(None, [self.history.fingerprint(Span(fork, self.head))])
        self.request = code.request_of(ticket)
        # The merge of the ticket's request, if `landing` met that and couldn't find the work in it.
        self.unclear: Commit | None = None
        known = [*self.work.whole, *self.work.commits] if self.work else []
        self._paths = {fingerprint.partition("-")[0] for fingerprint in known if fingerprint}
        # Only a commit that has one of these can be part of the landing; see `Code.clues`.
        self.clues: set[Hashable] = {ticket.id, ticket.get("head"), self.request, *self._paths}
        self.clues.discard(None)

    def landing(self) -> FoundLanding | None:
        code, ticket, tip = self.code, self.ticket, self.code.base_tip
        if tip is None or (self.work is None and self.request is None):
            return None
        if self.work and self.head is not None and self.history.contains(tip, self.head):
            return None if _landed_before(code, ticket, self.head) else merged(code, self.head)
        fork = self.history.get(self.work.fork if self.work else None)
        wanted = Counter(self.work.commits if self.work else ())
        rebased = []
        for commit in self.history.having(self.clues, code.clues, fork, tip, linking.born(ticket)):
            found = self._fingerprint_if_it_may_be_ours(commit)
            if found and wanted[found] and not commits.is_merge(commit):
                wanted[found] -= 1
                rebased.append(commit)
                is_copy = not wanted.total() and (len(rebased) > 1 or self._has_our_subject(commit))
                if is_copy and not self._lacks_work(rebased[0], commit):
                    return FoundLanding(merged(code, commit).commit, "rebase", rebased)
            is_squash = self.work is not None and found in self.work.whole
            if (is_squash and not self._lacks_work(commit, commit)) or self._says_so(commit):
                how = "merge" if commits.is_merge(commit) else "squash"
                return FoundLanding(merged(code, commit).commit, how)
            if self._is_merge_of_request(commit) and not is_spent(code, ticket, commit):
                self.unclear = commit
        return None

    def landing_with(self, squash: Commit, other_head: Commit) -> FoundLanding | None:
        """Return the landing, if the squash of another ticket in the stack holds this work too."""
        head, gives = self.head, self.history.merge_gives
        before = commits.parent(squash) or squash
        if head is None or self.work is None or gives(before, before, head):
            return None
        absorbed = gives(squash, squash, head)
        if absorbed is None:  # The ticket above this one may have changed the same lines again.
            absorbed = self.history.contains(other_head, head) and gives(squash, squash, other_head)
        return FoundLanding(squash, "squash") if absorbed else None

    def is_only_part(self, commit: Commit) -> bool:
        """Whether the commit is some of the work under review, or a copy of some, but not all."""
        fingerprint = self.history.fingerprint(Span.of(commit))
        if self.work is None or fingerprint in self.work.whole:
            return False
        return self.history.contains(self.head, commit) or fingerprint in self._parts() - {""}

    def _lacks_work(self, first: Commit, last: Commit) -> bool:
        """Return whether the matching commits put the same lines at another place in the file."""
        head, gives = self.head, self.history.merge_gives
        if head is None:
            return first.id == last.id and self._is_misplaced(last)
        if gives(last, last, head) is not False:
            return False
        # Among repeated lines, a second merge of the same work may add it again.
        if gives(last, commits.parent(first) or first, head):
            return False
        # A branch may land without the one that it is stacked on.
        below = next(map(commits.parent, self.code.own(self.ticket, head)), None)
        is_stacked = below is not None and not self.history.contains(last, below)
        return not is_stacked or gives(last, last, head, below) is False

    def _is_misplaced(self, commit: Commit) -> bool:
        """Do the same without the head: replay the commit on the fork, and compare the files."""
        work = self.work or Submission()
        fork = self.history.get(work.fork)
        if fork is None or not work.results or self._is_merge_of_request(commit):
            return False
        return self.history.result_on(fork, Span.of(commit)) not in ("", *work.results)

    def _is_other_work(self, commit: Commit) -> bool:
        """Return whether the commit belongs to another ticket or request, and matches by chance."""
        number = messages.merged_request(commits.message(commit))
        if number is not None and self.request is not None:
            return number != self.request
        return self.code.is_anothers(self.ticket, commit)

    def _has_our_subject(self, commit: Commit) -> bool:
        return linking.subject(commit) in self.ticket.table("commit").values()

    def _fingerprint_if_it_may_be_ours(self, commit: Commit) -> str:
        span = Span.of(commit)
        if self.history.paths(span) not in self._paths or is_spent(self.code, self.ticket, commit):
            return ""
        if self.head is None and self._is_other_work(commit):
            return ""
        return self.history.fingerprint(span)

    def _is_merge_of_request(self, commit: Commit) -> bool:
        number = messages.merged_request(commits.message(commit))
        return number is not None and number == self.request

    def _says_so(self, commit: Commit) -> bool:
        """Return whether the commit names the ticket or its request, and holds all of the work."""
        ticket, of_request = self.ticket, self._is_merge_of_request(commit)
        named = of_request or ticket.id in self.code.named(commit)
        if not named or is_spent(self.code, ticket, commit):
            return False
        if self.work is None:
            return of_request
        if self.head is None:
            return False
        absorbed = self.history.merge_gives(commit, commit, self.head)
        if absorbed is not None:
            return absorbed and bool(self.work.whole)
        # They conflict: a maintainer's edit of the same lines, or an earlier state of the work.
        paths = self.history.paths(Span.of(commit))
        return (
            of_request
            and not commits.is_merge(commit)
            and any(whole.startswith(f"{paths}-") for whole in self.work.whole)
            and self.history.fingerprint(Span.of(commit)) not in self._parts()
        )

    def _parts(self) -> set[str]:
        """Return the fingerprints of incomplete work: single commits, and earlier heads."""
        rounds = filter(
            None, (Submission.of(self.ticket, sha) for sha in self.ticket.table("work"))
        )
        found = {"", *(each for work in rounds for each in (*work.whole, *work.commits))}
        if fork := self.history.get(self.work.fork if self.work else None):
            linked = filter(None, map(self.history.get, self.ticket.table("commit")))
            earlier = (commit for commit in linked if self.history.contains(self.head, commit))
            found.update(self.history.fingerprint(Span(fork, commit)) for commit in earlier)
        return found
