"""A ticket whose work is on several branches, each with a merge request of its own.

One part at a time is the head under review, and the others wait as `pending.SHA`. When the head
lands, the next part takes its place, and the ticket closes with the last.
"""

from collections.abc import Callable, Sequence
from typing import Any

from pygit2 import Commit

from gitslop.git.code.history import Span
from gitslop.model.events import Event
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import linking
from gitslop.tracker.code.linking import Code, Submission

_DESCRIBING = ("branch", "mr", "request")


def pending(ticket: Ticket) -> dict[str, dict[str, Any]]:
    """Return the branch and merge request of each waiting part, by its head."""
    return {sha: part for sha, part in ticket.table("pending").items() if isinstance(part, dict)}


def current(ticket: Ticket) -> dict[str, Any]:
    """Return the part under review, in the form in which `pending` stores it."""
    return {key: value for key in _DESCRIBING if (value := ticket.get(key)) is not None}


def is_replaced(code: Code, ticket: Ticket, sha: str, head: Commit, own: Sequence[Commit]) -> bool:
    """Whether `head` holds that earlier head, or an amended or rebased form of its commits."""
    history, earlier = code.history, code.history.get(sha)
    if earlier is None:
        return not set(code.work(head, own).whole).isdisjoint(
            (Submission.of(ticket, sha) or Submission()).whole
        )
    now = set(map(linking.origin, own))
    then = set(map(linking.origin, code.own(ticket, earlier)))
    return bool(
        history.contains(head, earlier)
        or (then and then <= now)
        or history.merge_gives(head, head, earlier)
    )


def other_branches(ticket: Ticket) -> list[str]:
    """Return the branches that had commits of the ticket and aren't known as parts."""
    known = {ticket.get("branch"), *(part.get("branch") for part in pending(ticket).values())}
    return sorted({str(branch) for branch in ticket.table("found").values()} - known)


def _is_copy(code: Code, ticket: Ticket, tip: Commit, own: Sequence[Commit]) -> bool:
    """Whether the branch only repeats the work under review, as a backport or a first try does."""
    history, work = code.history, Submission.under_review(ticket) or Submission()
    if head := history.get(ticket.get("head")):
        linked = filter(None, map(history.get, ticket.table("commit")))
        under_review = [commit for commit in linked if history.contains(head, commit)]
        if is_replaced(code, ticket, str(tip.id), head, under_review):
            return True
    return {history.fingerprint(Span.of(commit)) for commit in own} <= set(work.commits)


def discovered(code: Code, ticket: Ticket, tip_of: Callable[[str], str | None]) -> list[Event]:
    """Return an event that adds as parts the remote's other branches with the ticket's work."""
    values: dict[str, Any] = {}
    for branch in other_branches(ticket) if ticket.state == "review" else ():
        tip = code.history.get(tip_of(branch)) if code.topic(branch) else None
        if tip is None or code.base_tip is None or ticket.history(f"work.{tip.id}"):
            continue
        own = code.own(ticket, tip) if ticket.id in code.in_trailers(tip) else []
        if own and not _is_copy(code, ticket, tip, own):
            values[f"pending.{tip.id}"] = {"branch": branch}
            values[f"work.{tip.id}"] = code.head_values(tip, own, branch, tip)[f"work.{tip.id}"]
    return linking.setting(ticket, "branch.pushed", values)


def one_has_landed(ticket: Ticket) -> bool:
    """Return whether `next_up` has moved the review on to another part."""
    writes = (w for sha in ticket.keys_of("pending") for w in ticket.history(f"pending.{sha}"))
    return any(write.event["verb"] == "review.updated" for write in writes)


def next_up(ticket: Ticket, landed: Commit) -> Event | None:
    """Return the event that puts a waiting part under review, now that the head has landed."""
    for sha, part in pending(ticket).items():
        values: dict[str, Any] = {
            key: value
            for key, kind in zip(_DESCRIBING, (str, str, int), strict=True)
            if isinstance(value := part.get(key), kind)
        }
        stale = [key for key in current(ticket) if key not in values]
        values |= {"head": sha, f"commit.{landed.id}": linking.subject(landed)}
        earlier = [write.event["id"] for write in ticket.heads("head")]
        return linking.derived(
            ticket, "review.updated", {"set": values, "unset": [f"pending.{sha}", *stale]}, *earlier
        )
    return None
