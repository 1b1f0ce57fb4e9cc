"""Exchanging events with the remote: fetch, merge, push, and again if another clone was first."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from pygit2 import Oid

from gitslop.errors import NeedsOwnProcess, RemoteFailed, SlopError
from gitslop.git import remote as git_remote
from gitslop.git.remote import Push, Remote
from gitslop.model import times
from gitslop.store import lock
from gitslop.store.index import Index
from gitslop.store.store import explaining_write_failures
from gitslop.tracker import transactions
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer

T = TypeVar("T")

_ATTEMPTS = 30
_LONGEST_PAUSE = 8.0
_DEADLINES_TO_QUEUE = 6
_PUBLISH_AFTER_SECONDS = 300


class Unreachable(RemoteFailed):
    """The remote couldn't even be fetched."""


class OutcomeUnknown(RemoteFailed):
    """A push got no answer, and may have been accepted."""


class Exchanged(NamedTuple):
    received: int
    published: int


def unpublished(workspace: Workspace, index: Index) -> int:
    """How many events the remote lacked when it was last seen."""
    return index.event_count() - index.marks()["published"] if workspace.remote else 0


def _stamp(workspace: Workspace, name: str) -> Path:
    return workspace.location.state_dir / name


def last_fetch_at(workspace: Workspace) -> str | None:
    """When we, or the user's own `git fetch`, last asked the remote for the tracker."""
    remote = workspace.remote
    if remote is None:
        return None
    moments = []
    with suppress(OSError):
        moments.append(_stamp(workspace, "fetched").stat().st_mtime)
    with suppress(OSError):
        fetch_head = workspace.location.git_dir / "FETCH_HEAD"
        if f"'{remote.ref.removeprefix('refs/heads/')}'".encode() in fetch_head.read_bytes():
            moments.append(fetch_head.stat().st_mtime)
    return times.stamp(datetime.fromtimestamp(max(moments), UTC)) if moments else None


@contextmanager
def network_turn(workspace: Workspace) -> Iterator[None]:
    """One command of a clone talks to the remote at a time. Local writes go on meanwhile."""
    if workspace.location.confined:
        raise NeedsOwnProcess
    wait = _DEADLINES_TO_QUEUE * git_remote.deadline(workspace.location)
    with explaining_write_failures(), lock.locked(_stamp(workspace, "network.lock"), wait):
        yield


def _fetch(workspace: Workspace, remote: Remote, *also: str) -> None:
    if workspace.store.exists():
        # The fetch may drop or rewind what an earlier one brought.
        workspace.store.catch_up()
    try:
        remote.fetch(*also)
    except RemoteFailed as error:
        raise Unreachable(str(error)) from None
    _stamp(workspace, "fetched").touch()


def fetch(workspace: Workspace, remote: Remote, *also: str) -> None:
    """Fetch the tracker, and any further refspecs. The next read merges it in."""
    with network_turn(workspace):
        _fetch(workspace, remote, *also)


def _rounds() -> Iterator[None]:
    """Each round after the first waits a random while, which spreads out clones that collided."""
    for number in range(_ATTEMPTS):
        began = time.monotonic()
        yield
        took = time.monotonic() - began
        time.sleep(random.uniform(0, min(max(took, 0.05) * 2 ** (number + 1), _LONGEST_PAUSE)))


def _failure(remote: Remote, push: Push) -> RemoteFailed:
    if push.status == "behind":
        return RemoteFailed(f"other clones kept getting to {remote.name} first: {push.reason}")
    if push.status == "unknown":
        return OutcomeUnknown(f"the push to {remote.name} failed: {push.reason}")
    advice = "\nIf this host takes only branches, run `git slop init --branch`"
    return RemoteFailed(
        f"{remote.name} refused the tracker: {push.reason}"
        f"{advice if remote.ref == git_remote.REF else ''}"
    )


def _push(workspace: Workspace, remote: Remote, commit: Oid) -> Push:
    """Push, and settle an unknown outcome by fetching."""
    push = remote.push(str(commit))
    if push.status == "unknown":
        with suppress(Unreachable):
            _fetch(workspace, remote)
            fetched = workspace.store.tips()[1]
            if fetched and workspace.store.repository.contains(fetched, commit):
                return Push("accepted")
    return push


def exchange(workspace: Workspace, remote: Remote, *also: str) -> Exchanged:
    """Fetch, merge and push until the remote holds all that this clone does."""
    store = workspace.store

    def counts() -> tuple[int, int]:
        return store.read(lambda v: (v.index.event_count(), unpublished(workspace, v.index)))

    with network_turn(workspace):
        received = 0
        for _ in _rounds():
            before = counts()[0] if store.exists() else 0
            _fetch(workspace, remote, *also)
            store.catch_up()
            total, outgoing = counts()
            received += max(total - before, 0)
            ours, theirs = store.tips()
            if ours is None or ours == theirs:
                return Exchanged(received, 0)
            push = _push(workspace, remote, ours)
            if push.status == "accepted":
                return Exchanged(received, outgoing)
            if push.status != "behind":
                break
        raise _failure(remote, push)


def hand_off(workspace: Workspace, body: Callable[[Writer], T], *, claim: bool = False) -> T:
    """Check `body` against the remote's latest state, and publish what it writes at once.

    The commit is built off the ref, and kept when the remote accepts it. If it doesn't, a claim
    fails, and anything else is kept with a warning.
    """
    remote, store, author = workspace.remote, workspace.store, workspace.author
    if remote is None or workspace.offline:
        return transactions.write(workspace, body)

    def keep_locally(problem: RemoteFailed) -> None:
        workspace.warn(f"saved here, but not published: {problem}\nRun `git slop sync` later")

    with network_turn(workspace):
        for round, _ in enumerate(_rounds()):
            try:
                _fetch(workspace, remote)
            except Unreachable as problem:
                if claim and round:
                    raise
                result = transactions.write(workspace, body)
                keep_locally(problem)
                return result
            on_draft = transactions.drafting(workspace, body, confirmed=True)
            ran, commit = store.propose(on_draft, author)
            if commit is None:
                return ran.delivered(workspace)
            push = _push(workspace, remote, commit)
            if push.status != "behind":
                break
        assert commit
        if push.status != "accepted" and claim:
            raise _failure(remote, push)
        store.adopt(commit)
        if push.status != "accepted":
            keep_locally(_failure(remote, push))
        return ran.delivered(workspace)


def is_due(workspace: Workspace, index: Index) -> bool:
    """Whether writes have waited so long that others would take this clone's work for stale."""
    if workspace.offline or not unpublished(workspace, index):
        return False
    since = index.marks().get("waiting_since")
    if since and abs(times.seconds_since(since)) < _PUBLISH_AFTER_SECONDS:
        return False
    with suppress(FileNotFoundError):
        tried = _stamp(workspace, "tried").stat().st_mtime
        return abs(times.clock().timestamp() - tried) >= _PUBLISH_AFTER_SECONDS
    return True


def write_and_publish_if_due(workspace: Workspace, body: Callable[[Writer], T]) -> T:
    def noting_due(writer: Writer) -> tuple[T, bool]:
        due = is_due(workspace, writer.index)
        if due and workspace.location.confined:
            raise NeedsOwnProcess
        result = body(writer)
        if due:
            _stamp(workspace, "tried").touch()
        return result, due

    result, due = transactions.write(workspace, noting_due)
    if due and workspace.remote:
        try:
            exchange(workspace, workspace.remote)
        except SlopError as problem:
            workspace.warn(f"saved here, but not published: {problem}")
    return result
