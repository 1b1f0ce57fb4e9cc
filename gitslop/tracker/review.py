"""`review`: putting a ticket's work up for review."""

from contextlib import suppress
from typing import Any

from pydantic import Field
from pygit2 import Commit

from gitslop.errors import Refused, RemoteFailed
from gitslop.git import run
from gitslop.model import lifecycle
from gitslop.model.ticket import Ticket
from gitslop.tracker import (
    arguments,
    base_branch,
    branches,
    checks,
    ending,
    follow,
    landings,
    linking,
    transactions,
)
from gitslop.tracker import requests as merge_requests
from gitslop.tracker.ending import Moved
from gitslop.tracker.linking import Code, Work
from gitslop.tracker.operation import hands_off
from gitslop.tracker.reader import Reader
from gitslop.tracker.requests import Requests
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer


class Reviewed(Moved):
    head: str | None
    mr: str | None
    open_mr_url: str | None = Field(description="Where there is no merge request yet")


def _on_this_branch_alone(code: Code, commits: list[Commit], branch: str) -> list[Commit]:
    if not commits:
        return []
    others = (f"--exclude={branch}", "--branches", f"--exclude=*/{branch}", "--remotes")
    tips = "".join(f"{commit.id}\n" for commit in commits).encode()
    listing = run.git(code.history.location, "rev-list", "--stdin", "--not", *others, input=tips)
    alone = set(listing.split())
    return [commit for commit in commits if str(commit.id) in alone]


def _made_before_the_start(code: Code, ticket: Ticket, head: Commit, branch: str) -> list[Commit]:
    """For work that was committed first and claimed afterwards: what this branch alone has."""
    since = linking.born(ticket)
    unlanded = [
        commit
        for commit in code.unlanded(head, since)
        if commit.commit_time >= since and not code.is_anothers(ticket, commit)
    ]
    return _on_this_branch_alone(code, unlanded, branch)


def _own(code: Code, ticket: Ticket, head: Commit, branch: str | None) -> list[Commit]:
    own, email = code.own(ticket, head), code.reader.workspace.author.email.encode()
    if branch and not any(code.claims(ticket, c) or c.committer.raw_email == email for c in own):
        # The branch may only have been set on a colleague's, or on a newer base.
        own = own if _on_this_branch_alone(code, own, branch) else []
    if own or branch in (None, code.base.name):
        return own
    if code.history.contains(code.base_tip, head):
        # It was merged before anyone asked for a review.
        is_work = code.claims(ticket, head) and not landings.is_spent(code, ticket, head)
        return [head] if is_work else []
    return _made_before_the_start(code, ticket, head, str(branch))


def _head(writer: Writer, code: Code, ticket: Ticket) -> tuple[str | None, Commit | None]:
    """The branch and commit to review. No commit means the one that is recorded."""
    recorded = ticket.get("branch")
    if writer.holds(ticket):
        branch, sha = writer.workspace.head()
        head = code.history.get(sha)
        # The worktree may have gone on to other work since the ticket went into review.
        elsewhere = ticket.state == "review" and recorded not in (None, branch)
        if head is None or not elsewhere:
            return branch, head
        if any(code.claims(ticket, commit) for commit in code.own(ticket, head)):
            return branch, head
        return recorded, None
    return recorded, code.history.get(_last_linked(ticket))


def _last_linked(ticket: Ticket) -> str | None:
    """The latest commit, if it was linked after any head was recorded."""
    links = [
        (ticket.heads(f"commit.{sha}")[-1].event["clock"], sha) for sha in ticket.table("commit")
    ]
    recorded = max((write.event["clock"] for write in ticket.heads("head")), default=0)
    return (
        max(links)[1] if links and max(links)[0] > recorded and ticket.state != "review" else None
    )


def _fetch_code(workspace: Workspace, ref: str) -> None:
    """Only a fresh base branch tells which commits are the ticket's own.

    Outside the session's worktree, those may never have been fetched either.
    """

    def anothers_head(reader: Reader) -> str | None:
        ticket = reader.view.ticket(reader.resolve(ref))
        return None if reader.holds(ticket) else _last_linked(ticket)

    follow.fetch_all(workspace)
    online = workspace.remote and not workspace.offline
    if online and (sha := transactions.read(workspace, anothers_head)):
        with suppress(Refused):
            checks.require_commit(workspace, sha)


def _last_submitted(ticket: Ticket) -> str | None:
    """The head under review also moves by itself, which takes no request for review."""
    heads = (w.value for w in reversed(ticket.history("head")) if w.event["actor"] != linking.ACTOR)
    return next(heads, None)


def submit(
    writer: Writer, ref: str, mr: str | None = None, requests: Requests | None = None
) -> Reviewed:
    """`follow.rescan` should follow, since the work may have landed already."""
    ticket = ending.find_to_move(writer, ref)
    handle, code = writer.handle(ticket.id), Code(writer)
    values: dict[str, Any] = {"state": lifecycle.target_of("review", ticket.state, handle)}
    branch, head = _head(writer, code, ticket)
    sha = str(head.id) if head else ticket.get("head")
    is_new = ticket.state != "review" or sha != _last_submitted(ticket)
    has_work = Work.of(ticket, sha) is not None
    if head is not None and (sha != ticket.get("head") or ticket.state != "review"):
        own = _own(code, ticket, head, branch)
        ticket = branches.add(writer, ticket, code.relink(ticket, own, head, branch))
        values |= {"branch": code.topic(branch), **code.head_values(head, own, branch)}
        if has_work and not own:
            values[f"work.{sha}"] = False
        has_work = bool(own)
    if mr is None and requests and has_work:
        mr = requests.other_than(ticket.get("mr"), sha)
    if not is_new and mr is None:
        raise Refused(f"{handle} is already in review at this commit; add --mr URL, or commit more")
    values |= {"mr": mr, "head": sha if is_new else None}
    moved = ending.move(writer, ticket, "review.requested", values)
    mr = mr or ticket.get("mr")
    to_open = requests.address_to_open(branch) if requests and not mr else None
    return Reviewed(**dict(moved), head=sha, mr=mr, open_mr_url=to_open)


def review(workspace: Workspace, ref: str, *, mr: str | None = None) -> Reviewed:
    """Put a ticket's work up for review. Its session stays active."""
    arguments.check_value("mr", mr, str | None)
    arguments.check_value("ref", ref, str)
    requests = Requests(workspace, base_branch.of(workspace)) if mr is None else None
    with suppress(RemoteFailed):  # `sync` attaches the request later.
        _fetch_code(workspace, ref)
        if requests:
            requests.look()
    done = hands_off(submit)(
        workspace, ref, None if mr is None else merge_requests.checked(mr), requests
    )
    follow.rescan(workspace)
    return done
