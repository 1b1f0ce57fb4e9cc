from typing import Any

from gitslop.cli.call import Call
from gitslop.cli.command import runs
from gitslop.cli.text import Page
from gitslop.tracker.views.agents.context import Pack, context


def _render(page: Page, pack: Pack) -> None:
    # If the pack was cut, its last line says so. The caller prints that note for every listing.
    text = pack.text.rpartition("\n")[0] if pack.elided else pack.text
    for line in text.split("\n") if text else ():
        page.block(line.removesuffix("\r"), style="bold" if line.startswith("#") else "")


@runs("The agent loop", context)
def context_(call: Call, **given: Any) -> Pack:
    # The budget is applied again, because JSON is longer than the pack's text.
    return call.emit_listing(context(call.workspace, **given), _render, given.get("budget"))
