"""`graph`: the dependencies between live tickets, and the longest chain of them."""

from collections.abc import Container, Iterable
from itertools import pairwise
from operator import attrgetter
from typing import Literal, Unpack

from pydantic import Field

from gitslop.model import lifecycle
from gitslop.model.arguments import OptionalRef
from gitslop.model.base import Model
from gitslop.store.caches.waits import Arcs, Node
from gitslop.tracker.core.listing import dependencies
from gitslop.tracker.core.listing.filters import Filters, in_use, select
from gitslop.tracker.core.listing.ordering import Sort
from gitslop.tracker.core.listing.paging import check_page, page
from gitslop.tracker.core.listing.query import in_order
from gitslop.tracker.core.listing.selection import BY_URGENCY, Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.operation import reads
from gitslop.tracker.views.why import root_causes


class Vertex(Row):
    layer: int = Field(description="How many tickets must be finished before it, one by one")
    ready: bool
    critical: bool


class Edge(Model):
    """`source` must be finished before `target`. `inherited` is a wait through an ancestor."""

    source: str
    target: str
    kind: Literal["blocks", "child", "inherited"]
    critical: bool


class Graph(Model):
    focus: str | None
    nodes: list[Vertex]
    edges: list[Edge]
    unreadable: list[Edge] = Field(description="With a focus: from blockers that can't be read")
    critical_path: list[str] = Field(description="In full, even where `nodes` is cut")
    total: int


_LAYER = attrgetter("layer")
Pair = tuple[str, str]  # A ticket, and one that waits for it.


@reads
def graph(
    reader: Reader,
    ref: OptionalRef = None,
    *,
    sort: Sort = None,
    limit: int = 0,
    **filters: Unpack[Filters],
) -> Graph:
    """Draw the dependencies and the critical path.

    It draws the live tickets; with REF, only what that one waits for and what waits for it. The
    critical path is the longest chain of tickets that must be finished one after another. --sort
    orders the tickets that have as many before them.
    """
    check_page(limit)
    if ref is None:
        found = _graph(reader, None, dependencies.everything(reader), {}, limit, filters)
    else:
        found = _around(reader, ref, limit=limit, reach=0, **filters)[0]
    nodes = {node.id: node for node in found.nodes}
    found.nodes = sorted((nodes[id] for id in in_order(reader, [*nodes], sort)), key=_LAYER)
    return found


def _around(
    reader: Reader, ref: str, *, limit: int, reach: int, **filters: Unpack[Filters]
) -> tuple[Graph, bool]:
    """The graph within `reach` links each way of a ticket, and whether there may be more."""
    focus = reader.find(ref).id
    earlier = dependencies.upstream(reader, focus, reach)
    later = dependencies.downstream(reader, focus, reach)
    cut = any(0 < reach <= sum(map(len, arcs.values())) for arcs in (earlier, later))
    return _graph(reader, focus, earlier, later, limit, filters), cut


around = reads(_around)


def _trails(reader: Reader, earlier: Arcs, live: Container[str]) -> tuple[list[Pair], list[Pair]]:
    """The links by which `why` gets from the first ticket of a walk upstream to its root causes.

    First those to a blocker or descendant. Then those to an ancestor that is a cause itself, as a
    deferred one is.
    """
    causes = set(root_causes(reader, earlier).values())
    last_drawn: dict[Node, str] = {}
    waits, ancestors = [], []
    for node, before in dependencies.predecessors(earlier).items():
        id, gate = node
        last_drawn[node] = last = last_drawn.get(before, before[0])
        if not gate and (id in live or node in causes):
            waits.append((id, last))
            last_drawn[node] = id
        elif node in causes and id != last:
            ancestors.append((last, id))
    return waits, ancestors


def _nearest(starts: Iterable[str], pairs: Iterable[Pair]) -> list[str]:
    """The tickets in the pairs, in order of their distance from the starting ones."""
    neighbours: dict[str, list[str]] = {}
    for one, other in pairs:
        neighbours.setdefault(one, []).append(other)
        neighbours.setdefault(other, []).append(one)
    found = list(starts)
    for ticket_id in found:
        found += neighbours.pop(ticket_id, ())
    return list(dict.fromkeys([*found, *neighbours]))


def _graph(
    reader: Reader, focus: str | None, arcs: Arcs, later: Arcs, limit: int, filters: Filters
) -> Graph:
    """Filters and the limit only hide tickets. Layers and the critical path are those of them all.

    The limit keeps the tickets nearest to the focus, or else to the critical path.
    """
    live = Selection(reader).in_states(lifecycle.LIVE)
    if focus:
        live.among({id for id, gate in (*arcs, *later) if not gate})
    rank = {id: place for place, id in enumerate(live.ids(BY_URGENCY))}
    waits, ancestors = _trails(reader, arcs, rank) if focus else ([], [])
    if focus:
        rank.setdefault(focus, len(rank))
    for node, waiting in later.items():
        for each in waiting:
            arcs.setdefault(each, []).append(node)
    direct = dict.fromkeys(
        (source, target)
        for (target, gate), sources in arcs.items()
        if not gate and target in rank
        for source, source_gate in sources
        if not source_gate
    )
    for below, ancestor in ancestors:
        arcs.setdefault((ancestor, 0), []).append((below, 0))

    chains = dependencies.longest_chains(arcs, rank)
    drawn = dict.fromkeys([*rank, *(ancestor for _, ancestor in ancestors)])
    layers = {id: chain.length for (id, gate), chain in chains.items() if not gate and id in drawn}
    last = focus or max(layers, key=lambda id: (layers[id], -rank[id]), default=None)
    path = dependencies.chain_from(chains, last)[::-1] if last else []
    if focus:
        onward = dependencies.chain_from(dependencies.longest_chains(later, rank), focus)
        path = list(dict.fromkeys([*path, *onward]))
    path = path if len(path) > 1 else []

    implied = ((first, id) for id in layers if (first := chains[id, 0].first))
    steps = dict.fromkeys(pairwise(path))
    links = dict.fromkeys([*direct, *implied, *steps, *waits, *ancestors])
    pairs = [pair for pair in links if pair[0] in rank]
    kept = list(drawn)
    if in_use(filters):
        passing = {focus, *select(reader, filters).keeping(kept)}
        kept = [id for id in kept if id in passing]
    total, wanted = len(kept), set(kept)
    if 0 < limit < total:
        nearest = dict.fromkeys([*_nearest([focus] if focus else path, pairs), *kept])
        kept = page([id for id in nearest if id in wanted], limit)

    rows = {row.id: row for row in reader.rows(kept)}
    ready, critical = set(Selection(reader).ready().keeping(kept)), set(path)
    order = sorted(rows, key=lambda id: (layers.get(id, 0), rank.get(id, len(rank))))

    def edge(source: str, target: str) -> Edge:
        is_child = source in rows and rows[source].parent == target
        return Edge(
            source=source,
            target=target,
            kind="child" if is_child else "blocks" if (source, target) in direct else "inherited",
            critical=(source, target) in steps,
        )

    return Graph(
        focus=focus,
        nodes=[
            Vertex(
                **vars(rows[id]),
                layer=layers.get(id, 0),
                ready=id in ready,
                critical=id in critical,
            )
            for id in order
        ],
        edges=[edge(*pair) for pair in sorted(p for p in pairs if p[0] in rows and p[1] in rows)],
        unreadable=[edge(*pair) for pair in waits if pair[0] not in drawn and pair[1] in rows],
        critical_path=path,
        total=total,
    )
