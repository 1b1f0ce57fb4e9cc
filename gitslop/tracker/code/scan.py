"""One look at what is new in the code: links, moved heads, landings and reverts."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import islice, takewhile
from math import inf

from pygit2 import Commit, Oid

from gitslop.git.code import history as commits
from gitslop.git.code.pulled import Pulled
from gitslop.model.events import Event
from gitslop.model.text import messages
from gitslop.model.ticket import Ticket
from gitslop.store.caches.conditions import IN_REVIEW, IS_LIVE
from gitslop.tracker.code import base_branch, branches, landings, linking, parts, reverts
from gitslop.tracker.code.landings import FoundLanding, Search
from gitslop.tracker.code.linking import Code
from gitslop.tracker.code.scan_position import Position
from gitslop.tracker.core.writer import Writer

_REREAD_AT_MOST = 50
_LONG_FROM = 1000  # New commits.


class Scan:
    def __init__(self, writer: Writer, position: Position) -> None:
        self.writer, self.code, self.old = writer, Code(writer), position
        self.history = self.code.history
        self.since = self.code.earliest()
        self.closed: list[str] = []
        self.reverted: list[str] = []
        self.doubts = dict(position.doubts)
        self._landed_at: list[int] = []  # Of landings whose reverts haven't been looked for.
        self._unread: set[Oid] = set()  # The new commits whose messages are still to be read.

    def is_long(self) -> bool:
        """Whether there are so many new commits that other writers would notice the wait."""
        old, tip, since = self.old.base, self.code.base.commit, self.since
        latest = self.history.newest([tip] if tip else [], [], _LONG_FROM)
        new = takewhile(lambda c: c.id != old and (old or c.commit_time >= (since or inf)), latest)
        return len(list(new)) == _LONG_FROM

    def run(self, fetched: dict[str, str]) -> Position:
        """Scan, and return how far. `fetched` holds the branches that the last fetch brought."""
        old, base = self.old, self.code.base
        new = self._new_commits()
        if len(new) >= _LONG_FROM:
            self.history = self.code.history = Pulled(self.history, self.history.get(old.base), new)
        for branch, sha in fetched.items():
            if branch != base.name and old.branches.get(branch) != sha:
                self._follow_branch(branch)
        self._unread = {commit.id for commit in new}
        self.code.forks |= self._unmoved_forks()
        again = self._still_on_base(old.to_reread)
        self._note_rewrites(new)
        reviews = self._close_reviews(new)
        self._find_earlier_reverts()
        reread = list(filter(self._names_a_live_ticket, again))
        for commit in reread:
            self._read_message(commit)
            self._find_earlier_reverts()
        for commit in new:
            self._read_message(commit)
            self._unread.remove(commit.id)
        self._find_earlier_reverts()
        self._link([*reread, *new])
        to_reread = islice(filter(self._needs_rereading, reversed([*again, *new])), _REREAD_AT_MOST)
        shas = list(dict.fromkeys(str(commit.id) for commit in to_reread))
        doubts = {id: why for id, why in self.doubts.items() if id in reviews}
        heads = self.writer.index.column(f"SELECT head FROM tickets WHERE {IN_REVIEW}")
        # A shallow clone may find a later fork once it is deepened.
        known = {} if self.history.location.is_shallow else self.code.forks
        forks = {head: known[head] for head in heads if head in known}
        branch_tips = old.branches | fetched
        return Position(base.commit, base.ref, reviews, shas[::-1], branch_tips, doubts, forks)

    def watched_tips(self) -> dict[str, str | None]:
        base = self.code.base
        watched = [base] if base.commit else base_branch.candidates(self.writer)
        return {each.ref: each.commit for each in watched}

    @cached_property
    def _only_grew(self) -> bool:
        return self.history.contains(self.code.base_tip, self.history.get(self.old.base))

    def _unmoved_forks(self) -> dict[str, str]:
        """Return the known forks of the heads of which the base branch has gained nothing."""
        get, found = self.history.get, {}
        for sha, fork in self.old.forks.items():
            if (head := get(sha)) and (below := get(fork)) and self._only_grew:
                on_branch = self.history.between([below], head, 0)
                if self._unread.isdisjoint(commit.id for commit in on_branch):
                    found[sha] = fork
        return found

    def _still_on_base(self, shas: list[str]) -> list[Commit]:
        """Return those of the commits that a rewrite hasn't taken off the base branch."""
        known, tip = filter(None, map(self.history.get, shas)), self.code.base_tip
        return [c for c in known if self._only_grew or self.history.contains(tip, c)]

    def _names_a_live_ticket(self, commit: Commit) -> bool:
        sql = f"SELECT {IS_LIVE} FROM tickets WHERE id = ?"
        return any(self.writer.index.value(sql, id) for id in self.code.named(commit))

    def _new_commits(self) -> list[Commit]:
        tip, seen = self.code.base_tip, self.history.get(self.old.base)
        if tip is None or self.old.base == self.code.base.commit:
            return []
        if seen is not None:
            return self.history.between([seen], tip, 0)
        return self.history.between([], tip, self.since or tip.commit_time)

    def _follow_branch(self, branch: str) -> None:
        code = self.code
        tip = code.tip(code.base.ref_of(branch))
        if tip is not None and self.since is not None and tip.commit_time >= self.since:
            for id in branches.concerned(code, branch, tip, self.since):
                ticket = self.writer.view.ticket(id)
                branches.add(self.writer, ticket, branches.observed(code, ticket, branch, tip))

    def _in_review(self) -> dict[str, str]:
        """Map each ticket in review to a key that changes whenever it is worth a new search."""
        sql = f"SELECT id, state_at, head, mr FROM tickets WHERE {IN_REVIEW}"
        return {
            id: f"{since} {head} {mr} {self.history.get(head) is None}"
            for id, since, head, mr in self.writer.index.all(sql)
        }

    def _close_reviews(self, new: Sequence[Commit]) -> dict[str, str]:
        code, in_review = self.code, self._in_review()
        clues = {clue for commit in (new if in_review else ()) for clue in code.clues(commit)}
        for id, round in in_review.items():
            searched = self.old.reviews.get(id) == round
            if code.base_tip is None or (searched and not new):
                continue
            self._search(id, clues if searched else None)
        return self._in_review()

    def _search(
        self,
        id: str,
        clues: set[Hashable] | None = None,
        find: Callable[[Search], FoundLanding | None] = Search.landing,
    ) -> None:
        """Look for the ticket's landing. With `clues`, only if it has one of them or a new head."""
        code, ticket = self.code, self.writer.view.ticket(id)
        if ticket.state != "review" or code.is_elsewhere(ticket):
            return
        # Commits that only this clone knows of must land too, but aren't under review until then.
        # That goes for a remote-tracking ref as well, which a push to another URL may have moved.
        pushed = branches.later_on_own_branch(code, ticket, unpushed=False)
        later = branches.extended(ticket, pushed)
        unpushed = branches.later_on_own_branch(code, later, unpushed=True)
        search = Search(code, branches.extended(later, unpushed))
        if clues is not None and not pushed and search.clues.isdisjoint(clues):
            return
        if find is Search.landing:
            self.doubts.pop(id, None)
        if found := find(search):
            self._close(branches.add(self.writer, ticket, [*pushed, *unpushed]), found)
            if found.how == "squash" and search.head is not None:
                self._close_stack(found.commit, search.head)
        elif search.unclear:
            merge = str(search.unclear.id)[:12]
            self.doubts[id] = f"{merge} merged its request, but git can't find all the work there"
        elif parts.one_has_landed(ticket):
            self.doubts[id] = f"part of its work has landed, but not that on {ticket.get('branch')}"
        elif search.head is not None and ticket.get(f"work.{search.head.id}") is False:
            self.doubts[id] = f"its head has no commit of its own that {code.base.name} lacked"

    @cached_property
    def _under_review(self) -> dict[Oid, set[str]]:
        """Map each unlanded commit to the tickets whose head contains it."""
        found: dict[Oid, set[str]] = {}
        for id, sha in self.writer.index.all(f"SELECT id, head FROM tickets WHERE {IN_REVIEW}"):
            if head := self.history.get(sha):
                for commit in self.code.unlanded(head, 0):
                    found.setdefault(commit.id, set()).add(id)
        return found

    def _close_stack(self, squash: Commit, head: Commit) -> None:
        """Close the other tickets whose branches share commits with a head that was squashed."""
        shared = (self._under_review.get(commit.id, ()) for commit in self.code.unlanded(head, 0))
        for id in sorted(set().union(*shared)):
            self._search(id, find=lambda search: search.landing_with(squash, head))

    def _close(self, ticket: Ticket, landing: FoundLanding) -> None:
        workspace, base = self.writer.workspace, self.code.base
        others = parts.discovered(
            self.code, ticket, lambda branch: base_branch.tip(workspace, base.ref_of(branch))
        )
        ticket = branches.add(self.writer, ticket, others)
        if landing.rewritten:
            links = self.code.relink(ticket, landing.rewritten, landing.commit, None)
            ticket = branches.add(self.writer, ticket, links)
        after = branches.add(self.writer, ticket, [landings.event_for(ticket, landing)])
        if after.state == "done":
            self.closed.append(ticket.id)
            if landing.commit.id not in self._unread:
                self._landed_at.append(landing.commit.commit_time)
        elif after.get("head") != ticket.get("head"):
            self._search(ticket.id)  # Its next part may have landed first.

    def take_landing(self, ticket: Ticket, landing: FoundLanding) -> None:
        """Record a landing that the forge told of, as if a scan had found it."""
        self._close(ticket, landing)
        self._find_earlier_reverts()

    def _find_earlier_reverts(self) -> None:
        """Work may have landed, and been reverted, before we knew of its ticket or review."""
        if self._landed_at and self.code.base_tip is not None:
            for later in self.history.between([], self.code.base_tip, min(self._landed_at)):
                self._note_reverts(reverts.revert_events(self.code, later))
        self._landed_at.clear()

    def _read_message(self, commit: Commit) -> None:
        for id in self._closed_by(commit):
            ticket = self.writer.view.ticket(id)
            if not ticket.live or landings.is_spent(self.code, ticket, commit):
                continue
            # A keyword speaks only for what landed with it.
            if ticket.state == "review" and (
                self.code.is_elsewhere(ticket) or Search(self.code, ticket).is_only_part(commit)
            ):
                self.doubts[id] = f"{str(commit.id)[:12]} would close it, but more work is to land"
            elif not (
                parts.pending(ticket) or (parts.one_has_landed(ticket) and ticket.get("head"))
            ):
                self._close(
                    ticket, FoundLanding(landings.merged(self.code, commit).commit, "keyword")
                )
        self._note_reverts(reverts.revert_events(self.code, commit))

    def _closed_by(self, commit: Commit) -> list[str]:
        if not self.code.named(commit):
            return []
        names = messages.closed_names(commits.message(commit))
        return sorted(set(self.code.resolve(names).values()))

    def _note_rewrites(self, new: Sequence[Commit]) -> None:
        """Note the landings that a force-push took off the base branch, or that are back."""
        tip, seen = self.code.base_tip, self.history.get(self.old.base)
        is_same_line = self.old.base_ref == self.code.base.ref
        if tip and seen and is_same_line and not self.history.is_cut_off(tip, seen):
            lost = self.history.between([tip], seen, 0)
            self._note_reverts(reverts.rewrite_events(self.code, lost, new))

    def _note_reverts(self, found: Iterable[tuple[Ticket, Event]]) -> None:
        for ticket, event in found:
            if branches.add(self.writer, ticket, [event]).get("reverted"):
                self.reverted.append(ticket.id)

    def _link(self, landed: Sequence[Commit]) -> None:
        by_ticket: dict[str, list[Commit]] = {}
        for commit in landed:
            for id in () if commits.is_merge(commit) else self.code.named(commit):
                by_ticket.setdefault(id, []).append(commit)
        for id, named in by_ticket.items():
            ticket = self.writer.view.ticket(id)
            since = linking.born(ticket)
            fresh = [
                c for c in named if c.commit_time >= since and ticket.get(f"commit.{c.id}") is None
            ]
            if fresh and self.code.base_tip is not None:
                branches.add(
                    self.writer, ticket, self.code.relink(ticket, fresh, self.code.base_tip, None)
                )

    def _needs_rereading(self, commit: Commit) -> bool:
        """Return whether the commit closes a ticket, or names one that a later fetch may bring."""
        handles = messages.handles(commits.message(commit))
        return bool(handles - self.code.resolve(handles).keys() or self._closed_by(commit))
