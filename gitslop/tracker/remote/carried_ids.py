"""The ids of the events that travel in branches, and so don't wait for a push from this clone."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pygit2 import Oid

from gitslop.git import permissions
from gitslop.tracker.core.workspace import Workspace

# The oldest are forgotten, since some clone has long since published them.
_KEPT = 20_000


def _file(workspace: Workspace) -> Path:
    return workspace.location.state_dir / "carried-ids"


def _recorded(workspace: Workspace) -> dict[str, str]:
    with suppress(OSError, ValueError):
        lines = _file(workspace).read_text("ascii").splitlines()
        return dict(line.split(" ") for line in lines)
    return {}


def read(workspace: Workspace) -> set[str]:
    recorded, repository = _recorded(workspace), workspace.store.repository
    head, standing = repository.ref("HEAD"), {""}
    for commit in set(recorded.values()) - standing:
        with suppress(ValueError):
            if head and repository.contains(head, Oid(hex=commit)):
                standing.add(commit)
    return {id for id, commit in recorded.items() if commit in standing}


def add(workspace: Workspace, event_ids: Iterable[str], commit: str = "") -> None:
    """With a `commit`, they count only while HEAD contains it: an amend or reset may drop them."""
    recorded = _recorded(workspace) | dict.fromkeys(event_ids, commit)
    with suppress(OSError):
        permissions.write_lines(_file(workspace), list(map(" ".join, recorded.items()))[-_KEPT:])
