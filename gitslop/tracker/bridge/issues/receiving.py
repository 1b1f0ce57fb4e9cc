"""Taking in the issues and comments that a listing brought."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from pygit2 import Oid

from gitslop.errors import BadInput
from gitslop.forge.errors import Declined
from gitslop.forge.interface import Forge
from gitslop.forge.records import Comment, Issue
from gitslop.model import ids, times
from gitslop.model.derived.mirror import FORGE_ACTOR, Mirror
from gitslop.model.events import Event
from gitslop.model.text import slugs
from gitslop.model.ticket import DEFAULT_PRIORITY, Ticket
from gitslop.store.tree.snapshot import Snapshot
from gitslop.tracker.bridge.changes import Change
from gitslop.tracker.bridge.issues import matching, reconciling, writing
from gitslop.tracker.bridge.issues.matching import Home
from gitslop.tracker.bridge.issues.reconciling import CloserOf, Reconciling, Trust
from gitslop.tracker.code import base_branch
from gitslop.tracker.core import past, perform, scope
from gitslop.tracker.core.describe import counted
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.tickets import inputs

_ATTEMPTS = 4


@dataclass
class Listed:
    """What the forge says of one issue. Only its comments may have changed."""

    number: int
    issue: Issue | None = None
    comments: list[Comment] = field(default_factory=list)


class Plan(NamedTuple):
    ticket: Ticket  # With the events.
    events: list[Event]
    change: Change | None  # None if it only records what was exchanged.


def in_words(news: dict[str, int]) -> str:
    countable = ("comment", "held text")
    return ", ".join(counted(n, word) if word in countable else word for word, n in news.items())


def tying(home: Home, issue: Issue) -> Any:
    """The change that gives a ticket its issue's number."""
    return {"issue": {"number": issue.number}, "add": {"aliases": home.aliases(issue)}}


def with_event(ticket: Ticket, verb: str, change: Any, actor: str = FORGE_ACTOR) -> Ticket:
    previous = ticket.events[-1]["id"] if ticket.events else ticket.id
    event = ticket.next_event(verb, actor, change, id=ids.derived_id("e", previous, repr(change)))
    return Ticket(ticket.id, [*ticket.events, event])


def _new_ticket(reader: Reader, home: Home, issue: Issue, trusts: Trust) -> Ticket:
    values: dict[str, Any] = {
        key: text for key, text in reconciling.texts_of(issue).items() if text
    }
    slug = inputs.free_slug(reader, slugs.from_name(values["name"]))
    values |= {"slug": slug, "state": "open", "priority": DEFAULT_PRIORITY}
    change: dict[str, Any] = {"set": values, "at": times.to_text(issue.created_at)}
    if labels := reconciling.labels_of(issue.labels):
        change["add"] = {"labels": sorted(labels.values())}
    if not trusts(issue.author):
        values["state"], change["outsider"] = "draft", True
    empty = Ticket(matching.new_id(reader, home, issue), [])
    ticket = with_event(empty, "issue.opened", change, f"human:{issue.author}")
    ticket.events[0]["imported_at"] = times.now()  # Earlier commits must not close it.
    own = scope.of(reader)
    scoping = own and own.for_new(ticket)
    return with_event(ticket, "ticket.updated", scoping) if scoping else ticket


def _tie(reader: Reader, home: Home, issue: Issue, trusts: Trust) -> tuple[Ticket, str] | None:
    """Find or make the ticket of an issue that has none, and say in words which it was."""
    change, title = tying(home, issue), reconciling.texts_of(issue)["name"]
    published = matching.published_as(reader, home, issue)
    if published and published.number is None:
        return with_event(published.ticket, "issue.linked", change), "found its issue"
    if published and published.ticket.name == title:
        reader.warn(f"{issue.url} is a second copy of #{published.number}, and gets no ticket")
        return None
    change["issue"]["repository"] = home.key
    if imported := matching.imported_as(reader, home, issue):
        is_with_code = base_branch.may_show_titles(reader.workspace, base_branch.find(reader))
        exchanged = reconciling.as_imported if is_with_code else reconciling.as_private
        change["issue"] |= exchanged(imported)
        return with_event(imported, "issue.linked", change), "matched an imported ticket"
    ticket = _new_ticket(reader, home, issue, trusts)
    word = "new draft" if ticket.state == "draft" and issue.state == "open" else "new ticket"
    return with_event(ticket, "issue.linked", change), word


def _plan(reader: Reader, home: Home, listed: Listed, trusts: Trust) -> Plan | None:
    issue, word = listed.issue, ""
    ticket = matching.tied(reader, home, listed.number)
    if ticket is None and issue and (found := _tie(reader, home, issue, trusts)):
        ticket, word = found
    mirror = ticket and Mirror.of(ticket)
    if not (ticket and mirror):
        return None
    work = Reconciling(mirror, trusts)
    if issue:
        work.take_issue(issue, has_dependants=bool(reader.pointing_at(ticket.id, "blocked_by")))
    for comment in listed.comments:
        work.take_comment(comment)
    events = [*ticket.events, *work.finished()]
    if not (new := events[len(reader.view.ticket(ticket.id).events) :]):
        return None
    url = issue.url if issue else listed.comments[0].url.partition("#")[0]
    what = ", ".join(filter(None, [word, in_words(work.news)]))
    change = Change(direction="in", ticket=ticket.id, url=url, what=what) if what else None
    return Plan(Ticket(ticket.id, events), new, change)


def _exchanges(events: list[Event]) -> list[str]:
    return [event["id"] for event in events if "issue" in event]


class Receiving:
    def __init__(self, workspace: Workspace, forge: Forge, home: Home) -> None:
        self._workspace, self._forge, self._home = workspace, forge, home
        self.is_complete = True
        self._access: dict[str | CloserOf, bool] = {}

    def _ask_about(self, users: list[str | CloserOf]) -> None:
        for user in users:
            login = user if isinstance(user, str) else self._forge.closer(user.number)
            self._access[user] = login is not None and self._forge.has_write_access(login)

    def plans(self, batch: Sequence[Listed]) -> list[Plan]:
        """Work out what would be recorded. The forge is asked only about authors who matter."""

        def planned(reader: Reader) -> tuple[list[Plan], list[str | CloserOf]]:
            access = defaultdict(bool, self._access)
            found = (_plan(reader, self._home, each, access.__getitem__) for each in batch)
            return list(filter(None, found)), [user for user in access if user not in self._access]

        while True:
            plans, unknown = perform.read(self._workspace, planned)
            if not unknown:
                return plans
            self._ask_about(unknown)

    def _record(
        self, writer: Writer, batch: Sequence[Listed], seen: Oid
    ) -> tuple[list[Change], list[Listed]]:
        """Return the changes, and the issues that must be read again first."""
        then, changes, outdated = Snapshot(writer.view.snapshot.repository, seen), [], []
        for listed in batch:
            access = defaultdict(bool, self._access)
            if not (plan := _plan(writer, self._home, listed, access.__getitem__)):
                continue
            id = plan.ticket.id
            # If another clone has been there since we asked, it may know a later version.
            now = _exchanges(writer.view.ticket(id).events)
            if len(access) > len(self._access) or now != _exchanges(past.readable_events(then, id)):
                outdated.append(listed)
                continue
            try:
                writer.transaction.add(id, plan.events)
                changes += [plan.change] if plan.change else []
            except BadInput as full:
                writer.warn(f"issue {listed.number} was left out: {full}")
        return changes, outdated

    def _read_again(self, listed: Listed) -> Listed:
        try:
            issue = listed.issue and self._forge.issue(listed.number)
        except Declined:
            issue = None
        return Listed(listed.number, issue, listed.comments)

    def take(self, batch: Sequence[Listed], seen: Oid) -> Iterator[Change]:
        """Record the batch. `seen` is the tracker's commit from before the forge was asked."""
        for _ in range(_ATTEMPTS):
            if not self.plans(batch):
                return
            changes, outdated = writing.confirmed(
                self._workspace, partial(self._record, batch=batch, seen=seen)
            )
            yield from changes
            seen = tip(self._workspace)
            batch = [self._read_again(each) for each in outdated]
        self.is_complete &= not batch


def tip(workspace: Workspace) -> Oid:
    return perform.read(workspace, lambda reader: reader.view.snapshot.commit)
