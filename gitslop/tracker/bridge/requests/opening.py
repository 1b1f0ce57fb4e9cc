"""Opening a ticket's merge request, once: for `review --open`, and for a lane."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, NamedTuple

from pygit2 import Commit

from gitslop.errors import BadInput, Refused, RemoteFailed
from gitslop.forge.errors import Missing, Rejected, Uncertain
from gitslop.forge.interface import Forge
from gitslop.forge.records import MergeRequest
from gitslop.git.code import history as commits
from gitslop.git.remote import remote_names
from gitslop.model.arguments import Arg, Note, Ref
from gitslop.model.text import messages
from gitslop.model.ticket import Ticket
from gitslop.tracker.bridge import connection
from gitslop.tracker.bridge.requests import describing, report
from gitslop.tracker.code import base_branch
from gitslop.tracker.code.linking import Code, Submission
from gitslop.tracker.code.requests import Requests
from gitslop.tracker.core import perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import hands_off, operation
from gitslop.tracker.review import checks, submitting
from gitslop.tracker.review.stacks import Stack
from gitslop.tracker.review.submitting import Reviewed
from gitslop.tracker.tickets import closing


class Source(NamedTuple):
    """The branch on the forge that holds the work."""

    branch: str
    fork_owner: str | None = None

    def __str__(self) -> str:
        return f"{self.fork_owner}:{self.branch}" if self.fork_owner else self.branch

    def is_of(self, request: MergeRequest) -> bool:
        is_same_owner = (self.fork_owner or "").lower() == (request.fork_owner or "").lower()
        return is_same_owner and self.branch == request.branch


def _forks(code: Code, listed: Requests) -> Iterator[tuple[str, str]]:
    """Yield each other remote on the code's host, with its owner."""
    workspace, site = code.reader.workspace, (listed.address or "").rsplit("/", 2)[0]
    for remote in remote_names(workspace.location):
        address = base_branch.web_address(workspace, remote)
        if address and address != listed.address and address.rsplit("/", 2)[0] == site:
            yield remote, address.rsplit("/", 2)[1]


def _source(code: Code, listed: Requests, head: Commit, branch: str | None) -> Source:
    """Find where the head was pushed: to its branch, to that of a fork, or under another name."""
    history, sha = code.history, str(head.id)
    if branch and history.contains(history.get(listed.branch_tip(branch)), head):
        return Source(branch)
    for remote, owner in _forks(code, listed) if branch else ():
        if history.contains(code.tip(f"refs/remotes/{remote}/{branch}"), head):
            return Source(str(branch), owner)
    for ref in listed.refs:
        if listed.branch_tip(name := ref.removeprefix("refs/heads/")) == sha:
            return Source(name)
    target = code.topic(branch) or f"{sha[:12]}:refs/heads/NAME"
    raise Refused(
        f"no branch on the forge has {sha[:12]}; run `git push {code.base.remote} {target}`"
    )


def _target(code: Code, listed: Requests, ticket: Ticket, head: Commit, source: Source) -> str:
    """Return the branch to merge into: that of the ticket below in a stack, or else the base."""
    history = code.history
    for layer in reversed(Stack(code, ticket, head).layers()):
        branch = layer.ticket.get("branch")
        tip = history.get(listed.branch_tip(branch)) if Source(branch) != source else None
        is_below = history.contains(tip, layer.commits[-1]) and not history.contains(tip, head)
        if layer.ticket.live and is_below:
            return str(branch)
    return code.base.name


def _ticket(workspace: Workspace, ticket_id: str) -> Ticket:
    return perform.read(workspace, lambda reader: reader.view.ticket(ticket_id))


def linked(workspace: Workspace, forge: Forge, ticket_id: str) -> MergeRequest | None:
    """Read the request that the ticket names, if it is one of this forge's."""
    page = forge.repository().url
    number = perform.read(
        workspace,
        lambda reader: report.number_of(Code(reader), reader.view.ticket(ticket_id), page),
    )
    with suppress(Missing):
        return forge.merge_request(number) if number else None
    return None


def may_be_continued(
    workspace: Workspace, forge: Forge, request: MergeRequest, ticket_id: str
) -> bool:
    """Whether a runner may add the ticket's commits to the branch of a person's request.

    The tracker's word isn't enough, or a ticket could point a runner's push at any branch. A member
    must have opened the request, and its description or its head must name the ticket.
    """

    def names_ticket(reader: Reader) -> bool:
        code = Code(reader)
        head = code.history.get(request.head)
        texts = f"{request.body}\n{commits.message(head) if head else ''}"
        return bool(code.topic(request.branch)) and ticket_id in messages.trailers(texts)

    is_ours = request.state == "open" and request.fork_owner is None
    return (
        is_ours and perform.read(workspace, names_ticket) and forge.has_write_access(request.author)
    )


def open_once(
    workspace: Workspace, forge: Forge, ticket_id: str, sha: str, branch: str | None
) -> MergeRequest:
    """Return the open request of the branch that has this commit. If there is none, open it.

    A forge takes one open request for a branch, so it settles a race between two clones.
    """
    listed = Requests(workspace, base_branch.of(workspace))
    listed.look()
    report.fetch(workspace, listed.branch_tip(branch))

    def draft(reader: Reader) -> tuple[Source, str, str, str]:
        code, ticket = Code(reader), reader.view.ticket(ticket_id)
        head = code.history.get(sha)
        assert head is not None
        source = _source(code, listed, head, branch)
        target = _target(code, listed, ticket, head, source)
        return source, target, *describing.title_and_body(code, ticket, head, forge)

    def existing() -> MergeRequest | None:
        return next(filter(source.is_of, forge.open_merge_requests()), None)

    source, *proposal = perform.read(workspace, draft)
    try:
        return existing() or forge.create_merge_request(str(source), *proposal)
    except (Rejected, Uncertain):
        if found := existing():
            return found
        raise


@hands_off
def _link(writer: Writer, ticket_id: str, request: MergeRequest) -> None:
    if writer.view.ticket(ticket_id).get("mr") != request.url:
        values = {"mr": request.url, "request": request.number}
        writer.record(ticket_id, "mr.linked", {"set": values})


def _open(workspace: Workspace, ticket: Ticket) -> str:
    head, branch = ticket.get("head"), ticket.get("branch")
    if Submission.under_review(ticket) is None:
        raise Refused("it has no commits of its own")
    checks.require_commit(workspace, head)
    with connection.connected(workspace) as forge:
        request = linked(workspace, forge, ticket.id)
        is_open = request is not None and request.state == "open"
        if not (request and is_open and (request.head == head or request.branch == branch)):
            request = open_once(workspace, forge, ticket.id, head, branch)
    _link(workspace, ticket.id, request)
    return request.url


@operation
def review(
    workspace: Workspace,
    ref: Ref,
    *,
    mr: Annotated[
        str | None, Arg("The merge request, if the remote doesn't show it", "URL")
    ] = None,
    head: Annotated[str | None, Arg("The work's last commit, if that isn't HEAD", "REV")] = None,
    note: Note = None,
    outcome: closing.Outcome = None,
    open: Annotated[bool, Arg("Open the merge request, unless there is one")] = False,
) -> Reviewed:
    """Put a ticket's work up for review.

    It records this worktree's HEAD, and finds the merge request among the remote's refs. The
    ticket closes by itself when that work reaches the base branch. --open needs `forge connect`,
    and a branch that is pushed.
    """
    if open and mr is not None:
        raise BadInput("--mr names a merge request that exists, and --open makes one; give one")
    if open:
        connection.require(workspace)
    done = submitting.review(
        workspace, ref, mr=mr, head=head, note=note, outcome=outcome, again=open
    )
    try:
        if open:
            done.mr, done.open_mr_url = _open(workspace, _ticket(workspace, done.ticket.id)), None
        return done
    except (Refused, RemoteFailed) as problem:
        handle = done.ticket.handle
        problem.args = (
            f"{handle} is in review, but opening its merge request failed: {problem}\n"
            f"`git slop review {handle} --open` tries again, and never opens a second one",
        )
        raise
