from functools import partial

from gitslop.cli import rendering
from gitslop.cli.command import renders
from gitslop.cli.text import Page
from gitslop.tracker.core.rows import Row
from gitslop.tracker.tickets import editing


@renders("Shaping", editing.undraft, each=partial(editing.update_each, state="open"))
def undraft(page: Page, row: Row) -> None:
    rendering.outcome(page, "Updated", row)
