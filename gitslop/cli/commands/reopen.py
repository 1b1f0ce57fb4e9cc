from gitslop.cli import rendering
from gitslop.cli.command import renders
from gitslop.cli.text import Page
from gitslop.tracker.core.rows import Row
from gitslop.tracker.tickets import closing


@renders("Shaping", closing.reopen, each=closing.reopen_each)
def reopen(page: Page, row: Row) -> None:
    rendering.outcome(page, "Reopened", row)
