"""Pieces of SQL for queries on the index, which stores a state as a number.

A condition begins with its column, so `f"t.{IS_LIVE}"` names the table too. SQLite uses a partial
index only for a query that spells the index's condition alike, as `AT_WORK` and `IS_CLOSED` do.
"""

from gitslop.model import lifecycle
from gitslop.model.events import State


def number(state: State) -> int:
    return lifecycle.STATES.index(state)


def state_in(*states: State) -> str:
    numbers = tuple(map(number, states))
    return f"state = {numbers[0]}" if len(numbers) == 1 else f"state IN {numbers}"


IS_LIVE = f"state < {len(lifecycle.LIVE)}"
IS_CLOSED = f"state >= {len(lifecycle.LIVE)}"
IS_OPEN = state_in("open")
IN_REVIEW = state_in("review")
AT_WORK = state_in(*lifecycle.WORKING)

# Stands for a list that is passed as one JSON parameter.
GIVEN = "(SELECT value FROM json_each(?))"

# The columns by which the table `tally` counts tickets, and the same for use in a trigger.
_TALLIED = (
    *("state", "priority", "owner", "worker", "type"),
    *("has_open_question", "blocked", "has_live_descendants", "defer_until"),
)
TALLIED = ", ".join(_TALLIED)
OLD_TALLIED, NEW_TALLIED = (
    ", ".join(f"ifnull({row}.{column}, '')" for column in _TALLIED) for row in ("old", "new")
)
# An index that ends with these lets a listing filter on them without reading the rows.
FILTERED = "label_keys, meta_keys, owner, worker, type, due, updated_at"
