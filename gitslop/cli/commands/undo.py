from gitslop.cli import rendering
from gitslop.cli.command import renders
from gitslop.cli.text import Page, Styled
from gitslop.tracker.bulk.undo import Undone, undo
from gitslop.tracker.core.describe import brief

_SHOWN = 50


def _more(page: Page, total: int) -> None:
    if total > _SHOWN:
        page.line(Styled(f"  and {total - _SHOWN:,} more; --json lists all", "dim"))


@renders("Shaping", undo)
def undo_(page: Page, undone: Undone) -> None:
    action = "Would undo" if undone.dry_run else "Undid"
    page.line(f"{action} ", Styled(undone.commit[:12], "yellow"), f" {undone.command}")
    for row in undone.tickets[:_SHOWN]:
        what = f"Restored {brief(', '.join(row.fields))} of" if row.fields else "Dropped"
        rendering.outcome(page, f"  {what}", row)
    _more(page, len(undone.tickets))
    if undone.project:
        page.line(f"  Restored {brief(', '.join(undone.project))} of the project")
    if undone.left:
        page.heading("Left alone")
        for each in undone.left[:_SHOWN]:
            page.line("  ", Styled(each.handle, "cyan"), f": {each.why}")
        _more(page, len(undone.left))
