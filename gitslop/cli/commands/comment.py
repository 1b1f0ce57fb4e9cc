from gitslop.cli import rendering
from gitslop.cli.command import renders
from gitslop.cli.text import Page, Styled
from gitslop.tracker.tickets import comments


@renders("Shaping", comments.comment)
def comment(page: Page, commented: comments.Commented) -> None:
    rendering.outcome(page, "Commented on", commented.ticket)
    if commented.worker:
        page.line(Styled(f"{commented.worker} sees it with their next command on it.", "dim"))
