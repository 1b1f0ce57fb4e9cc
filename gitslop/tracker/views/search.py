"""`search`: the tickets that contain all the given words."""

import sqlite3
from typing import Annotated, Unpack

from gitslop.errors import BadInput
from gitslop.model.arguments import Arg, Limit, Offset
from gitslop.model.text import limits
from gitslop.model.text.words import spans, terms
from gitslop.store.caches import fulltext
from gitslop.tracker.core.listing.filters import Filters, select
from gitslop.tracker.core.listing.ordering import Sort
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, Listing, check_page, page
from gitslop.tracker.core.listing.query import in_order
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.operation import reads

_MOST_TERMS = 100


class Hit(Row):
    snippet: str


class Found(Listing):
    entry_fields = ("results",)

    results: list[Hit]
    total: int


@reads
def search(
    reader: Reader,
    words: Annotated[str, Arg("Words, or parts of words", flag="q")],
    *,
    sort: Sort = None,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
    **filters: Unpack[Filters],
) -> Found:
    """Search all text of tickets and their notes.

    A ticket matches if it holds every word, in any field, note or question. Case and accents don't
    matter, and punctuation is plain text. A ticket's handle, slug or imported id finds it first,
    and matches in the name come next.
    """
    return among(select(reader, filters), words, limit, offset, sort)


def among(chosen: Selection, words: str, limit: int, offset: int, sort: str | None = None) -> Found:
    """Search only the chosen tickets."""
    check_page(limit, offset)
    reader = chosen.reader
    wanted = terms(limits.checked_name(words, "query"))
    if not 0 < len(wanted) <= _MOST_TERMS:
        raise BadInput(f"the query has {len(wanted)} words; give between 1 and {_MOST_TERMS}")

    named = reader.candidates(words.strip())

    def find(db: sqlite3.Connection) -> Found:
        matches = fulltext.Matches(db, wanted)
        first, kept = chosen.keeping(named) if named else [], None
        if chosen.conditions or sort:
            kept = chosen.keeping(matches.ids()) if chosen.conditions else matches.ids()
            total = len({*first, *kept})
        else:
            total = matches.total() + (len(first) - len(matches.ids(first)) if first else 0)
        end = limit and offset + limit
        if kept is not None and sort:
            ranked = in_order(reader, list({*first, *kept}), sort, end)
        else:
            ranked = list(dict.fromkeys([*first, *matches.best(end, kept)]))
        shown = page(ranked, limit, offset)
        plain = {*named, *(() if reader.workspace.is_person else reader.unaccepted(shown))}
        snippets = {id: fulltext.snippet(db, id, wanted) for id in shown if id not in plain}
        hits = [
            Hit(**vars(row), snippet=snippets.get(row.id, row.name)) for row in reader.rows(shown)
        ]
        return Found(results=hits, total=total)

    return fulltext.CACHE.read(reader.workspace.store, reader.view, find)


def marked(text: str, words: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it matches one of the words."""
    wanted = terms(words)
    edges = [0, *(edge for span in spans(text, wanted) for edge in span)] if wanted else [0]
    pieces = (text[start:end] for start, end in zip(edges, [*edges[1:], None], strict=True))
    return [(piece, number % 2 == 1) for number, piece in enumerate(pieces) if piece]
