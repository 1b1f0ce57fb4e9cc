"""Output of the commands that take several tickets."""

from collections.abc import Callable
from typing import Any

from gitslop.cli.call import Call, complain
from gitslop.cli.text import Page
from gitslop.tracker.operation import Batch


def emit(call: Call, batch: Batch, render_one: Callable[[Page, Any], None]) -> Batch:
    def render(page: Page, batch: Batch) -> None:
        for outcome in batch.results:
            if outcome.ok:
                render_one(page, outcome.result)

    for outcome in batch.results:
        if not outcome.ok:
            complain("error", "red", f"{outcome.ref}: {outcome.error}")
    call.exit_code = batch.exit_code
    return call.emit(batch, render)
