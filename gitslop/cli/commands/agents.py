from typing import Annotated

from typer import Option

from gitslop.cli.call import Call
from gitslop.tracker import instructions as teaching
from gitslop.tracker.instructions import Instructions


def instructions(
    call: Call,
    role: Annotated[str, Option(metavar="dev|lead|reviewer", help="Whose loop to teach")] = "dev",
) -> Instructions:
    """The project's memory follows them. A team adds its own words for a role, or a role of its
    own, with `git slop remember role:NAME TEXT`.
    """
    found = teaching.instructions(call.workspace, role)
    return call.emit(found, lambda page, found: page.block(found.text))
