"""`ask`, `answer` and `questions`. A ticket with an unanswered question is not ready."""

import re
from collections.abc import Sequence
from typing import Annotated, Unpack

from gitslop.errors import Ambiguous, BadInput, NotFound, Refused
from gitslop.model import events, ids
from gitslop.model.arguments import Arg, Limit, Offset, Ref
from gitslop.model.base import Actor, Model, stored_actor
from gitslop.model.events import Answer
from gitslop.model.text import limits
from gitslop.model.ticket import Ticket
from gitslop.tracker.core.describe import brief
from gitslop.tracker.core.listing import known, ordering
from gitslop.tracker.core.listing.filters import Filters, select
from gitslop.tracker.core.listing.need_rows import NeedRows
from gitslop.tracker.core.listing.ordering import Sort
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, Listing, check_page
from gitslop.tracker.core.listing.selection import LONGEST_ASKED
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Question, Row
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import hands_off, reads
from gitslop.tracker.remote import publishing
from gitslop.tracker.tickets import inputs

_PREFIX = re.compile(f"e-[{ids.ALPHABET}]{{4,{ids.LENGTH}}}")


class Asked(Model):
    ticket: Row
    question: Question


class Group(Model):
    ticket: Row
    questions: list[Question]


class Questions(Listing):
    """`total` counts the groups."""

    entry_fields = ("groups",)

    groups: list[Group]
    total: int
    last_fetch_at: str | None


def _asked(reader: Reader, ticket: Ticket, id: str) -> Asked:
    event = next(event for event in ticket.questions() if event["id"] == id)
    return Asked(ticket=reader.row(ticket.id), question=Question.of(ticket, event))


@hands_off
def ask(
    writer: Writer,
    ref: Ref,
    text: Annotated[str, Arg("The question; - reads stdin", "TEXT", stdin="text")],
    *,
    options: Annotated[
        Sequence[str], Arg("A possible answer; repeats", "TEXT", flag="option", stdin="text")
    ] = (),
    to: Annotated[str | None, Arg("Who should answer; their --mine shows it", "NAME")] = None,
) -> Asked:
    """Ask a question, which holds the ticket until it is answered.

    It is published at once, and heads `status` and `show` until it is answered.
    """
    question = events.StoredQuestion(text=inputs.said(text, "question"))
    if options:
        question["options"] = [inputs.said(option, "option") for option in options]
    if to is not None:
        name = known.actor(writer.workspace, limits.checked_name(to, "name after --to"))
        question["to"] = Actor.of(stored_actor(name)).name
        known.check_addressee(writer, question["to"])
    ticket = writer.find(ref)
    if not ticket.live:
        handle = writer.handle(ticket.id)
        raise Refused(
            f"{handle} is {ticket.state}, so nobody would see the question; "
            f"first run `git slop reopen {handle}`"
        )
    ticket = writer.record(ticket.id, "question.asked", {"question": question})
    return _asked(writer, ticket, ticket.events[-1]["id"])


def _only_question(reader: Reader, ref: str) -> tuple[str, str]:
    """Find the ticket's one undecided question. Returns the ticket's id and the question's."""
    ticket = reader.view.ticket(reader.resolve(ref))
    asked = (Question.of(ticket, event) for event in ticket.questions())
    undecided = [question for question in asked if question.contested or not question.answer]
    handle = reader.handle(ticket.id)
    if len(undecided) > 1:
        listed = "".join(f"\n  {each.id}  {brief(each.text)}" for each in undecided)
        raise Ambiguous(f"{handle} has {len(undecided)} open questions; name one by id:{listed}")
    if not undecided:
        raise NotFound(
            f"{handle} has no open question; `git slop questions --all --ticket {handle}` shows "
            f"the answered ones, and `git slop comment {handle} TEXT` reaches its worker"
        )
    return ticket.id, undecided[0].id


def _resolve(reader: Reader, id: str) -> tuple[str, str]:
    """Find a question by its id, a prefix or its ticket. Returns its ticket's id and its own."""
    limits.check_texts(id, "id")
    start = id.lower()
    found = reader.index.all(
        "SELECT ticket, name FROM names WHERE kind = 'question' AND name BETWEEN ? AND ?",
        start,
        f"{start}~" if _PREFIX.fullmatch(start) else start,
    )
    if len(found) > 1:
        listed = "".join(f"\n  {name}  on {reader.handle(ticket)}" for ticket, name in found)
        raise Ambiguous(f"{id!r} fits {len(found)} questions; name one by its full id:{listed}")
    if found:
        return found[0][0], found[0][1]
    if not reader.candidates(id):
        raise NotFound(
            f"no question has the id {id!r}, and no ticket is called so; "
            "`git slop questions` lists them"
        )
    return _only_question(reader, id)


def _choice(question: Question, text: str | None, option: int | None) -> Answer:
    if option is None:
        if text is None:
            raise BadInput("give the answer as text, or choose with --option N")
        return Answer(text=inputs.said(text, "answer"))
    if not 1 <= option <= len(question.options):
        advice = f"choose 1 to {len(question.options)}" if question.options else "answer in words"
        raise BadInput(f"the question has no option {option}; {advice}")
    return Answer(text=text or question.options[option - 1], option=option)


def _lane_claims(reader: Reader, ticket: Ticket) -> list[events.Event]:
    """The claims of the runner's lane whose agent is the caller, on this ticket or its own.

    An MCP server may lack the lane's variables, so any agent in the lane's worktree counts too.
    """
    workspace = reader.workspace
    if not workspace.session and Actor.of(workspace.actor).kind != "agent":
        return []
    return [
        claim
        for each in (ticket, *reader.held_tickets())
        for claim in each.claims
        if workspace.sessions.is_left_to_runner(claim["session"])
        or ("runner" in claim["claim"] and claim["session"] == workspace.session)
    ]


def _refuse_own_in_lane(reader: Reader, ticket: Ticket, id: str) -> None:
    """Nobody watches a lane, so its agent's own answer would keep the question from everyone."""
    asked = next(event for event in ticket.questions() if event["id"] == id)
    for claim in _lane_claims(reader, ticket):
        is_same_name = asked["actor"] in (claim["actor"], reader.workspace.actor)
        if is_same_name or asked.get("session") == claim["session"]:
            raise Refused(
                "an agent under `git slop run` can't answer its own question; commit what you "
                "have and exit, and an agent resumes the ticket once a person has answered"
            )


@hands_off
def answer(
    writer: Writer,
    id: Annotated[str, Arg("The question's id or a prefix, or a ticket with one open", "ID")],
    text: Annotated[
        str | None, Arg("The answer in words; - reads stdin", "[TEXT]", stdin="text")
    ] = None,
    *,
    option: Annotated[int | None, Arg("Choose option N, from 1", "N")] = None,
    why: Annotated[str | None, Arg("The reason; - reads stdin", "TEXT", stdin="text")] = None,
) -> Asked:
    """Answer a question.

    The decision goes into the context packs of the ticket and its children. A second answer is exit
    6, unless two clones' answers are in conflict.
    """
    ticket_id, id = _resolve(writer, id)
    ticket, key = writer.find(ticket_id), f"answer.{id}"
    question = _asked(writer, ticket, id).question
    if question.answer and not question.contested:
        raise Refused(
            f"{question.answer.by} has already answered {id} with {question.answer.text!r:.200}; "
            f"to decide again, ask anew with `git slop ask {writer.handle(ticket_id)} TEXT`"
        )
    _refuse_own_in_lane(writer, ticket, id)
    decision = _choice(question, text, option)
    if why:
        decision["why"] = why
    ticket = writer.record(ticket_id, "question.answered", {"set": {key: decision}})
    return _asked(writer, ticket, id)


@reads
def questions(
    reader: Reader,
    *,
    all: Annotated[bool, Arg("Also those that have been answered")] = False,
    ticket: Annotated[str | None, Arg("Only on this ticket", "REF")] = None,
    sort: Sort = None,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
    **filters: Unpack[Filters],
) -> Questions:
    """List the unanswered questions.

    By ticket, the longest wait first. --limit and --offset count tickets. --mine keeps those asked
    of you, and those on your tickets that name nobody.
    """
    check_page(limit, offset)
    chosen, mine = select(reader, {**filters, "mine": False}), None
    if filters.get("mine"):
        past = ["past_question"] if all or ticket is not None else []
        own = NeedRows(reader, "question", *past, mine=True)
        own.narrow(chosen)
        mine = {id for _, id in own.oldest()}
    if ticket is not None:
        chosen.where("t.id = ?", reader.find(ticket).id)
    if all:
        chosen.where("t.id IN (SELECT ticket FROM names WHERE kind = 'question')")
    elif ticket is not None:
        chosen.where("t.has_open_question = 1")
    else:
        chosen.awaiting_input()

    def group(row: Row) -> Group:
        found = reader.view.ticket(row.id)
        listed = found.questions() if all else found.open_questions()
        listed = [asked for asked in listed if mine is None or asked["id"] in mine]
        return Group(ticket=row, questions=[Question.of(found, asked) for asked in listed])

    order = ordering.named(sort).in_full if sort else f"t.has_open_question DESC, {LONGEST_ASKED}"
    rows = chosen.rows(order, limit, offset)
    return Questions(
        groups=list(map(group, rows)),
        total=chosen.total(),
        last_fetch_at=publishing.last_fetch_at(reader.workspace),
    )


def decided(question: Question) -> str:
    """Put the answer into words: the chosen option, any text added to it, and the reason."""
    decision = question.answer
    if decision is None:
        return ""
    chosen = dict(enumerate(question.options, 1)).get(decision.option or 0)
    words = ": ".join(filter(None, dict.fromkeys((chosen, decision.text))))
    return f"{words}\nWhy: {decision.why}" if decision.why else words
