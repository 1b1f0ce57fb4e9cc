"""Sending what the issues lack: claim the tickets through the remote, send, and record it.

A claim keeps other clones away for `_LEASE`. If its clone dies, that clone's next run goes on at
once, and any other's after that time. Both read the forge first, where markers show what arrived.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from gitslop.forge.errors import Declined, Deleted, Transferred, Unavailable, Uncertain
from gitslop.forge.interface import Forge
from gitslop.forge.records import Comment, Issue
from gitslop.model import times
from gitslop.model.derived.mirror import TEXTS, Mirror, Unsent, digest, issue_state, marker
from gitslop.model.events import Event
from gitslop.model.ticket import Ticket
from gitslop.tracker.bridge import inert
from gitslop.tracker.bridge.changes import Change
from gitslop.tracker.bridge.issues import receiving, reconciling, texts, writing
from gitslop.tracker.bridge.issues.matching import Home
from gitslop.tracker.bridge.issues.progress import Progress, Refusal
from gitslop.tracker.core import perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer

_LEASE = timedelta(minutes=10)
# No write begins later than this into a lease. The rest is for it to end, and for clocks to differ.
_SENDING = timedelta(minutes=3)
_RETRY_SECONDS = 3600
_BATCH = 100


def in_words(unsent: Unsent) -> str:
    news = {"new issue": 1} if unsent.creation else {reconciling.WORDS[k]: 1 for k in unsent.values}
    news |= {"labels": len(unsent.labels), "comment": len(unsent.comments)}
    return receiving.in_words({word: count for word, count in news.items() if count})


def _digest(unsent: Unsent) -> str:
    return digest(repr(unsent))


def due(reader: Reader) -> list[str]:
    sql = "SELECT id FROM names JOIN tickets ON id = ticket WHERE kind = 'unsent'"
    return reader.index.column(f"{sql} ORDER BY created_at, id")


class _OutOfTime(Exception):
    """The claim is too old for another write."""


@dataclass
class _Delivery:
    """Sends one claimed ticket, and keeps what came of it."""

    forge: Forge
    mirror: Mirror
    issue: Issue | None = None
    replies: dict[str, Issue] = field(default_factory=dict)  # By the key that it then had from us.
    labels: dict[str, bool] = field(default_factory=dict)
    comments: list[tuple[Event, Comment]] = field(default_factory=list)
    written: dict[str, int] = field(default_factory=dict)  # For the report.
    refusals: list[Declined] = field(default_factory=list)
    gone: Deleted | Transferred | None = None
    is_certain: bool = True

    @contextmanager
    def _writing(self, *words: str) -> Iterator[None]:
        """One write. If the forge declines it, the ticket's other writes are still tried."""
        assert self.mirror.claim
        if self.mirror.claim["at"] < times.ago(_SENDING):
            raise _OutOfTime
        try:
            yield
        except (Deleted, Transferred):
            raise
        except Declined as refusal:
            self.refusals.append(refusal)
        else:
            self.written |= {word: self.written.get(word, 0) + 1 for word in words}

    def _create(self, unsent: Unsent) -> None:
        title = inert.title(self.mirror.ticket.name, self.forge.title_limit)
        body = texts.first_body(self.forge, self.mirror.start, unsent.values.get("details_md", ""))
        with self._writing("new issue"):
            self.issue = self.forge.create_issue(title, body)
            self.replies |= dict.fromkeys(TEXTS, self.issue)

    def _edit(self, issue: Issue, unsent: Unsent) -> None:
        forge, theirs = self.forge, reconciling.texts_of(issue)
        for key in (key for key in TEXTS if key in unsent.values):
            ours = unsent.values[key]
            if texts.comparable(key, ours) == theirs[key]:
                self.replies[key] = issue
            # Otherwise someone has just edited it, and that comes in first.
            elif digest(theirs[key]) == self.mirror.parts.get(key, {}).get("theirs"):
                with self._writing(reconciling.WORDS[key]):
                    if key == "name":
                        title = inert.title(ours, forge.title_limit)
                        self.replies[key] = forge.edit_issue(issue.number, title=title)
                    else:
                        body = inert.body(ours, forge.body_limit)
                        self.replies[key] = forge.edit_issue(issue.number, body=body)

    def _label(self, issue: Issue, labels: dict[str, bool]) -> None:
        add, remove = ([name for name in labels if labels[name] == side] for side in (True, False))
        with self._writing("labels"):
            kept = self.forge.change_labels(issue.number, add, remove)
            self.replies["labels"], self.labels = replace(issue, labels=kept), labels

    def _comment(self, issue: Issue, events: list[Event], *, look_first: bool) -> None:
        there = self.forge.comments(issue.number) if look_first else []
        ours = {texts.marker_in(c.body): c for c in there if self.mirror.could_be_ours(c.author)}
        for event in events:
            if marker(event) in ours:
                self.comments.append((event, ours[marker(event)]))
                continue
            with self._writing("comment"):
                made = self.forge.add_comment(issue.number, texts.comment(self.forge, event))
                self.comments.append((event, made))

    def _send(self, was_interrupted: bool) -> None:
        unsent, number = self.mirror.unsent(), self.mirror.number
        if unsent.creation:
            self._create(unsent)
        elif number and any(unsent):
            self.issue = self.forge.issue(number)
            self._edit(self.issue, unsent)
        if self.issue is None:
            return
        if unsent.labels:
            self._label(self.issue, unsent.labels)
        if unsent.comments:
            self._comment(self.issue, unsent.comments, look_first=was_interrupted)
        if "state" in unsent.values:
            state = issue_state(unsent.values["state"])
            if state == self.issue.state:
                self.replies["state"] = self.issue
                return
            with self._writing("state"):
                self.replies["state"] = self.forge.edit_issue(self.issue.number, state=state)

    def send(self, was_interrupted: bool) -> None:
        try:
            self._send(was_interrupted)
        except (Deleted, Transferred) as gone:
            self.gone = gone
        except Declined as refusal:
            self.refusals.append(refusal)
        except Uncertain:
            self.is_certain = False
            raise


class Sending:
    def __init__(
        self, workspace: Workspace, forge: Forge, home: Home, progress: Progress, began: datetime
    ) -> None:
        """All that the forge had at the time `began` must have been received."""
        self._workspace, self._forge, self._home = workspace, forge, home
        self._progress, self._expired = progress, times.to_text(began - _LEASE)
        self._interrupted: set[str] = set()

    def ready(self, ticket: Ticket, warn: Callable[[str], None]) -> Mirror | None:
        """Return the ticket's mirror if this clone may send for it now."""
        mirror = Mirror.of(ticket)
        if mirror is None or mirror.repository != self._home.key:
            return None
        claim, unsent = mirror.claim, mirror.unsent()
        if claim and claim["issue"]["sender"] != self._progress.sender:
            return mirror if claim["at"] < self._expired else None
        refusal = self._progress.refusals.get(ticket.id)
        is_recent = refusal and times.seconds_since(refusal.at) < _RETRY_SECONDS
        if refusal and is_recent and refusal.unsent == _digest(unsent) and not claim:
            warn(refusal.reason)
            return None
        return mirror if claim or any(unsent) else None

    def _claim(self, writer: Writer, ticket_ids: Sequence[str], user: str) -> list[Mirror]:
        change, claimed = {"issue": {"sender": self._progress.sender, "user": user}}, []
        for id in ticket_ids:
            if mirror := self.ready(writer.view.ticket(id), writer.warn):
                self._interrupted.update([id] if mirror.claim else ())
                ticket = receiving.with_event(mirror.ticket, "issue.claimed", change)
                writer.transaction.add(id, ticket.events[-1:], past_limit=True)
                claimed.append(Mirror.of(ticket))
        return list(filter(None, claimed))

    def _record(self, writer: Writer, done: _Delivery) -> Mirror | None:
        before = ticket = writer.view.ticket(done.mirror.ticket.id)
        mirror = Mirror.of(ticket)
        if mirror and done.issue and mirror.number is None:
            change = receiving.tying(self._home, done.issue)
            ticket = receiving.with_event(ticket, "issue.linked", change)
            mirror = Mirror.of(ticket)
        if not (mirror and mirror.claim and done.mirror.claim):
            return None
        if mirror.claim["id"] != done.mirror.claim["id"]:
            return None  # Another clone has taken over, and finds our work by its markers.
        work = reconciling.Reconciling(mirror)
        work.note_sent(done.replies, done.labels)
        for event, comment in done.comments:
            work.take_comment(comment, sent_for=event)
        if done.gone:
            work.stored["gone"] = "transferred" if isinstance(done.gone, Transferred) else "deleted"
            writer.warn(f"{writer.handle(ticket.id)} is no longer mirrored: {done.gone}")
        if done.is_certain:
            work.stored["sender"] = ""
        new = [*ticket.events[len(before.events) :], *work.finished()]
        return Mirror.of(writer.transaction.add(ticket.id, new, past_limit=True))

    def _finish(self, deliveries: list[_Delivery]) -> Iterator[Change]:
        def record(writer: Writer) -> list[tuple[Mirror | None, str]]:
            return [
                (self._record(writer, each), writer.handle(each.mirror.ticket.id))
                for each in deliveries
            ]

        recorded = writing.confirmed(self._workspace, record)
        for done, (mirror, handle) in zip(deliveries, recorded, strict=True):
            id, url = done.mirror.ticket.id, done.issue.url if done.issue else None
            self._progress.refusals.pop(id, None)
            if mirror and done.refusals:
                reason = f"not all of {handle} is on the forge: {done.refusals[0]}"
                left = _digest(mirror.unsent())
                self._progress.refusals[id] = Refusal(unsent=left, at=times.now(), reason=reason)
                self._workspace.warn(reason)
            if done.written:
                yield Change(
                    direction="out", ticket=id, url=url, what=receiving.in_words(done.written)
                )
            if mirror and done.gone:
                moved_to = done.gone.url if isinstance(done.gone, Transferred) else None
                yield Change(direction="in", ticket=id, url=moved_to, what=f"issue {mirror.gone}")
        self._progress.save(self._workspace)

    def _user(self) -> str:
        with suppress(Declined):  # A workflow's token belongs to no user.
            return self._forge.user()
        return ""

    def send(self, ticket_ids: Sequence[str]) -> Iterator[Change]:
        def are_ready(reader: Reader) -> list[str]:
            return [id for id in ticket_ids if self.ready(reader.view.ticket(id), reader.warn)]

        if not (waiting := perform.read(self._workspace, are_ready)):
            return
        user = self._user()
        self._progress.save(self._workspace)  # After a crash, we must know our own claims.
        while waiting:
            batch, waiting = waiting[:_BATCH], waiting[_BATCH:]
            claim = partial(self._claim, ticket_ids=batch, user=user)
            deliveries = [
                _Delivery(self._forge, m) for m in writing.confirmed(self._workspace, claim)
            ]
            failure, finished = None, 0
            try:
                for each in deliveries:
                    each.send(each.mirror.ticket.id in self._interrupted)
                    finished += 1
            except _OutOfTime:
                if any(each.written for each in deliveries):
                    waiting[:0] = [each.mirror.ticket.id for each in deliveries[finished:]]
            except Unavailable as error:
                failure = error
            yield from self._finish(deliveries)
            if failure:
                raise failure
