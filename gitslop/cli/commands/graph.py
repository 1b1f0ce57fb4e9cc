from collections.abc import Iterator
from typing import Annotated, Any, Literal

from gitslop.cli import diagrams, only_ids, rendering
from gitslop.cli.call import Call, complain
from gitslop.cli.command import runs
from gitslop.cli.layout import DEEPEST, branches
from gitslop.cli.text import Page, Styled
from gitslop.model.arguments import Arg
from gitslop.tracker.core.describe import counted
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, Ids
from gitslop.tracker.views import graph as graphing
from gitslop.tracker.views.graph import Graph, Vertex

_SOURCES_SHOWN = 4
_STEPS_SHOWN = 8


def _outline(found: Graph) -> Iterator[tuple[Vertex, int, list[Vertex]]]:
    """Each ticket under the last that it waits for, with its depth and what else it waits for."""
    nodes = {node.id: node for node in found.nodes}
    sources: dict[str, list[Vertex]] = {id: [] for id in nodes}
    for edge in found.edges:
        sources[edge.target].append(nodes[edge.source])
    below: dict[str | None, list[Vertex]] = {}
    for node in sorted(found.nodes, key=lambda node: not node.critical):
        earlier = (source for source in sources[node.id] if source.layer < node.layer)
        above = max(earlier, key=lambda source: (source.layer, source.critical), default=None)
        below.setdefault(above.id if above else None, []).append(node)
    unvisited = [(node, 0, "") for node in reversed(below.get(None, []))]
    while unvisited:
        node, depth, above_id = unvisited.pop()
        yield node, depth, [s for s in sources[node.id] if s.id != above_id or depth > DEEPEST]
        unvisited += [(child, depth + 1, node.id) for child in reversed(below.get(node.id, []))]


def _render(page: Page, found: Graph) -> None:
    outline = list(_outline(found))
    stems = branches([depth for _, depth, _ in outline])
    for stem, (node, _, others) in zip(stems, outline, strict=True):
        handle, state, priority, *_ = rendering.cells(node)
        after = " ".join(source.handle for source in others[:_SOURCES_SHOWN])
        more = f" and {len(others) - _SOURCES_SHOWN:,} more" * (len(others) > _SOURCES_SHOWN)
        page.line(
            Styled("* " if node.critical else "  ", "red"),
            *(Styled(stem, "dim"), handle, "  ", Styled("ready", "green") if node.ready else state),
            *("  ", priority, "  ", Styled(node.name, "bold" * (node.id == found.focus))),
            Styled(after and f"  after {after}{more}", "dim"),
        )
    handles = {node.id: node.handle for node in found.nodes}
    for edge in found.unreadable:
        waits = f"  {handles[edge.target]} waits for {edge.source}"
        page.line(Styled(f"{waits}, which is missing or can't be read.", "yellow"))
    if found.edges:
        page.line(Styled("Each ticket stands under one that it waits for.", "dim"))
    if path := [handles.get(id, id) for id in found.critical_path]:
        steps = path if len(path) <= _STEPS_SHOWN else [*path[: _STEPS_SHOWN - 2], "…", path[-1]]
        page.line(Styled("* ", "red"), f"Critical path, {len(path):,} tickets: {' → '.join(steps)}")
    else:
        page.line(Styled(f"{counted(found.total, 'ticket')}, and no chain of waits.", "dim"))


@runs("Looking", graphing.graph)
def graph(
    call: Call,
    *,
    format: Annotated[Literal["text", "dot", "mermaid"], Arg("Text, Graphviz or Mermaid")] = "text",
    limit: Annotated[
        int | None,
        Arg("Draw at most this many; 0 for all. Text has 50 by default", "N"),
    ] = None,
    ids: bool = False,
    **given: Any,
) -> Graph:
    if limit is None:
        limit = DEFAULT_LIMIT if format == "text" and not (call.json or ids) else 0

    def render_source(page: Page, found: Graph) -> None:
        for line in (diagrams.dot if format == "dot" else diagrams.mermaid)(found):
            page.line(line)

    found = graphing.graph(call.workspace, limit=limit, **given)
    if ids:
        call.emit(Ids(ids=[node.id for node in found.nodes], total=found.total), only_ids.render)
    else:
        call.emit(found, _render if format == "text" else render_source)
    if len(found.nodes) < found.total:
        complain(
            "note", "dim", f"showing {len(found.nodes):,} of {found.total:,}; --limit 0 shows all"
        )
    return found
