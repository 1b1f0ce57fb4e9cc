"""Listing things page by page, without losing any that shift between pages meanwhile."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import parse_qsl, urlsplit

from gitslop.forge.client import Query, Reply
from gitslop.forge.interface import OnPage
from gitslop.forge.records import Changes

T = TypeVar("T")
Get = Callable[[Query], Reply]

_SECOND = timedelta(seconds=1)
# A change may show later than the time that it bears. So a listing starts this long before the
# last one did, or less if that would repeat more than `_MOST_REPEATED` items.
_OVERLAP, _LEAST_OVERLAP = 300 * _SECOND, 2 * _SECOND
_MOST_REPEATED = 25


class Page(NamedTuple, Generic[T]):
    rows: list[T]
    has_next: bool
    asked_at: datetime


def pages(get: Get, query: Query, parse: Callable[[Any], list[T]]) -> Iterator[Page[T]]:
    following: Query | None = query
    asked, count = [], 0
    while following is not None and following not in asked:
        asked.append(following)
        reply = get(following)
        rows = reply.read(parse)
        count += len(rows)
        total = reply.response.headers.get("x-total-count", "")
        if link := reply.response.links.get("next"):
            # Only its query is used: a forge behind a proxy may name another host.
            following = dict(parse_qsl(urlsplit(link["url"]).query))
        elif rows and total.isdecimal() and count < int(total):  # Gitea omits some links.
            following = {**query, "page": len(asked) + 1}
        else:
            following = None
        yield Page(rows, following is not None, reply.asked_at)


class Cursor(NamedTuple):
    since: datetime | None
    seen: frozenset[str]  # Digests of the items that a listing from `since` will repeat.

    @classmethod
    def read(cls, text: str | None) -> "Cursor":
        """A cursor that can't be read starts from the beginning."""
        try:
            since, seen = json.loads(text or "")
            return cls(datetime.fromisoformat(since).astimezone(UTC), frozenset(seen))
        except (ValueError, TypeError):
            return cls(None, frozenset())

    def __str__(self) -> str:
        return json.dumps([self.since and self.since.isoformat(), sorted(self.seen)])


def _digest(item: object) -> str:
    return hashlib.sha256(ascii(item).encode()).hexdigest()[:16]


class _Row(NamedTuple, Generic[T]):
    id: int
    updated_at: datetime
    item: T | None  # None for a row that takes up room but isn't wanted.


@dataclass
class Listing(Generic[T]):
    """One listing of issues or comments that takes `since`."""

    get: Get
    query: Query
    parse: Callable[[Any], T | None]
    on_page: OnPage | None
    _found: dict[int, _Row[T]] = field(default_factory=dict)

    def _rows(self, data: Any) -> list[_Row[T]]:
        return [
            _Row(int(each["id"]), datetime.fromisoformat(each["updated_at"]), self.parse(each))
            for each in data
        ]

    def _pages(self, since: datetime | None) -> Iterator[Page[_Row[T]]]:
        start = {"since": f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"} if since else {}
        for page in pages(self.get, {**self.query, **start}, self._rows):
            self._found |= {row.id: row for row in page.rows}
            if self.on_page:
                self.on_page(sum(row.item is not None for row in self._found.values()))
            yield page

    def _collect(self, since: datetime | None) -> datetime:
        """Find all that changed since then, and return the forge's time at the start.

        A deletion moves an item to a page that was read already. In the order of change we avoid
        that by asking for first pages only. Otherwise we list again until nothing more turns up.
        """
        started, known = None, None
        while True:
            remaining = self._pages(since)
            first = next(remaining)
            started = started or first.asked_at
            if not first.has_next:
                return started
            if self.query.get("sort") == "updated" and first.rows:
                later = first.rows[-1].updated_at - _SECOND
                if since is None or later > since:
                    since, known = later, None
                    continue
            for _ in remaining:
                pass
            old = sum(row.updated_at <= started for row in self._found.values())
            if known is not None and old <= known:
                return started
            known = old

    def _next_start(self, started: datetime) -> datetime:
        latest = sorted((row.updated_at for row in self._found.values()), reverse=True)
        beyond = [each + _SECOND for each in latest[_MOST_REPEATED : _MOST_REPEATED + 1]]
        return max([started - _OVERLAP, *beyond])

    def changes(self, text: str | None) -> Changes[T]:
        cursor = Cursor.read(text)
        started = self._collect(cursor.since)
        if self._next_start(started) > started - _LEAST_OVERLAP:
            # Much changed just now. Waiting that out keeps the next listing to one page.
            time.sleep((_LEAST_OVERLAP + _SECOND).total_seconds())
            started = self._collect(started - _LEAST_OVERLAP)
        since = max(self._next_start(started), cursor.since or started - _OVERLAP)
        since = min(since, started - _LEAST_OVERLAP)
        rows = [row for _, row in sorted(self._found.items()) if row.item is not None]
        # Times are whole seconds. What changed in this one may change and change back unnoticed.
        seen = frozenset(_digest(row.item) for row in rows if since <= row.updated_at < started)
        items = [row.item for row in rows if row.item and _digest(row.item) not in cursor.seen]
        return Changes(items, str(Cursor(since, seen)))
