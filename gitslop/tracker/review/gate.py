"""The gate: the rules for what may land."""

from gitslop.errors import Refused
from gitslop.model import lifecycle
from gitslop.model.base import Actor
from gitslop.model.derived import verdicts
from gitslop.model.text import messages
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import base_branch, requests
from gitslop.tracker.code.linking import Code, Submission
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.review.merging import Cleared
from gitslop.tracker.review.stacks import Layer, Stack


def own_lacks(reader: Reader, ticket: Ticket) -> list[str]:
    """List what the ticket's own approval and check still lack."""
    handle, missing = reader.handle(ticket.id), []
    if requests := verdicts.change_requests(ticket):
        who = Actor.of(requests[-1].event["actor"])
        missing.append(
            f"it isn't approved, since {who} asked for changes: `git slop show {handle}`"
        )
    elif not verdicts.is_approved(ticket):
        older = " (an earlier head was)" if verdicts.approved_head(ticket) else ""
        missing.append(f"it isn't approved{older}: a reviewer runs `git slop approve {handle}`")
    required = reader.workspace.location.check_command
    deciding = verdicts.deciding_check(ticket, required)
    if deciding and deciding["exit_code"]:
        missing.append(f"its latest check failed: fix that, and run `git slop check {handle}`")
    elif deciding is None and required:
        missing.append(f"it has no check by slop.check: run `git slop check {handle}`")
    return missing


def unseen(stack: Stack) -> list[str]:
    """Object to commits that the reviewer wasn't shown, such as one that the base has lost."""
    verdict, code = verdicts.standing(stack.ticket), stack.code
    fork = code.history.get(verdict.value.get("fork") if verdict else None)
    if fork is None or fork.id not in {commit.id for commit in stack.incoming}:
        return []
    return [
        f"it brings commits up to {str(fork.id)[:12]} that the reviewer wasn't shown: "
        f"read `git slop series {code.reader.handle(stack.ticket.id)}`, and approve again"
    ]


def objections(stack: Stack, layers: list[Layer]) -> list[str]:
    """List what speaks against the other commits that the head would bring along."""
    return [*filter(None, map(stack.objection, layers)), *unseen(stack)]


def cleared(reader: Reader, ticket_id: str) -> Cleared | None:
    """Return what may land, or None if it has landed meanwhile. Refuse if the gate is shut."""
    ticket, handle, code = reader.view.ticket(ticket_id), reader.handle(ticket_id), Code(reader)
    if ticket.state == "done" and ticket.get("landing"):
        return None
    lifecycle.target_of("land", ticket.state, handle)
    if (sha := ticket.get("head")) is None:
        raise Refused(f"{handle} has no commit to land; run `git slop review` where its work is")
    if code.base_tip is None:
        raise Refused(
            f"there is no branch {code.base.name} with the code to land on; "
            "push it, or name another with `git slop config base_branch NAME`"
        )
    missing, stacked = own_lacks(reader, ticket), {}
    if (head := code.history.get(sha)) is None:
        cure = "have it pushed first"
        if code.is_elsewhere(ticket):
            cure = "it belongs to another repository, so land it there"
        missing.append(f"that commit isn't here or on the remote: {cure}")
    elif not missing and code.history.contains(code.base_tip, head):
        raise Refused(
            f"{handle} has no commit that {code.base.name} lacks; "
            f"if it is finished, run `git slop done {handle}`"
        )
    else:
        stack = Stack(code, ticket, head)
        layers = stack.layers()
        missing += objections(stack, layers)
        below = (layer.ticket for layer in layers)
        stacked = {t.id: t.get("head") for t in below if t.live and verdicts.is_approved(t)}
    if missing:
        listed = "".join(f"\n  {each}" for each in missing)
        raise Refused(f"{handle} can't land at {sha[:12]}:{listed}")
    # No free text: a name such as "Fixes t-..." would close that ticket.
    slug = f" {ticket.slug}" if base_branch.may_show_titles(reader.workspace, code.base) else ""
    message = f"Merge {handle}{slug}\n\n{messages.TRAILER}: {ticket.id}\n"
    return Cleared(sha, code.base, message, stacked)


def refuse_if_withdrawn(reader: Reader, ticket_id: str, listed: requests.Requests) -> None:
    """Refuse if the author has force-pushed the branch back to before the head."""
    ticket, history = reader.view.ticket(ticket_id), Code(reader).history
    head, work = history.get(ticket.get("head")), Submission.under_review(ticket)
    tip = history.get(listed.branch_tip(ticket.get("branch")))
    if work and head and tip and work.pushed == str(head.id) != str(tip.id):
        handle = reader.handle(ticket_id)
        if history.contains(head, tip) and ticket.state == "review":
            raise Refused(
                f"{ticket.get('branch')} on the remote no longer has {work.pushed[:12]}; push it "
                f"again, or run `git slop review {handle} --head {str(tip.id)[:12]}`"
            )
