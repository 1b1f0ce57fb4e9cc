"""Finding tickets as the console does: by words and filters together, or as someone types."""

from collections.abc import Sequence

from gitslop.model import ids, slugs
from gitslop.model.events import State
from gitslop.store.waits import LIVE_STATES
from gitslop.tracker import past, search
from gitslop.tracker.operation import reads
from gitslop.tracker.paging import DEFAULT_LIMIT
from gitslop.tracker.reader import Reader
from gitslop.tracker.readiness import Selection
from gitslop.tracker.rows import Row

# At each key press. Beyond the most urgent so many, a name is found by search.
_NAMES_READ = 3000

rows = reads(Reader.rows)


@reads
def find(
    present: Reader,
    words: str | None = None,
    *,
    states: list[State] | None = None,
    labels: list[str] | None = None,
    owner: str | None = None,
    priority: int | None = None,
    parent: str | None = None,
    subtree: str | None = None,
    ready: bool = False,
    blocked: bool = False,
    stale: bool = False,
    awaiting_input: bool = False,
    at: str | None = None,
    limit: int = DEFAULT_LIMIT,
    offset: int = 0,
) -> tuple[Sequence[Row], int]:
    """A page of tickets, and their total. With `words` they are hits, the best first."""
    with past.reading(present, at) as reader:
        chosen = Selection(reader).in_states(states).matching(labels, owner, priority)
        # The search index knows only the present. In the past, words are looked for in names.
        chosen.children_of(parent).subtree_of(subtree).named(words if at else None)
        for wanted, narrow in (
            (ready, chosen.ready),
            (blocked, chosen.blocked),
            (stale, chosen.stale),
            (awaiting_input, chosen.awaiting_input),
        ):
            if wanted:
                narrow()
        if words and not at:
            found = search.among(chosen, words, limit, offset)
            return found.results, found.total
        return chosen.page(limit, offset)


@reads
def suggest(reader: Reader, typed: str, limit: int) -> list[Row]:
    """The ticket so named, those whose id or slug begins so, then those with such a name."""
    start = slugs.normal(typed)
    if not start:
        return reader.select("WHERE state IN (2, 3) ORDER BY active_at DESC LIMIT ?", limit)
    found = reader.rows(reader.candidates(typed)[:limit])
    beginnings = [("slug", start)]
    if ids.TICKET_PREFIX.fullmatch(whole := f"t-{start.removeprefix('t-')}"):
        beginnings.insert(0, ("id", whole))
    for column, text in beginnings:
        clauses = f"WHERE t.{column} BETWEEN ?1 AND ?1 || char(0x10FFFF) LIMIT ?2"
        found += sorted(reader.select(clauses, text, limit), key=lambda row: row.state == "done")
    named = Selection(reader).where(
        f"""t.id IN (SELECT id FROM tickets WHERE state IN (2, 3) UNION ALL
        SELECT * FROM (SELECT id FROM tickets ORDER BY state, priority LIMIT {_NAMES_READ}))"""
    )
    for word in typed.split()[:limit]:
        named.named(word)
    found += named.rows(f"t.state >= {LIVE_STATES}, t.priority", limit)
    return list({row.id: row for row in found}.values())[:limit]
