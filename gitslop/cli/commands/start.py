from typing import Annotated

from typer import Option

from gitslop.cli import rendering
from gitslop.cli.call import Call
from gitslop.cli.options import OptionalRef, WithLabels, WithOwner, WithPriority
from gitslop.cli.text import Page, Styled
from gitslop.tracker import claiming, context
from gitslop.tracker.claiming import Started


def start(
    call: Call,
    ref: OptionalRef = None,
    next: Annotated[bool, Option("--next", help="Take the best ready ticket")] = False,
    takeover: Annotated[bool, Option("--takeover", help="Replace a session that is dead")] = False,
    harness: Annotated[
        str | None, Option(metavar="KIND", help="The agent's kind, where it isn't detected")
    ] = None,
    labels: WithLabels = None,
    owner: WithOwner = None,
    priority: WithPriority = None,
) -> Started:
    """Of all who try at once, on any clone, one succeeds and the others exit 6. --next passes over
    parents and, unless --owner names them, other people's tickets.
    """

    def render(page: Page, started: Started) -> None:
        rendering.outcome(page, "Took over" if started.takeover else "Started", started.ticket)
        standing = "" if started.session.confirmed else ", provisional"
        page.line(Styled(f"Session {started.session.id}{standing}", "dim"))
        page.line()
        page.block(context.context(call.workspace, started.ticket.id).text)

    started = claiming.start(
        call.workspace,
        ref,
        next=next,
        takeover=takeover,
        harness=harness,
        labels=labels,
        owner=owner,
        priority=priority,
    )
    return call.emit(started, render)
