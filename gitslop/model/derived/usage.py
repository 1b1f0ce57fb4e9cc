"""Adding up what agents used."""

from collections.abc import Iterable
from typing import Any, Self, cast

from pydantic import Field

from gitslop.model.base import Model
from gitslop.model.events import Event, Usage

# No agent reports so much. One such amount in a log would drown the others in every sum.
_LARGEST_AMOUNT = 1e12

# Input tokens, output tokens, unpriced tokens and dollars, as the index keeps them.
Amounts = tuple[float, float, float, float]


def add(total: Usage, more: Usage) -> Usage:
    amounts: dict[str, Any] = dict(total)
    for key, amount in more.items():
        amounts[key] = round(amounts.get(key, 0) + amount, 6)
    return cast(Usage, amounts)


def recorded_in(events: Iterable[Event]) -> list[Usage]:
    return [event["usage"] for event in events if "usage" in event]


def amounts(attempts: Iterable[Usage]) -> Amounts:
    read = written = unpriced = cost = 0.0
    for used in attempts:
        given = (used.get("input_tokens", 0), used.get("output_tokens", 0), used.get("cost_usd", 0))
        if all(0 <= amount < _LARGEST_AMOUNT for amount in given):
            read, written, cost = read + given[0], written + given[1], cost + given[2]
            unpriced += 0 if "cost_usd" in used else given[0] + given[1]
    return read, written, unpriced, cost


class Spent(Model):
    input_tokens: int
    output_tokens: int
    unpriced_tokens: int = Field(description="Those for which the provider reported no cost")
    cost_usd: float | None = Field(description="Of the other tokens; null if there are none")

    @classmethod
    def from_amounts(cls, summed: Amounts) -> Self | None:
        """Returns None if nothing was spent."""
        read, written, unpriced = map(round, summed[:3])
        cost = abs(round(summed[3], 6))  # The index's subtractions can leave -0.0.
        if not (read or written or cost):
            return None
        return cls(
            input_tokens=read,
            output_tokens=written,
            unpriced_tokens=unpriced,
            cost_usd=cost if cost or unpriced < read + written else None,
        )

    @classmethod
    def of(cls, attempts: Iterable[Usage]) -> Self | None:
        return cls.from_amounts(amounts(attempts))

    def __str__(self) -> str:
        tokens = f"{self.input_tokens + self.output_tokens:,} tokens"
        if self.cost_usd is None:
            return f"{tokens}, no cost reported"
        rest = f" (no cost reported for {self.unpriced_tokens:,} of them)"
        return f"{tokens}, ${self.cost_usd:,.2f}{rest if self.unpriced_tokens else ''}"
