"""How far the work has come: over time, and under each parent."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from gitslop.model import times
from gitslop.model.base import Model
from gitslop.store.caches.conditions import AT_WORK, IS_CLOSED, state_in
from gitslop.tracker.core.listing.selection import BY_URGENCY, Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.operation import reads

_POINTS = 96
_HOUR = len("2027-03-01T14")

_CHILDREN_SHOWN = 6
_DEPTH_SHOWN = 4
_ROWS_SHOWN = 100
_A_CHILD = "SELECT 1 FROM tickets WHERE parent = ? LIMIT 1"
_PARENTS_FROM = """WITH RECURSIVE down (id) AS (SELECT ? UNION
    SELECT c.id FROM down JOIN tickets c ON c.parent = down.id
    WHERE c.id IN (SELECT parent FROM families)) SELECT id FROM down"""


class Point(NamedTuple):
    at: str
    open: int
    closed: int


class Trend(Model):
    days: int
    points: list[Point]


@reads
def trend(reader: Reader, spans: Sequence[int]) -> Trend:
    """Open and closed tickets over time. Takes the first span of days that covers all tickets.

    A ticket counts as closed from its last close, so one that was reopened was open all along.
    """
    index = reader.index
    first = index.value("SELECT hour FROM hours WHERE created > 0 ORDER BY hour LIMIT 1") or "~"
    days = next((days for days in spans if times.ago(timedelta(days)) < first), spans[-1])
    made = Selection(reader).total()
    closed = Selection(reader).where(f"t.{IS_CLOSED}", tallied=True).total()
    now, step = times.clock(), timedelta(hours=max(days * 24 // _POINTS, 1))
    points, counted_from = [Point(times.to_text(now), made - closed, closed)], "~"
    # From the present backwards, so that the cost follows the span and not the tracker's age.
    moment = now.replace(minute=0, second=0, microsecond=0) + timedelta(hours=1) - step
    while moment >= now - timedelta(days) - step:
        at = times.to_text(moment)
        sql = "SELECT total(created), total(closed) FROM hours WHERE hour >= ? AND hour < ?"
        made_since, closed_since = index.all(sql, at[:_HOUR], counted_from)[0]
        made, closed = made - int(made_since), closed - int(closed_since)
        points.append(Point(at, made - closed, closed))
        moment, counted_from = moment - step, at[:_HOUR]
    return Trend(days=days, points=points[::-1])


class Subtree(Model):
    id: str
    ticket: Row | None  # None for a parent in another tracker.
    link: str | None
    below: int  # Tickets at any depth.
    closed: int
    dropped: int  # Of the closed ones.
    child_count: int
    children: list["Subtree"]


class Forest(Model):
    root: Subtree | None
    branches: list[Subtree]
    total: int


class _Families:
    """For each parent from `root` down, or for all: its children, descendants and closed ones."""

    def __init__(self, reader: Reader, root: str | None) -> None:
        within, given = (f"WHERE parent IN ({_PARENTS_FROM})", [root]) if root else ("", [])
        found = reader.index.all(
            f"""SELECT f.parent, t.parent, size, closed, dropped FROM (
                SELECT parent, sum(tickets) size, sum(tickets * ({IS_CLOSED})) closed,
                    sum(tickets * ({state_in("dropped")})) dropped
                FROM families {within} GROUP BY parent HAVING size > 0) f
            LEFT JOIN tickets t ON t.id = f.parent
            ORDER BY coalesce(t.{IS_CLOSED}, size = closed), size = closed,
                t.priority, t.created_at DESC""",
            *given,
        )
        self.settings = reader.settings
        self.children = {each[0]: each[2] for each in found}
        self.below = dict(self.children)
        self.closed = {each[0]: each[3] for each in found}
        self.dropped = {each[0]: each[4] for each in found}
        above = {each[0]: each[1] for each in found if each[1] in self.children}
        unsummed = Counter(above.values())
        summed = [id for id in above if not unsummed[id]]
        for id in summed:
            parent = above.pop(id)
            for counts in (self.below, self.closed, self.dropped):
                counts[parent] += counts[id]
            unsummed[parent] -= 1
            if parent in above and not unsummed[parent]:
                summed.append(parent)
        # Parents that merges left in a ring were never summed, and so stand at the top too.
        nested = set(summed)
        self.tops = [id for id in self.children if id not in nested]

    def branch(self, id: str, ticket: Row | None) -> Subtree:
        return Subtree(
            id=id,
            ticket=ticket,
            link=None if ticket else self.settings.link(id),
            below=self.below.get(id, 0),
            closed=self.closed.get(id, 0),
            dropped=self.dropped.get(id, 0),
            child_count=self.children.get(id, 0),
            children=[],
        )


@reads
def forest(reader: Reader, root: str | None = None, *, limit: int, offset: int = 0) -> Forest:
    """The topmost parents, unfinished ones first, or the children of `root`.

    Unfinished branches hold their first children, a level at a time, until a page is full.
    """
    # A parent that this tracker lacks still has its children.
    if root is not None and not reader.index.all(_A_CHILD, root):
        root = reader.resolve_parent(root)
    families = _Families(reader, root)

    def branches(wanted: list[str]) -> list[Subtree]:
        rows = {row.id: row for row in reader.rows(wanted)}
        return [families.branch(id, rows.get(id)) for id in wanted]

    def children(parent: str, limit: int, offset: int = 0) -> list[Subtree]:
        chosen = Selection(reader).where("t.parent = ?", parent)
        rows = chosen.rows(f"NOT t.{AT_WORK}, t.state, {BY_URGENCY}", limit, offset)
        return [families.branch(row.id, row) for row in rows]

    if root is None:
        top, listed = None, branches(families.tops[offset : offset + limit])
    else:
        (top,) = branches([root])
        listed = children(top.id, limit, offset)
    level, room = listed, _ROWS_SHOWN - len(listed)
    for _ in range(_DEPTH_SHOWN):
        for branch in level:
            if branch.closed < branch.below and room > 0:
                branch.children = children(branch.id, _CHILDREN_SHOWN)
                room -= len(branch.children)
        level = [child for branch in level for child in branch.children]
    return Forest(root=top, branches=listed, total=top.child_count if top else len(families.tops))
