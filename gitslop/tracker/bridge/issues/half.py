"""One exchange of issues: take in what has changed on the forge, then send what it lacks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from gitslop.forge.errors import Declined
from gitslop.forge.interface import Forge, OnPage
from gitslop.forge.records import Comment, Issue
from gitslop.model import times
from gitslop.model.ticket import Ticket
from gitslop.tracker.bridge.changes import Change
from gitslop.tracker.bridge.issues import matching, receiving, sending, writing
from gitslop.tracker.bridge.issues.matching import Home
from gitslop.tracker.bridge.issues.progress import Progress
from gitslop.tracker.bridge.issues.receiving import Listed, Receiving
from gitslop.tracker.core import perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace

# Each batch is one push. What it took stays if a rate limit stops the next.
_BATCH = 500


class Exchange:
    """With no news it costs two requests, and writes nothing to the tracker."""

    def __init__(self, workspace: Workspace, forge: Forge) -> None:
        self._workspace, self._forge = workspace, forge
        self.home = Home.of(forge.repository())
        self.progress = Progress.of(workspace, self.home.key)
        self._is_first = self.progress.issues is None
        self._began = times.clock()
        self._seen = receiving.tip(workspace)
        # Comments first, so that the issue of each is known or listed too.
        comments = forge.changed_comments(self.progress.comments, self._counter("Comments read"))
        issues = forge.changed_issues(self.progress.issues, self._counter("Issues read"))
        self._cursors = issues.cursor, comments.cursor
        self._listed = self._by_issue(issues.items, comments.items)
        if issues.items:
            others = perform.read(
                workspace, lambda r: matching.other_homes(r, self.home, issues.items)
            )
            self.home = self.home._replace(former_names=frozenset(filter(forge.was_called, others)))

    def _counter(self, what: str) -> OnPage:
        told = 0

        def tell(count: int) -> None:
            nonlocal told
            if self._is_first and count > told:
                told = count
                self._workspace.tell(f"{what}: {count:,}")

        return tell

    def _by_issue(self, issues: list[Issue], comments: list[Comment]) -> list[Listed]:
        found = {issue.number: Listed(issue.number, issue) for issue in issues}
        for comment in comments:
            found.setdefault(comment.issue, Listed(comment.issue)).comments.append(comment)
        # An issue that was transferred here brings comments from before our cursor.
        changed = [each.number for each in issues if each.updated_at > each.created_at]
        if changed and not self._is_first:
            for number in perform.read(
                self._workspace,
                lambda r: [n for n in changed if not matching.tied(r, self.home, n)],
            ):
                with suppress(Declined):
                    found[number].comments = self._forge.comments(number)
        return list(found.values())

    def _sending(self) -> sending.Sending:
        return sending.Sending(self._workspace, self._forge, self.home, self.progress, self._began)

    def receive(self) -> Iterator[Change]:
        if self._listed:
            work = Receiving(self._workspace, self._forge, self.home)
            tell, done = self._counter("Issues stored"), 0
            for batch in writing.batches(self._listed, _BATCH):
                yield from work.take(batch, self._seen)
                done += sum(each.issue is not None for each in batch)
                tell(done)
            if not work.is_complete:
                return
        self.progress.issues, self.progress.comments = self._cursors
        self.progress.save(self._workspace)

    def send(self, ticket_ids: Sequence[str]) -> Iterator[Change]:
        if ticket_ids:
            yield from self._sending().send(ticket_ids)

    def rehearse(self) -> Iterator[Change]:
        due = perform.read(self._workspace, sending.due)
        if not (due or self._listed):
            return
        plans = Receiving(self._workspace, self._forge, self.home).plans(self._listed)

        def tickets(reader: Reader) -> dict[str, Ticket]:
            return {id: reader.view.ticket(id) for id in due} | {
                p.ticket.id: p.ticket for p in plans
            }

        new = {plan.ticket.id for plan in plans if plan.events == plan.ticket.events}
        for change in filter(None, (plan.change for plan in plans)):
            yield change.model_copy(update={"ticket": None}) if change.ticket in new else change
        for id, ticket in perform.read(self._workspace, tickets).items():
            mirror = self._sending().ready(ticket, self._workspace.warn)
            if mirror and (what := sending.in_words(mirror.unsent())):
                yield Change(
                    direction="out", ticket=None if id in new else id, url=mirror.url, what=what
                )


def exchange_issues(workspace: Workspace, forge: Forge, dry_run: bool) -> Iterator[Change]:
    if not forge.repository().has_issues:
        return
    try:
        exchange = Exchange(workspace, forge)
    except Declined as refusal:
        workspace.warn(f"the issues can't be read: {refusal}")
        return
    if dry_run:
        yield from exchange.rehearse()
    else:
        yield from exchange.receive()
        yield from exchange.send(perform.read(workspace, sending.due))
