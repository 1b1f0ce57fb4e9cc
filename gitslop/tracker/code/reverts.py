"""Recognising that a landing was taken out again, by a revert or a force-push, or put back."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from pygit2 import Commit

from gitslop.git.code import history as commits
from gitslop.git.code.history import Span
from gitslop.model.events import Change, Event
from gitslop.model.text import messages
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import landings, linking
from gitslop.tracker.code.linking import Code

_SEARCHED_FOR_A_REVERTED_SUBJECT = 2000


def undone_by(code: Code, commit: Commit) -> list[str]:
    """Return the commits that this one reverts, going by its message."""
    message = commits.message(commit)
    if (named := messages.reverted_commits(message)) or not (
        title := messages.reverted_subject(message)
    ):
        return named
    # Some forges squash a revert down to its title.
    quoted = re.compile(rf"{re.escape(title)}( \([#!]\d+\))?")
    earlier = islice(code.history.first_parents(commit), 1, _SEARCHED_FOR_A_REVERTED_SUBJECT)
    return list(islice((str(c.id) for c in earlier if quoted.fullmatch(linking.subject(c))), 1))


def revert_events(code: Code, commit: Commit) -> list[tuple[Ticket, Event]]:
    """Return an event for each done ticket whose landing this commit reverts or restores."""
    reader, sha, found = code.reader, str(commit.id), {}
    for undone in undone_by(code, commit):
        for ticket in map(reader.view.ticket, code.linked_to(undone)):
            landing = code.history.get(ticket.get("landing", {}).get("commit"))
            if (
                ticket.state == "done"
                and ticket.get("reverted") != undone
                and not code.history.contains(landing, commit)
                and not landings.is_spent(code, ticket, commit)
                and all(write.value != undone for write in ticket.history("reverted"))
            ):
                event = linking.derived(ticket, "landing.reverted", {"set": {"reverted": sha}}, sha)
                found[ticket.id] = ticket, event
        for id in reader.index.column("SELECT id FROM tickets WHERE reverted = ?", undone):
            ticket = reader.view.ticket(id)
            found[id] = (
                ticket,
                linking.derived(ticket, "landing.restored", {"unset": ["reverted"]}, sha),
            )
    return [
        (ticket, event)
        for ticket, event in found.values()
        if all(known["id"] != event["id"] for known in ticket.events)
    ]


def _is_on_base(code: Code, ticket: Ticket, landing: Commit, new: Sequence[Commit]) -> bool:
    """Return whether the rewritten base branch has the work, in its old commits or in copies."""
    history, search = code.history, landings.Search(code, ticket)
    if history.contains(code.base_tip, landing):
        return True
    if search.work and ticket.get("landing")["how"] != "keyword":
        return history.contains(code.base_tip, search.head) or search.landing() is not None
    paths = history.paths(Span.of(landing))
    return any(c.author == landing.author and history.paths(Span.of(c)) == paths for c in new)


def rewrite_events(
    code: Code, lost: Sequence[Commit], new: Sequence[Commit]
) -> Iterator[tuple[Ticket, Event]]:
    """Yield an event for each done ticket whose landing went with `lost` or is back in `new`.

    No commit reverts such a landing, so `reverted` names the landing itself.
    """
    reader, lost_shas = code.reader, {str(commit.id) for commit in lost}
    marked = reader.index.column("SELECT id FROM tickets WHERE reverted IS NOT NULL") if new else []
    ids = {*marked, *(id for sha in lost_shas for id in code.linked_to(sha))}
    for ticket in map(reader.view.ticket, sorted(ids)):
        sha, reverted = ticket.get("landing", {}).get("commit"), ticket.get("reverted")
        landing, round = code.history.get(sha), str(len(ticket.history("reverted")))
        if ticket.state != "done" or landing is None:
            continue
        if reverted is None and sha in lost_shas and not _is_on_base(code, ticket, landing, new):
            removal: Change = {"set": {"reverted": sha}}
            yield ticket, linking.derived(ticket, "landing.reverted", removal, sha, round)
        elif reverted == sha and _is_on_base(code, ticket, landing, new):
            back: Change = {"unset": ["reverted"]}
            yield ticket, linking.derived(ticket, "landing.restored", back, sha, round)
