from gitslop.cli import rendering
from gitslop.cli.command import renders
from gitslop.cli.text import Page
from gitslop.tracker.tickets import closing


@renders("The agent loop", closing.stop, each=closing.stop_each)
def stop(page: Page, moved: closing.Moved) -> None:
    rendering.moved(page, "Stopped", moved)
