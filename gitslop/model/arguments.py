"""How an operation describes an argument to people, so that every front can offer it."""

from dataclasses import dataclass
from typing import Annotated, Literal


@dataclass(frozen=True)
class Arg:
    """Goes in a parameter's `Annotated` type. The command line offers no parameter without one.

    A keyword-only parameter becomes an option there, and any other an argument.
    """

    help: str
    metavar: str | None = None
    # The name of the option or query parameter, if it isn't the parameter's: `label` for `labels`.
    flag: str | None = None
    # What the value `-` reads from stdin: all of the text, or a list with an item on each line.
    stdin: Literal["text", "lines"] | None = None
    within: range | None = None  # The numbers that the command line takes.
    mcp: bool = True  # Whether an MCP tool takes it too.


Ref = Annotated[str, Arg("A ticket's id, handle or slug", "REF")]
OptionalRef = Annotated[str | None, Arg("A ticket's id, handle or slug", "[REF]")]
Note = Annotated[str | None, Arg("A hand-off note; - reads stdin", "TEXT", stdin="text")]
At = Annotated[str | None, Arg("As it was at a time or a tracker commit", "WHEN")]
Limit = Annotated[int, Arg("Show at most this many; 0 for all", "N")]
Offset = Annotated[int, Arg("Skip this many first", "N")]
Budget = Annotated[int | None, Arg("Keep the output within N characters", "N")]
