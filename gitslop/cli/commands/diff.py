from collections.abc import Iterator
from itertools import groupby

from gitslop.cli import rendering
from gitslop.cli.command import renders
from gitslop.cli.text import Page, Styled
from gitslop.model.events import SET_FIELDS
from gitslop.model.fields import VALUES
from gitslop.model.times import local_time
from gitslop.tracker.core.describe import brief, counted, value_text
from gitslop.tracker.views.history.diff import Changed, Digest, FieldChange, Heading, diff
from gitslop.tracker.views.history.release_notes import Release

_TITLES: dict[Heading, str] = {
    "asked": "Waiting for an answer",
    "done": "Done",
    "review": "Put up for review",
    "dropped": "Dropped",
    "started": "Started",
    "reopened": "Reopened",
    "stopped": "Handed back",
    "created": "New",
    "updated": "Changed",
}
_SHOWN_ELSEWHERE = ("outcome", "reason", "head", "branch", "cycle")
_LONGEST_LINE = 160


def _field(change: FieldChange) -> str:
    field, before, after = change.field, change.before, change.after
    if field in SET_FIELDS:
        signed = [f"+{value_text(field, each)}" for each in after if each not in before]
        signed += [f"-{value_text(field, each)}" for each in before if each not in after]
        return f"{field} {brief(' '.join(signed))}"
    if field in VALUES and VALUES[field].kind.in_diff:
        values = [
            "none" if value is None else value_text(field, value) for value in (before, after)
        ]
        return f"{field} {' → '.join(values[before is None :])}"
    return field


def _details(ticket: Changed) -> Iterator[str]:
    changes = [_field(change) for change in ticket.fields if change.field not in _SHOWN_ELSEWHERE]
    amounts = {"commit": ticket.commits, "note": ticket.notes}
    changes += [counted(amount, noun) for noun, amount in amounts.items() if amount]
    yield ", ".join([*changes, str(ticket.usage)] if ticket.usage else changes)
    for question in ticket.questions:
        label = "Own answer" if question.answer and question.answer.own else "Answer"
        answer = question.answer and f" {label}: {brief(question.answer.text or '')}"
        yield f"{question.id} {brief(question.text, _LONGEST_LINE)}{answer or ''}"
    if said := ticket.resolution or ticket.latest_note:
        yield rendering.QUOTE + brief(said, _LONGEST_LINE)


def _render_release(page: Page, release: Release) -> None:
    if release.markdown:
        page.block(release.markdown)
        return
    page.line(f"{counted(release.total, 'ticket')} from {release.since} to {release.until}.")
    for section, entries in groupby(release.tickets, lambda entry: entry.section):
        page.heading(section)
        for entry in entries:
            requests = Styled("".join(f"  {each}" for each in entry.merge_requests), "dim")
            page.line("  ", rendering.handle(entry), f"  {entry.name}", requests)
            if entry.outcome:
                page.line("    ", rendering.QUOTE, brief(entry.outcome, _LONGEST_LINE))


@renders("Looking", diff)
def diff_(page: Page, digest: Digest | Release) -> None:
    if isinstance(digest, Release):
        _render_release(page, digest)
        return
    period = f"{local_time(digest.since)} to {local_time(digest.until)}"
    amounts = f"{counted(digest.events, 'event')}, {counted(digest.total, 'ticket')}"
    tally = ", ".join(
        f"{n:,} {what}" for what, n in digest.counts.items() if n and what != "created"
    )
    page.line(
        f"{period}: {amounts if digest.events else 'nothing changed'}", tally and f" ({tally})"
    )
    if digest.usage:
        page.line(f"Agents used {digest.usage}")
    for heading, tickets in groupby(digest.tickets, lambda ticket: ticket.heading):
        page.heading(_TITLES[heading])
        for ticket in tickets:
            new = "new, " * (ticket.was is None and heading != "created")
            by = Styled(f"  {new}by {', '.join(actor.name for actor in ticket.by)}", "dim")
            page.line("  ", rendering.handle(ticket), f"  {ticket.name}", by)
            for line in filter(None, _details(ticket)):
                page.line("    ", Styled(line, "dim"))
    if digest.project:
        page.heading("Settings and memory")
        page.line("  ", brief(", ".join(digest.project), _LONGEST_LINE))
