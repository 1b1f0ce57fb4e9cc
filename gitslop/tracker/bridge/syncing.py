"""Exchanging with the forge: when asked, as part of `sync`, and beside a command that runs on."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitslop.errors import SlopError
from gitslop.forge.errors import Declined
from gitslop.git.location import LocationCache
from gitslop.model.base import Model
from gitslop.tracker.bridge import connection, halves, pace
from gitslop.tracker.bridge.changes import Change
from gitslop.tracker.code import fetching, refresh, requests
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.operation import operation
from gitslop.tracker.remote import exchange, publishing

_LOOK_EVERY = 1.0
_LONGEST_PAUSE = 900.0
# How long a command that ends waits for an exchange. One that is cut off loses nothing.
_LAST_WAIT = 3.0


class Bridged(Model):
    received: int
    sent: int


class ForgeSynced(Bridged):
    dry_run: bool
    changes: list[Change]


def _exchange(workspace: Workspace, *, dry_run: bool = False, fetch: bool = True) -> ForgeSynced:
    """Run both halves. What they wrote is published even if the forge fails halfway."""
    changes: list[Change] = []
    failure: SlopError | None = None
    pace.note_start(workspace)
    with connection.connected(workspace) as forge:
        if fetch:  # Another clone may have exchanged the same things already.
            fetching.fetch_all(workspace)
        if fetch and not dry_run:  # As `sync` has done.
            requests.follow(workspace)
            refresh.scan(workspace)
        for half in halves.HALVES:
            try:
                changes += half(workspace, forge, dry_run)
            except SlopError as problem:
                failure = problem
                if not isinstance(problem, Declined):  # A token may be good for one half only.
                    break
        if not dry_run and publishing.has_unpublished(workspace):
            publishing.try_to_publish(workspace)
        if failure:
            raise failure
    sent = sum(each.direction == "out" for each in changes)
    return ForgeSynced(received=len(changes) - sent, sent=sent, dry_run=dry_run, changes=changes)


@operation
def forge_sync(workspace: Workspace, *, dry_run: bool = False) -> ForgeSynced:
    """Exchange issues with the forge now, and read the state of merge requests."""
    workspace.store.required_tips()
    with connection.turn(workspace):
        return _exchange(workspace, dry_run=dry_run)


def with_sync(workspace: Workspace) -> Bridged | None:
    """Exchange after the tracker was, if the clone is connected. A failure is only a warning."""
    if workspace.offline or connection.address(workspace) is None:
        return None
    try:
        with connection.turn(workspace, queue=False):
            if wait := math.ceil(pace.wait_left(workspace, polling=False)):
                workspace.warn(
                    f"the forge is left alone for another {wait} s; `git slop forge sync` asks now"
                )
                return None
            done = _exchange(workspace, fetch=False)
    except SlopError as problem:
        workspace.warn(f"issues and merge requests may be out of date: {problem}")
        return None
    return Bridged(received=done.received, sent=done.sent)


class Poller:
    """Exchanges whenever that is due, in a thread, so that a slow forge holds nothing up.

    It notices a later `forge connect` or `forge disconnect`, and warns once of an outage.
    """

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self._path, self._warn, self._locations = path, warn, LocationCache()
        self._workspace: Workspace | None = None
        self._ending = threading.Event()
        self.has_looked = threading.Event()
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def end(self) -> None:
        self._ending.set()
        self._thread.join(_LAST_WAIT)

    def _exchange_if_due(self) -> bool:
        location = self._locations.find(self._path)
        if self._workspace is None or self._workspace.location is not location:
            self._workspace = Workspace(location, warn=self._warn)
            self._workspace.gets_news, self._workspace.session = False, None
        workspace = self._workspace
        if connection.address(workspace) and not pace.wait_left(workspace, polling=True):
            with suppress(exchange.NoTurn), connection.turn(workspace, queue=False):
                if not pace.wait_left(
                    workspace, polling=True
                ):  # Another process may have been first.
                    _exchange(workspace)
                    return True
        return False

    def _poll(self) -> None:
        failures, pause = 0, 0.0
        while not self._ending.wait(pause):
            try:
                if self._exchange_if_due():
                    failures = 0
                pause = _LOOK_EVERY
            except Exception as problem:  # Whatever went wrong, we say so and try again.
                if not failures and self._workspace and connection.address(self._workspace):
                    self._warn(f"issues and merge requests may be out of date: {problem}")
                failures += 1
                pause = min(_LOOK_EVERY * 3.0 ** min(failures, 10), _LONGEST_PAUSE)
            finally:
                self.has_looked.set()


@contextmanager
def alongside(
    workspace: Workspace, warn: Callable[[str], None], *, wait: float = 0
) -> Iterator[None]:
    """Poll the forge during the block. It begins after the first look, or after `wait` seconds."""
    if workspace.offline:
        yield
        return
    location = workspace.location
    poller = Poller(location.work_tree or location.git_dir, warn)
    try:
        poller.has_looked.wait(wait if connection.address(workspace) else 0)
        yield
    finally:
        poller.end()
