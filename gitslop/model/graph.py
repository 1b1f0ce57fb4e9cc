"""Rules over the dependency graph. Every walk here is iterative, and survives cycles."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Hold(NamedTuple):
    """What keeps a ticket, or all below it, from being worked on."""

    blocked: bool
    defer_until: str  # Empty when it isn't deferred.


FREE = Hold(False, "")


def inherited(
    parents: Mapping[str, str | None], imposed: Mapping[str, Hold]
) -> Callable[[str | None], Hold]:
    """A function from a parent to the hold that it and its ancestors impose on its children."""
    known: dict[str | None, Hold] = {None: FREE}

    def combined(holds: Iterable[Hold]) -> Hold:
        blocked, defer_until = zip(*holds, strict=True)
        return Hold(any(blocked), max(defer_until))

    def through(parent: str | None) -> Hold:
        if parent in known:
            return known[parent]
        path: dict[str, None] = {}
        while parent is not None and parent not in known and parent not in path:
            path[parent] = None
            parent = parents.get(parent)
        ancestors = list(path)
        if parent in path:
            ring = ancestors[ancestors.index(parent) :]
            hold = combined(imposed.get(member, FREE) for member in ring)
        else:
            hold = known[parent]
        for ancestor in reversed(ancestors):
            if ancestor in imposed:
                hold = combined((hold, imposed[ancestor]))
            known[ancestor] = hold
        return hold

    return through


def _reach(
    starts: Iterable[Node], neighbours: Callable[[Node], list[Node]], found: dict[Node, list[Node]]
) -> Iterator[None]:
    unvisited = list(starts)
    while unvisited:
        node = unvisited.pop()
        if node not in found:
            found[node] = neighbours(node)
            unvisited += found[node]
            yield


def around(
    starts: list[Node],
    successors: Callable[[Node], list[Node]],
    predecessors: Callable[[Node], list[Node]],
) -> dict[Node, list[Node]]:
    """A part of the graph that holds every cycle through `starts`.

    It walks both ways in step and takes the side that ends first, so that extending a long chain
    doesn't cost the chain's length.
    """
    ahead: dict[Node, list[Node]] = {}
    behind: dict[Node, list[Node]] = {}
    backwards = _reach(starts, predecessors, behind)
    for _ in _reach(starts, successors, ahead):
        if next(backwards, True):
            flipped: dict[Node, list[Node]] = {}
            for node, sources in behind.items():
                for source in sources:
                    flipped.setdefault(source, []).append(node)
            return flipped
    return ahead


def tangles(arcs: Mapping[Node, list[Node]]) -> Iterator[set[Node]]:
    """Each largest set of nodes that all wait for each other, by Tarjan's algorithm."""
    order: dict[Node, int] = {}
    low: dict[Node, int] = {}
    pending: list[Node] = []
    for root in arcs:
        if root in order:
            continue
        path = [(root, iter(arcs[root]))]
        order[root] = low[root] = len(order)
        pending.append(root)
        while path:
            node, targets = path[-1]
            for target in targets:
                if target in low:
                    low[node] = min(low[node], order[target])
                elif target not in order and target in arcs:
                    order[target] = low[target] = len(order)
                    pending.append(target)
                    path.append((target, iter(arcs[target])))
                    break
            else:
                path.pop()
                if low[node] < order[node]:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
                    continue
                members = set()
                while node in low:
                    members.add(pending[-1])
                    del low[pending.pop()]
                if len(members) > 1 or node in arcs[node]:
                    yield members


def shortest_cycle(arcs: Mapping[Node, list[Node]], start: Node, second: Node) -> list[Node]:
    """The nodes of the shortest cycle that begins with this arc, which must lie on one."""
    came_from = {second: start}
    queue = [second]
    for node in queue:
        for target in arcs.get(node, ()):
            if target not in came_from:
                came_from[target] = node
                queue.append(target)
    cycle = []
    node = came_from[start]
    while node != start:
        cycle.append(node)
        node = came_from[node]
    return [start, *reversed(cycle)]
