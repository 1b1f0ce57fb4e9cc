from typing import Annotated, Any

from gitslop.cli import rendering
from gitslop.cli.call import Call
from gitslop.cli.command import emit, runs
from gitslop.cli.text import Page, Piece, Styled
from gitslop.model import fields, ids, lifecycle
from gitslop.model.arguments import Arg
from gitslop.tracker.core.describe import age, brief, counted
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT
from gitslop.tracker.remote import suspects
from gitslop.tracker.views import status as overview
from gitslop.tracker.views.needs import Problem, Work
from gitslop.tracker.views.status import Awaiting, Status

_SHORT = 5
_LONGEST_TEXT = 300
_NOUNS = {"overdue": "overdue ticket", "stale": "stale ticket"}


def _render_counts(page: Page, found: Status) -> None:
    page.heading(f"{found.project or 'Tracker'}, {counted(found.counts['total'], 'ticket')}")
    tally: list[Piece] = []
    for state in lifecycle.STATES:
        if found.counts[state]:
            tally += [f"  {found.counts[state]:,} ", rendering.state(state)]
    if tally:
        page.line(*tally, f"  ({found.derived.ready:,} ready, {found.derived.blocked:,} blocked)")
    else:
        page.line(Styled('  `git slop new "NAME"` creates the first.', "dim"))
    if needs := [counted(n, _NOUNS.get(kind, kind)) for kind, n in found.needs.items() if n]:
        page.line(Styled(f"  Needs you: {', '.join(needs)}", "yellow"))
    elif tally:
        page.line("  Nothing needs you.")


def _render_questions(page: Page, waiting: list[Awaiting]) -> None:
    for ticket in waiting:
        page.line("  ", rendering.handle(ticket), f"  {ticket.name}")
        for question in ticket.questions:
            text = brief(question.text, _LONGEST_TEXT)
            if text.endswith("…"):
                text += f" (`git slop questions --ticket {ticket.handle}` has all)"
            options = [brief(option, _LONGEST_TEXT) for option in question.options]
            shortened = question.model_copy(update={"text": text, "options": options})
            rendering.question(page, shortened, "    ")


def _render_problems(page: Page, problems: list[Problem]) -> None:
    for problem in problems:
        advice = f"{problem.condition}, run" if problem.condition else "run"
        page.line("  ", Styled(ids.handle(problem.ticket), "cyan"), f"  {problem.name}")
        reason = brief(problem.reason, _LONGEST_TEXT)
        page.line(f"    {reason}; {advice} ", Styled(problem.fix, "yellow"))


def _render_work(page: Page, work: list[Work]) -> None:
    def cells(each: Work) -> list[Piece]:
        last = age(each.last_activity_at)
        activity = Styled(f"{last}, stale", "red") if each.stale else Styled(last, "dim")
        return [rendering.handle(each), each.name, str(each.worker or ""), activity, each.mr or ""]

    page.table(map(cells, work), "  ")


def _render_overdue(page: Page, work: list[Work]) -> None:
    def cells(each: Work) -> list[Piece]:
        due = Styled(f"due {fields.VALUES['due'].kind.show(each.due)}", "red")
        return [rendering.handle(each), each.name, str(each.worker or each.owner or ""), due]

    page.table(map(cells, work), "  ")


def _render(page: Page, found: Status, *, mine: bool) -> None:
    def section(title: str, listed: list[Any], total: int, rest: str = "status") -> bool:
        """Print the heading of a list that isn't empty. `rest` is the command that shows it all."""
        if listed and len(listed) < total:
            command = f"git slop {rest}{' --mine' * mine} --limit 0"
            page.heading(f"{title} ({len(listed)} of {total:,}; all with `{command}`)")
        elif listed:
            page.heading(title)
        return bool(listed)

    _render_counts(page, found)
    needs = found.needs
    questions = [question for ticket in found.awaiting_input for question in ticket.questions]
    if section("Waiting for an answer", questions, needs["question"], "questions"):
        _render_questions(page, found.awaiting_input)
    if section("Problems", found.problems, needs["problem"]):
        _render_problems(page, found.problems)
    if section("Conflicts", found.conflicts, needs["conflict"]):
        rendering.conflicts(page, found.conflicts)
    if section("Failures", found.failures, needs["failure"]):
        _render_problems(page, found.failures)
    if section("In review", found.review, needs["review"], "list --state review"):
        _render_work(page, found.review)
    if section("Overdue", found.overdue, needs["overdue"]):
        _render_overdue(page, found.overdue)
    working = found.derived.in_progress
    if section("In progress", found.in_progress, working, "list --state in_progress"):
        _render_work(page, found.in_progress)
    if found.held_back:
        page.block(f"Nothing is published for now: {suspects.explanation(found.held_back)}")
    elif found.unpublished:
        waiting_events = counted(found.unpublished, "event")
        page.line(Styled(f"{waiting_events} not published yet; `git slop sync` does it.", "yellow"))
    rendering.freshness(page, found.last_fetch_at)


@runs("Looking", overview.status)
def status(
    call: Call,
    *,
    limit: Annotated[
        int | None,
        Arg(f"At most N in each list ({_SHORT}, or {DEFAULT_LIMIT} with --json); 0 for all", "N"),
    ] = None,
    **given: Any,
) -> Status:
    if limit is None:
        limit = DEFAULT_LIMIT if call.json else _SHORT

    def render(page: Page, found: Status) -> None:
        _render(page, found, mine=given.get("mine", False))

    return emit(call, overview.status, {**given, "limit": limit}, render)
