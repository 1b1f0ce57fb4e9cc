"""Which commits are a ticket's, and the events that say so.

`commit.SHA` is a link, with the commit's subject, and `found.SHA` the branch that it was on.
`work.SHA` describes a head under review, so that a clone which never had that commit can tell
when it lands. A head without such an entry has no commits of its own.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from pydantic import ValidationError
from pygit2 import Commit, Oid

from gitslop.git.code import forges
from gitslop.git.code import history as commits
from gitslop.git.code.history import History, Span
from gitslop.git.remote import remote_names
from gitslop.model import ids
from gitslop.model.base import TRACKER_ACTOR, Model
from gitslop.model.events import Change, Event
from gitslop.model.text import credentials, limits, messages
from gitslop.model.ticket import Ticket
from gitslop.store.caches.conditions import IS_LIVE
from gitslop.tracker.code import base_branch
from gitslop.tracker.core import scope
from gitslop.tracker.core.reader import Reader

LONGEST_SERIES = 250
_WITH_ALIAS = "SELECT ticket FROM names WHERE kind = 'alias' AND name = ?"


class Submission(Model):
    fork: str = ""  # Where the branch left the base.
    pushed: str = ""  # The branch's commit on the remote at the time.
    whole: list[str] = []  # noqa: RUF012  Fingerprints of what a squash would be.
    commits: list[str] = []  # noqa: RUF012  The fingerprint of each commit.
    results: list[str] = []  # noqa: RUF012  What each of `whole` makes of the files at `fork`.

    @classmethod
    def of(cls, ticket: Ticket, head: str | None) -> "Submission | None":
        try:
            return cls.model_validate(ticket.get(f"work.{head}"))
        except ValidationError:
            return None

    @classmethod
    def under_review(cls, ticket: Ticket) -> "Submission | None":
        return cls.of(ticket, ticket.get("head"))


def seconds(at: str) -> int:
    """Convert a tracker time to whole seconds, as commits have them."""
    return math.floor(datetime.fromisoformat(at).timestamp())


def born(ticket: Ticket) -> int:
    """Return the time at which the ticket was created or imported."""
    imports = [event["imported_at"] for event in ticket.events if "imported_at" in event]
    return seconds(min(imports, default=ticket.created_at))


def subject(commit: Commit) -> str:
    """Return the commit's subject as we store it: cut short, with any credential masked."""
    return credentials.masked(messages.subject(commits.message(commit)))[: limits.NAME_CHARACTERS]


def origin(commit: Commit) -> tuple[int, str]:
    """Return what an amend or rebase leaves alone: the author's time, and the subject."""
    return commit.author.time, subject(commit)


def derived(
    ticket: Ticket, verb: str, change: Change, *source: str, actor: str = TRACKER_ACTOR
) -> Event:
    """Make an event whose id comes from its `source`, so that two clones' copies merge."""
    id = ids.derived_id("e", ticket.id, verb, *source)
    return ticket.next_event(verb, actor, credentials.masked_within(change), id=id)


def setting(ticket: Ticket, verb: str, values: dict[str, Any]) -> list[Event]:
    """Return a derived event that sets these values, or none if there are no values."""
    source = (f"{key} {value} {len(ticket.history(key))}" for key, value in values.items())
    return [derived(ticket, verb, {"set": values}, *source)] if values else []


def link_events(
    ticket: Ticket, new: Iterable[Commit], gone: Iterable[str] = (), branch: str | None = None
) -> list[Event]:
    """Return one event for each link that changes, in the order given."""
    changes: list[tuple[str, str, Change]] = [
        ("commit.unlinked", f"commit.{sha}", {"unset": [f"commit.{sha}"]}) for sha in gone
    ]
    for commit in new:
        if ticket.get(key := f"commit.{commit.id}") is None:
            found = {f"found.{commit.id}": branch} if branch else {}
            changes.append(("commit.linked", key, {"set": {key: subject(commit), **found}}))
    events = []
    for number, (verb, key, change) in enumerate(changes):
        event = derived(ticket, verb, change, key, str(len(ticket.history(key))))
        event["clock"] += number
        events.append(event)
    return events


class Code:
    """Answers questions about commits and the tickets that they belong to."""

    def __init__(self, reader: Reader) -> None:
        workspace = reader.workspace
        self.reader = reader
        self.history = History(workspace.location, workspace.store.repository.git)
        self.base = base_branch.find(reader)
        self.base_tip = self.history.get(self.base.commit)
        self.forks: dict[str, str] = {}  # By head. Finding one walks the base branch back to it.
        self._named: dict[Oid, set[str]] = {}
        self._clues: dict[Oid, tuple[Hashable, ...]] = {}

    def tip(self, ref: str) -> Commit | None:
        return self.history.get(base_branch.tip(self.reader.workspace, ref))

    def fork(self, head: Commit) -> Commit | None:
        """Return the commit at which the head leaves the base branch."""
        sha = str(head.id)
        if sha not in self.forks and (found := self.history.fork(head, self.base_tip)):
            self.forks[sha] = str(found.id)
        return self.history.get(self.forks.get(sha))

    @cached_property
    def _scope(self) -> scope.Scope | None:
        return scope.of(self.reader)

    def is_elsewhere(self, ticket: Ticket) -> bool:
        """Return whether the ticket's work is in another repository that shares the tracker.

        Its branch and its request's number then say nothing of those here with the same name.
        """
        if self.history.get(ticket.get("head")) is not None:
            return False
        if self._scope and self._scope.is_anothers(ticket):
            return True
        work = Submission.under_review(ticket)
        if work is None or not work.fork or self.history.get(work.fork) is not None:
            return False
        # Our base branch never had the commit on which the work is built, unless it is cut off.
        if self.history.location.is_shallow:
            return self._scope is None and bool(self.reader.index.names("scope"))
        return True

    def request_of(self, ticket: Ticket) -> int | None:
        """Return the number of the ticket's merge request, if that is one of the code's remote."""
        mr = ticket.get("mr", "")
        number = forges.request_number(mr)
        # One that was found among the remote's refs counts after the repository is renamed too.
        if number is None or number == ticket.get("request"):
            return number
        address = base_branch.web_address(self.reader.workspace, self.base.remote)
        return forges.request_number(mr, address)

    def earliest(self) -> int | None:
        """Return the time before which no commit can concern a live ticket."""
        oldest = self.reader.index.value(
            "SELECT min((SELECT min(created_at) FROM tickets t"
            "  WHERE t.state = kinds.state AND t.priority = kinds.priority))"
            f" FROM (SELECT DISTINCT state, priority FROM tally WHERE {IS_LIVE}) kinds"
        )
        # An imported ticket keeps its source's dates.
        first_born = self.reader.index.marks().get("first_born", "")
        return seconds(max(oldest, first_born)) if oldest else None

    @cached_property
    def _repositories(self) -> set[str]:
        """The `owner/repo` of each remote that has a web address."""
        workspace = self.reader.workspace
        remotes = remote_names(workspace.location)
        addresses = filter(None, (base_branch.web_address(workspace, name) for name in remotes))
        return {address.lower().split("/", 3)[3] for address in addresses}

    def _numbered(self, number: str, repository: str | None) -> list[str]:
        """Return the tickets that `repository#12` may mean, or a bare `#12` in our commits."""
        index, found = self.reader.index, []
        for id in index.column(_WITH_ALIAS, f"#{number}"):
            aliases = index.column("SELECT name FROM names WHERE kind = 'alias' AND ticket = ?", id)
            sources = {issue[0] for issue in map(messages.issue_of, aliases) if issue}
            if repository:
                fits = not sources and repository in self._repositories
            else:
                fits = not (sources and self._repositories) or bool(sources & self._repositories)
            found += [id] * fits
        return found

    def resolve(self, names: set[str]) -> dict[str, str]:
        """Return the ticket for each name that fits exactly one."""
        index, found = self.reader.index, {}
        for name in names:
            if name.startswith("#"):
                fitting = self._numbered(name[1:], None)
            else:
                fitting = index.column(_WITH_ALIAS, name)
            if not fitting and (issue := messages.issue_of(name)):
                fitting = self._numbered(issue[1], issue[0])
            if len(fitting) == 1:
                found[name] = fitting[0]
        for name in filter(messages.is_handle, names):
            fitting = index.column(
                "SELECT id FROM tickets WHERE id >= ? AND id < ?", name, f"{name}~"
            )
            if len(fitting) == 1:
                found[name] = fitting[0]
        return found

    @cached_property
    def _has_aliases(self) -> bool:
        return bool(self.reader.index.value("SELECT 1 FROM names WHERE kind = 'alias'"))

    def named(self, commit: Commit) -> set[str]:
        """Return the tickets that the commit's message names."""
        if (found := self._named.get(commit.id)) is None:
            find = messages.names if self._has_aliases else messages.handles
            names = find(commits.message(commit))
            found = self._named[commit.id] = set(self.resolve(names).values())
        return found

    def in_trailers(self, commit: Commit) -> set[str]:
        """Return the tickets that the commit's `Slop-Ticket` trailers name."""
        return set(self.resolve(messages.trailers(commits.message(commit))).values())

    def clues(self, commit: Commit) -> tuple[Hashable, ...]:
        """Return what is quick to learn of a commit: its id, tickets, request and changed files."""
        if (found := self._clues.get(commit.id)) is None:
            request = messages.merged_request(commits.message(commit))
            paths = self.history.paths_of(commit)
            found = self._clues[commit.id] = (str(commit.id), request, paths, *self.named(commit))
        return found

    def linked_to(self, sha: str) -> list[str]:
        """Return the tickets that have or once had this commit, or landed with it."""
        sql = "SELECT ticket FROM names WHERE kind = 'commit' AND name = ? ORDER BY ticket"
        return self.reader.index.column(sql, sha)

    def unlanded(self, tip: Commit, since: int) -> list[Commit]:
        """Return the commits that `tip` would bring to the base branch as work."""
        found = self.history.between([self.base_tip], tip, since)
        return [c for c in found if not (commits.is_merge(c) or commits.is_carrier(c))]

    def topic(self, branch: str | None) -> str | None:
        """Return the branch unless it is the base branch, which belongs to no ticket."""
        return None if branch == self.base.name else branch

    def claims(self, ticket: Ticket, commit: Commit) -> bool:
        """Return whether the commit is linked to the ticket, or names it."""
        return ticket.get(f"commit.{commit.id}") is not None or (
            ticket.id in self.named(commit) and commit.commit_time >= born(ticket)
        )

    def is_anothers(self, ticket: Ticket, commit: Commit) -> bool:
        if self.claims(ticket, commit):
            return False
        if self.in_trailers(commit):
            return True
        # A ticket that nobody has started is only mentioned.
        others = (id for id in self.linked_to(str(commit.id)) if id != ticket.id)
        return any(self.reader.view.ticket(id).claims for id in others)

    @cached_property
    def started_branches(self) -> dict[Oid, list[tuple[str, str]]]:
        """Map a commit to the branches that end there, each with a live ticket started on it."""
        found: dict[Oid, list[tuple[str, str]]] = {}
        sql = "SELECT name, ticket FROM names WHERE kind = 'branch' AND name != ?"
        for branch, id in self.reader.index.all(sql, self.base.name):
            refs = {f"refs/heads/{branch}", self.base.ref_of(branch)}
            for tip in filter(None, map(self.tip, refs)):
                found.setdefault(tip.id, []).append((branch, id))
        return found

    def _ends_anothers_branch(self, ticket: Ticket, commit: Commit) -> bool:
        """Return whether the commit is the tip of another ticket's branch, made since its start."""
        if self.claims(ticket, commit):
            return False
        ours = {
            ticket.get("branch"),
            *(claim["claim"].get("branch") for claim in ticket.claim_chain),
        }
        others = (
            id for branch, id in self.started_branches.get(commit.id, ()) if branch not in ours
        )
        starts = (self.began_at(self.reader.view.ticket(id)) for id in others)
        return any(not self.history.contains(start, commit) for start in starts)

    def began_at(self, ticket: Ticket) -> Commit | None:
        """Return the commit that was checked out when the ticket was first started."""
        return self.history.get(
            ticket.claim_chain[0]["claim"].get("commit") if ticket.claim_chain else None
        )

    def own(self, ticket: Ticket, tip: Commit) -> list[Commit]:
        """Return the ticket's unlanded commits on its own branch, where they needn't name it.

        One that doesn't is the ticket's if it came after work began, and is no other's.
        """
        since = born(ticket)
        unlanded = self.unlanded(tip, since)
        below = [c for c in unlanded if c != tip and self._ends_anothers_branch(ticket, c)]
        later = self.history.between([self.base_tip, self.began_at(ticket), *below], tip, since)
        new = {commit.id for commit in later if commit.commit_time >= since}
        return [
            commit
            for commit in unlanded
            if self.claims(ticket, commit)
            or (commit.id in new and not self.is_anothers(ticket, commit))
        ]

    def relink(
        self, ticket: Ticket, current: Sequence[Commit], tip: Commit, branch: str | None
    ) -> list[Event]:
        """Link these commits, and unlink those of which they are an amended or rebased form."""
        current = current[-LONGEST_SERIES:]
        shas, subjects = {str(commit.id) for commit in current}, set(map(subject, current))
        on_a_branch, gone = branch not in (None, self.base.name), []
        for sha, title in ticket.table("commit").items():
            if self.history.get(sha) is None and self.is_elsewhere(ticket):
                continue
            found_on = ticket.get(f"found.{sha}")
            if sha not in shas and ((on_a_branch and found_on == branch) or str(title) in subjects):
                lines = [tip, self.base_tip]
                if on_a_branch and found_on not in (None, branch):
                    # A backport is a copy, and the original lives on.
                    lines.append(self.tip(self.base.ref_of(found_on)))
                if not any(self.history.contains(line, self.history.get(sha)) for line in lines):
                    gone.append(sha)
        return link_events(ticket, current, gone, branch)

    def work(self, head: Commit, own: Sequence[Commit]) -> Submission:
        history, fork = self.history, self.fork(head)
        spans = [Span(fork, head)] if fork else []
        # A branch that is stacked on another is squashed without it, once that has landed.
        if own and (below := commits.parent(own[0])) and not history.contains(fork, below):
            spans.append(Span(below, head))
        each = map(Span.of, own if len(own) <= LONGEST_SERIES else ())
        return Submission(
            fork=str(fork.id) if fork else "",
            whole=[found for span in spans if (found := history.fingerprint(span))],
            commits=[history.fingerprint(span) for span in each if history.paths(span)],
            results=[history.result_on(fork, span) for span in spans if fork],
        )

    def head_values(
        self, head: Commit, own: Sequence[Commit], branch: str | None, pushed: Commit | None = None
    ) -> dict[str, Any]:
        """Return the values to set in order to put `head` under review."""
        if not own:
            return {"head": str(head.id)}
        if pushed is None and branch and self.base.remote:
            pushed = self.tip(self.base.ref_of(branch))
        work = self.work(head, own)
        work.pushed = str(pushed.id) if pushed else ""
        return {"head": str(head.id), f"work.{head.id}": work.model_dump(exclude_defaults=True)}
