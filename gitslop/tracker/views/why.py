"""`why`: the tickets and questions at the root of a wait."""

import sqlite3
from collections.abc import Iterator
from typing import Literal, get_args

from pydantic import Field

from gitslop.model import graph, lifecycle, times
from gitslop.model.arguments import Limit, Offset, Ref
from gitslop.model.base import Model
from gitslop.store.caches.waits import Arcs, Node
from gitslop.tracker.core.listing import dependencies, selection
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, Listing, check_page, page
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Question, Row
from gitslop.tracker.operation import reads

# Those that need a person come first.
Reason = Literal[
    "question", "cycle", "unreadable", "draft", "deferred", "review", "ready", "in_progress"
]

_ENDS_SHOWN = 4


class Link(Model):
    id: str
    slug: str
    relation: Literal["blocker", "child", "parent"] = Field(description="To the link before")


class Root(Model):
    id: str
    ticket: Row | None = Field(description="Null if it can't be read")
    reason: Reason
    defer_until: str | None
    questions: list[Question]
    distance: int = Field(description="How many links lead here; 0 for the ticket itself")
    path: list[Link] = Field(description="The links; of a long path, the first and last four")


class Why(Listing):
    entry_fields = ("roots",)

    ticket: Row
    ready: bool
    obstacles: list[str]
    roots: list[Root]
    total: int


def _reasons(facts: sqlite3.Row | None, gate: int, now: str) -> Iterator[Reason]:
    """Why the node is a root cause itself, apart from the nodes that it waits for."""
    if facts is None:
        if not gate:  # The gate of an external parent holds nobody.
            yield "unreadable"
        return
    state = lifecycle.STATES[facts["state"]]
    if (gate or state in lifecycle.LIVE) and facts["own_defer"] > now:
        yield "deferred"
    if gate:
        return
    if facts["question"]:
        yield "question"
    if state == "draft" or state == "review" or state == "in_progress":
        yield state
    elif facts["ready"]:
        yield "ready"


def root_causes(reader: Reader, arcs: Arcs) -> dict[tuple[str, Reason], Node]:
    """The root causes in a walk upstream: for each ticket and reason, the nearest node."""
    walked = Selection(reader).among(id for id, _ in arcs)
    asking, ready = Selection(reader).awaiting_input(), Selection(reader).ready()
    records = walked.records("id, state, own_defer", question=asking, ready=ready)
    facts = {row["id"]: row for row in records}
    tangle_of = {node: n for n, tangle in enumerate(graph.tangles(arcs)) for node in tangle}
    now, named = times.now(), set()
    found: dict[tuple[str, Reason], Node] = {}
    for node in arcs:
        for reason in _reasons(facts.get(node[0]), node[1], now):
            found.setdefault((node[0], reason), node)
        if node in tangle_of and tangle_of[node] not in named:
            named.add(tangle_of[node])
            found.setdefault((node[0], "cycle"), node)
    return found


def _root(reader: Reader, node: Node, reason: Reason, came_from: dict[Node, Node]) -> Root:
    steps = []
    end = node[0]
    while node in came_from:
        steps.append((came_from[node][0], *node))
        node = came_from[node]
    steps.reverse()
    distance = len(steps)
    del steps[_ENDS_SHOWN:-_ENDS_SHOWN]
    rows = {row.id: row for row in reader.rows([end, *(id for _, id, _ in steps)])}

    def link(before: str, id: str, gate: int) -> Link:
        row = rows.get(id)
        is_child = row and row.parent == before
        return Link(
            id=id,
            slug=row.slug if row else id,
            relation="parent" if gate else "child" if is_child else "blocker",
        )

    ticket = reader.view.ticket(end) if reason in ("question", "deferred") else None
    asked = ticket.open_questions() if ticket and reason == "question" else []
    return Root(
        id=end,
        ticket=rows.get(end),
        reason=reason,
        defer_until=ticket.get("defer_until") if ticket and reason == "deferred" else None,
        questions=[Question.of(ticket, question) for question in asked if ticket],
        distance=distance,
        path=[link(*step) for step in steps],
    )


@reads
def why(reader: Reader, ref: Ref, *, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Why:
    """Explain why a ticket isn't ready.

    It follows blockers, children and ancestors to what can be acted on: a question, a draft, a
    deferral, or a ticket that is ready or under way.
    """
    check_page(limit, offset)
    ticket = reader.find(ref)
    obstacles = selection.obstacles(reader, ticket.id) if ticket.live else []
    arcs = dependencies.upstream(reader, ticket.id) if ticket.live else {}
    came_from = dependencies.predecessors(arcs)
    roots = root_causes(reader, arcs)
    for own_state in ("ready", "in_progress", "review"):
        roots.pop((ticket.id, own_state), None)
    order = sorted(roots, key=lambda root: get_args(Reason).index(root[1]))
    return Why(
        ticket=reader.row(ticket.id),
        ready=ticket.state == "open" and not obstacles,
        obstacles=obstacles,
        roots=[_root(reader, roots[key], key[1], came_from) for key in page(order, limit, offset)],
        total=len(order),
    )
