"""Taking the events that commits carry on the branches of the tracker's own remote."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pygit2 import Commit

from gitslop.git import permissions, run
from gitslop.git.code import fetched
from gitslop.git.code.history import History
from gitslop.model.events import Event
from gitslop.model.text import carrying, redaction
from gitslop.tracker.code import branches, linking
from gitslop.tracker.code.linking import Code, Submission
from gitslop.tracker.core import perform
from gitslop.tracker.core.describe import counted
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.remote import admission, background, carried_ids

_COMMITS_SEARCHED = 20_000
_WAITING_KEPT = 200


class Load(NamedTuple):
    """What one commit carries."""

    commit: str
    events: list[tuple[str, Event]]  # Each with its log.
    faults: list[str]  # Why other lines can't be read.


def _load_of(commit: Commit) -> Load:
    load = Load(str(commit.id), [], [])
    if len(commit.raw_message) > carrying.READ_BYTES:
        load.faults.append("the message is over the limit of 1 MiB")
        return load
    for line in carrying.lines_of(commit.raw_message.decode(errors="replace")):
        try:
            log_id, value = carrying.parsed(line)
            load.events.append((log_id, admission.well_formed(log_id, value)))
        except ValueError as error:
            load.faults.append(str(error))
    return load


def loads(workspace: Workspace, tips: Iterable[str], seen: Iterable[str] = ()) -> list[Load]:
    """Read the commits that carry events, in the history of `tips` but not of `seen`."""
    history = History(workspace.location, workspace.store.repository.git)
    key = f"{carrying.KEY}: ".encode()
    commits = history.newest(tips, seen, _COMMITS_SEARCHED)
    return [_load_of(commit) for commit in commits if key in commit.raw_message]


def remote_tips(workspace: Workspace) -> set[str]:
    """Return the tips of the branches on which carried events count."""
    remote = workspace.remote
    if remote is None or not remote.is_chosen():
        return set()
    return fetched.branch_tips(workspace.location, remote.name)


def holding(workspace: Workspace, event_ids: Collection[str]) -> dict[str, bool]:
    """Map each commit that carries one of the events to whether the remote's branches have it."""
    local = run.git(workspace.location, "for-each-ref", "--format=%(objectname)", "refs/heads")
    return {
        load.commit: is_pushed
        for is_pushed, tips in ((False, local.split()), (True, remote_tips(workspace)))
        for load in loads(workspace, tips)
        for _, event in load.events
        if not redaction.is_blank(event)
        and (event["id"] in event_ids or admission.stand_in_id(event["id"]) in event_ids)
    }


class _Searched(NamedTuple):
    """How far the search got. A cache: without it, the next one starts afresh."""

    tips: list[str]
    waiting: list[tuple[str, str]]  # Commits, each with a ticket that hasn't arrived here yet.


def _record(workspace: Workspace) -> Path:
    return workspace.location.state_dir / "carried-searched"


def _searched(workspace: Workspace) -> _Searched | None:
    with suppress(OSError, ValueError, TypeError):
        return _Searched(*json.loads(_record(workspace).read_bytes()))
    return None


def _waited(workspace: Workspace, waiting: list[tuple[str, str]]) -> Iterator[Load]:
    for sha, log_id in waiting:
        if commit := History(workspace.location, workspace.store.repository.git).get(sha):
            yield Load(sha, [each for each in _load_of(commit).events if each[0] == log_id], [])


def doubt_old_heads(writer: Writer, verdicts: Iterable[admission.Verdict]) -> None:
    """Keep a review from closing its ticket with commits that were on the base before it came.

    Its author may have had an older base, and taken the team's commits for their own. Commits that
    name the ticket do count.
    """
    code = Code(writer)
    written = ((v.log, key) for v in verdicts if v.taken for key in v.taken.get("set", {}))
    for id in {id for id, key in written if key == "head" or key.startswith("work.")}:
        ticket = writer.view.ticket(id)
        work, head = Submission.under_review(ticket), code.history.get(ticket.get("head"))
        if ticket.live and work and head and code.history.contains(code.base_tip, head):
            series = code.history.between([code.history.get(work.fork)], head, linking.born(ticket))
            if not any(id in code.named(commit) for commit in series):
                no_work = linking.setting(ticket, "review.updated", {f"work.{head.id}": False})
                branches.add(writer, ticket, no_work)


def _unmerged_events(writer: Writer, found: list[Load]) -> set[str]:
    code = Code(writer)
    unmerged = (
        load
        for load in found
        if not code.history.contains(code.base_tip, code.history.get(load.commit))
    )
    return {event["id"] for load in unmerged for _, event in load.events}


def _take(writer: Writer, found: list[Load]) -> tuple[list[str], set[str]]:
    """Return the ids of the events taken, and of the tickets whose events must wait."""
    by_log: dict[str, list[Event]] = {}
    for load in found:
        if load.faults:
            what = counted(len(load.faults), "line")
            writer.warn(f"skipped {what} of ticket events in {load.commit[:12]}: {load.faults[0]}")
        for log_id, event in load.events:
            by_log.setdefault(log_id, []).append(event)
    tracker = writer.view.snapshot
    lacking = {id for id, events in by_log.items() if admission.lacks_ticket(tracker, id, events)}
    verdicts = admission.take(writer, {id: by_log[id] for id in by_log if id not in lacking})
    # A review that was merged along with its head is beyond doubt.
    unmerged = _unmerged_events(writer, found)
    doubt_old_heads(writer, (each for each in verdicts if each.id in unmerged))
    if refused := [each for each in verdicts if each.taken is None]:
        writer.warn(f"left out {counted(len(refused), 'carried event')}, such as {refused[0]}")
    writer.transaction.subject = "tracker.carried"
    return [each.taken["id"] for each in verdicts if each.taken], lacking


def collect(workspace: Workspace, *, moved: bool = True, wait: bool = True) -> int:
    """Take the events of the commits that are new here, and return how many.

    Unless a branch may have `moved`, it only tries those again that waited for their ticket.
    """
    if workspace.remote is None:
        return 0
    before = _searched(workspace)
    seen, waiting = before or _Searched([], [])
    tips = remote_tips(workspace) if moved or before is None else set(seen)
    found = [*loads(workspace, tips.difference(seen), seen), *_waited(workspace, waiting)]
    taken, lacking = list[str](), set[str]()
    if found:
        taken, lacking = perform.write_derived(workspace, lambda w: _take(w, found), wait=wait)
        offered = (event["id"] for load in found for _, event in load.events)
        carried_ids.add(workspace, [*offered, *taken])
    if taken:
        background.note_write(workspace, awaited=True)
    if found or before is None or tips != set(seen):
        left = {(load.commit, id) for load in found for id, _ in load.events if id in lacking}
        now = _Searched(sorted(tips), sorted(left)[:_WAITING_KEPT])
        with suppress(OSError):
            permissions.write(_record(workspace), json.dumps(now).encode())
    return len(taken)
