"""`link` and `which`: between tickets and their commits."""

from typing import Annotated

from pydantic import Field

from gitslop.errors import BadInput
from gitslop.git.code.history import commit_named, is_merge
from gitslop.model.arguments import Arg, Ref
from gitslop.model.base import Model
from gitslop.tracker.code import branches, linking, refresh, requests, shipped
from gitslop.tracker.code.linking import Code
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import reads, writes
from gitslop.tracker.views import show


class Linked(Model):
    ticket: Row
    mr: str | None
    commits: list[show.Commit]


class Behind(Model):
    commit: show.Commit
    tickets: list[Row]


class BehindRange(Model):
    commits: int
    tickets: list[Row] = Field(description="In the order of their first commits")
    unlinked: int = Field(description="How many of the commits belong to no ticket, merges aside")


@writes
def link(
    writer: Writer,
    ref: Ref,
    *,
    mr: Annotated[str | None, Arg("The merge request", "URL")] = None,
    commits: Annotated[list[str] | None, Arg("A commit; repeats", "REV", flag="commit")] = None,
) -> Linked:
    """Link a merge request or commits to a ticket.

    Commits that name the ticket in their message need no link by hand.
    """
    if mr is None and not commits:
        raise BadInput("there is nothing to link; give --mr URL or --commit REV")
    ticket, code = writer.find(ref), Code(writer)
    shas = dict.fromkeys(
        commit_named(writer.workspace.location, revision) for revision in commits or ()
    )
    events = linking.link_events(ticket, filter(None, map(code.history.get, shas)))
    ticket = branches.add(writer, ticket, [{**e, "actor": writer.workspace.actor} for e in events])
    if mr is not None and (address := requests.checked(mr)) != ticket.get("mr"):
        ticket = writer.record(ticket.id, "mr.linked", {"set": {"mr": address}})
        refresh.rescan(writer.workspace)
    return Linked(
        ticket=writer.row(ticket.id), mr=ticket.get("mr"), commits=show.commits_of(ticket)
    )


def _behind_range(code: Code, old: str, new: str) -> BehindRange:
    span = shipped.Range(code, shipped.commit_of(code, old), shipped.commit_of(code, new))
    found = [(commit, sorted(span.tickets_of(commit))) for commit in span.commits]
    return BehindRange(
        commits=len(found),
        tickets=code.reader.rows(dict.fromkeys(id for _, ids in found for id in ids)),
        unlinked=sum(not (ids or is_merge(commit)) for commit, ids in found),
    )


@reads
def which(
    reader: Reader, revision: Annotated[str, Arg("A commit, or a range A..B", "REV")]
) -> Behind | BehindRange:
    """List the tickets behind a commit, or behind a range of commits."""
    code = Code(reader)
    if ends := shipped.ends_of(revision):
        return _behind_range(code, *ends)
    if code.history.get(revision) is None and (once := code.linked_to(revision)):
        subject = reader.view.ticket(once[0]).history(f"commit.{revision}")[:1]
        gone = show.Commit(sha=revision, subject=str(subject[0].value) if subject else "")
        return Behind(commit=gone, tickets=reader.rows(once))
    commit = code.history.get(commit_named(reader.workspace.location, revision))
    assert commit is not None
    tickets = sorted({*code.named(commit), *code.linked_to(str(commit.id))})
    found = show.Commit(sha=str(commit.id), subject=linking.subject(commit))
    return Behind(commit=found, tickets=reader.rows(tickets))
