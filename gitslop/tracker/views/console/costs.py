"""What agents' work has cost, in all and by ticket."""

from typing import NamedTuple

from gitslop.model.derived.usage import Spent
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.operation import reads

_AMOUNTS = ("input_tokens", "output_tokens", "unpriced_tokens", "cost_usd")
# The index `by_cost` has this condition.
_USED = "FROM tickets WHERE input_tokens + output_tokens + cost_usd > 0"


class Costs(NamedTuple):
    usage: Spent | None
    tickets: list[tuple[Row, Spent | None]]  # The dearest first.
    total: int


@reads
def costs(reader: Reader, *, limit: int, offset: int) -> Costs:
    sums = ", ".join(f"total({name})" for name in _AMOUNTS)
    ((total, *summed),) = reader.index.all(f"SELECT count(*), {sums} {_USED}")
    sql = f"""SELECT id, {", ".join(_AMOUNTS)} {_USED}
        ORDER BY cost_usd DESC, input_tokens DESC LIMIT ? OFFSET ?"""
    spent = {
        id: Spent.from_amounts(tuple(each)) for id, *each in reader.index.all(sql, limit, offset)
    }
    listed = [(row, spent[row.id]) for row in reader.rows(spent)]
    return Costs(Spent.from_amounts(tuple(summed)), listed, total)
