"""`list --duplicates`: the live tickets whose names are nearly that of an older one."""

from pydantic import Field

from gitslop.model.text import similarity
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row

# Each name has two keys, which hold the same words.
_NAMES = """SELECT t.id, t.parent, min(n.name) FROM names n JOIN tickets t ON t.id = n.ticket
    WHERE n.kind = 'words' GROUP BY t.id ORDER BY t.created_at, t.id"""


class Duplicate(Row):
    like: Row = Field(description="The older ticket that it resembles most")
    likeness: float = Field(description="The share of their names' words that both have")


def find(reader: Reader) -> dict[str, tuple[str, float]]:
    """Map each likely duplicate to the older ticket that it resembles most, and their likeness."""
    tickets = reader.index.all(_NAMES)
    found: dict[str, tuple[str, float]] = {}
    for newer, older, likeness in similarity.pairs([key for _, _, key in tickets]):
        (id, parent, _), (other, others_parent, _) = tickets[newer], tickets[older]
        # A step such as "Write the tests" recurs under many parents, and a child echoes its parent.
        is_apart = parent and others_parent and parent != others_parent
        is_family = parent == other or others_parent == id
        if not (is_apart or is_family) and likeness > found.get(id, ("", 0))[1]:
            found[id] = other, likeness
    return found


def paired(reader: Reader, rows: list[Row], found: dict[str, tuple[str, float]]) -> list[Duplicate]:
    older = {row.id: row for row in reader.rows(found[row.id][0] for row in rows)}
    return [
        Duplicate(**vars(row), like=older[found[row.id][0]], likeness=round(found[row.id][1], 2))
        for row in rows
    ]
