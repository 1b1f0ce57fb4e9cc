"""States, and the commands that move a ticket between them."""

from typing import NamedTuple

from gitslop.errors import Refused
from gitslop.model.events import State

# In the order of listings.
STATES: tuple[State, ...] = ("draft", "open", "in_progress", "review", "done", "dropped")
LIVE: tuple[State, ...] = STATES[:4]
CLOSED: tuple[State, ...] = STATES[4:]
WORKING: tuple[State, ...] = ("in_progress", "review")

# When clones set different states without seeing each other, the one last in this list wins.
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
    "done": Move(("open", *WORKING), "done"),
    "drop": Move(LIVE, "dropped"),
    "reopen": Move(CLOSED, "open"),
    "takeover": Move(("in_progress",), "in_progress"),  # `start --takeover`
    # A runner's moves, which undo whatever its own agent did to the state.
    "rework": Move(("review",), "in_progress"),
    "restart": Move(STATES, "in_progress"),
    "hand_back": Move(STATES, "open"),
    "set_aside": Move(STATES, "draft"),
}

_BY_HAND = ("draft", "undraft", "start", "stop", "review", "done", "drop", "reopen")

_NEXT_COMMAND: dict[State, str] = {
    "draft": "undraft",
    "open": "start",
    "in_progress": "review",
    "review": "done",
    "done": "reopen",
    "dropped": "reopen",
}


def target_of(command: str, state: State, handle: str) -> State:
    """Return the state that the command leads to. Refuses if it can't start from `state`."""
    move = MOVES[command]
    if state not in move.sources:
        raise Refused(
            f"{handle} is {state}, and `{command}` needs {' or '.join(move.sources)}; "
            f"the next step from here is `git slop {_NEXT_COMMAND[state]} {handle}`"
        )
    return move.target


def moves_from(state: State, has_live_descendants: bool) -> list[State]:
    """Return the other states to which a person can move a ticket."""
    reached = {MOVES[name].target for name in _BY_HAND if state in MOVES[name].sources}
    if state == "open" and has_live_descendants:
        reached.remove("done")
    return [target for target in STATES if target in reached and target != state]
