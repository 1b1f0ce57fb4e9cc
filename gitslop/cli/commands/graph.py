from collections.abc import Iterator
from typing import Annotated, Literal

from typer import Option

from gitslop.cli import diagrams, rendering
from gitslop.cli.call import Call, complain
from gitslop.cli.layout import DEEPEST, branches, headline
from gitslop.cli.options import Budget, Limit, Offset, OptionalRef, Ref
from gitslop.cli.text import Page, Styled, counted
from gitslop.tracker import graph as graphing
from gitslop.tracker import why as explaining
from gitslop.tracker.graph import Graph, Vertex
from gitslop.tracker.narration import local_time
from gitslop.tracker.paging import DEFAULT_LIMIT
from gitslop.tracker.why import Reason, Root, Why

_SOURCES_SHOWN = 4
_STEPS_SHOWN = 8
_LINKS = {"blocker": "waits for", "child": "waits for its child", "parent": "is under"}
_REASONS: dict[Reason, str] = {
    "question": "needs an answer",
    "cycle": "lies on a cycle of waits; `git slop status` says how to break it",
    "unreadable": "is missing or can't be read; run `git slop sync`, then `git slop doctor`",
    "draft": "is a draft; `git slop undraft {handle}` opens it",
    "deferred": "is deferred until {until}",
    "review": "is in review",
    "ready": "can be started now",
    "in_progress": "is being worked on",
}


def _trail(start: str, root: Root) -> str:
    steps = [f"{_LINKS[link.relation]} {link.slug}" for link in root.path]
    if hidden := root.distance - len(steps):
        steps.insert(len(steps) // 2, f"waits for {counted(hidden, 'more ticket')}, the last of")
    return f"{start} {', which '.join(steps)}".replace("of, which", "of which")


def _render_why(page: Page, found: Why) -> None:
    ticket = found.ticket
    headline(page, ticket)
    causes = [f"is {ticket.state}"] * (ticket.state != "open") + found.obstacles
    page.line("It is ready." if found.ready else f"It isn't ready: it {' and '.join(causes)}.")
    if found.roots:
        page.heading(f"At the root of the wait ({found.total:,})")
    for root in found.roots:
        handle = root.ticket.handle if root.ticket else root.id
        until = root.defer_until and local_time(root.defer_until)
        reason = Styled(_REASONS[root.reason].format(handle=handle, until=until), "yellow")
        name = f"  {root.ticket.name}  " if root.ticket else "  "
        page.line("  ", Styled(handle, "cyan"), name, reason)
        if root.path:
            page.line("    ", Styled(_trail(ticket.slug, root), "dim"))
        for question in root.questions:
            rendering.question(page, question, "    ")


def why(
    call: Call, ref: Ref, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0, budget: Budget = None
) -> Why:
    """It follows blockers, children and ancestors to what can be acted on: a question, a draft, a
    deferral, or a ticket that is ready or under way.
    """
    found = explaining.why(call.workspace, ref, limit=limit, offset=offset)
    shown = call.emit_listing(found, _render_why, budget)
    call.note_cut(len(shown.roots), shown.total, offset)
    return shown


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


def _render_graph(page: Page, found: Graph) -> None:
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
    if found.edges:
        page.line(Styled("Each ticket stands under one that it waits for.", "dim"))
    handles = {node.id: node.handle for node in found.nodes}
    if path := [handles.get(id, id) for id in found.critical_path]:
        steps = path if len(path) <= _STEPS_SHOWN else [*path[: _STEPS_SHOWN - 2], "…", path[-1]]
        page.line(Styled("* ", "red"), f"Critical path, {len(path):,} tickets: {' → '.join(steps)}")
    else:
        page.line(Styled(f"{counted(found.total, 'ticket')}, and no chain of waits.", "dim"))


def graph(
    call: Call,
    ref: OptionalRef = None,
    format: Annotated[
        Literal["text", "dot", "mermaid"], Option("--format", help="Text, Graphviz or Mermaid")
    ] = "text",
    limit: Annotated[
        int | None,
        Option(metavar="N", help="Draw at most this many; 0 for all. Text has 50 by default"),
    ] = None,
) -> Graph:
    """It draws the live tickets; with REF, only what that one waits for and what waits for it. The
    critical path is the longest chain of tickets that must be finished one after another.
    """
    if limit is None:
        limit = DEFAULT_LIMIT if format == "text" and not call.json else 0

    def render_source(page: Page, found: Graph) -> None:
        for line in (diagrams.dot if format == "dot" else diagrams.mermaid)(found):
            page.line(line)

    found = graphing.graph(call.workspace, ref, limit=limit)
    call.emit(found, _render_graph if format == "text" else render_source)
    if len(found.nodes) < found.total:
        complain(
            "note", "dim", f"showing {len(found.nodes):,} of {found.total:,}; --limit 0 shows all"
        )
    return found
