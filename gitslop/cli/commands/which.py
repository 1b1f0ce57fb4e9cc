from gitslop.cli import rendering
from gitslop.cli.command import renders
from gitslop.cli.text import Page, Styled
from gitslop.tracker.core.describe import counted
from gitslop.tracker.review import links
from gitslop.tracker.review.links import Behind, BehindRange


@renders("Review", links.which)
def which(page: Page, found: Behind | BehindRange) -> None:
    if isinstance(found, BehindRange):
        rendering.rows(page, found.tickets)
        amounts = f"{counted(len(found.tickets), 'ticket')} in {counted(found.commits, 'commit')}"
        page.line(Styled(f"{amounts}, {found.unlinked:,} of them without a ticket.", "dim"))
        return
    page.line(Styled(found.commit.sha[:12], "yellow"), f" {found.commit.subject}")
    rendering.rows(page, found.tickets)
    if not found.tickets:
        page.line("No ticket is linked to it.")
