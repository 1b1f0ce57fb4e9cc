from gitslop.cli import rendering
from gitslop.cli.command import renders
from gitslop.cli.text import Page
from gitslop.tracker.bridge.requests import opening
from gitslop.tracker.review.submitting import Reviewed


@renders("The agent loop", opening.review)
def review(page: Page, done: Reviewed) -> None:
    rendering.moved(page, "Submitted", done)
    if done.mr:
        page.line(f"Merge request: {done.mr}")
    elif done.open_mr_url:
        page.line(f"Open a merge request: {done.open_mr_url}")
