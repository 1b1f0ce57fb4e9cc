"""`forge publish`: giving tickets an issue each."""

from collections.abc import Sequence
from functools import partial

from gitslop.errors import BadInput, Refused, RemoteFailed
from gitslop.model.base import Model
from gitslop.model.derived.mirror import Mirror
from gitslop.model.text.redaction import PLACEHOLDER
from gitslop.tracker.bridge import connection
from gitslop.tracker.bridge.issues import half, writing
from gitslop.tracker.bridge.issues.matching import Home
from gitslop.tracker.code import fetching
from gitslop.tracker.core import perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import operation


class PublishedIssue(Model):
    ticket: Row
    url: str
    created: bool  # False if the ticket had its issue already.


class Published(Model):
    issues: list[PublishedIssue]


def _request(writer: Writer, ticket_ids: list[str], home: Home) -> set[str]:
    """Record that the tickets are to have issues. Returns those that have none yet."""
    lacking = set()
    for id in ticket_ids:
        ticket, handle = writer.view.ticket(id), writer.handle(id)
        mirror = Mirror.of(ticket)
        if mirror and not mirror.gone and mirror.repository != home.key:
            raise Refused(f"{handle} is mirrored to another repository, and can have one issue")
        if mirror is None or mirror.gone:
            if ticket.name == PLACEHOLDER:
                raise Refused(
                    f"the name of {handle} was redacted; give it one with `update --name`"
                )
            writer.record(id, "issue.requested", {"issue": {"repository": home.key}})
        if mirror is None or mirror.gone or mirror.number is None:
            lacking.add(id)
    return lacking


def _published(reader: Reader, ticket_ids: list[str], new: set[str]) -> Published:
    issues = []
    for row in reader.rows(ticket_ids):
        mirror = Mirror.of(reader.view.ticket(row.id))
        if not (url := mirror and mirror.url):
            why = "another clone is making it" if mirror and mirror.claim else "it wasn't made"
            raise RemoteFailed(
                f"{row.handle} has no issue yet: {why}. It stays chosen, and later syncs try again"
            )
        issues.append(PublishedIssue(ticket=row, url=url, created=row.id in new))
    return Published(issues=issues)


@operation
def forge_publish(workspace: Workspace, refs: str | Sequence[str]) -> Published:
    """Give tickets an issue each, and mirror them from then on."""
    if not refs:
        raise BadInput("name the tickets to publish, as in `git slop forge publish REF...`")
    named = [refs] if isinstance(refs, str) else refs
    workspace.store.required_tips()
    with connection.turn(workspace), connection.connected(workspace) as forge:
        if not forge.repository().has_issues:
            raise Refused(f"the issues of {forge.repository().name} are turned off")
        fetching.fetch_all(workspace)
        chosen = perform.read(workspace, lambda r: list(dict.fromkeys(map(r.resolve, named))))
        # Reading first finds the issue that a ticket was imported from, or got before a crash.
        exchange = half.Exchange(workspace, forge)
        list(exchange.receive())
        request = partial(_request, ticket_ids=chosen, home=exchange.home)
        new = writing.confirmed(workspace, request)
        for id in chosen:
            exchange.progress.refusals.pop(id, None)
        list(exchange.send(chosen))
    return perform.read(workspace, partial(_published, ticket_ids=chosen, new=new))
