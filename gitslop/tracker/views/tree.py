"""A ticket's place among its ancestors and descendants."""

from pydantic import Field

from gitslop.model.base import Model
from gitslop.tracker.core.listing import dependencies
from gitslop.tracker.core.listing.paging import page
from gitslop.tracker.core.listing.selection import BY_URGENCY, Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row


class Branch(Row):
    depth: int


class Tree(Model):
    nodes: list[Branch] = Field(description="Its ancestors, itself and its descendants, top down")
    total: int


def tree_of(reader: Reader, ticket_id: str, limit: int) -> Tree:
    """The limit is for the ancestors, and again for the descendants. The nearest are kept."""
    ancestors = [row.id for row in reader.rows(dependencies.ancestors(reader, ticket_id))]
    # In a ring of parents a ticket is both above and below. It is shown above.
    descendants = set(dependencies.descendants(reader, ticket_id)).difference(ancestors)
    chosen = Selection(reader).among(descendants)
    sql = f"SELECT id, parent FROM tickets t WHERE {chosen.condition} ORDER BY state, {BY_URGENCY}"
    children: dict[str, list[str]] = {}
    for id, parent in reader.index.all(sql, *chosen.parameters):
        children.setdefault(parent, []).append(id)
    nearest = list(children.get(ticket_id, ()))
    for id in nearest:
        nearest += children.get(id, ())
    kept = set(page(nearest, limit))

    depths = {id: depth for depth, id in enumerate(reversed(page(ancestors, limit)))}
    unvisited = [(ticket_id, len(depths))]
    while unvisited:
        id, depths[id] = unvisited.pop()
        unvisited += [(c, depths[id] + 1) for c in reversed(children.get(id, ())) if c in kept]
    nodes = [Branch(**vars(row), depth=depths[row.id]) for row in reader.rows(depths)]
    return Tree(nodes=nodes, total=len(ancestors) + 1 + len(descendants))
