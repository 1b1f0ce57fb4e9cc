from typing import Annotated, Any

from gitslop.cli import rendering
from gitslop.cli.call import Call, complain
from gitslop.cli.command import emit, runs
from gitslop.cli.text import Page
from gitslop.errors import BadInput
from gitslop.model.arguments import Arg
from gitslop.model.text import limits
from gitslop.tracker.bulk import board, board_edits
from gitslop.tracker.bulk.board import Board
from gitslop.tracker.bulk.board_edits import BoardApplied

_STYLES = {"#": "bold", "##": "bold", "###": "cyan", "<!--": "dim"}


def _render(page: Page, printed: Board) -> None:
    for line in printed.text.removesuffix("\n").split("\n"):
        page.block(line, style=_STYLES.get(line.partition(" ")[0], ""))


def _render_applied(page: Page, applied: BoardApplied) -> None:
    for name, rows in applied:
        for row in rows:
            rendering.outcome(page, name.capitalize(), row)
    if not (applied.created or applied.updated or applied.moved):
        page.line("Nothing was changed.")


@runs("Shaping", board.board)
def board_(
    call: Call,
    *,
    apply: Annotated[
        str | None, Arg("Record the edits to this board; - reads stdin", "FILE")
    ] = None,
    **given: Any,
) -> Board | BoardApplied:
    """Print live work as a Markdown board, or apply edits to one.

    Save the board, then add blocks, change fields and text, or move blocks to other sections.
    --apply writes only what you changed, all of it or nothing. Deleting a block changes nothing.
    """
    if apply is not None:
        if given.keys() - {"limit"}:
            raise BadInput("--apply records the whole file; filter when you print the board")
        text = call.file(apply, limits.LOG_READ_BYTES)
        return call.emit(board_edits.apply_board(call.workspace, text), _render_applied)
    printed = emit(call, board.board, given, _render)
    if isinstance(printed, Board) and printed.shown < printed.total:
        cut = f"showing {printed.shown:,} of {printed.total:,} live tickets"
        complain("note", "dim", f"{cut}; --limit 0 prints all")
    return printed
