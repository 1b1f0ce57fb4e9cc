"""States, and the commands that move a ticket between them."""

from typing import NamedTuple

from gitslop.errors import Refused
from gitslop.model.events import State

# In the order of listings.
STATES: tuple[State, ...] = ("draft", "open", "in_progress", "review", "done", "dropped")
LIVE: tuple[State, ...] = STATES[:4]
CLOSED: tuple[State, ...] = STATES[4:]
WORKING: tuple[State, ...] = ("in_progress", "review")

# Of states set concurrently, the last in this list shows.
PRECEDENCE: tuple[State, ...] = ("draft", "open", "in_progress", "review", "dropped", "done")


class Move(NamedTuple):
    sources: tuple[State, ...]
    target: State


MOVES = {
    "draft": Move(("open", "draft"), "draft"),
    "undraft": Move(("open", "draft"), "open"),
    "start": Move(("open", "review"), "in_progress"),
    "stop": Move(("in_progress",), "open"),
    "review": Move(WORKING, "review"),
    "approve": Move(("review",), "open"),
    "land": Move(("review",), "done"),
    "done": Move(WORKING, "done"),
    "drop": Move(LIVE, "dropped"),
    "reopen": Move(CLOSED, "open"),
}

_WAY_ON: dict[State, str] = {
    "draft": "undraft",
    "open": "start",
    "in_progress": "review",
    "review": "done",
    "done": "reopen",
    "dropped": "reopen",
}


def target_of(command: str, state: State, handle: str) -> State:
    """The state that the command leads to, or a refusal."""
    move = MOVES[command]
    if state not in move.sources:
        raise Refused(
            f"{handle} is {state}, and `{command}` needs {' or '.join(move.sources)}; "
            f"the next step from here is `git slop {_WAY_ON[state]} {handle}`"
        )
    return move.target
