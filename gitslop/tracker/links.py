"""`link`, `series` and `which`: between tickets and their commits."""

from gitslop.errors import BadInput
from gitslop.git import run
from gitslop.model import limits
from gitslop.model.base import Model
from gitslop.model.ticket import Ticket
from gitslop.tracker import branches, follow, linking, requests, show
from gitslop.tracker.linking import Code
from gitslop.tracker.operation import reads, writes
from gitslop.tracker.reader import Reader
from gitslop.tracker.rows import Row
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer


class Linked(Model):
    ticket: Row
    mr: str | None
    commits: list[show.Commit]


class Patch(show.Commit):
    number: int
    present: bool
    patch: str | None


class Series(Model):
    ticket: Row
    head: str | None
    mr: str | None
    commits: list[Patch]


class Behind(Model):
    commit: show.Commit
    tickets: list[Row]


def _commit_named(workspace: Workspace, revision: str) -> str:
    limits.checked_name(revision, "commit")
    parse = ("rev-parse", "--verify", "--quiet", "--end-of-options")
    found = revision
    # In two steps, because a revision such as `:/text` runs to the end of its argument.
    for suffix in ("", "^{commit}"):
        outcome = run.attempt(workspace.location, *parse, found.replace("\0", " ") + suffix)
        if outcome.code != 0 or outcome.text.startswith("^"):
            raise BadInput(f"{revision!r} names no commit here; check it, or run `git fetch`")
        found = outcome.text
    return found


@writes
def link(
    writer: Writer, ref: str, *, mr: str | None = None, commits: list[str] | None = None
) -> Linked:
    """Link a merge request or commits to a ticket by hand."""
    if mr is None and not commits:
        raise BadInput("there is nothing to link; give --mr URL or --commit REV")
    ticket, code = writer.find(ref), Code(writer)
    shas = dict.fromkeys(_commit_named(writer.workspace, revision) for revision in commits or ())
    events = linking.link_events(ticket, filter(None, map(code.history.get, shas)))
    ticket = branches.add(writer, ticket, [{**e, "actor": writer.workspace.actor} for e in events])
    if mr is not None and (address := requests.checked(mr)) != ticket.get("mr"):
        ticket = writer.record(ticket.id, "mr.linked", {"set": {"mr": address}})
        follow.rescan(writer.workspace)
    return Linked(
        ticket=writer.row(ticket.id), mr=ticket.get("mr"), commits=show.commits_of(ticket)
    )


def _with_branches(code: Code, ticket: Ticket) -> Ticket:
    """The ticket as it would be if every branch here were recorded, the latest last."""
    fields = "--format=%(committerdate:unix) %(objectname) %(refname)"
    listing = ("for-each-ref", "--sort=-refname", "--sort=committerdate", fields)
    since = linking.born(ticket)
    for line in run.git(code.history.location, *listing, "refs/heads", "refs/remotes").splitlines():
        at, sha, ref = line.split(" ", 2)
        tip, branch = code.history.get(sha), ref.split("/", 2 + ref.startswith("refs/remotes/"))[-1]
        if tip is not None and int(at) >= since and branch not in ("HEAD", "slop-tickets"):
            ticket = branches.extended(ticket, branches.observed(code, ticket, branch, tip))
    here, checked_out = code.reader.workspace.head()
    head = code.history.get(checked_out)
    if head is not None and ticket.state == "in_progress" and code.reader.holds(ticket):
        ticket = branches.extended(ticket, code.relink(ticket, code.own(ticket, head), head, here))
    return ticket


@reads
def series(reader: Reader, ref: str, *, patch: bool = False) -> Series:
    """A ticket's commits, oldest first, with those on this clone's branches that name it."""
    ticket, code = reader.find(ref), Code(reader)
    linked = show.commits_of(_with_branches(code, ticket) if ticket.live else ticket)
    patches = []
    for number, commit in enumerate(linked, 1):
        present, text = code.history.get(commit.sha) is not None, None
        if patch and present:
            showing = ("show", "--no-color", "--no-ext-diff", "--no-textconv", "--format=medium")
            text = (
                run.git(reader.workspace.location, *showing, "--stat", "--patch", commit.sha) + "\n"
            )
        patches.append(Patch(**dict(commit), number=number, present=present, patch=text))
    return Series(
        ticket=reader.row(ticket.id), head=ticket.get("head"), mr=ticket.get("mr"), commits=patches
    )


@reads
def which(reader: Reader, revision: str) -> Behind:
    """The tickets that a commit names, is linked to, or landed."""
    code = Code(reader)
    if code.history.get(revision) is None and (once := code.linked_to(revision)):
        subject = reader.view.ticket(once[0]).history(f"commit.{revision}")[:1]
        gone = show.Commit(sha=revision, subject=str(subject[0].value) if subject else "")
        return Behind(commit=gone, tickets=reader.rows(once))
    commit = code.history.get(_commit_named(reader.workspace, revision))
    assert commit is not None
    tickets = sorted({*code.named(commit), *code.linked_to(str(commit.id))})
    found = show.Commit(sha=str(commit.id), subject=linking.subject(commit))
    return Behind(commit=found, tickets=reader.rows(tickets))
