from typing import Annotated

from typer import Option

from gitslop.cli.call import Call
from gitslop.cli.commands.ending import moved
from gitslop.cli.options import Ref
from gitslop.tracker import review as reviewing
from gitslop.tracker.ending import Moved


def review(
    call: Call,
    ref: Ref,
    mr: Annotated[str | None, Option(metavar="URL", help="The merge request")] = None,
) -> Moved:
    return call.emit(reviewing.review(call.workspace, ref, mr=mr), moved("Submitted"))
