"""Guessing that the remote is as it was last seen, and so pushing without a fetch.

That saves one of two connections. It is safe because the remote takes a push only if that includes
all that it has. A wrong guess costs a third connection.
"""

from gitslop.git import guard, places
from gitslop.git.code import forges
from gitslop.git.remote import FETCHED_REF, MOVED_REF, REF, Remote
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import last_time

_JUST_NOW = 0.5
_LATELY = 120.0


def _within(workspace: Workspace, occasion: last_time.Occasion, seconds: float) -> bool:
    age = last_time.age(workspace, occasion)
    return age is not None and age < seconds


def push_decides(workspace: Workspace, remote: Remote) -> bool:
    """Whether a claim by another clone would be sure to make our push fail."""
    location, has_ref = workspace.location, workspace.store.repository.ref
    targets = places.pushed_to(location, remote.name)
    source = places.fetched_from(location, remote.name)
    if not (
        has_ref(FETCHED_REF) and len(targets) == 1 and forges.is_one_repository({source, *targets})
    ):
        return False
    can_guard = guard.works_for(location, remote.name, *targets) and not has_ref(MOVED_REF)
    return remote.ref != REF or can_guard


def is_worthwhile(workspace: Workspace, remote: Remote) -> bool:
    """Whether to push without a fetch. Not if the remote is busy or silent."""
    if not push_decides(workspace, remote):
        return False
    if (last_time.of(workspace, "timed-out") or 0) > (last_time.of(workspace, "fetched") or 0):
        return False
    return _within(workspace, "fetched", _JUST_NOW) or not _within(workspace, "busy", _LATELY)


def learn(workspace: Workspace, *, was_right: bool) -> None:
    """Note whether the remote was as last seen. Two surprises in a row make it busy."""
    if was_right:
        last_time.forget(workspace, "surprised", "busy")
        return
    if _within(workspace, "surprised", _LATELY):
        last_time.record(workspace, "busy")
    last_time.record(workspace, "surprised")
