"""Keeping tickets in step with the code: when to scan, and what to fetch first."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from gitslop.errors import NeedsOwnProcess, RemoteFailed, SlopError
from gitslop.git import run
from gitslop.git.code_remote import CodeRemote, lacks_ref
from gitslop.git.remote import FETCHED_REF
from gitslop.store import lock, refs
from gitslop.store.view import Draft, View
from gitslop.tracker import base_branch, publishing, scan_position
from gitslop.tracker.base_branch import Base
from gitslop.tracker.reader import Reader
from gitslop.tracker.scan_position import Position
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer

T = TypeVar("T")

_FETCHED_BRANCH = re.compile(r"^([0-9a-f]{40})\t[^\t]*\tbranch '(\S+)' of ", re.MULTILINE)


class Noticed(NamedTuple):
    """Ticket ids."""

    closed: list[str]
    unblocked: list[str]
    reverted: list[str]


def _signs(workspace: Workspace) -> tuple[str, int]:
    fetched_at = 0
    with suppress(OSError):
        fetched_at = os.stat(f"{workspace.location.git_dir}/FETCH_HEAD").st_mtime_ns
    tracker = workspace.store.repository.ref(FETCHED_REF)
    return f"{tracker} {base_branch.remotes(workspace)}", fetched_at


def _position_file(workspace: Workspace) -> Path:
    return workspace.location.state_dir / "scan.json"


def _is_due(workspace: Workspace) -> bool:
    position = scan_position.load(_position_file(workspace))
    setting, fetched_at = _signs(workspace)
    return (
        setting != position.setting
        or fetched_at > position.fetched_at
        or any(base_branch.tip(workspace, ref) != tip for ref, tip in position.tips.items())
    )


def _fetched_branches(workspace: Workspace) -> dict[str, str]:
    with suppress(OSError):
        listing = (workspace.location.git_dir / "FETCH_HEAD").read_text("utf-8", "replace")
        return {branch: commit for commit, branch in _FETCHED_BRANCH.findall(listing)}
    return {}


def scan(workspace: Workspace, *, wait: bool = True) -> Noticed:
    """Look at what is new since the last scan. It needs no git identity, and no network."""
    from gitslop.tracker.scan import Scan  # Most commands never get here.

    path = _position_file(workspace)
    setting, fetched_at = _signs(workspace)

    def body(draft: Draft) -> tuple[Position, Noticed]:
        writer, old = Writer(workspace, draft), scan_position.load(path)
        look = Scan(writer, old)
        new = look.run(_fetched_branches(workspace) if fetched_at > old.fetched_at else {})
        position = new._replace(setting=setting, fetched_at=max(fetched_at, old.fetched_at))
        return position, Noticed(look.closed, writer.settle(), look.reverted)

    position, noticed = workspace.store.write_derived(body, wait=wait)
    with suppress(OSError):
        scan_position.save(path, position)
    return noticed


def catch_up(workspace: Workspace) -> None:
    """Runs before every operation. What it can't do at once is left for the next."""
    if _is_due(workspace):
        with suppress(SlopError):
            scan(workspace, wait=False)


def rescan(workspace: Workspace) -> None:
    """Have the next operation scan, for a change that `catch_up` doesn't watch for."""
    path = _position_file(workspace)
    with suppress(OSError):
        scan_position.save(path, scan_position.load(path)._replace(setting=""))


def with_base(workspace: Workspace, fetching: Callable[..., T]) -> tuple[T, str | None]:
    """Call `publishing.fetch` or `exchange`, and fetch the base branch on that connection too.

    Also returns the base branch's ref, if it came along.
    """
    remote, base = workspace.remote, None
    assert remote
    with suppress(SlopError):  # There may be nothing to read until after the fetch.
        base = base_branch.of(workspace)
    if base and base.commit and base.remote == remote.name:
        try:
            return fetching(workspace, remote, base.refspec), base.ref
        except publishing.Unreachable as problem:
            if not lacks_ref(problem):
                raise
    return fetching(workspace, remote), None


def fetch_code(workspace: Workspace, base: Base, *refspecs: str) -> None:
    if base.remote and not workspace.offline:
        remote = CodeRemote(workspace.location, base.remote)
        with publishing.network_turn(workspace):
            # The user's own git may be moving the same remote-tracking ref.
            for _ in lock.pauses(refs.LOCK_WAIT):
                with suppress(run.RefLocked):
                    remote.fetch_refs(*refspecs)
                    break


def fetch_base_unless(workspace: Workspace, fetched: str | None) -> None:
    """The tracker that was just fetched may name another base branch."""
    base = base_branch.of(workspace)
    if base.ref != fetched:
        fetch_code(workspace, base, base.refspec)


def fetch_all(workspace: Workspace) -> None:
    """Fetch the tracker and the base branch, or raise. Offline, it does nothing."""
    if not workspace.offline:
        fetched = with_base(workspace, publishing.fetch)[1] if workspace.remote else None
        fetch_base_unless(workspace, fetched)


def fetch_base(workspace: Workspace) -> bool:
    """Fetch, and close what has landed. Returns False if a remote couldn't be reached."""
    reached = True
    try:
        fetch_all(workspace)
    except RemoteFailed:
        reached = False
    if _is_due(workspace):
        scan(workspace)
    return reached


def tidy(workspace: Workspace) -> None:
    """Leave what lets hooks/commit-msg see by itself that a commit belongs to no ticket."""
    sessions, store = workspace.sessions, workspace.store

    def forget_ended_sessions(view: View) -> None:
        reader = Reader(workspace, view)
        for row in reader.rows(sessions.tickets()):
            ticket = view.ticket(row.id)
            claim, mine = ticket.active_claim, sessions.on(row.id)
            # A displaced session must go on being refused while another is at work.
            needed = claim and any(s == claim["session"] or ticket.displaced(s) for s in mine)
            if not needed and not (ticket.live and sessions.pending_on(row.id)):
                sessions.forget(row.id)

    with suppress(SlopError, OSError, NeedsOwnProcess):
        fetched = store.repository.ref(FETCHED_REF) or ""
        sql = "SELECT DISTINCT 'refs/heads/' || branch FROM tickets WHERE state = 3 AND branch > ''"
        lines = [str(fetched), *store.read(lambda view: view.index.column(sql))]
        scan_position.replace_text(workspace.location.state_dir / "hint", "\n".join([*lines, ""]))
        if sessions.tickets():
            with lock.locked(sessions.guard, 0):
                store.read(forget_ended_sessions)
