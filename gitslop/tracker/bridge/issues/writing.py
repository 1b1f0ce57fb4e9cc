"""Writing to the tracker so that two clones which bridge at once take turns."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from pygit2 import Oid

from gitslop.errors import RemoteFailed
from gitslop.tracker.core import perform
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.remote import consent, exchange

T = TypeVar("T")


def confirmed(workspace: Workspace, body: Callable[[Writer], T]) -> T:
    """Write on the remote's latest state, or not at all.

    Unlike a hand-off it never falls back to a local write, and is no command for `undo`.
    """
    store, remote = workspace.store, workspace.remote
    if consent.is_cut_off(workspace):
        raise RemoteFailed(f"{consent.NO_REMOTE}; {consent.CHOOSE_REMOTE}")
    if remote is None:
        return perform.write_derived(workspace, body, wait=True)
    proposals: list[perform.Written[T]] = []

    def next_commit() -> Oid | None:
        proposals[:] = [perform.transact(workspace, body, store.merger, confirmed=True, keep=False)]
        return proposals[0].commit

    with exchange.with_remote(workspace, remote) as turn:
        turn.publish(next_commit, silent=True)
        if commit := proposals[0].commit:
            store.adopt(commit)
    for warning in proposals[0].warnings:
        workspace.warn(warning)
    return proposals[0].result


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
