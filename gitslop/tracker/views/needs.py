"""Everything that needs a person, item by item. `status`, `watch` and the console all use it."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from gitslop.model import ids
from gitslop.model.arguments import Arg, Limit
from gitslop.model.base import Actor, Model
from gitslop.model.derived import needs
from gitslop.model.events import State
from gitslop.model.times import local_time
from gitslop.store.caches.conditions import AT_WORK, state_in
from gitslop.tracker.code import doubts
from gitslop.tracker.core.describe import brief
from gitslop.tracker.core.listing.need_rows import NeedRows
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, check_page
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import ROW_COLUMNS, Reader, row_fields
from gitslop.tracker.core.rows import Question, Row
from gitslop.tracker.operation import reads
from gitslop.tracker.tickets import conflicts
from gitslop.tracker.tickets.conflicts import Conflict

Kind = Literal["question", "problem", "conflict", "failure", "review", "overdue", "stale"]
Mine = Annotated[bool, Arg("Only what is asked of you, or on tickets that you own or work on")]

_LONGEST_TEXT = 300
# Whoever reads a draft to open it sees its held text too.
_WITH_HELD_TEXT = f"""SELECT id, t.name, n.name FROM names n CROSS JOIN tickets t ON id = ticket
    WHERE kind = 'held' AND NOT {state_in("draft")}"""


class Work(Row):
    worker: Actor | None
    session: str | None
    mr: str | None
    since: str
    last_activity_at: str
    stale: bool


class Problem(Model):
    ticket: str
    name: str
    reason: str
    fix: str
    condition: str | None = Field(default=None, description="When `fix` is right, if not always")


class Need(Model):
    key: str = Field(description="The same in every clone, for as long as this item lasts")
    kind: Kind
    ticket: str = Field(description="Its id, or `project` for a setting or a memory")
    handle: str
    name: str
    since: str | None
    text: str = Field(description="What is needed, on one line")
    command: str = Field(description="What to run next")
    detail: Question | Conflict | Problem | Work


class Needs(Model):
    needs: list[Need]
    counts: dict[Kind, int] = Field(description="All items of each kind, listed or not")


class Item(NamedTuple):
    ticket: str
    id: str  # It tells the item from the ticket's others of its kind, earlier ones too.
    since: str | None
    detail: Any


class Found(NamedTuple):
    items: list[Item]  # The longest wait first.
    total: int

    @property
    def details(self) -> list[Any]:
        return [item.detail for item in self.items]


def _tickets(reader: Reader, mine: bool) -> Selection:
    return Selection(reader).mine() if mine else Selection(reader)


def at_work(reader: Reader, mine: bool, state: State) -> Selection:
    # The second condition lets SQLite use the index of work.
    return _tickets(reader, mine).in_states([state]).where(f"t.{AT_WORK}", tallied=True)


def work(chosen: Selection, order: str, limit: int) -> list[Work]:
    """The chosen tickets in this SQL order, each with who works on it."""
    # An index has the ids, so only the rows that are listed are read.
    first = [row[0] for row in chosen.records("t.id", f"ORDER BY {order} LIMIT {limit or -1}")]
    if not first:
        return []
    listed = Selection(chosen.reader).among(first)
    found = listed.records(
        f"{ROW_COLUMNS}, worker, session, mr, state_at, active_at",
        f"ORDER BY {order}, t.id",
        stale=Selection(chosen.reader).stale(),
    )
    return [
        Work(
            **row_fields(each),
            worker=each["worker"] and Actor.of(each["worker"]),
            session=each["session"],
            mr=each["mr"],
            since=each["state_at"],
            last_activity_at=each["active_at"],
            stale=each["stale"],
        )
        for each in found
    ]


def _of_work(chosen: Selection, order: str, limit: int, since: Callable[[Work], Any]) -> Found:
    listed = work(chosen, order, limit)
    items = [Item(each.id, since(each), since(each), each) for each in listed]
    return Found(items, chosen.total() if len(items) == limit > 0 else len(items))


def _questions(reader: Reader, mine: bool, limit: int) -> Found:
    rows, items = NeedRows(reader, "question", mine=mine), []
    for ticket_id, id in rows.oldest(limit):
        ticket = reader.view.ticket(ticket_id)
        asked = next(event for event in ticket.questions() if event["id"] == id)
        items.append(Item(ticket_id, id, asked["at"], Question.of(ticket, asked)))
    return Found(items, rows.total())


def _conflicts(reader: Reader, mine: bool, limit: int) -> Found:
    found, total = conflicts.of_tracker(reader, limit, mine=mine)
    items = [Item(c.ticket, f"{c.field} {c.since or c.values}", c.since, c) for c in found]
    return Found(items, total)


def _failures(reader: Reader, mine: bool, limit: int) -> Found:
    rows, items = NeedRows(reader, "failure", mine=mine), []
    for ticket_id, id in rows.oldest(limit):
        ticket = reader.view.ticket(ticket_id)
        event = needs.last_failure(ticket)
        assert event
        if "failure" in event:
            reason = f"an attempt failed: {event['failure']}"
        else:
            check = event["check"]
            reason = f"`{check['command']}` failed with exit {check['exit_code']}"
        fix = f"git slop context {reader.handle(ticket_id)}"
        failure = Problem(ticket=ticket_id, name=ticket.name, reason=reason, fix=fix)
        items.append(Item(ticket_id, id, event["at"], failure))
    return Found(items, rows.total())


def _why_reverted(reader: Reader, ticket_id: str, commit: str) -> str:
    if reader.view.ticket(ticket_id).get("landing", {}).get("commit") == commit:
        return f"its landing {commit[:12]} was force-pushed off the base branch"
    return f"its landing was reverted by {commit[:12]}"


def _problems(reader: Reader, mine: bool, limit: int) -> Found:
    damaged = reader.index.all("SELECT log, reason FROM problems ORDER BY path")
    reverted = reader.index.all(
        f"SELECT id, reverted FROM tickets WHERE reverted IS NOT NULL AND {state_in('done')}"
    )
    of_tickets = [
        *(
            Problem(
                ticket=id,
                name=reader.row(id).name,
                reason=_why_reverted(reader, id, commit),
                fix=f"git slop reopen {reader.handle(id)}",
            )
            for id, commit in reverted
        ),
        *(
            Problem(
                ticket=id,
                name=reader.row(id).name,
                reason=reason,
                fix=f"git slop done {reader.handle(id)}",
                condition="if the work is finished",
            )
            for id, reason in doubts.of_reviews(reader)
        ),
        *(
            Problem(
                ticket=id,
                name=name,
                reason=f"text from the forge waits for a person to accept it ({latest})",
                fix=f"git slop show {reader.handle(id)}",
            )
            for id, name, latest in reader.index.all(_WITH_HELD_TEXT)
        ),
    ]
    if mine:  # Damage is everyone's, since a log that can't be read names no owner.
        own = set(_tickets(reader, mine).keeping([problem.ticket for problem in of_tickets]))
        of_tickets = [problem for problem in of_tickets if problem.ticket in own]
    found = [
        Problem(ticket=log, name="", reason=why, fix="git slop doctor") for log, why in damaged
    ]
    found += of_tickets
    items = [Item(each.ticket, each.reason, None, each) for each in found[: limit or None]]
    return Found(items, len(found))


def by_kind(reader: Reader, mine: bool, limit: int) -> dict[Kind, Found]:
    """Up to `limit` items of each kind (0 for all), the most pressing kind first."""
    in_review = at_work(reader, mine, "review")
    # A stale review is one item, a review.
    stale = at_work(reader, mine, "in_progress").stale()
    return {
        "question": _questions(reader, mine, limit),
        "problem": _problems(reader, mine, limit),
        "conflict": _conflicts(reader, mine, limit),
        "failure": _failures(reader, mine, limit),
        "review": _of_work(in_review, "t.state_at", limit, lambda each: each.since),
        "overdue": _of_work(
            _tickets(reader, mine).overdue(), "t.due", limit, lambda each: each.due
        ),
        "stale": _of_work(stale, "t.active_at", limit, lambda each: each.last_activity_at),
    }


def _in_words(kind: Kind, detail: Any, handle: str) -> tuple[str, str]:
    """What is needed, and the command to run next."""
    match kind:
        case "question":
            to = f" {detail.to}" if detail.to else ""
            return f"{detail.asked_by} asks{to}: {detail.text}", f"git slop answer {detail.id} TEXT"
        case "conflict":
            return detail.detail, detail.fix
        case "problem" | "failure":
            # A fix that is only sometimes right mustn't be offered without its condition.
            return detail.reason, f"git slop show {handle}" if detail.condition else detail.fix
        case "review":
            text = f"{detail.worker or 'someone'} asks for a review {detail.mr or ''}"
            return text, f"git slop series {handle}"
        case "overdue":
            return f"it was due {local_time(detail.due)}", f"git slop why {handle}"
        case "stale":
            since = local_time(detail.last_activity_at)
            return (
                f"nothing from {detail.worker or 'anyone'} since {since}",
                f"git slop show {handle}",
            )


@reads
def needs_a_person(reader: Reader, *, mine: Mine = False, limit: Limit = DEFAULT_LIMIT) -> Needs:
    """List what needs a person, the longest wait first. The limit applies to each kind.

    Cycles, shared slugs and problems have no age, and lead.
    """
    check_page(limit)
    found, listed = by_kind(reader, mine, limit), []
    concerned = {item.ticket for each in found.values() for item in each.items}
    rows = {row.id: row for row in reader.rows(concerned)}
    for kind, (items, _) in found.items():
        for item in items:
            row = rows.get(item.ticket)
            handle = row.handle if row else item.ticket
            text, command = _in_words(kind, item.detail, handle)
            need = Need(
                key=ids.derived_id(kind, item.ticket, item.id),
                kind=kind,
                ticket=item.ticket,
                handle=handle,
                name=row.name if row else "",
                since=item.since,
                text=brief(text, _LONGEST_TEXT),
                command=command,
                detail=item.detail,
            )
            listed.append(need)
    listed.sort(key=lambda need: need.since or "")
    return Needs(needs=listed, counts={kind: each.total for kind, each in found.items()})
