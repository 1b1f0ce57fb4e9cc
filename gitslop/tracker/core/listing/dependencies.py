"""A ticket's ancestors and descendants, and who still waits for whom.

The nodes and arcs are those of the view `waits`, which store/caches/schema.sql explains.
"""

import json
from collections.abc import Mapping
from typing import NamedTuple

from gitslop.store.caches.conditions import GIVEN
from gitslop.store.caches.hierarchy import with_ancestors, with_descendants
from gitslop.store.caches.waits import Arcs, Node, read_arcs
from gitslop.tracker.core.reader import Reader


def ancestors(reader: Reader, ticket_id: str, limit: int = 0) -> list[str]:
    """The nearest first. The last may be a parent in another tracker, which has no row."""
    return with_ancestors(reader.index.db, [ticket_id], limit=limit + 1 if limit else -1)[1:]


def descendants(reader: Reader, ticket_id: str) -> list[str]:
    """The nearest first."""
    return with_descendants(reader.index.db, [ticket_id])[1:]


def _walk(reader: Reader, start: Node, near: str, far: str, reach: int) -> Arcs:
    """Follow the pending waits breadth first, from `near` to `far`: `reach` arcs, or 0 for all."""
    sql = f"""SELECT {far}, {far}_gate FROM waits
        WHERE {near} = ? AND {near}_gate = ? AND pending LIMIT ?"""
    found: Arcs = {}
    queue = [start]
    for node in queue:
        if node not in found:
            left = reach + 1 - len(queue) if reach else -1
            found[node] = [(id, gate) for id, gate in reader.index.db.execute(sql, (*node, left))]
            queue += found[node]
    return found


def upstream(reader: Reader, ticket_id: str, reach: int = 0) -> Arcs:
    """The ticket and all that it waits for, the nearest first, each with what it waits for."""
    return _walk(reader, (ticket_id, 0), "src", "dst", reach)


def downstream(reader: Reader, ticket_id: str, reach: int = 0) -> Arcs:
    """The ticket and all that waits for it, each with what waits for it."""
    return _walk(reader, (ticket_id, 0), "dst", "src", reach)


def contents(reader: Reader, ticket_id: str) -> tuple[list[str], list[str]]:
    """All that the ticket waits for, and all that it would wait for too if nothing had closed."""
    sql = f"SELECT src, dst, dst_gate, pending FROM waits WHERE src IN {GIVEN} AND src_gate = ?"
    start = (ticket_id, 0)
    pending: Arcs = {}
    reached, level = {start}, {start}
    while level:  # One query for a whole level is quicker than one for each ticket.
        following = set()
        for gate in {gate for _, gate in level}:
            sources = json.dumps([id for id, its_gate in level if its_gate == gate])
            for source, target, target_gate, holds in reader.index.all(sql, sources, gate):
                following.add((target, target_gate))
                if holds:
                    pending.setdefault((source, gate), []).append((target, target_gate))
        level = following - reached
        reached |= level
    walked = [start]
    for node in walked:
        walked += pending.pop(node, ())
    awaited = set(walked) - {start}
    released = reached - awaited - {start}
    return [id for id, gate in awaited if not gate], [id for id, gate in released if not gate]


def predecessors(arcs: Arcs) -> dict[Node, Node]:
    """For each node of a walk but the first, the node from which the walk first came to it."""
    came_from: dict[Node, Node] = {}
    start = next(iter(arcs), None)
    for node, targets in arcs.items():
        for target in targets:
            if target != start:
                came_from.setdefault(target, node)
    return came_from


def everything(reader: Reader) -> Arcs:
    return read_arcs(reader.index.db, "waits WHERE pending")


class Chain(NamedTuple):
    """The longest run of tickets that a node leads to."""

    length: int
    first: str | None


_NO_CHAIN = Chain(0, None)


def longest_chains(arcs: Arcs, rank: Mapping[str, int]) -> dict[Node, Chain]:
    """The longest chain from each node, which stops short of any cycle.

    Only the tickets in `rank` count, and the lower rank wins a tie.
    """

    def through(node: Node) -> Chain:
        chain = chains.get(node)
        if chain is None:
            return _NO_CHAIN
        return Chain(chain.length + 1, node[0]) if not node[1] and node[0] in rank else chain

    def merit(chain: Chain) -> tuple[int, int]:
        return chain.length, -rank[chain.first] if chain.first else 0

    chains: dict[Node, Chain] = {}
    entered: set[Node] = set()
    unvisited = [(node, False) for node in arcs]
    while unvisited:
        node, leaving = unvisited.pop()
        if leaving:
            chains[node] = max(map(through, arcs[node]), key=merit)
        elif node not in entered:
            entered.add(node)
            if targets := arcs.get(node):
                unvisited.append((node, True))
                unvisited += [(target, False) for target in targets if target not in entered]
            else:
                chains[node] = _NO_CHAIN
    return chains


def chain_from(chains: Mapping[Node, Chain], ticket_id: str) -> list[str]:
    found = [ticket_id]
    while following := chains.get((found[-1], 0), _NO_CHAIN).first:
        found.append(following)
    return found
