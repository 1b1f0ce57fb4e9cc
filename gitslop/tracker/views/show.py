"""`show`: one ticket in full."""

from typing import Annotated, Any

from pydantic import Field, create_model

from gitslop.model.arguments import Arg, At, Ref
from gitslop.model.base import Actor, Model
from gitslop.model.derived import usage, verdicts
from gitslop.model.derived.usage import Spent
from gitslop.model.events import Stage
from gitslop.model.ticket import Ticket
from gitslop.store.caches.hierarchy import used_in_subtree
from gitslop.tracker.code import shown
from gitslop.tracker.core import past
from gitslop.tracker.core.describe import OTHER_FIELDS
from gitslop.tracker.core.listing import selection
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, check_page
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Plan, Question, Row, Session
from gitslop.tracker.operation import reads
from gitslop.tracker.tickets import accepting, attaching, conflicts
from gitslop.tracker.tickets.conflicts import Conflict
from gitslop.tracker.views import relations
from gitslop.tracker.views.agents.briefing import linked_commits
from gitslop.tracker.views.agents.context import Pack, pack
from gitslop.tracker.views.tree import Tree, tree_of

LINKS_SHOWN = 20
_NOTES_SHOWN = 5


class Spec(Model):
    summary: str
    details_md: str
    acceptance: list[str]
    context: list[str]
    meta: dict[str, Any]


class Review(Model):
    mr: str | None
    head: str | None
    branch: str | None


class Commit(Model):
    sha: str
    subject: str


class Note(Model):
    id: str
    text: str
    by: Actor
    at: str


class Check(Model):
    command: str
    exit_code: int
    seconds: float
    commit: str
    by: Actor
    at: str


class Approval(Model):
    head: str
    approved: bool
    text: str | None
    automatic: bool
    by: Actor
    at: str


class Landing(Model):
    commit: str
    how: str
    reverted_by: str | None


class Detail(Row):
    parent_url: str | None = Field(description="The web address of an external parent")
    spec: Spec
    blocks: list[str]
    blocked_by: list[str]
    relates_to: list[str]
    discovered_from: list[str]
    children: list[str]
    obstacles: list[str]
    defer_until: str | None
    adhoc: bool
    active_session: Session | None
    latest_note: str | None
    notes: list[Note]
    note_count: int
    held: list[accepting.Held] = Field(description="Text from the forge; empty for an agent")
    next_action: str | None
    stage: Stage | None
    cycle: int
    review: Review | None
    commits: list[Commit]
    attachments: list[attaching.Attachment]
    aliases: list[str]
    conflicts: list[Conflict]
    plan: Plan | None
    checks: list[Check]
    approval: Approval | None
    landing: Landing | None
    usage: Spent | None = Field(description="What agents used on the ticket itself")
    subtree_usage: Spent | None = Field(description="The same, with all the tickets below it")
    outcome: str | None = Field(
        description="While it is in review, what its worker says it delivers"
    )
    resolution: str | None
    created_at: str
    updated_at: str
    last_activity_at: str


# Add the other fields of the table to the model, and so to its JSON and its schema.
_OTHER_TYPES: dict[str, Any] = {field.key: field.kind.type | None for field in OTHER_FIELDS}
Detail = create_model("Detail", __base__=Detail, **_OTHER_TYPES)  # type: ignore[misc]


class AwaitingInput(Model):
    open: int
    questions: list[Question]


class Shown(Model):
    ticket: Detail
    awaiting_input: AwaitingInput
    linked: list[Row] = Field(description="The first tickets of each of its lists of links")
    at: str | None = Field(description="The earlier time that is shown, if any")
    tree: Tree | None
    context: Pack | None
    full: bool = Field(default=False, exclude=True)  # The notes here are whole either way.


def commits_of(ticket: Ticket) -> list[Commit]:
    return [Commit(sha=sha, subject=subject) for sha, subject in linked_commits(ticket)]


def checks_of(ticket: Ticket) -> list[Check]:
    return [
        Check.model_validate({**event["check"], "by": Actor.of(event["actor"]), "at": event["at"]})
        for event in ticket.events
        if "check" in event
    ]


def approval_of(ticket: Ticket) -> Approval | None:
    verdict = verdicts.standing(ticket)
    if verdict is None:
        return None
    event, value = verdict
    if len(requests := verdicts.change_requests(ticket)) > 1:
        value = {**value, "text": "\n\n".join(each.value.get("text", "") for each in requests)}
    made = {"by": Actor.of(event["actor"]), "at": event["at"]}
    return Approval.model_validate({"text": None, "automatic": False, **value, **made})


def detail(reader: Reader, ticket: Ticket) -> Detail:
    notes = [
        Note(id=event["id"], text=event["note"], by=Actor.of(event["actor"]), at=event["at"])
        for event in ticket.notes()[-_NOTES_SHOWN:]
    ]
    review = Review(mr=ticket.get("mr"), head=ticket.get("head"), branch=ticket.get("branch"))
    landing = ticket.get("landing")
    linked: dict[str, Any] = relations.of(reader, ticket)
    spent = Spent.of(usage.recorded_in(ticket.events))
    return Detail(
        **vars(reader.row(ticket.id)) | {each.key: ticket.get(each.key) for each in OTHER_FIELDS},
        **linked,
        parent_url=reader.settings.link(ticket.get("parent")),
        spec=Spec(
            summary=ticket.get("summary", ticket.name),
            details_md=reader.details(ticket) or "",
            acceptance=ticket.get("acceptance", []),
            context=ticket.get("context", []),
            meta=ticket.meta,
        ),
        obstacles=selection.obstacles(reader, ticket.id) if ticket.live else [],
        defer_until=ticket.get("defer_until"),
        adhoc=ticket.get("adhoc", False),
        active_session=Session.active(ticket),
        latest_note=notes[-1].text if notes else None,
        notes=notes,
        note_count=len(ticket.notes()),
        held=accepting.held(reader, ticket),
        next_action=ticket.get("next_action"),
        stage=ticket.get("stage"),
        cycle=ticket.get("cycle", 1),
        review=review if review.mr or review.head or ticket.state == "review" else None,
        commits=commits_of(ticket),
        attachments=attaching.of_ticket(reader, ticket),
        aliases=ticket.members("aliases"),
        conflicts=conflicts.of_ticket(reader, ticket),
        plan=Plan.current(ticket),
        checks=checks_of(ticket),
        approval=approval_of(ticket),
        landing=landing
        and Landing(
            commit=landing["commit"], how=landing["how"], reverted_by=ticket.get("reverted")
        ),
        usage=spent,
        subtree_usage=Spent.from_amounts(used_in_subtree(reader.index.db, ticket.id))
        if linked["children"]
        else spent,
        outcome=ticket.get("outcome") if ticket.state == "review" else None,
        resolution=ticket.resolution,
        created_at=ticket.created_at,
        updated_at=ticket.updated_at,
        last_activity_at=ticket.last_activity_at,
    )


def _linked(reader: Reader, found: Detail) -> list[Row]:
    first = (id for name in relations.TITLES for id in getattr(found, name)[:LINKS_SHOWN])
    return reader.rows(dict.fromkeys([found.parent or "", *first]))


@reads
def show(
    reader: Reader,
    ref: Ref,
    *,
    context: Annotated[bool, Arg("Print its context pack")] = False,
    tree: Annotated[bool, Arg("Add its ancestors and descendants")] = False,
    full: Annotated[bool, Arg("Don't cut long notes", mcp=False)] = False,
    at: At = None,
    limit: Annotated[
        int, Arg("Show at most this many descendants; 0 for all", "N")
    ] = DEFAULT_LIMIT,
    budget: Annotated[int | None, Arg("Keep the context pack within N characters", "N")] = None,
) -> Shown:
    """Show one ticket.

    Open questions come first, and the latest five notes last. `git slop events --ticket REF` has
    the whole history.
    """
    check_page(limit)
    with past.reading(reader, at, around=ref) as then:
        ticket = then.find(ref)
        found = detail(then, ticket)
        shown.remember(then, ticket, shown.Depth.SUMMARY)
        questions = [Question.of(ticket, asked) for asked in ticket.open_questions()]
        return Shown(
            ticket=found,
            awaiting_input=AwaitingInput(open=len(questions), questions=questions),
            linked=_linked(then, found),
            at=None if at is None else past.now(then),
            tree=tree_of(then, ticket.id, limit) if tree else None,
            context=pack(then, ticket, budget) if context else None,
            full=full,
        )
