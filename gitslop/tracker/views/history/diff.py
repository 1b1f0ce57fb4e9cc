"""`diff`: a digest of what happened between two points in time."""

from collections import Counter
from functools import partial
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from gitslop.errors import BadInput
from gitslop.model import ids
from gitslop.model.arguments import Arg, Limit, Offset
from gitslop.model.base import Actor, Model
from gitslop.model.derived import usage
from gitslop.model.derived.usage import Spent
from gitslop.model.events import SET_FIELDS, Event, State, Usage, writes
from gitslop.model.fields import VALUES
from gitslop.model.ticket import Ticket
from gitslop.model.times import local_time
from gitslop.tracker.core import past
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, Listing, check_page, page
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Question, Row
from gitslop.tracker.operation import reads
from gitslop.tracker.views.history import release_notes
from gitslop.tracker.views.history.release_notes import Release

# A ticket comes under the first of these that fits it.
Heading = Literal[
    "asked", "done", "review", "dropped", "started", "reopened", "stopped", "created", "updated"
]

_BY_NEW_STATE: dict[State, Heading] = {
    "done": "done",
    "review": "review",
    "dropped": "dropped",
    "in_progress": "started",
}
_COMPARED = [key for key in VALUES if key != "state"]


class FieldChange(Model):
    field: str
    before: Any
    after: Any


class Changed(Row):
    heading: Heading
    was: State | None = Field(description="Its earlier state; null if it is new")
    fields: list[FieldChange] = Field(description="Empty for a new ticket")
    resolution: str | None
    questions: list[Question] = Field(description="Those asked or answered meanwhile")
    notes: int
    latest_note: str | None
    commits: int
    events: int
    by: list[Actor]
    usage: Spent | None


class Digest(Listing):
    entry_fields = ("tickets", "project")

    since: str
    until: str
    counts: dict[str, int] = Field(description="Tickets under each heading, and all `new` ones")
    events: int
    usage: Spent | None = Field(description="Of all the tickets, on every page")
    tickets: list[Changed]
    project: list[str] = Field(description="The settings and memories that were written")
    total: int


def _new_events(before: Ticket, after: Ticket) -> list[Event]:
    known = {event["id"] for event in before.events}
    return [event for event in after.events if event["id"] not in known]


def _heading(before: Ticket, after: Ticket) -> Heading:
    if after.live and any(asked not in before.events for asked in after.open_questions()):
        return "asked"
    if after.state_event not in before.events and after.state in _BY_NEW_STATE:
        return _BY_NEW_STATE[after.state]
    if not before.events:
        return "created"
    if after.live and not before.live:
        return "reopened"
    worked_on = before.active_claim or len(after.claims) > len(before.claims)
    return "stopped" if worked_on and not after.active_claim else "updated"


def _values(ticket: Ticket) -> dict[str, Any]:
    return {
        **{key: ticket.get(key) for key in _COMPARED},
        **{key: [] for key in SET_FIELDS},
        **ticket.sets(),
        **{f"meta.{key}": value for key, value in ticket.meta.items()},
    }


def _changed(row: Row, before: Ticket, after: Ticket) -> Changed:
    fresh, old, new = _new_events(before, after), _values(before), _values(after)
    notes = [event["note"] for event in fresh if "note" in event]
    return Changed(
        **vars(row),
        heading=_heading(before, after),
        was=before.state if before.events else None,
        fields=[
            FieldChange(field=key, before=old.get(key), after=new.get(key))
            for key in old | new
            if before.events and old.get(key) != new.get(key)
        ],
        resolution=after.resolution,
        questions=[
            question
            for asked in after.questions()
            if (question := Question.of(after, asked)) != Question.of(before, asked)
            or asked in fresh
        ],
        notes=len(notes),
        latest_note=notes[-1] if notes else None,
        commits=len(after.table("commit").keys() - before.table("commit").keys()),
        events=len(fresh),
        by=[Actor.of(actor) for actor in dict.fromkeys(event["actor"] for event in fresh)],
        usage=Spent.of(usage.recorded_in(fresh)),
    )


@reads
def diff(
    reader: Reader,
    since: Annotated[str, Arg("A time or a revision; 1d by default", "[WHEN|REV]")] = "1d",
    until: Annotated[str | None, Arg("The same; now or HEAD by default", "[WHEN|REV]")] = None,
    *,
    format: Annotated[Literal["markdown"] | None, Arg("Write release notes")] = None,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> Digest | Release:
    """Summarize what changed between two times, or what landed between two revisions.

    Between times, each ticket appears once, under the most notable thing that happened to it.
    Between tags or commits of the code, the tickets that landed are listed by type.
    """
    check_page(limit, offset)
    notes = partial(release_notes.notes, markdown=bool(format), limit=limit, offset=offset)
    if ends := release_notes.revisions(reader, since, until):
        return notes(reader, *ends, release_notes.landed(reader, *ends))
    start = past.point_in_time(reader, since)
    with past.reading(reader, until) as end:
        if start.at > past.now(end) and (until or not start.commit):
            raise BadInput(f"{since} is later than {until or 'now'}; give the earlier time first")

        def versions(log_id: str) -> tuple[Ticket, Ticket]:
            after = past.ticket_or_empty(end, log_id)
            return start.ticket(log_id, after.events), after

        found: list[tuple[Heading, str, str]] = []
        used: list[Usage] = []
        new = events = 0
        logs = start.changed_logs(end)
        for log_id in reader.workspace.store.progress(logs, "Comparing", logs.__len__):
            before, after = versions(log_id)
            events += len(after.events) - len(before.events)
            if log_id != ids.PROJECT and len(after.events) > len(before.events):
                found.append((_heading(before, after), after.last_activity_at, log_id))
                new += not before.events
                used += usage.recorded_in(_new_events(before, after))
        found.sort(key=lambda entry: entry[1:], reverse=True)
        if format:
            closed = (log_id for heading, _, log_id in reversed(found) if heading == "done")
            done = (id for id in closed if not end.view.ticket(id).get("reverted"))
            period = local_time(start.at), local_time(past.now(end))
            return notes(end, *period, dict.fromkeys(done, "landed"))
        found.sort(key=lambda entry: get_args(Heading).index(entry[0]))
        counts = Counter(heading for heading, _, _ in found)
        rows = end.rows(log_id for _, _, log_id in page(found, limit, offset))
        written = {key for event in _new_events(*versions(ids.PROJECT)) for key, _ in writes(event)}
        return Digest(
            since=start.at,
            until=past.now(end),
            counts={**{heading: counts[heading] for heading in get_args(Heading)}, "new": new},
            events=events,
            usage=Spent.of(used),
            tickets=[_changed(row, *versions(row.id)) for row in rows],
            project=sorted(written),
            total=len(found),
        )
