"""What it means for tickets that a branch has moved."""

from itertools import dropwhile

from pygit2 import Commit

from gitslop.git.code import history as commits
from gitslop.model.events import Event
from gitslop.model.ticket import Ticket
from gitslop.store.caches.conditions import AT_WORK
from gitslop.tracker.code import linking
from gitslop.tracker.code.linking import Code, Submission
from gitslop.tracker.core.writer import Writer


def extended(ticket: Ticket, events: list[Event]) -> Ticket:
    return Ticket(ticket.id, [*ticket.events, *events]) if events else ticket


def is_later(code: Code, ticket: Ticket, tip: Commit) -> bool:
    """Return whether a branch's tip is newer than the head under review, and no stale copy."""
    history, sha = code.history, str(tip.id)
    head, work = history.get(ticket.get("head")), Submission.under_review(ticket)
    if ticket.get("head") is None:
        return True
    if any(write.value == sha for write in ticket.history("head")) or (work and work.pushed == sha):
        return False
    if head is None:
        was_pushed = work is not None and work.pushed == ticket.get("head")
        recorded = linking.seconds(ticket.heads("head")[-1].event["at"])
        return tip.commit_time >= recorded + (not was_pushed)
    return history.contains(tip, head) or (
        not history.contains(head, tip) and tip.commit_time >= head.commit_time
    )


def moved_head(code: Code, ticket: Ticket, tip: Commit, *, firsthand: bool = False) -> list[Event]:
    """Return the events for a ticket in review whose branch is now at `tip`.

    `firsthand` is for a push from here. Otherwise the tip may be older than what is recorded.
    """
    if code.is_elsewhere(ticket):
        return []
    history, branch = code.history, ticket.get("branch")

    def is_not_its_work(commit: Commit) -> bool:
        # The next ticket's commits may follow on the same branch.
        carries = commits.is_carrier(commit) and str(commit.id) != ticket.get("head")
        return carries or code.is_anothers(ticket, commit)

    head = next(dropwhile(is_not_its_work, history.first_parents(tip)), tip)
    if str(head.id) == ticket.get("head") or not (firsthand or is_later(code, ticket, head)):
        return []
    own = code.own(ticket, head)
    if not own:
        return []
    events = code.relink(ticket, own, head, branch)
    ticket = extended(ticket, events)
    values = code.head_values(head, own, branch, tip if firsthand else None)
    earlier = [write.event["id"] for write in ticket.heads("head")]
    moved = linking.derived(ticket, "review.updated", {"set": values}, str(head.id), *earlier)
    return [*events, moved]


def seen_pushed(ticket: Ticket) -> list[Event]:
    """Return the event that records that the head reached the remote after `review`."""
    head = ticket.get("head")
    work = Submission.of(ticket, head)
    if work is None or work.pushed:
        return []
    values = {f"work.{head}": {**ticket.get(f"work.{head}"), "pushed": head}}
    return linking.setting(ticket, "branch.pushed", values)


def is_under_review(ticket: Ticket, branch: str | None) -> bool:
    return ticket.state == "review" and branch is not None and ticket.get("branch") == branch


def observed(
    code: Code, ticket: Ticket, branch: str | None, tip: Commit, *, firsthand: bool = False
) -> list[Event]:
    """Return the events that bring the ticket in step with a branch."""
    if is_under_review(ticket, branch):
        moved = moved_head(code, ticket, tip, firsthand=firsthand)
        return moved or (seen_pushed(ticket) if str(tip.id) == ticket.get("head") else [])
    unlanded = code.unlanded(tip, linking.born(ticket))
    current = [commit for commit in unlanded if code.claims(ticket, commit)]
    never_seen = any(not ticket.history(f"commit.{commit.id}") for commit in current)
    if never_seen or (firsthand and ticket.live):
        return code.relink(ticket, current, tip, branch)
    return []


def concerned(code: Code, branch: str | None, tip: Commit, since: int) -> list[str]:
    """Return the tickets that the branch's commits name, and those at work on it."""
    named = (id for commit in code.unlanded(tip, since) for id in code.named(commit))
    sql = f"SELECT id FROM tickets WHERE {AT_WORK} AND branch = ?"
    return sorted({*named, *code.reader.index.column(sql, branch)})


def add(writer: Writer, ticket: Ticket, events: list[Event]) -> Ticket:
    for event in events:
        for key, value in event.get("set", {}).items():
            if key.startswith("commit.") and "[masked " in value:
                writer.warn(
                    f"the subject of {key.removeprefix('commit.')[:12]} holds a credential, which "
                    "is masked in the tracker but not in the commit; revoke it"
                )
    return writer.transaction.add(ticket.id, events, past_limit=True) if events else ticket


def later_on_own_branch(code: Code, ticket: Ticket, *, unpushed: bool) -> list[Event]:
    """Return the events that move the head to later commits on this clone's copy of its branch."""
    branch = ticket.get("branch")
    if ticket.state != "review" or branch in (None, code.base.name):
        return []
    if unpushed:
        counts = code.base.remote is None or code.reader.holds(ticket)
        tip = code.tip(f"refs/heads/{branch}") if counts else None
    else:
        tip = code.tip(code.base.ref_of(branch)) if code.base.remote else None
    return [] if tip is None else moved_head(code, ticket, tip)
