"""One look at what is new in the code: links, moved heads, landings and reverts."""

from collections.abc import Sequence
from itertools import islice

from pygit2 import Commit

from gitslop.git import history as commits
from gitslop.model import messages
from gitslop.model.ticket import Ticket
from gitslop.store.waits import IN_REVIEW
from gitslop.tracker import base_branch, branches, landings, linking
from gitslop.tracker.landings import Landing, Search
from gitslop.tracker.linking import Code
from gitslop.tracker.scan_position import Position
from gitslop.tracker.writer import Writer

_UNSETTLED_KEPT = 50


class Scan:
    def __init__(self, writer: Writer, position: Position) -> None:
        self.writer, self.code, self.old = writer, Code(writer), position
        self.history = self.code.history
        self.since = self.code.earliest()
        self.closed: list[str] = []
        self.reverted: list[str] = []

    def run(self, fetched: dict[str, str]) -> Position:
        """`fetched` holds the branches that the last `git fetch` brought."""
        old, base = self.old, self.code.base
        for branch, sha in fetched.items():
            if branch != base.name and old.branches.get(branch) != sha:
                self._follow_branch(branch)
        new = self._new_commits()
        again = self._still_on_base(old.unsettled)
        reviews = self._close_reviews(new)
        unread = [*filter(self._names_a_live_ticket, again), *new]
        for commit in unread:
            self._read_message(commit)
        self._link(unread)
        unsettled = islice(filter(self._is_unsettled, reversed([*again, *new])), _UNSETTLED_KEPT)
        shas = list(dict.fromkeys(str(commit.id) for commit in unsettled))
        return Position(base.commit, reviews, shas[::-1], old.branches | fetched)

    def watched_tips(self) -> dict[str, str | None]:
        base = self.code.base
        watched = [base] if base.commit else base_branch.candidates(self.writer)
        return {each.ref: each.commit for each in watched}

    def _still_on_base(self, shas: list[str]) -> list[Commit]:
        """The base branch may have been rewritten since the last scan."""
        contains, tip = self.history.contains, self.code.base_tip
        grew = bool(shas) and contains(tip, self.history.get(self.old.base))
        return [c for c in filter(None, map(self.history.get, shas)) if grew or contains(tip, c)]

    def _names_a_live_ticket(self, commit: Commit) -> bool:
        sql = "SELECT state < 4 FROM tickets WHERE id = ?"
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
        """Each ticket in review, with what would make it worth a new search."""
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
            ticket = self.writer.view.ticket(id)
            pushed = branches.later_on_own_branch(code, ticket, unpushed=False)
            ticket = branches.add(self.writer, ticket, pushed)
            # Commits that only this clone has must land too, but aren't under review until then.
            unpushed = branches.later_on_own_branch(code, ticket, unpushed=True)
            search = Search(code, branches.extended(ticket, unpushed))
            if (pushed or not searched or search.clues & clues) and (found := search.landing()):
                self._close(branches.add(self.writer, ticket, unpushed), found)
        return self._in_review()

    def _close(self, ticket: Ticket, landing: Landing) -> None:
        if landing.rewritten:
            links = self.code.relink(ticket, landing.rewritten, landing.commit, None)
            ticket = branches.add(self.writer, ticket, links)
        event = landings.close_event(ticket, str(landing.commit.id), landing.how)
        if branches.add(self.writer, ticket, [event]).state == "done":
            self.closed.append(ticket.id)
            # It may have landed, and been reverted, before we knew of the ticket's review.
            assert self.code.base_tip is not None
            for later in self.history.between([landing.commit], self.code.base_tip, 0):
                self._note_reverts(later)

    def _read_message(self, commit: Commit) -> None:
        for id in self._closed_by(commit):
            ticket = self.writer.view.ticket(id)
            if ticket.live and not landings.is_spent(self.code, ticket, commit):
                self._close(ticket, Landing(landings.merged(self.code, commit).commit, "keyword"))
        self._note_reverts(commit)

    def _closed_by(self, commit: Commit) -> list[str]:
        names = messages.closed_names(commits.message(commit))
        return sorted(set(self.code.resolve(names).values()))

    def _note_reverts(self, commit: Commit) -> None:
        for ticket, event in landings.revert_events(self.code, commit):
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

    def _is_unsettled(self, commit: Commit) -> bool:
        """Whether news of the tickets could give the commit another meaning."""
        handles = set(filter(messages.is_handle, messages.names(commits.message(commit))))
        return bool(handles - self.code.resolve(handles).keys() or self._closed_by(commit))
