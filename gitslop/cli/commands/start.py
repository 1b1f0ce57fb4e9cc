from typing import Any

from gitslop.cli import rendering
from gitslop.cli.call import Call
from gitslop.cli.command import runs
from gitslop.cli.text import Page, Styled
from gitslop.tracker.tickets import claiming
from gitslop.tracker.tickets.claiming import Started
from gitslop.tracker.views.agents import context


@runs("The agent loop", claiming.start)
def start(call: Call, **given: Any) -> Started:
    def render(page: Page, started: Started) -> None:
        rendering.outcome(page, "Took over" if started.takeover else "Started", started.ticket)
        provisional = "" if started.session.confirmed else ", provisional"
        page.line(Styled(f"Session {started.session.id}{provisional}", "dim"))
        page.line()
        page.block(context.context(call.workspace, started.ticket.id).text)

    return call.emit(claiming.start(call.workspace, **given), render)
