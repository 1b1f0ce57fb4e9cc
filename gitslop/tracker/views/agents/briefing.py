"""What goes into a context pack, in reading order, and how much each part matters."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitslop.model import lifecycle
from gitslop.model.base import Actor
from gitslop.model.derived import mirror, verdicts
from gitslop.model.events import Event
from gitslop.model.ticket import Ticket
from gitslop.store.caches.conditions import GIVEN, IS_CLOSED
from gitslop.tracker.core.describe import other_fields
from gitslop.tracker.core.listing import dependencies, selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Plan, Question, Row
from gitslop.tracker.tickets import attaching, memory, questions
from gitslop.tracker.views import relations
from gitslop.tracker.views.agents import memory_index

# Ranks: the lowest is dropped last. Within a series, each older passage ranks a step higher.
_TITLE, _NEXT, _QUESTION, _FEEDBACK, _GOAL, _SPEC, ESSENTIAL = range(7)
_RECENT, _USEFUL, _BACKGROUND = 10, 14, 20
_REST_AFTER = 8  # How much higher the rest of a long passage ranks than its start.
_RELATION_RANKS = {
    "blocked_by": _RECENT,
    "children": _USEFUL,
    "blocks": _BACKGROUND,
    "discovered_from": _BACKGROUND,
    "relates_to": _BACKGROUND,
}

_START = 400
_FACT_START = 1500
_ANCESTORS = 6
_LINKS = 20


class Passage(NamedTuple):
    """A line or paragraph of the pack. If room is short, it is cut or left out."""

    section: str
    text: str
    rank: float
    start: int  # The first `start` characters have `rank`, and the others `rest_rank`.
    rest_rank: float


def _passage(section: str, text: str, rank: float, start: int = _START) -> Passage:
    # Indenting keeps a line of someone's text from passing for one of our headings.
    text = text.rstrip().replace("\n", "\n  ")
    if rank <= _QUESTION:
        rest_rank = _FEEDBACK - 0.5
    else:
        rest_rank = ESSENTIAL if rank <= ESSENTIAL else rank + _REST_AFTER
    return Passage(section, text, rank, min(start, len(text)), rest_rank)


def _series(section: str, texts: Sequence[str], rank: float, step: float = 1) -> Iterator[Passage]:
    """Passages for texts that are given oldest first. The oldest are dropped first."""
    for number, text in enumerate(texts, 1):
        yield _passage(section, text, rank + step * (len(texts) - number))


def _signed(event: Event, text: str) -> str:
    return f"- {event['at'][:16].replace('T', ' ')}Z {Actor.of(event['actor'])}: {text}"


def comments(ticket: Ticket) -> dict[str, Passage]:
    """A passage for each comment, by its event's id."""
    events = ticket.comments_for_worker()
    texts = [_signed(event, event["note"]) for event in events]
    series = _series("Comments", texts, _FEEDBACK + 0.5, step=0.5)
    return {event["id"]: passage for event, passage in zip(events, series, strict=True)}


def _heading(reader: Reader, ticket: Ticket) -> Iterator[Passage]:
    row, claim = reader.row(ticket.id), ticket.active_claim
    yield _passage("", f"# {row.handle} {row.name}", _TITLE, start=len(f"# {row.handle}"))
    stage = ticket.get("stage")
    facts = [
        row.state + (f" by {Actor.of(claim['actor'])}" if claim and row.state != "review" else ""),
        f"priority {row.priority}",
        f"slug {row.slug}",
        stage and f"stage {stage}, cycle {ticket.get('cycle', 1)}",
        row.owner and f"owner {row.owner}",
        row.labels and f"labels {', '.join(row.labels)}",
        ticket.get("branch") and f"branch {ticket.get('branch')}",
        ticket.get("mr"),
    ]
    yield _passage("", "; ".join(str(fact) for fact in facts if fact), _GOAL)
    for key, text in other_fields(ticket.get).items():
        yield _passage("", f"{key}: {text}", _GOAL)
    if ticket.live and (obstacles := selection.obstacles(reader, ticket.id)):
        yield _passage("", f"It {' and '.join(obstacles)}.", _GOAL)
    if contested := ", ".join(conflict.key for conflict in ticket.conflicts()):
        yield _passage(
            "", f"Clones disagree on {contested}; see `git slop show {row.handle}`.", _GOAL
        )


def _urgent(ticket: Ticket) -> Iterator[Passage]:
    if action := ticket.get("next_action"):
        yield _passage("Next action", f"  {action}", _NEXT)
    for asked in ticket.open_questions():
        question = Question.of(ticket, asked)
        options = "".join(f"\n{n}. {option}" for n, option in enumerate(question.options, 1))
        yield _passage("Open questions", f"- {question.id}: {question.text}{options}", _QUESTION)
    for event, request in verdicts.change_requests(ticket):
        yield _passage("Changes requested", _signed(event, request.get("text", "")), _FEEDBACK)
    yield from comments(ticket).values()
    if ticket.resolution:
        yield _passage("Resolution", f"  {ticket.resolution}", _FEEDBACK)
    elif ticket.state == "review" and (outcome := ticket.get("outcome")):
        yield _passage("Outcome", f"  {outcome}", _FEEDBACK)


def _work(ticket: Ticket) -> Iterator[Passage]:
    if ticket.get("summary", ticket.name) != ticket.name:
        yield _passage("Summary", f"  {ticket.get('summary')}", _GOAL)
    if details := ticket.get("details_md"):
        yield _passage("Details", f"  {details}", _SPEC)
    for criterion in ticket.get("acceptance", ()):
        yield _passage("Acceptance", f"- {criterion}", _GOAL)
    for pointer in ticket.get("context", ()):
        yield _passage("Context", f"- {pointer}", ESSENTIAL)
    if plan := Plan.current(ticket):
        for number, step in enumerate(plan.steps, 1):
            line = f"{number}. [{'x' if step.checked else ' '}] {step.text}"
            yield _passage(f"Plan v{plan.version}", line, ESSENTIAL if step.checked else _GOAL)
    checked = next((event for event in reversed(ticket.events) if "check" in event), None)
    if checked:
        check = checked["check"]
        verdict = f"failed with exit {check['exit_code']}" if check["exit_code"] else "passed"
        text = _signed(checked, f"`{check['command']}` {verdict} on {check['commit'][:12]}")
        yield _passage("Last check", text, _FEEDBACK if check["exit_code"] else ESSENTIAL)


def _attachments(reader: Reader, ticket: Ticket) -> Iterator[Passage]:
    names = dict.fromkeys(each.name for each in attaching.of_ticket(reader, ticket))
    texts = [f"- `git slop attach {reader.handle(ticket.id)} --get {name}`" for name in names]
    return _series("Attachments", texts, _RECENT, step=2)


def _decisions(ticket: Ticket, origin: str = "") -> Iterator[str]:
    for asked in ticket.questions():
        question = Question.of(ticket, asked)
        if question.contested:
            yield f"- {origin}{question.text}\nUndecided: it has several different answers."
        elif question.answer:
            did = "answered its own question" if question.answer.own else "decided"
            choice = f"{question.answer.by} {did}: {questions.decided(question)}"
            yield f"- {origin}{question.text}\n{choice}"


def linked_commits(ticket: Ticket) -> list[tuple[str, str]]:
    """The hash and subject of each linked commit, in the order in which they were linked."""
    subjects = ticket.table("commit")
    order = sorted(subjects, key=lambda sha: ticket.heads(f"commit.{sha}")[0].event["clock"])
    return [(sha, str(subjects[sha])) for sha in order]


def _history(ticket: Ticket, ancestors: list[Ticket]) -> Iterator[Passage]:
    above = [text for each in ancestors[::-1] for text in _decisions(each, f"On {each.slug}: ")]
    yield from _series("Decisions", [*above, *_decisions(ticket)], _RECENT, step=0.5)
    parts = [f"  {part}" for part in memory.scratch_parts(ticket)]
    for passage in _series("Scratchpad", parts, _RECENT, step=0.5):
        yield passage._replace(rest_rank=passage.rank + 2)
    hand_offs: list[str] = []
    notes: list[str] = []
    for event in ticket.events:
        said = "\n".join(dict.fromkeys(filter(None, (event.get("failure"), event.get("note")))))
        if said and not event.get("comment"):
            ending = "ends" in event or "failure" in event
            (hand_offs if ending else notes).append(_signed(event, said))
    yield from _series("Hand-offs", hand_offs, _RECENT, step=2)
    yield from _series("Notes", notes, _RECENT + 1, step=2)
    commits = [f"- {sha[:12]} {subject}" for sha, subject in linked_commits(ticket)]
    yield from _series("Commits", commits, _USEFUL, step=2)


def _line(row: Row) -> str:
    return f"- {row.handle} {row.name} ({row.state})"


def _delivered(ticket: Ticket) -> str:
    """A closed ticket's resolution, last note, merge request and landing."""
    # An automatic close has no note, so take that of the move before it: the request for review.
    moves = [w.event for w in ticket.history("state") if "rests_on" not in w.event]
    closing = moves[-1].get("note") if moves else None
    latest = next((e["note"] for e in reversed(ticket.notes()) if not e.get("comment")), None)
    landed = ticket.get("landing") and f"Landed in {ticket.get('landing')['commit'][:12]}"
    said = (ticket.resolution, closing if ticket.resolution else latest, ticket.get("mr"), landed)
    return "\n".join(filter(None, said))


def _linked(reader: Reader, section: str, ids: Sequence[str], rank: float) -> Iterator[Passage]:
    """A line for each linked ticket, live ones first. A closed one adds what it delivered."""
    if not ids:
        return
    order = f"{IS_CLOSED}, state_at DESC, id"
    clauses = f"WHERE id IN {GIVEN} ORDER BY {order} LIMIT {_LINKS}"
    rows = reader.select(clauses, json.dumps(ids))
    unaccepted = reader.unaccepted(row.id for row in rows)
    for number, row in enumerate(rows):
        row.name = mirror.UNACCEPTED if row.id in unaccepted else row.name
        with_result = rank < _BACKGROUND and row.state in lifecycle.CLOSED
        result = _delivered(reader.view.ticket(row.id)) if with_result else ""
        line = _line(row) + (f": {result}" if result else "")
        one_line = min(len(line.partition("\n")[0]), len(_line(row)) + 100)
        yield _passage(section, line, rank + number / 2, start=one_line)
    if len(ids) > len(rows):
        yield _passage(section, f"- and {len(ids) - len(rows):,} more", rank)


def _surroundings(reader: Reader, ticket: Ticket, ancestors: list[Ticket]) -> Iterator[Passage]:
    for number, ancestor in enumerate(ancestors):
        row, about = reader.row(ancestor.id), [ancestor.get("summary"), ancestor.get("details_md")]
        if mirror.awaits_person(ancestor):
            row.name, about = mirror.UNACCEPTED, []
        line = _line(row)
        yield _passage(
            "Part of",
            "\n".join(filter(None, [line, *about])),
            _RECENT + 2 * number,
            start=len(line),
        )
    outside = [ticket, *ancestors][-1].get("parent")
    if outside and not reader.rows([outside]):
        yield _passage("Part of", f"- {outside} {reader.settings.link(outside) or ''}", _RECENT)
    linked = relations.of(reader, ticket)
    titles = relations.TITLES | {"blocked_by": "Blockers"}
    for name, rank in _RELATION_RANKS.items():
        yield from _linked(reader, titles[name], linked[name], rank)


def _project(reader: Reader, ticket: Ticket) -> Iterator[Passage]:
    whole, index = memory_index.lines(reader, ticket)
    for number, fact in enumerate(whole):
        yield _passage("Project memory", fact, _RECENT + 1 + number / 2, start=_FACT_START)
    for line in index:
        yield _passage("Project memory", line, _USEFUL)


def passages(reader: Reader, ticket: Ticket) -> list[Passage]:
    if mirror.awaits_person(ticket):  # Whoever asks for a pack, it is meant for an agent.
        return [_passage("", f"# {reader.handle(ticket.id)} {mirror.UNACCEPTED}", _TITLE)]
    above = reader.rows(dependencies.ancestors(reader, ticket.id, _ANCESTORS))
    ancestors = [reader.view.ticket(row.id) for row in above]  # The nearest first.
    return [
        *_heading(reader, ticket),
        *_urgent(ticket),
        *_work(ticket),
        *_attachments(reader, ticket),
        *_surroundings(reader, ticket, ancestors),
        *_history(ticket, ancestors),
        *_project(reader, ticket),
    ]
