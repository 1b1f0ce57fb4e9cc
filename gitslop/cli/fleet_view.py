"""What `run` shows: log lines, and on a terminal a live view below them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from gitslop.cli import rendering
from gitslop.cli.text import Page, Piece, Styled
from gitslop.model.events import Usage
from gitslop.tracker.core.describe import counted

if TYPE_CHECKING:
    from rich.live import Live

    from gitslop.runner.fleet.lane import Lane
    from gitslop.runner.fleet.loop import Fleet


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self._live: Live | None = None
        self._printing = threading.Lock()

    @contextmanager
    def live(self) -> Iterator[None]:
        if not self.stream.isatty():
            yield
            return
        from rich.console import Console
        from rich.live import Live

        self._live = Live(console=Console(file=self.stream), auto_refresh=False, transient=True)
        self._live.start()
        try:
            yield
        finally:
            with suppress(OSError):
                self._live.stop()
            self._live = None

    def say(self, text: str) -> None:
        """Print a line, from any thread. A closed pipe mustn't keep tickets from going back."""
        page = Page(self.stream.isatty())
        first, *rest = text.split("\n")
        page.line(Styled(time.strftime("%H:%M:%S "), "dim"), first)
        for line in rest:
            page.line(" " * 9, line)
        with self._printing, suppress(OSError):
            if self._live:
                from rich.text import Text

                self._live.console.print(Text.from_ansi(str(page).rstrip("\n")))
            else:
                self.stream.write(str(page))
                self.stream.flush()

    def show(self, fleet: "Fleet") -> None:
        if self._live:
            from rich.text import Text

            page = Page(self.stream.isatty())
            _draw(page, fleet)
            view = Text.from_ansi(str(page).rstrip("\n"), no_wrap=True, overflow="ellipsis")
            with self._printing, suppress(OSError):
                self._live.update(view, refresh=True)


def _clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def _spending(usage: Usage) -> str:
    tokens = usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
    cost = f"${usage['cost_usd']:.2f}" if "cost_usd" in usage else ""
    return ", ".join(filter(None, [counted(tokens, "token") if tokens else "", cost]))


def _cells(lane: "Lane") -> list[Piece]:
    agent = lane.agent
    return [
        rendering.handle(lane.job.row),
        lane.job.row.name,
        Styled(lane.phase, "yellow"),
        _clock(time.monotonic() - lane.began),
        _spending(lane.used),
        Styled(agent.report.last_line if agent else "", "dim"),
    ]


def _draw(page: Page, fleet: "Fleet") -> None:
    context, survey = fleet.context, fleet.survey
    status = f"{len(fleet.lanes)} of {counted(fleet.agents, 'lane')} busy, {context.provider.name}"
    if spent := context.spending.total:
        status += f", {spent}"
    if context.stopping:
        status += ", stopping"
    elif context.paused:
        status += f", paused for {_clock(context.paused_until - time.time())} by its usage limit"
    page.line()
    page.line(Styled(status, "bold"))
    page.table(map(_cells, fleet.lanes.values()), "  ")
    if survey:
        page.heading(f"Queue: {survey.ready:,} ready")
        rendering.rows(page, survey.next_up, "  ")
    if survey and survey.awaiting_input:
        page.heading(f"Questions waiting on {counted(survey.awaiting_input, 'ticket')}")
        page.table(([rendering.handle(row), text] for row, text in survey.questions), "  ")
