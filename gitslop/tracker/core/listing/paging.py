"""Listings: a page of entries with their total, cut further to fit a budget of characters."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar, get_args

from pydantic import Field

from gitslop.errors import BadInput
from gitslop.model.base import Model

T = TypeVar("T")

DEFAULT_LIMIT = 50


def check_page(limit: int, offset: int = 0) -> None:
    if not (0 <= limit < 2**53 and 0 <= offset < 2**53):
        raise BadInput("limit and offset must be 0 or more; a limit of 0 means all")


def page(entries: list[T], limit: int, offset: int = 0) -> list[T]:
    return entries[offset : offset + limit if limit else None]


class Listing(Model):
    # The fields that hold entries, the most important first.
    entry_fields: ClassVar[tuple[str, ...]] = ()

    elided: list[str] = Field(default_factory=list, description="What the budget left out")

    def entry_count(self) -> int:
        return sum(len(getattr(self, name)) for name in self.entry_fields)

    def ticket_ids(self) -> list[str]:
        """For a listing whose entries are tickets, or each have a `ticket`."""
        entries = (entry for name in self.entry_fields for entry in getattr(self, name))
        return [getattr(entry, "ticket", entry).id for entry in entries]

    def cut(self, keep: int) -> Self:
        """A copy with only the `keep` most important entries."""
        dropped = self.entry_count() - keep
        note = f"{dropped} {'entry' if dropped == 1 else 'entries'} left out to fit the budget"
        update: dict[str, object] = {"elided": [note]}
        for name in self.entry_fields:
            entries = getattr(self, name)[:keep]
            update[name] = entries
            keep -= len(entries)
        return self.model_copy(update=update)

    def shortened(self) -> Self | None:
        """A copy with one shortened entry, for when no whole one fits. None if there is none."""
        return None


class Ids(Listing):
    entry_fields = ("ids",)

    ids: list[str]
    total: int


L = TypeVar("L", bound=Listing)


def needs_budget(operation: Callable[..., Any]) -> bool:
    """Whether the operation returns a listing. Fronts apply its `budget`, as they print it."""
    result = operation.__annotations__.get("return")
    result = next(iter(get_args(result)), result)  # Of several kinds, the first is the usual one.
    return isinstance(result, type) and issubclass(result, Listing) and bool(result.entry_fields)


def within(listing: L, budget: int | None, size: Callable[[L], int]) -> L:
    """As much of the listing as fits. With no entries left it is returned even if too long."""
    if budget is not None and budget < 0:
        raise BadInput("the budget must be 0 or more characters")
    if budget is None or not listing.entry_count() or size(listing) <= budget:
        return listing
    counts = range(1, listing.entry_count())
    keep = bisect_left(counts, True, key=lambda n: size(listing.cut(n)) > budget)
    if not keep and (shortened := listing.shortened()) and size(shortened) <= budget:
        return shortened
    return listing.cut(keep)
