import sys
from typing import Any

from gitslop.cli.call import Call
from gitslop.cli.command import runs
from gitslop.cli.text import Page, Styled
from gitslop.tracker.admin import watching
from gitslop.tracker.views.needs import Need


def _line(need: Need) -> str:
    page = Page()
    page.line(
        Styled(need.handle, "cyan"),
        Styled(f"  {need.kind}", "yellow"),
        f"  {need.name}: {need.text}" if need.name else f"  {need.text}",
        Styled(f"  ({need.command})", "dim"),
    )
    return str(page)


@runs("Looking", watching.watch, own_process=True)
def watch(call: Call, **given: Any) -> Need:
    for need in watching.watch(call.workspace, **given):
        if "exec" not in given:
            sys.stdout.write(f"{need.model_dump_json()}\n" if call.json else _line(need))
            sys.stdout.flush()
    raise AssertionError("only an interruption ends it")
