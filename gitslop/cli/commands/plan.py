from typing import Annotated

from typer import Argument, Option

from gitslop.cli import rendering
from gitslop.cli.call import Call
from gitslop.cli.options import Ref
from gitslop.cli.text import Page
from gitslop.tracker import plans
from gitslop.tracker.plans import Planned


def _render(page: Page, planned: Planned) -> None:
    if planned.plan:
        rendering.plan(page, planned.plan)
    else:
        page.line(f"No plan yet; set one with `git slop plan {planned.ticket.handle} STEP...`")


def plan(
    call: Call,
    ref: Ref,
    steps: Annotated[list[str] | None, Argument(metavar="[STEP...]", help="A new version")] = None,
    check: Annotated[list[int] | None, Option(metavar="N", help="Tick step N; repeats")] = None,
    uncheck: Annotated[list[int] | None, Option(metavar="N", help="Untick step N; repeats")] = None,
) -> Planned:
    planned = plans.plan(call.workspace, ref, steps or (), check=check or (), uncheck=uncheck or ())
    return call.emit(planned, _render)
