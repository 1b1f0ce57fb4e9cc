"""Which tickets a range of the code's commits holds, and which of them it ships or takes back."""

from collections.abc import Iterator
from typing import Literal

from pygit2 import Commit

from gitslop.errors import BadInput
from gitslop.git.code import history as commits
from gitslop.model.text import messages
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import linking, reverts
from gitslop.tracker.code.linking import Code

Effect = Literal["landed", "reverted"]


def ends_of(text: str) -> tuple[str, str] | None:
    """Split `A..B`. As in git, an end that is left out is HEAD."""
    old, dots, new = text.partition("..")
    if not dots or text.startswith(":/"):  # That form searches the messages.
        return None
    if new.startswith("."):
        raise BadInput(f"write {old}..{new[1:]}, with two dots, for what the second one adds")
    return old or "HEAD", new or "HEAD"


def commit_of(code: Code, revision: str) -> Commit:
    commit = code.history.get(commits.commit_named(code.history.location, revision))
    assert commit is not None
    return commit


class Range:
    """The commits that `new` has and `old` lacks."""

    def __init__(self, code: Code, old: Commit, new: Commit) -> None:
        if code.history.is_cut_off(old, new):
            raise BadInput(
                "this shallow clone lacks commits between those; `git fetch --unshallow`"
            )
        self.code, self.old, self.new = code, old, new
        self.commits = code.history.between([old], new, 0)
        self._shas = {str(commit.id) for commit in self.commits}
        self._originals = self._find_originals()

    def _find_originals(self) -> dict[tuple[int, str], str]:
        """Index the base branch's other commits by what a cherry-pick leaves alone."""
        history, base = self.code.history, self.code.base_tip
        if base is None or not self.commits or history.contains(base, self.new):
            return {}
        since = min(commit.author.time for commit in self.commits)
        return {linking.origin(c): str(c.id) for c in history.between([self.new], base, since)}

    def tickets_of(self, commit: Commit) -> set[str]:
        """Return the tickets that the commit names, or that have it or its original."""
        shas = [str(commit.id), *messages.picked_commits(commits.message(commit))]
        if self._originals and (original := self._originals.get(linking.origin(commit))):
            shas.append(original)
        return self.code.named(commit).union(*map(self.code.linked_to, shas))

    def _reverted_by(self, commit: Commit) -> Iterator[tuple[set[str], Effect]]:
        """Yield the tickets whose work a revert takes out, or as a revert's revert puts back."""
        history = self.code.history
        unvisited = [(sha, commit, True) for sha in reverts.undone_by(self.code, commit)]
        seen: set[str] = set()
        while unvisited:
            sha, revert, removes = unvisited.pop()
            undone = history.get(sha)
            if sha in seen:
                continue
            seen.add(sha)
            if undone and (earlier := reverts.undone_by(self.code, undone)):
                unvisited += [(each, undone, not removes) for each in earlier]
                continue
            tickets = self.tickets_of(undone) if undone else set(self.code.linked_to(sha))
            # A revert among a ticket's own commits is part of its work.
            landed = {id for id in tickets if not self._is_part_of(id, revert)}
            yield landed, "reverted" if removes else "landed"

    def _is_part_of(self, id: str, revert: Commit) -> bool:
        ends = self._last_commits(self.code.reader.view.ticket(id))
        return any(self.code.history.contains(end, revert) for end in ends[-1:])

    def _last_commits(self, ticket: Ticket) -> list[Commit]:
        """Return the commits with which the ticket's work is complete, the latest last."""
        shas = [ticket.get("head")] if ticket.state in ("review", "done") else []
        shas += [write.value["commit"] for write in ticket.history("landing") if write.value]
        if ticket.state == "done" and not (ticket.get("landing") or ticket.get("head")):
            return self._last_linked(ticket)
        return list(filter(None, map(self.code.history.get, shas)))

    def _last_linked(self, ticket: Ticket) -> list[Commit]:
        """Return the last commit of a ticket that was closed by hand, if it has any."""
        linked = filter(None, map(self.code.history.get, ticket.table("commit")))
        own = [commit for commit in linked if not reverts.undone_by(self.code, commit)]
        closed = linking.seconds((ticket.state_event or ticket.events[0])["at"])
        own = [commit for commit in own if commit.author.time <= closed] or own
        last = max(own, key=lambda commit: commit.commit_time, default=None)
        for commit in own:  # Several may be from the same second.
            last = commit if self.code.history.contains(commit, last) else last
        return [last] if last else []

    def _completes(self, ticket: Ticket) -> bool:
        """Whether the range, which has some of the ticket's commits, makes its work complete."""
        history, ends = self.code.history, self._last_commits(ticket)
        outside = [end for end in ends if str(end.id) not in self._shas]
        # A head and its landing are the same work, and the head may have been released first.
        is_latest = ends and str(ends[-1].id) in self._shas
        head = history.get(ticket.get("head")) if is_latest else None
        if ticket.state == "dropped" or (head in outside and history.contains(self.old, head)):
            return False
        if len(outside) < len(ends):
            return True
        # Otherwise it has copies, such as a backport, unless the work ended before it or after.
        return ticket.state == "done" and not any(
            history.contains(self.old, end) or history.contains(end, self.new) for end in ends[-1:]
        )

    def effects(self) -> dict[str, Effect]:
        """Map the tickets that the range ships or takes back, in the order of their commits."""
        view, completes = self.code.reader.view, dict[str, bool]()
        first: dict[str, Effect] = {}
        last: dict[str, Effect] = {}
        for commit in self.commits:
            changes = list(self._reverted_by(commit))
            if not changes:
                ids = self.tickets_of(commit)
                completes |= {id: self._completes(view.ticket(id)) for id in ids - completes.keys()}
                # A later commit that only mentions a reverted ticket doesn't bring it back.
                gone = {id for id in ids if last.get(id) == "reverted"}
                gone = {id for id in gone if view.ticket(id).get("reverted")}
                changes = [({id for id in ids - gone if completes[id]}, "landed")]
            for ids, effect in changes:
                for id in sorted(ids):
                    first.setdefault(id, effect)
                    last[id] = effect
        # What came and went, or went and came back, makes no difference between the two ends.
        return {id: effect for id, effect in last.items() if first[id] == effect}


def between(code: Code, old: Commit, new: Commit) -> dict[str, Effect]:
    """Map the tickets that `new` has and `old` lacks, and those that it took back.

    If `old` is on a release branch, it may have had some of them already, as backports.
    """
    found = Range(code, old, new).effects()
    earlier = Range(code, code.history.fork(old, new) or old, old).effects()
    return {id: effect for id, effect in found.items() if earlier.get(id) != effect}
