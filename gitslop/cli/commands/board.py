from typing import Annotated, Any

from gitslop.cli import only_ids, rendering
from gitslop.cli.call import Call, complain
from gitslop.cli.command import runs
from gitslop.cli.text import Page
from gitslop.errors import BadInput
from gitslop.model.arguments import Arg
from gitslop.model.text import limits
from gitslop.tracker.bulk import board, board_edits
from gitslop.tracker.bulk.board import Board
from gitslop.tracker.bulk.board_edits import BoardApplied
from gitslop.tracker.core.listing.paging import Ids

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
    if given.pop("ids", False):
        printed = board.board(call.workspace, **{"limit": 0, **given})
        call.emit(Ids(ids=printed.ids, total=printed.total), only_ids.render)
    else:
        printed = call.emit(board.board(call.workspace, **given), _render)
    if printed.shown < printed.total:
        cut = f"showing {printed.shown:,} of {printed.total:,} live tickets"
        complain("note", "dim", f"{cut}; --limit 0 prints all")
    return printed
