from typing import Annotated

from typer import Argument

from gitslop.cli.call import Call
from gitslop.cli.text import Page, Styled
from gitslop.model import ids
from gitslop.tracker import redacting
from gitslop.tracker.redacting import Redacted


def _render(page: Page, done: Redacted) -> None:
    page.line(f"Redacted {', '.join(done.redacted)} of ", Styled(ids.handle(done.ticket), "cyan"))
    if done.was_published:
        page.line("Published history keeps the text, so a secret must still be changed.")
    else:
        page.line("It was never published, and no commit that will be holds it.")
        page.line("If it reached published history some other way, a secret must still be changed.")


def redact(
    call: Call,
    event: Annotated[
        str, Argument(metavar="EVENT", help="An id from `git slop events`, or a unique prefix")
    ],
) -> Redacted:
    """The text goes from every view and export, and from other clones as they sync. Commits that
    aren't published yet are rebuilt without it. Published history keeps it, so a secret must
    still be changed.
    """
    return call.emit(redacting.redact(call.workspace, event), _render)
