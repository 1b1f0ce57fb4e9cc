"""A command's turn with the remote: fetch unless it guesses, push, and again if need be."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pygit2 import Oid

from gitslop.errors import BadInput, RemoteFailed, SlopError
from gitslop.git import permissions, refusals
from gitslop.git.listing import Listing
from gitslop.git.remote import BRANCH, FETCHED_REF, MOVED_REF, REF, Push, Remote, network_deadline
from gitslop.git.run import GitFailed
from gitslop.store import lock
from gitslop.store.failures import explaining_write_failures
from gitslop.store.tree import layout, refs, signing, strangers
from gitslop.store.tree.repository import Damaged
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import consent, guessing, last_time, suspects

T = TypeVar("T")

_MOVED = "tracker.moved\n"
_ATTEMPTS = 40
# Rejections in a row, with no other clone's push to explain them, that make a refusal.
_UNEXPLAINED = 3
_WIDEST_PAUSE = 32  # In lengths of a round.
_LONGEST_PAUSE = 30.0
_DEADLINES_TO_QUEUE = 3
_SECOND_WAIT = 0.25  # In deadlines, for a remote that has just let one pass.


class Unreachable(RemoteFailed):
    """The remote couldn't even be fetched."""


class NoTurn(RemoteFailed):
    """Another command of this clone held the network lock for the whole wait."""


class OutcomeUnknown(RemoteFailed):
    """A push got no answer, and may have been accepted."""


class PushRefused(RemoteFailed):
    """The remote was fetched, and didn't take what we have."""


class BranchMoved(RemoteFailed):
    """The code that went along doesn't fit the remote's branch, so neither was taken."""


class Forbidden(PushRefused):
    """This clone may only read the remote."""


def require_network(workspace: Workspace, command: str) -> None:
    if workspace.offline:
        raise RemoteFailed(
            f"{command} needs the network; leave out --offline and unset SLOP_OFFLINE"
        )


@contextmanager
def network_turn(workspace: Workspace, *, queue: bool = True) -> Iterator[None]:
    """Take the lock that lets one command at a time talk to the remote. Local writes go on."""
    wait = _DEADLINES_TO_QUEUE * network_deadline(workspace.location) if queue else 0
    with explaining_write_failures(), ExitStack() as held:
        while True:
            fetched = last_time.of(workspace, "fetched")
            with suppress(lock.Busy):
                held.enter_context(lock.locked(workspace.location.state_dir / "network.lock", wait))
                break
            # A queue that moves is worth staying in.
            if not queue or last_time.of(workspace, "fetched") == fetched:
                raise NoTurn("another git slop command here is still waiting for the remote")
        yield


@contextmanager
def with_remote(
    workspace: Workspace,
    remote: Remote,
    *also: str,
    queue: bool = True,
    may_guess: bool = False,
) -> Iterator["Turn"]:
    """Take the network lock, and fetch the tracker and any further refspecs.

    With `may_guess`, the fetch may be left to `Turn.publish`, which does without it if it can.
    """
    failed = last_time.of(workspace, "timed-out")
    with network_turn(workspace, queue=queue):
        if last_time.of(workspace, "timed-out") != failed:
            # Otherwise each command in the queue would wait out a deadline of its own.
            raise Unreachable(last_time.path(workspace, "timed-out").read_text("utf-8"))
        turn = Turn(workspace, remote, learns=may_guess)
        if not (may_guess and guessing.is_worthwhile(workspace, remote)):
            turn.fetch(*also)
        yield turn


def branch_holds_a_tracker(workspace: Workspace) -> bool:
    """Whether slop-tickets held a tracker at the last fetch. It might be a branch of code."""
    repository = workspace.store.repository
    tip = repository.ref(MOVED_REF)
    return bool(tip and repository.entry(repository.tree_of(tip), layout.MARKER))


class Turn:
    def __init__(self, workspace: Workspace, remote: Remote, *, learns: bool) -> None:
        """If it `learns`, what its fetches find decides whether later turns guess."""
        self.workspace, self.remote, self.store = workspace, remote, workspace.store
        self.is_guessing = True  # Until the first fetch.
        self.listing: Listing | None = None  # If the last fetch was asked for it.
        self._learns = learns
        self._left: Oid | None = None  # REF's tip, while we move to a branch that isn't there yet.
        self._collisions = 0
        self._began = time.monotonic()

    def _fetched(self) -> Oid | None:
        return self.store.repository.ref(FETCHED_REF)

    def _moving_fetched_ref(self, action: Callable[[], T]) -> T:
        location = self.workspace.location
        lasting = network_deadline(location)
        return refs.when_unlocked(location, FETCHED_REF, action, refs.LOCK_WAIT, lasting)

    def fetch(self, *also: str) -> None:
        self._began, seen = time.monotonic(), self._fetched()
        if self.store.exists():
            # The fetch may drop what an earlier one brought. It may also mend what we can't read.
            with suppress(BadInput, Damaged):
                self.store.catch_up()
        try:
            if not self.remote.joining:
                consent.check_fetching(self.workspace, self.remote)
            self.listing = self._moving_fetched_ref(lambda: self.remote.fetch(*also))
        except consent.NotChosen:
            raise
        except (RemoteFailed, GitFailed) as error:
            if self.store.recovery.restore_if_damaged(str(error)):
                self.fetch(*also)
                return
            if isinstance(error, GitFailed):
                raise
            raise self._unreachable(str(error), self._has_timed_out()) from None
        self.is_guessing, self._left = False, None
        last_time.record(self.workspace, "fetched")
        if self._learns:
            guessing.learn(self.workspace, was_right=self._fetched() == seen)
        if fetched := self._fetched():
            strangers.trust(self.workspace.location, fetched)
        elif self.store.repository.refs.target(FETCHED_REF):
            name, ref = self.remote.name, self.remote.ref
            raise RemoteFailed(
                f"{ref} on {name} is not a commit; delete it with `git push {name} :{ref}`, "
                "and the next sync restores the tracker"
            )
        elif self.remote.ref == BRANCH and not self.remote.joining:
            self._left = self._take_in_old_ref()
        stays = self.remote.ref == BRANCH or self.remote.joining
        if not stays and branch_holds_a_tracker(self.workspace):
            self._follow_to_branch()

    def _has_timed_out(self) -> bool:
        return time.monotonic() - self._began >= network_deadline(self.workspace.location)

    def _unreachable(self, reason: str, has_timed_out: bool) -> Unreachable:
        if has_timed_out:
            permissions.write(last_time.path(self.workspace, "timed-out"), reason.encode())
        return Unreachable(reason)

    def _take_in_old_ref(self) -> Oid | None:
        """Merge REF, where other clones claim until the branch exists, and return its tip."""

        def fetch(ref: str) -> None:
            Turn(self.workspace, replace(self.remote, ref=ref, joining=True), learns=False).fetch()

        fetch(REF)
        if tip := self._fetched():
            fetch(BRANCH)
        return None if self._fetched() else tip

    def _follow_to_branch(self) -> None:
        """Move this clone to the branch too, or claims in the two places wouldn't conflict."""
        self.remote = replace(self.remote, ref=BRANCH)
        self.fetch()
        with suppress(SlopError):  # A sandbox may guard the configuration.
            replace(self.remote, location=self.workspace.location).mark()
            self.workspace.reload()
            self.workspace.warn(f"the tracker has moved to {BRANCH}, and this clone now uses that")

    def _checked(self, next_commit: Callable[[], Oid | None]) -> Oid | None:
        if commit := next_commit():
            suspects.refuse_any(self.workspace)
            consent.check_pushing(self.workspace, self.remote)
        return commit

    def _proposal(self, next_commit: Callable[[], Oid | None]) -> tuple[Oid | None, Oid | None]:
        """Return the commit to push, and the remote's tip that it builds on.

        Only a push can prove a guess right, so a refusal or an empty write takes a fetch.
        """
        if self.is_guessing:
            with suppress(SlopError):
                consent.check_fetching(self.workspace, self.remote)
                seen, commit = self._fetched(), self._checked(next_commit)
                # A plain `git fetch` may have brought something that can't be merged.
                if commit and seen and self.store.repository.contains(commit, seen):
                    return commit, seen
            self.fetch()
        seen = self._fetched()
        return self._checked(next_commit), seen

    def _fetch_after_guess(self, push: Push) -> None:
        """Fetch after a first push that sent nothing. If that fails too, we are out of reach."""
        remote, has_timed_out = self.remote, self._has_timed_out()
        try:
            self.remote = replace(remote, patience=_SECOND_WAIT if has_timed_out else 1)
            self.fetch()
        except Unreachable:
            if not has_timed_out:
                raise
            reason = f"can't reach the remote {remote.name}: {push.reason}"
            raise self._unreachable(reason, has_timed_out) from None
        self.remote = replace(self.remote, patience=1)

    def publish(self, next_commit: Callable[[], Oid | None], *, silent: bool = False) -> None:
        """Push what `next_commit` makes of the latest fetch, until the remote holds it.

        If `silent`, signing it prompts for nothing.
        """
        unexplained = 0
        for _ in range(_ATTEMPTS):
            commit, seen = self._proposal(next_commit)
            if commit is None:
                return
            was_guess, ref, left = self.is_guessing, self.remote.ref, self._left
            if commit == left:  # REF has to move, to turn away the claims on their way there.
                commit = self.store.repository.commit([commit], {}, self.store.merger, _MOVED)
            commit = signing.signed(self.store.repository, commit, seen, silent=silent)
            push = self._push(commit, seen)
            if push.status == "accepted":
                last_time.forget(self.workspace, "refused", "failed")
                return
            if push.status == "branch moved":
                raise BranchMoved(push.reason)
            # Git can't send a history that lacks objects.
            if self.store.recovery.restore_if_damaged(push.reason):
                self.fetch()
                continue
            if push.status == "behind" and not was_guess:  # A wrong guess is no collision.
                self._pause()
            if was_guess and not push.was_sent:
                self._fetch_after_guess(push)
            else:
                try:
                    self.fetch()
                except SlopError as problem:
                    if push.status == "behind":
                        raise RemoteFailed(str(problem)) from None
                    break
            now = self._fetched()
            if now and self.store.repository.contains(now, commit):
                return
            # The code may be the cause, and then a tracker that has moved explains nothing.
            if self.remote.along and push.status != "behind":
                break
            if was_guess and (now, self.remote.ref) != (seen, ref):
                continue
            if "shallow update not allowed" in push.reason and not unexplained:
                self.store.flatten()
            elif push.status != "behind" and (push.status != "unknown" or now == seen):
                break
            unexplained = unexplained + 1 if (now, self._left) == (seen, left) else 0
            if unexplained == _UNEXPLAINED:
                push = push._replace(status="refused")
                break
            if unexplained:
                # The URL that we fetch from may be a copy that lags.
                self.remote = self.remote.fetching_where_it_pushes()
        raise self._failure(push)

    def _push(self, commit: Oid, seen: Oid | None) -> Push:
        # Unseen, the tracker may have moved to a branch, and a plain push wouldn't notice.
        only_onto = str(seen) if self.is_guessing else None
        send = partial(self.remote.push, str(commit), only_onto)
        # A signed commit may not descend from REF.
        to_both = self._left is not None and self.store.repository.contains(commit, self._left)
        push = self._moving_fetched_ref(partial(send, to_both=to_both))
        if to_both and push.status in ("forbidden", "refused", "unknown"):
            # A host that refuses REF refuses those claims too.
            push = self._moving_fetched_ref(send)
        if push.status != "accepted":
            return push
        with suppress(OSError):
            last_time.record(self.workspace, "fetched")
            if self.is_guessing:
                guessing.learn(self.workspace, was_right=True)
            # A signed commit may share no history with ours.
            strangers.trust(self.workspace.location, commit)
        # Git does this itself only if our refspec is the first that fits.
        if self._fetched() == seen:
            with suppress(SlopError), explaining_write_failures():
                self.store.repository.refs.move(FETCHED_REF, seen, commit, "push", refs.LOCK_WAIT)
        return push

    def _pause(self) -> None:
        """Sleep for a random time, longer after each collision, to spread the clones out."""
        round = max(time.monotonic() - self._began, 0.05)
        self._collisions += 1
        width = round * min(2**self._collisions, _WIDEST_PAUSE)
        time.sleep(random.uniform(0, min(width, _LONGEST_PAUSE)))

    def _failure(self, push: Push) -> RemoteFailed:
        name = self.remote.name
        if push.status == "behind":
            return RemoteFailed(f"other clones kept getting to {name} first; try again")
        if push.status == "unknown":
            return OutcomeUnknown(f"the push to {name} failed: {push.reason}")
        forbidden, advice = push.status == "forbidden", ""
        if self._fetched():
            advice = refusals.advice(self.workspace.location, forbidden=forbidden)
        elif self.remote.ref == REF and not forbidden:
            advice = "\nIf this host takes only branches, run `git slop init --branch`"
        if forbidden:
            return Forbidden(f"you have no permission to write to {name}: {push.reason}{advice}")
        return PushRefused(f"{name} refused the tracker: {push.reason}{advice}")
