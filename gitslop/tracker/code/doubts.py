"""Tickets in review of which git can't tell whether they are finished, so that a person must."""

from collections.abc import Iterator

from gitslop.store.caches.conditions import IN_REVIEW
from gitslop.tracker.code import base_branch, scan_position
from gitslop.tracker.code.base_branch import Base
from gitslop.tracker.code.linking import Code, Submission
from gitslop.tracker.core.reader import Reader


def _has_lost(reader: Reader, base: Base, id: str, branch: str, last_seen: str | None) -> bool:
    """Return whether the ticket's branch was there once and is gone."""
    workspace = reader.workspace
    is_tracked = base_branch.tip(workspace, base.ref_of(branch)) is not None
    if last_seen != "" and is_tracked:
        return False
    ticket = reader.view.ticket(id)
    work = Submission.under_review(ticket)
    if work is None or base.remote is None:
        return work is not None
    # A clone that has never had the branch learns nothing from lacking it.
    refspecs = workspace.location.config.all(f"remote.{base.remote}.fetch")
    had_it = reader.holds(ticket) and any("refs/heads/*" in refspec for refspec in refspecs)
    has_upstream = workspace.location.config.get(f"branch.{branch}.merge") == f"refs/heads/{branch}"
    return bool(work.pushed or is_tracked or has_upstream) and (last_seen is not None or had_it)


def of_reviews(reader: Reader) -> Iterator[tuple[str, str]]:
    """Yield the id of each such ticket, with the reason."""
    reviews = reader.index.all(
        f"SELECT id, branch FROM tickets WHERE {IN_REVIEW} ORDER BY state_at"
    )
    if not reviews:
        return
    position, base = scan_position.position(reader.workspace.location), base_branch.find(reader)
    started_here = set(reader.workspace.sessions.tickets())
    for id, branch in reviews:
        known_here = base.remote is None or branch in position.branches or id in started_here
        if id in position.doubts:
            yield id, position.doubts[id]
        elif (
            known_here
            and branch
            and _has_lost(reader, base, id, branch, position.branches.get(branch))
            and not Code(reader).is_elsewhere(reader.view.ticket(id))
        ):
            yield id, f"its branch {branch} is gone, and git can't find the work on {base.name}"
