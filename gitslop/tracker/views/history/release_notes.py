"""Release notes: the tickets that landed between two revisions of the code, by type."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from urllib.parse import quote

from pydantic import Field

from gitslop.errors import BadInput
from gitslop.git.code import forges
from gitslop.git.code.history import commit_named
from gitslop.model.base import TRACKER_ACTOR
from gitslop.tracker.code import shipped
from gitslop.tracker.code.linking import Code
from gitslop.tracker.core import past
from gitslop.tracker.core.describe import visible
from gitslop.tracker.core.listing.paging import Listing, page
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row

_TITLES = {"feature": "Features", "bug": "Bug fixes", "task": "Tasks", "chore": "Chores"}
_LAST = ("Other", "Reverted")
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]|#$")


class Entry(Row):
    section: str = Field(description="A title for its type, or Reverted")
    outcome: str | None
    merge_requests: list[str]


class Release(Listing):
    entry_fields = ("tickets",)

    since: str
    until: str
    tickets: list[Entry]
    total: int
    markdown: str | None = Field(description="With that format: the notes, for all the tickets")


def _entry(reader: Reader, row: Row, effect: shipped.Effect) -> Entry:
    ticket = reader.view.ticket(row.id)
    # When one part of a ticket lands, a pending one takes its place, with a request of its own.
    parts = [
        earlier.value
        for earlier, later in pairwise(ticket.history("mr"))
        if "pending." in str(later.event.get("unset"))
        if later.event["actor"] == TRACKER_ACTOR
    ]
    kind = row.type or "other"
    return Entry(
        **vars(row),
        section="Reverted" if effect == "reverted" else _TITLES.get(kind, kind.capitalize()),
        outcome=ticket.get("outcome") if effect == "landed" else None,
        merge_requests=list(dict.fromkeys(filter(None, [*parts, ticket.get("mr")]))),
    )


def _plain(text: str) -> str:
    """Put the text on one line, and keep Markdown from reading any of it as markup."""
    escaped = _MARKUP.sub(r"\\\g<0>", visible(" ".join(text.split())))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped)


def _link(address: str) -> str:
    if not re.match(r"https?://", address):
        return _plain(address)
    number = forges.request_number(address)
    label = "merge request" if number is None else f"#{number}"
    return f"[{label}]({quote(address, safe=':/?#=&%+@')})"


def _markdown(since: str, until: str, entries: list[Entry]) -> Iterator[str]:
    yield f"# Changes from {_plain(since)} to {_plain(until)}"
    if not entries:
        yield "\nNo ticket landed."
    for section, listed in groupby(entries, lambda entry: entry.section):
        yield f"\n## {_plain(section)}\n"
        for entry in listed:
            sources = ", ".join([entry.handle, *map(_link, entry.merge_requests)])
            outcome = f": {_plain(entry.outcome)}" if entry.outcome else ""
            yield f"- {_plain(entry.name)} ({sources}){outcome}"


def notes(
    reader: Reader,
    since: str,
    until: str,
    effects: Mapping[str, shipped.Effect],
    *,
    markdown: bool,
    limit: int,
    offset: int,
) -> Release:
    entries = [_entry(reader, row, effects[row.id]) for row in reader.rows(effects)]
    others = sorted({entry.section for entry in entries} - {*_TITLES.values(), *_LAST})
    order = {section: n for n, section in enumerate([*_TITLES.values(), *others, *_LAST])}
    entries.sort(key=lambda entry: order[entry.section])
    return Release(
        since=since,
        until=until,
        tickets=entries if markdown else page(entries, limit, offset),
        total=len(entries),
        markdown="\n".join([*_markdown(since, until, entries), ""]) if markdown else None,
    )


def _why_no_time(reader: Reader, when: str) -> BadInput | None:
    try:
        past.point_in_time(reader, when)
    except BadInput as error:
        return error
    return None


def revisions(reader: Reader, since: str, until: str | None) -> tuple[str, str] | None:
    """Return the two revisions of the code that `diff` was given, or None if it was given times."""
    if until is None and (ends := shipped.ends_of(since)):
        return ends
    problems = {when: _why_no_time(reader, when) for when in filter(None, (since, until))}
    if not any(problems.values()):
        return None
    for when, problem in problems.items():
        try:
            commit_named(reader.workspace.location, when)
        except BadInput:
            if problem:
                raise BadInput(f"{problem}, or a tag or commit of the code") from None
            raise BadInput(
                "give two times, or two revisions of the code, not one of each"
            ) from None
    return since, until or "HEAD"


def landed(reader: Reader, since: str, until: str) -> dict[str, shipped.Effect]:
    code = Code(reader)
    old, new = shipped.commit_of(code, since), shipped.commit_of(code, until)
    if old != new and code.history.contains(old, new):
        raise BadInput(f"{since} is later than {until}; give the earlier revision first")
    return shipped.between(code, old, new)
