"""`review`: putting a ticket's work up for review."""

from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import Field
from pygit2 import Commit

from gitslop.errors import NotFound, Refused, RemoteFailed
from gitslop.git.listing import Listing
from gitslop.git.remote import BranchPush, remote_names
from gitslop.model import lifecycle
from gitslop.model.base import TRACKER_ACTOR
from gitslop.model.derived import verdicts
from gitslop.model.events import Change
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import base_branch, branches, fetching, parts, refresh
from gitslop.tracker.code import requests as merge_requests
from gitslop.tracker.code.linking import Code, Submission
from gitslop.tracker.code.requests import Requests
from gitslop.tracker.core import perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Session
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import hands_off
from gitslop.tracker.review import checks, heads
from gitslop.tracker.tickets import closing
from gitslop.tracker.tickets.closing import Moved


class Reviewed(Moved):
    head: str | None
    mr: str | None
    open_mr_url: str | None = Field(description="Where there is no merge request yet")


def _fetch_code(workspace: Workspace, ref: str) -> Listing | None:
    """Fetch the base branch, which tells the ticket's commits from those that have landed.

    Outside the session's worktree, those may never have been fetched either.
    """

    def anothers_head(reader: Reader) -> str | None:
        ticket = reader.view.ticket(reader.resolve(ref))
        return None if reader.holds(ticket) else heads.last_linked(ticket)

    sha = None
    with suppress(NotFound):  # The fetch may bring the ticket.
        sha = perform.read(workspace, anothers_head)
    listed = fetching.fetch_and_list(workspace, sha)
    online = workspace.remote and not workspace.offline
    if online and (sha := perform.read(workspace, anothers_head)):
        with suppress(Refused):
            checks.require_commit(workspace, sha)
    return listed


def _last_submitted(ticket: Ticket) -> str | None:
    """Return the head that `review` last recorded, ignoring moves that a push caused."""
    heads = (w.value for w in reversed(ticket.history("head")) if w.event["actor"] != TRACKER_ACTOR)
    return next(heads, None)


def _set_aside(
    code: Code,
    ticket: Ticket,
    requests: Requests,
    head: Commit,
    own: list[Commit],
    branch: str | None,
) -> Change:
    """Return the change that keeps an earlier branch's work as a waiting part, or lets it go."""

    def is_over(sha: str, part: dict[str, Any]) -> bool:
        return part.get("branch") == branch or parts.is_replaced(code, ticket, sha, head, own)

    unset = [f"pending.{sha}" for sha, part in parts.pending(ticket).items() if is_over(sha, part)]
    earlier, part = ticket.get("head"), parts.current(ticket)
    work = Submission.of(ticket, earlier)
    if work is None or "branch" not in part or is_over(earlier, part):
        return {"unset": unset}
    unset += part
    earlier_branch = part["branch"]
    if work.pushed:
        is_open = not requests.refs or requests.branch_tip(earlier_branch) is not None
    else:
        is_open = "mr" in part or code.tip(f"refs/heads/{earlier_branch}") is not None
    if verdicts.was_sent_back(ticket, earlier) or not is_open:
        return {"unset": unset}
    code.reader.warn(
        f"its work on {earlier_branch} hasn't landed; the ticket closes when both have"
    )
    return {"unset": unset, "set": {f"pending.{earlier}": part}}


def _can_be_fetched(code: Code, requests: Requests, head: Commit, branch: str | None) -> bool:
    if str(head.id) in requests.refs.values():
        return True
    # A fork's branch counts too. Of the code's own remote, a fresh listing knows best.
    remotes = set(remote_names(code.history.location)) - {
        code.base.remote if requests.refs else None
    }
    tips = [code.base_tip, code.history.get(requests.branch_tip(branch))]
    tips += [code.tip(f"refs/remotes/{remote}/{branch}") for remote in remotes]
    return any(code.history.contains(tip, head) for tip in tips)


def _warn_of_gaps(code: Code, ticket: Ticket, requests: Requests, branch: str | None) -> None:
    """Say so if a reviewer would find nothing, or couldn't fetch it."""
    reader, base, sha = code.reader, code.base, ticket.get("head")
    handle, head = reader.handle(ticket.id), code.history.get(sha)
    if Submission.of(ticket, sha) is None:
        if not ticket.get("mr"):
            reader.warn(
                f"there is nothing to review: {handle} has no commit that {base.name} lacks, so it "
                f"won't close by itself. Commit and review again, name the work with --head REV, "
                f"or finish with `git slop done {handle}`"
            )
    elif base.remote and head is not None and not _can_be_fetched(code, requests, head, branch):
        target = branch if code.topic(branch) else f"{sha[:12]}:refs/heads/{handle}"
        reader.warn(
            f"{sha[:12]} isn't on {base.remote}, so nobody else can fetch it; "
            f"run `git push {base.remote} {target}`"
        )


def _refuse_if_elsewhere(code: Code, ticket: Ticket, *, chosen: bool) -> None:
    """Keep this repository's HEAD from replacing work in another, which could then never land.

    A ticket without such work can be started here, or given a `chosen` commit or request.
    """
    if not (code.is_elsewhere(ticket) and code.reader.index.names("scope")):
        return
    handle = code.reader.handle(ticket.id)
    waits = Submission.under_review(ticket) and not verdicts.was_sent_back(
        ticket, ticket.get("head")
    )
    if waits or not (chosen or code.reader.holds(ticket)):
        raise Refused(
            f"{handle} belongs to another repository; review it there. Work here needs a ticket "
            f"of its own: `git slop new NAME --blocks {handle}`"
        )


class _Work(NamedTuple):
    """What `review` found to submit."""

    ticket: Ticket  # With the work's commits linked.
    branch: str | None
    sha: str | None
    is_new: bool  # Other than what is in review already.
    has_commits: bool
    values: dict[str, Any]
    unset: list[str]


def _link_work(
    writer: Writer, code: Code, ticket: Ticket, requests: Requests, revision: str | None
) -> _Work:
    """Find the head to submit, and link the commits up to it."""
    branch, head = heads.named(code, revision) if revision else heads.at_hand(code, ticket)
    sha = str(head.id) if head else ticket.get("head")
    is_new = ticket.state != "review" or sha != _last_submitted(ticket)
    had_commits = Submission.of(ticket, sha) is not None
    if head is None or (sha == ticket.get("head") and ticket.state == "review" and not revision):
        return _Work(ticket, branch, sha, is_new, had_commits, {}, [])
    own = heads.own_commits(code, ticket, head, branch, named=bool(revision))
    aside = _set_aside(code, ticket, requests, head, own, code.topic(branch)) if own else Change()
    ticket = branches.add(writer, ticket, code.relink(ticket, own, head, branch))
    pushed = head if requests.branch_tip(branch) == sha else None
    values = {"branch": code.topic(branch), **code.head_values(head, own, branch, pushed)}
    if had_commits and not own:
        values[f"work.{sha}"] = False
    values |= aside.get("set", {})
    is_new = is_new or had_commits != bool(own)
    return _Work(ticket, branch, sha, is_new, bool(own), values, aside.get("unset", []))


def _found_request(code: Code, requests: Requests, work: _Work) -> dict[str, Any]:
    """Return the values that attach the merge request which has the work, if that is news."""
    number = requests.at(work.sha, requests.branch_tip(work.branch))
    if not (number and work.has_commits):
        return {}
    if "mr" in work.unset:
        return requests.values(number)
    return requests.update(code, work.ticket, number)


def submit(
    writer: Writer,
    ref: str,
    requests: Requests | None = None,
    mr: str | None = None,
    revision: str | None = None,
    note: str | None = None,
    outcome: str | None = None,
    again: bool = False,
) -> Reviewed:
    """Record the request for review. Call `refresh.rescan` next: the work may have landed."""
    ticket = closing.find_to_hand_in(writer, ref)
    handle, code = writer.handle(ticket.id), Code(writer)
    requests = requests or Requests(writer.workspace, code.base)
    state = lifecycle.target_of("review", ticket.state, handle)
    _refuse_if_elsewhere(code, ticket, chosen=bool(revision or mr))
    work = _link_work(writer, code, ticket, requests, revision)
    ticket, branch, sha = work.ticket, work.branch, work.sha
    found = {"mr": mr} if mr else _found_request(code, requests, work)
    if not (work.is_new or found or note or outcome or verdicts.unanswered(ticket)):
        if again:
            row, session = writer.row(ticket.id), Session.active(ticket)
            as_it_is = {"head": sha, "mr": ticket.get("mr"), "open_mr_url": None}
            return Reviewed(ticket=row, session=session, unblocked=[], **as_it_is)
        raise Refused(f"{handle} is already in review at this commit; add --mr URL, or commit more")
    values = {"state": state, **work.values, **found, "head": sha if work.is_new else None}
    values["outcome"] = outcome or None
    more: Change = {"note": note} if note else {}
    if unset := [key for key in work.unset if values.get(key) is None]:
        more["unset"] = unset
    moved = closing.move(writer, ticket, "review.requested", values, more)
    ticket = writer.view.ticket(ticket.id)
    ticket = branches.add(writer, ticket, parts.discovered(code, ticket, requests.branch_tip))
    _warn_of_gaps(code, ticket, requests, branch)
    mr = ticket.get("mr")
    to_open = None if mr else requests.address_to_open(branch)
    return Reviewed(**dict(moved), head=sha, mr=mr, open_mr_url=to_open)


def review(
    workspace: Workspace,
    ref: str,
    *,
    mr: str | None = None,
    head: str | None = None,
    note: str | None = None,
    outcome: str | None = None,
    again: bool = False,
    along: BranchPush | None = None,
) -> Reviewed:
    """Fetch, and submit the work. With `again`, it may be in review at this commit already.

    `along` is its branch, to go in the same push. If that fails, nothing is recorded.
    """
    requests = None
    try:
        listed = _fetch_code(workspace, ref)
        requests = Requests(workspace, base_branch.of(workspace))
        requests.look(listed)
        if along:
            requests.refs[f"refs/heads/{along.branch}"] = along.new
    except RemoteFailed:  # `sync` attaches the request later.
        if along:
            raise
    address = None if mr is None else merge_requests.checked(mr)
    done = hands_off(submit, along=along)(
        workspace, ref, requests, address, head, note, outcome, again
    )
    refresh.rescan(workspace)
    return done
