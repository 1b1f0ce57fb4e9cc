import sys
from typing import Annotated, Any

from gitslop.cli.call import Call
from gitslop.cli.command import runs
from gitslop.cli.text import Page, Styled
from gitslop.errors import BadInput
from gitslop.model.arguments import Arg, Budget
from gitslop.model.times import local_time
from gitslop.tracker.core.describe import counted, describe
from gitslop.tracker.views.history import events
from gitslop.tracker.views.history.events import Events


def _render_events(page: Page, found: Events) -> None:
    page.table(
        [
            Styled(local_time(event.at), "dim"),
            Styled(event.id, "dim"),
            Styled(event.handle or "project", "cyan"),
            event.actor.name,
            Styled(event.verb, "yellow"),
            describe(event.payload),
        ]
        for event in found.events
    )


def _render_latest(page: Page, found: Events) -> None:
    _render_events(page, found)
    page.line(Styled(f"{counted(found.total, 'event')}.", "dim"))


def _render_poll(page: Page, found: Events) -> None:
    _render_events(page, found)
    lead = "More are waiting" if found.has_more else "Up to date. Next"
    page.line(Styled(f"{lead}: --poll {found.poll_cursor}", "dim"))


@runs("Looking", events.events)
def events_(
    call: Call,
    cursor: Annotated[str | None, Arg("For --poll: an earlier `poll_cursor`", "[CURSOR]")] = None,
    *,
    poll: Annotated[bool, Arg("Those beyond CURSOR; without one, from the beginning")] = False,
    follow: Annotated[bool, Arg("Go on printing new ones, and fetch every 30 s")] = False,
    budget: Budget = None,
    **given: Any,
) -> Events:
    """List, poll or follow events.

    Without --poll it lists the newest events, with the latest last.

    A cursor rests on a commit of the tracker, so it also yields old events that a merge brought in
    late. With --follow and --json, each line is one document.
    """
    if cursor is not None and not (poll or follow):
        raise BadInput(f"{cursor!r} needs --poll before it, or --ticket if it names a ticket")
    polling, offset = poll or cursor is not None, given.pop("offset")
    if polling and offset:
        raise BadInput("--offset would skip events; pass the last `poll_cursor` to get the next")
    if polling:
        found = events.poll(call.workspace, cursor, **given)
    else:
        found = events.events(call.workspace, offset=offset, **given)
    render = _render_events if follow else _render_poll if polling else _render_latest
    shown = call.emit_listing(found, render, budget)
    if follow:
        sys.stdout.flush()
        for batch in events.follow(call.workspace, shown.poll_cursor, ticket=given.get("ticket")):
            call.emit(batch, render)
            sys.stdout.flush()
    elif not polling:
        call.note_cut(len(shown.events), shown.total, offset)
    return shown
