"""When events travel: on request, with a hand-off, or by themselves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from pygit2 import Oid

from gitslop.errors import RemoteFailed, SlopError, Unwritable
from gitslop.git import hooks
from gitslop.git.listing import Listing
from gitslop.git.remote import BranchPush, Remote
from gitslop.model import times
from gitslop.model.base import TRACKER_ACTOR
from gitslop.store.caches.index import Index
from gitslop.store.tree import layout
from gitslop.store.tree.snapshot import changed_files, readable_log
from gitslop.store.view import Backlog
from gitslop.tracker.core import perform
from gitslop.tracker.core.perform import Written
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.remote import background, carried_ids, consent, exchange, guessing, last_time

T = TypeVar("T")

_STAY_APART = 3600.0


class Exchanged(NamedTuple):
    received: int
    published: int


def _waiting(workspace: Workspace, backlog: Backlog) -> int:
    """Count the events of the backlog that wait for the remote.

    While it refuses this clone, derived events don't wait: a clone that may write derives them too.
    Nor do those that travel in a branch.
    """
    if workspace.remote is None:
        return 0
    if not (backlog.events and backlog.theirs and last_time.of(workspace, "refused")):
        return backlog.events
    repository, count = workspace.store.repository, 0
    theirs, ours = repository.tree_of(backlog.theirs), repository.tree_of(backlog.ours)
    carried = carried_ids.read(workspace)
    for path, *versions in changed_files(repository, theirs, ours):
        if layout.locate(path)[1] == layout.LOG:
            there, here = ((readable_log(repository, each) or ([], {}))[0] for each in versions)
            written = {event["id"] for event in here if event["actor"] != TRACKER_ACTOR}
            count += len(written - {event["id"] for event in there} - carried)
    return count


def unpublished(workspace: Workspace, index: Index) -> int:
    """Count the events that wait for the remote, as it was last seen."""
    return _waiting(workspace, Backlog.of(index)) if workspace.remote else 0


def has_unpublished(workspace: Workspace) -> bool:
    return perform.read(workspace, lambda reader: unpublished(workspace, reader.index)) > 0


def has_unpublished_besides(workspace: Workspace, tickets: list[str]) -> bool:
    """Whether events wait for the remote in any log but those of these tickets."""
    if not has_unpublished(workspace):
        return False
    repository, (ours, theirs) = workspace.store.repository, workspace.store.tips()
    if not (ours and theirs and tickets):
        return True
    changed = changed_files(repository, repository.tree_of(theirs), repository.tree_of(ours))
    return any(layout.locate(path)[0] not in tickets for path, *_ in changed)


def last_fetch_at(workspace: Workspace) -> str | None:
    """Return when we, or the user's own `git fetch`, last asked the remote for the tracker."""
    remote = workspace.remote
    if remote is None:
        return None
    latest = last_time.of(workspace, "fetched") or 0
    with suppress(OSError):
        fetch_head = workspace.location.git_dir / "FETCH_HEAD"
        if f"'{remote.ref.removeprefix('refs/heads/')}'".encode() in fetch_head.read_bytes():
            latest = max(latest, fetch_head.stat().st_mtime)
    return times.to_text(datetime.fromtimestamp(latest, UTC)) if latest else None


def fetch(workspace: Workspace, remote: Remote, *also: str) -> Listing | None:
    """Fetch the tracker, and any further refspecs. The next read merges it in."""
    with exchange.with_remote(workspace, remote, *also) as turn:
        return turn.listing


def fetch_and_push(
    workspace: Workspace,
    remote: Remote,
    *also: str,
    queue: bool = True,
    silent: bool = False,
    may_guess: bool = False,
) -> Exchanged:
    """Fetch, merge and push until the remote holds all that this clone does.

    A refusal is an error only if it leaves something that a person or an agent wrote.
    Unless `queue`, it waits for no other command. If `silent`, it asks for no passphrase.
    """
    store = workspace.store

    def count() -> int:
        return perform.read(workspace, lambda reader: reader.index.event_count())

    before = outgoing = 0
    with suppress(SlopError):  # There may be nothing to read until after the fetch.
        before = count()

    def next_commit() -> Oid | None:
        nonlocal outgoing
        store.catch_up()
        outgoing = perform.read(workspace, lambda reader: Backlog.of(reader.index).events)
        ours, theirs = store.tips()
        return None if ours == theirs else ours

    with exchange.with_remote(workspace, remote, *also, queue=queue, may_guess=may_guess) as turn:
        try:
            turn.publish(next_commit, silent=silent)
        except (exchange.PushRefused, consent.NotChosen) as refusal:
            last_time.record(workspace, "refused")
            if not store.tips()[1] or has_unpublished(workspace):
                raise
            carries = isinstance(refusal, exchange.PushRefused) and carried_ids.read(workspace)
            if not (carries or isinstance(refusal, exchange.Forbidden)):
                workspace.warn(f"links and landings are not published: {refusal}")
            outgoing = 0
    last_time.forget(workspace, "failed")
    return Exchanged(max(count() - before, 0), outgoing)


def _warn_unpublished(workspace: Workspace, problem: SlopError) -> None:
    advice = "" if "`git slop " in str(problem) else "\nRun `git slop sync` later"
    workspace.warn(f"saved here, but not published: {problem}{advice}")
    background.note_write(workspace, awaited=True)


def try_to_publish(workspace: Workspace) -> None:
    """Push after a write. A failure is only a warning, since the write is kept."""
    if workspace.remote is None or workspace.offline:
        return
    try:
        fetch_and_push(workspace, workspace.remote, may_guess=True)
    except SlopError as problem:
        _warn_unpublished(workspace, problem)


@contextmanager
def deferred(workspace: Workspace) -> Iterator[None]:
    """Give the block's writes no push of their own, since a hand-off is soon to take them along.

    If none does, they leave as a worker's trail does.
    """
    before, workspace.defers = workspace.defers, True
    try:
        yield
    finally:
        workspace.defers = before


def can_take_along(workspace: Workspace, code_remote: str | None) -> bool:
    """Whether to try one push for code and a hand-off. If that fails, push them one by one.

    The host may lack atomic pushes, or refuse one of the two.
    """
    remote, apart = workspace.remote, last_time.age(workspace, "apart")
    return (
        remote is not None
        and remote.name == code_remote
        and not workspace.offline
        and guessing.push_decides(workspace, remote)
        and (apart is None or apart > _STAY_APART)
        # The user's own hook expects code, and some look at only one of the refs that they get.
        and not hooks.has_others(workspace.location, "pre-push")
        # The guard would keep this one from seeing the code's tracking ref move.
        and not hooks.has_others(workspace.location, "reference-transaction")
    )


def hand_off(
    workspace: Workspace,
    body: Callable[[Writer], T],
    *,
    claim: bool = False,
    along: BranchPush | None = None,
) -> T:
    """Check `body` against the remote's latest state, and publish what it writes at once.

    The commit is built off the ref, and kept when the remote accepts it. If it doesn't, a claim
    fails, as does a write that has code go `along`. Anything else is kept with a warning.
    """
    remote, store, author = workspace.remote, workspace.store, workspace.author
    if consent.is_cut_off(workspace):
        workspace.warn(f"{consent.NO_REMOTE}; {consent.CHOOSE_REMOTE}")
        return perform.finish(workspace, perform.transact(workspace, body, author, confirmed=False))
    if remote is None or workspace.offline:
        return write(workspace, body)
    proposal: Written[T] | None = None

    def next_commit() -> Oid | None:
        nonlocal proposal
        proposal = None
        proposal = perform.transact(
            workspace, body, author, confirmed=True, keep=False, is_guess=turn.is_guessing
        )
        return proposal.commit

    try:
        with exchange.with_remote(workspace, replace(remote, along=along), may_guess=True) as turn:
            turn.publish(next_commit)
            assert proposal
            if along and not proposal.commit:
                raise RemoteFailed("there is nothing to record, so the code wasn't pushed")
            try:
                if proposal.commit:
                    store.adopt(proposal.commit)
            except SlopError as problem:
                workspace.warn(f"published, and the next sync brings it here: {problem}")
            return perform.finish(workspace, proposal)
    except (RemoteFailed, Unwritable) as problem:
        is_unreachable = isinstance(problem, exchange.Unreachable)
        if along and not (is_unreachable or isinstance(problem, exchange.BranchMoved)):
            with suppress(OSError):
                last_time.record(workspace, "apart")
        if along or (claim and not is_unreachable):
            raise
        if proposal and proposal.commit and not is_unreachable:
            # The same events, in case the push does arrive.
            store.adopt(proposal.commit)
            result = perform.finish(workspace, proposal)
        else:
            result = perform.write(workspace, body)
        _warn_unpublished(workspace, problem)
        return result


def exchange_unasked(workspace: Workspace, *, queue: bool) -> None:
    """Push if that is due, and otherwise fetch. A failure is recorded, and raised."""
    remote, pushes = workspace.remote, background.push_is_due(workspace)
    assert remote
    try:
        if pushes:
            # First, so that a write which comes too late for this push is due again.
            last_time.record(workspace, "pushing")
            last_time.forget(workspace, "wrote", "awaited")
            if has_unpublished(workspace):
                fetch_and_push(workspace, remote, queue=queue, silent=True)
            last_time.forget(workspace, "pushing")
        else:
            fetch(workspace, remote)
            workspace.store.catch_up()
            last_time.forget(workspace, "failed")
    except BaseException as problem:
        if pushes:
            background.note_write(workspace, awaited=True)
        if isinstance(problem, SlopError):
            background.record_failure(workspace, problem)
        raise


def write(workspace: Workspace, body: Callable[[Writer], T]) -> T:
    """Write here, and leave publishing to the background sync."""
    confirmed = workspace.remote is None
    written = perform.transact(workspace, body, workspace.author, confirmed=confirmed)
    result = perform.finish(workspace, written)
    if written.commit:
        background.note_write(workspace, awaited=written.is_awaited and not workspace.defers)
    if background.is_overdue(workspace):
        # Otherwise others would take this clone's work for stale.
        try:
            exchange_unasked(workspace, queue=False)
        except SlopError as problem:
            if not isinstance(problem, exchange.NoTurn):
                _warn_unpublished(workspace, problem)
    return result
