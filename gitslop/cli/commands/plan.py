import re
from typing import Any

from gitslop.cli import rendering
from gitslop.cli.call import Call
from gitslop.cli.command import runs
from gitslop.cli.input import lists
from gitslop.cli.text import Page, Styled
from gitslop.errors import BadInput
from gitslop.tracker.tickets import plans
from gitslop.tracker.tickets.plans import Planned

_MARKS = {"kept": (" ", ""), "added": ("+", "green"), "removed": ("-", "red")}


def _render(page: Page, planned: Planned) -> None:
    if planned.plan is None:
        page.line(f"No plan yet; set one with `git slop plan {planned.ticket.handle} STEP...`")
    elif planned.diff is None:
        rendering.plan(page, planned.plan)
    else:
        version = planned.plan.version
        page.heading(f"Plan v{version}, against {f'v{version - 1}' if version > 1 else 'none'}")
        for step in planned.diff:
            mark, style = _MARKS[step.change]
            page.line(Styled(f"{mark} {step.text}", style))


@runs("The agent loop", plans.plan)
def plan(call: Call, **given: Any) -> Planned:
    words = given.pop("steps", [])
    if number := next((word for word in words if re.fullmatch("[0-9][0-9,]*", word)), None):
        raise BadInput(f"{number} would become a step of a new plan; to tick, use --check {number}")
    steps = lists.given_or_lines(call, words, "steps")
    return call.emit(plans.plan(call.workspace, steps=steps, **given), _render)
