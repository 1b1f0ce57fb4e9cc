"""A dependency graph laid out in columns, each ticket to the right of those that block it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

WIDTH, HEIGHT = 216, 96
_PITCH, _GAP, _TRACK, _MARGIN = WIDTH + 56, 14, 2, 16
# An arrow that spans more columns gets no track of its own, and passes behind the boxes.
_LONGEST_ROUTED = 8

Edge = tuple[str, str]  # A blocker, and the ticket that waits for it.


class Drawing(NamedTuple):
    width: int
    height: int
    corners: dict[str, tuple[int, int]]
    paths: dict[Edge, str]


@dataclass(eq=False)
class _Slot:
    """A ticket's box, or the track in which an arrow crosses a column."""

    column: int
    height: int
    y: float = 0  # Of its middle.
    before: list["_Slot"] = field(default_factory=list)
    after: list["_Slot"] = field(default_factory=list)


def _columns(nodes: Sequence[str], edges: Iterable[Edge]) -> dict[str, int]:
    blockers: dict[str, list[str]] = {node: [] for node in nodes}
    for blocker, waiting in edges:
        blockers[waiting].append(blocker)
    while True:
        try:
            order = list(TopologicalSorter(blockers).static_order())
            break
        except CycleError as error:  # One of its arrows will point backwards.
            blocker, waiting = error.args[1][-2:]
            blockers[waiting].remove(blocker)
    column: dict[str, int] = {}
    for node in order:
        column[node] = max((column[blocker] + 1 for blocker in blockers[node]), default=0)
    # A ticket that waits for nothing stands next to the first that needs it.
    for node in (node for node in nodes if not blockers[node]):
        needed_at = (column[other] for other in nodes if node in blockers[other])
        column[node] = min(needed_at, default=1) - 1
    return column


def _groups(slots: Iterable[_Slot]) -> Iterable[list[_Slot]]:
    seen: set[_Slot] = set()
    for first in slots:
        if first not in seen:
            group = [first]
            seen.add(first)
            for slot in group:
                fresh = [
                    each for each in dict.fromkeys(slot.before + slot.after) if each not in seen
                ]
                seen.update(fresh)
                group += fresh
            yield group


def _stack(group: list[_Slot], spine: set[_Slot], top: float) -> float:
    """Put each slot level with its neighbours where there is room. Returns the group's bottom."""
    columns: dict[int, list[_Slot]] = {}
    for slot in sorted(group, key=lambda slot: slot.column):
        columns.setdefault(slot.column, []).append(slot)
    forwards = list(columns.values())
    for side, sweep in (("before", forwards), ("after", forwards[::-1]), ("before", forwards)):
        for column in sweep:
            for slot in column:
                neighbours = getattr(slot, side) or slot.before or slot.after
                slot.y = fmean([each.y for each in neighbours] or [0])
            column.sort(key=lambda slot: (slot not in spine, slot.y))
            free = top
            for slot in column:
                # Packed until the last sweep, so that nothing drifts downwards.
                slot.y = free + max(slot.height, HEIGHT * (free == top)) / 2
                free = slot.y + slot.height / 2 + _GAP
    for column in forwards[1:]:
        free = top
        for slot in column:
            level = min((each.y for each in slot.before), default=0) if slot not in spine else 0
            slot.y = max(slot.y, level, free + slot.height / 2)
            free = slot.y + slot.height / 2 + _GAP
    return max(slot.y + slot.height / 2 for slot in group)


def _left(slot: _Slot) -> int:
    return _MARGIN + slot.column * _PITCH


def _path(route: list[_Slot]) -> str:
    bend = (_PITCH - WIDTH) // 2
    steps = []
    for start, end in pairwise(route):
        x, to = _left(start) + WIDTH, _left(end)
        steps.append(
            f"{x} {start.y:.0f}C{x + bend} {start.y:.0f} {to - bend} {end.y:.0f} {to} {end.y:.0f}"
        )
    return "M" + "L".join(steps)


def lay_out(nodes: Sequence[str], edges: Sequence[Edge], spine: Sequence[str] = ()) -> Drawing:
    """Connected tickets stand together, in the order given. `spine` runs along their top."""
    boxes = {node: _Slot(column, HEIGHT) for node, column in _columns(nodes, edges).items()}
    routes = {}
    for blocker, waiting in edges:
        start, end = boxes[blocker], boxes[waiting]
        crossed = range(start.column + 1, end.column)
        tracks = [_Slot(column, _TRACK) for column in crossed if len(crossed) < _LONGEST_ROUTED]
        routes[blocker, waiting] = route = [start, *tracks, end]
        for earlier, later in pairwise(route):
            earlier.after.append(later)
            later.before.append(earlier)
    bottom = float(_MARGIN - 2 * _GAP)
    on_spine = {boxes[node] for node in spine if node in boxes}
    for group in _groups(boxes[node] for node in nodes):
        bottom = _stack(group, on_spine, bottom + 2 * _GAP)
    return Drawing(
        width=max(map(_left, boxes.values()), default=0) + WIDTH + _MARGIN,
        height=round(bottom) + _MARGIN,
        corners={node: (_left(boxes[node]), round(boxes[node].y) - HEIGHT // 2) for node in nodes},
        paths={edge: _path(route) for edge, route in routes.items()},
    )
