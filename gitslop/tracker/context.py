"""The context pack: what a reader with no memory needs in order to carry on."""

from gitslop.errors import NotFound
from gitslop.model.base import Model
from gitslop.tracker.operation import reads
from gitslop.tracker.reader import Reader
from gitslop.tracker.rows import Plan, Row


class Pack(Model):
    ticket: Row
    text: str


@reads
def context(reader: Reader, ref: str | None = None, *, budget: int | None = None) -> Pack:
    """The context pack of a ticket; without one, of this worktree's."""
    held = [reader.find(ref)] if ref else reader.held_tickets()
    if not held:
        raise NotFound("no ticket is being worked on here; name one, or `git slop start --next`")
    ticket, plan = held[-1], Plan.current(held[-1])
    lines = [f"# {ticket.name}", ticket.get("details_md", "")]
    lines += [f"- [{' x'[step.checked]}] {step.text}" for step in (plan.steps if plan else ())]
    lines += [event["note"] for event in ticket.notes()]
    return Pack(ticket=reader.row(ticket.id), text="\n".join(lines)[:budget])
