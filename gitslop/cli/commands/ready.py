from gitslop.cli import rendering
from gitslop.cli.command import renders
from gitslop.cli.text import Page, Styled
from gitslop.tracker.core.describe import counted
from gitslop.tracker.views import listing
from gitslop.tracker.views.listing import Ready


@renders("The agent loop", listing.ready)
def ready(page: Page, found: Ready) -> None:
    rendering.rows(page, found.ready)
    where = f" in the scope {found.scope}" if found.scope else ""
    page.line(Styled(f"{counted(found.total, 'ticket')} ready{where}.", "dim"))
    if found.resumable:
        page.heading(f"Stale, to resume with `git slop start --takeover` ({found.resumable_total})")
        rendering.rows(page, found.resumable)
    rendering.freshness(page, found.last_fetch_at)
