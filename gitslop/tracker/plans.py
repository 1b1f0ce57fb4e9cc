"""`plan`: a ticket's steps, in versions."""

from collections.abc import Sequence

from gitslop.errors import BadInput
from gitslop.model.base import Model
from gitslop.tracker import fields
from gitslop.tracker.operation import writes
from gitslop.tracker.rows import Plan, Row
from gitslop.tracker.writer import Writer


class Planned(Model):
    ticket: Row
    plan: Plan | None


@writes
def plan(
    writer: Writer,
    ref: str,
    steps: Sequence[str] = (),
    *,
    check: Sequence[int] = (),
    uncheck: Sequence[int] = (),
) -> Planned:
    """Set a new version of the plan, or tick its steps, which count from 1."""
    ticket = writer.find(ref)
    writer.refuse_if_displaced(ticket)
    if any(not step.strip() for step in steps):
        raise BadInput("a step is empty; say what it does")
    if steps and (change := fields.change_of(ticket, {"plan": list(steps)})):
        ticket = writer.record(ticket.id, "plan.set", change)
    ticks = dict.fromkeys(check, True) | dict.fromkeys(uncheck)
    length = len(ticket.get("plan", []))
    if wrong := [number for number in ticks if not 1 <= number <= length]:
        raise BadInput(f"there is no step {wrong[0]}; the plan has {length}")
    if ticks:
        version = ticket.heads("plan")[-1].event["id"]
        values = {f"tick.{version}.{number}": tick for number, tick in ticks.items()}
        if change := fields.change_of(ticket, values):
            ticket = writer.record(ticket.id, "plan.checked", change)
    return Planned(ticket=writer.row(ticket.id), plan=Plan.current(ticket))
