"""How tickets hang together: the tree and the graph."""

from gitslop.tracker.views import graph as graphs
from gitslop.tracker.views.console import choices, progress
from gitslop.web.display import layers
from gitslop.web.pages.shared import ROWS, badges_of
from gitslop.web.request import Context, Visit

_PARENTS = 10
_NODES = 60
_WHOLE_GRAPH = 1000  # With more live tickets, the graph opens on one of them.
_REACH = 300  # Links followed each way from the focus.


def tree(visit: Visit) -> Context:
    size = ROWS if visit.get("root") else _PARENTS
    forest = progress.forest(visit.workspace, visit.get("root"), **visit.paging(size))
    shown = list(forest.branches)
    for branch in shown:
        shown += branch.children
    marks = badges_of(visit, (branch.ticket for branch in shown))
    return {"forest": forest, "size": size, "badges": marks}


def graph(visit: Visit) -> Context:
    focus = visit.get("focus")
    opening = None if focus else choices.graph_focus(visit.workspace, _WHOLE_GRAPH)
    if centre := focus or opening:
        found, cut = graphs.around(
            visit.workspace, centre, limit=_NODES, reach=_REACH, **visit.filters
        )
    else:
        found, cut = graphs.graph(visit.workspace, limit=_NODES, **visit.filters), False
    # Of siblings that block each other, only the last needs an arrow to their parent.
    parents = {node.id: node.parent for node in found.nodes}
    followed = {e.source for e in found.edges if parents[e.source] == parents[e.target]}
    edges = [e for e in found.edges if e.critical or e.kind != "child" or e.source not in followed]
    # Where there are too many to read, the critical ones stay, and they are drawn on top.
    edges = sorted(edges, key=lambda edge: edge.critical)[-3 * _NODES :]
    linked = {found.focus, *(id for edge in edges for id in (edge.source, edge.target))}
    nodes = sorted((n for n in found.nodes if n.id in linked), key=lambda n: not n.critical)
    pairs = [(edge.source, edge.target) for edge in edges]
    return {
        "graph": found,
        "opening": opening,
        "cut": cut,
        "nodes": nodes,
        "badges": badges_of(visit, nodes),
        "edges": edges,
        "drawing": layers.lay_out([node.id for node in nodes], pairs, found.critical_path),
        "box": (layers.WIDTH, layers.HEIGHT),
    }
