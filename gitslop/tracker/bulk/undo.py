"""`undo`: taking back one command with new events.

A command is the events that its commit added. Each key that they wrote gets back the value that it
had before, unless someone has written it since. Old commits only say which events count: the
values come from today's logs, so that no redacted text returns.
"""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, cast

from pydantic import Field
from pygit2 import Commit

from gitslop.errors import BadInput, NotFound, Refused
from gitslop.model import fields, ids, lifecycle
from gitslop.model.arguments import Arg
from gitslop.model.base import TRACKER_ACTOR, Actor, Model
from gitslop.model.derived.mirror import Mirror
from gitslop.model.events import SET_FIELDS, Change, Event, writes
from gitslop.model.text import redaction
from gitslop.model.ticket import Ticket
from gitslop.store.tree import layout
from gitslop.store.tree.snapshot import Snapshot
from gitslop.tracker.code import refresh
from gitslop.tracker.core import own_commands, past, perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import hands_off, operation, reads
from gitslop.tracker.tickets import inputs, memory

_REASONS_SHOWN = 10
# A verb that isn't here may have had effects outside the tracker, so it is never undone.
_REVERSIBLE = (
    *("ticket.created", "ticket.updated", "ticket.noted", "ticket.done", "ticket.dropped"),
    *("ticket.reopened", "ticket.undone", "session.started", "session.stopped"),
    *("review.requested", "review.updated", "question.answered", "conflict.settled"),
    *("plan.set", "plan.checked", "scratch.set", "scratch.appended", "mr.linked", "commit.linked"),
    *("memory.set", "memory.forgotten", "project.configured"),
)
_BOOKKEEPING = ("session.alive", "session.used", "ticket.adopted", "tracker.imported")
_OF_A_REVIEW = ("work", "pending", "request", "commit", "found", "reverted")
_VERDICT = "a verdict stands until the next `git slop approve`"
# Why an event stays, by its verb or by a field that it has.
_STAYS = {
    "ticket.landed": "a landing is in the code; take it out with `git revert`",
    "review.approved": _VERDICT,
    "review.changes_requested": _VERDICT,
    "session.takeover": "a takeover stands; its earlier worker can take the ticket over again",
    "issue.requested": "an issue stays; close or delete it on the forge",
    "issue.accepted": "accepted text stays; edit it, or `git slop redact {id}`",
    "event.redacted": "redacted text is gone for good",
    "note": "a note stays; `git slop redact {id}` removes its text",
    "question": "a question stays; close it with `git slop answer {id}`",
    "attachment": "an attachment stays; `git slop redact {id}` removes it",
}


class Restored(Row):
    fields: list[str] = Field(description="What it got back; none if it was new, and is dropped")


class Left(Model):
    ticket: str = Field(description="Its id, or `project`")
    handle: str
    why: str


class Undone(Model):
    commit: str
    command: str = Field(description="The commit's subject")
    tickets: list[Restored]
    project: list[str] = Field(description="The settings and memories that were restored")
    left: list[Left] = Field(description="What has changed since, or can't be undone")
    dry_run: bool


class _Part(NamedTuple):
    """What a command did to one log."""

    before: Ticket
    after: Ticket
    events: list[Event]
    later: list[Event]  # Those since, without any that were undone and their undoing.


def undone_by(event: Event) -> set[str]:
    return set(redaction.texts(event.get("undoes")))


def was_dropped(ticket: Ticket) -> bool:
    """Whether the ticket is dropped only because its creation was undone."""
    event = ticket.state_event
    return bool(ticket.state == "dropped" and event and ticket.events[0]["id"] in undone_by(event))


def _standing(events: list[Event]) -> list[Event]:
    """Leave out each event that a later one undid, and that one too."""
    present, gone = {event["id"] for event in events}, set[str]()
    for event in reversed(events):
        if event["id"] not in gone and (undone := undone_by(event)) and undone <= present:
            gone |= {event["id"], *undone}
    return [event for event in events if event["id"] not in gone]


def _parts(reader: Reader, commit: Commit) -> Iterator[_Part]:
    repository = reader.view.snapshot.repository
    if commit.parent_ids[0] not in repository.git:
        raise NotFound("this clone lacks the tracker's history before that commit")
    then, earlier = Snapshot(repository, commit.id), Snapshot(repository, commit.parent_ids[0])
    for path, _ in then.changed_since(earlier.commit):
        log_id, name = layout.locate(path)
        if log_id and name == layout.LOG:
            today = past.readable_events(reader.view.snapshot, log_id)
            before, after = (past.PointInTime("", s).ticket(log_id, today) for s in (earlier, then))
            old, known = ({event["id"] for event in each.events} for each in (before, after))
            events = [
                event
                for event in after.events
                if event["id"] not in old and event["actor"] != TRACKER_ACTOR
                if event["verb"] not in _BOOKKEEPING
            ]
            if events:
                later = _standing([event for event in today if event["id"] not in known])
                yield _Part(before, after, events, later)


def _commit(reader: Reader, name: str) -> Commit:
    id = past.commit_named(reader, name)
    if id is None:
        raise NotFound(f"{name!r} is no commit of the tracker; `git log refs/slop/main` lists them")
    commit = reader.view.snapshot.repository.git[id].peel(Commit)
    if len(commit.parent_ids) != 1:
        raise BadInput(
            f"{name} is a merge, or where the history here begins, and no command; "
            "`git log --no-merges refs/slop/main` lists those"
        )
    return commit


@reads
def _last_command(reader: Reader) -> str:
    """Find the caller's last command here that is no `undo`, and that none of theirs took back."""
    undone: set[str] = set()
    for name in reversed(own_commands.recorded(reader.workspace)):
        if past.commit_named(reader, name) is None:
            break
        events = [event for part in _parts(reader, _commit(reader, name)) for event in part.events]
        if events and undone.isdisjoint(event["id"] for event in events):
            if not any(map(undone_by, events)):
                return name
            undone.update(*map(undone_by, events))
    raise NotFound(
        f"no command by {Actor.of(reader.workspace.actor)} is left to undo here; "
        "name a commit from `git log refs/slop/main`"
    )


def _value(ticket: Ticket, key: str) -> Any:
    field, _, member = key.partition(":")
    if field in SET_FIELDS:
        return ticket.has(field, member)
    return memory.scratchpad(ticket) or None if key == "scratch" else ticket.get(key)


def _follows_state(key: str) -> bool:
    """Whether the key describes the work, as an outcome or a head under review does."""
    field = fields.of(key)
    return bool(field and key != "state" and (field.steers_work or field.key in _OF_A_REVIEW))


def _is_reversible(event: Event) -> bool:
    return event["verb"] in _REVERSIBLE or "source" in event


def _what_stays(event: Event) -> str | None:
    for mark in (event["verb"], *event):
        if mark in _STAYS and "source" not in event:
            return _STAYS[mark].format(id=event["id"])
    return None if _is_reversible(event) else f"`{event['verb']}` can't be undone"


def _who(events: list[Event]) -> str:
    return ", ".join(dict.fromkeys(str(Actor.of(event["actor"])) for event in events))


class _Undoing:
    def __init__(self, writer: Writer, parts: list[_Part]) -> None:
        self.writer = writer
        self.logs = {part.after.id for part in parts}
        self.restored: dict[str, list[str]] = {}
        self.left: list[Left] = []
        for part in parts:
            if part.before.events or part.after.id == ids.PROJECT:
                self._restore(part)
        # After the others, which have then lost their links to these.
        for part in parts:
            if not part.before.events and part.after.id != ids.PROJECT:
                self._drop(part)

    def _leave(self, part: _Part, why: str) -> None:
        id = part.after.id
        self.left.append(Left(ticket=id, handle=self.writer.handle(id), why=why))

    def _obstacle(self, part: _Part, now: Ticket, key: str) -> str | None:
        """Say why the key must keep its present value, if so."""
        if _follows_state(key) and (why := self._obstacle(part, now, "state")):
            return why
        since = [event for event in part.later if key in dict(writes(event))]
        claim = now.active_claim if key == "state" and not since else None
        if claim in part.events and (work := [e for e in part.later if "session" in e]):
            return f"{_who(work)} has worked on it since"
        if since or _value(now, key) != _value(part.after, key):
            return f"{key} was changed since" + (f" by {_who(since)}" if since else "")
        if key == "slug":
            holders = self.writer.candidates(part.before.slug)
            if others := [id for id in holders if id not in self.logs]:
                return f"its former slug now belongs to {self.writer.handle(others[0])}"
        return None

    def _restore(self, part: _Part) -> None:
        now = self.writer.view.ticket(part.after.id)
        for reason in dict.fromkeys(filter(None, map(_what_stays, part.events))):
            self._leave(part, reason)
        keys = {key for event in filter(_is_reversible, part.events) for key, _ in writes(event)}
        keys.discard("approval")  # It would pass for the caller's verdict.
        old = {key: _value(part.before, key) for key in sorted(keys)}
        old = {key: value for key, value in old.items() if value != _value(part.after, key)}
        obstacles = {key: why for key in old if (why := self._obstacle(part, now, key))}
        for reason in dict.fromkeys(obstacles.values()):
            self._leave(part, reason)
        if wanted := {key: value for key, value in old.items() if key not in obstacles}:
            self._record(part, now, wanted)
            self.restored[now.id] = list(wanted)

    def _drop(self, part: _Part) -> None:
        """Drop a ticket that the command made, since none can be deleted."""
        now, index = self.writer.view.ticket(part.after.id), self.writer.index
        waiting = self.writer.pointing_at(now.id, "blocked_by")
        waiting += index.column("SELECT id FROM tickets WHERE parent = ?", now.id)
        outside = self.writer.rows(id for id in waiting if id not in self.logs)
        if Mirror.of(now):
            self._leave(part, "it has an issue on the forge, which dropping it would close")
        elif since := [e for e in part.later if e["actor"] != TRACKER_ACTOR or "rests_on" in e]:
            self._leave(part, f"it was changed since by {_who(since)}")
        elif live := [row.handle for row in outside if row.state in lifecycle.LIVE]:
            self._leave(part, f"{live[0]} was linked to it since")
        elif now.state != "dropped":
            self._record(part, now, {"state": "dropped", "reason": "Its creation was undone"})
            self.restored[now.id] = []

    def _record(self, part: _Part, now: Ticket, wanted: dict[str, Any]) -> None:
        id, values = ids.random_id("e"), {}
        members: dict[str, dict[str, bool]] = {}
        for key, value in wanted.items():
            field, _, member = key.partition(":")
            if field in SET_FIELDS:
                members.setdefault(field, {})[member] = value
            else:
                values[key] = value
        # Ticks name the event that set their plan.
        for number in range(1, len(values.get("plan") or ()) + 1):
            if now.get(f"tick.{part.before.heads('plan')[-1].event['id']}.{number}"):
                values[f"tick.{id}.{number}"] = True
        change = cast(dict[str, Any], inputs.change_of(now, values, members))
        change["undoes"] = [event["id"] for event in part.events]
        if now.active_claim and values.get("state", now.state) not in lifecycle.WORKING:
            change["ends"] = now.active_claim["session"]
        # Ranked as an import, it gives way when the source is imported again.
        heads = (write.event for key in wanted for write in now.heads(key))
        if (source := part.events[-1].get("source")) and all("source" in each for each in heads):
            change["source"] = source
        self.writer.record(now.id, "ticket.undone", cast(Change, change), id=id)


def _undo(writer: Writer, name: str, dry_run: bool) -> Undone:
    commit = _commit(writer, name)
    subject = commit.message.partition("\n")[0]
    parts = list(_parts(writer, commit))
    done = _Undoing(writer, parts)
    if not done.restored:
        reasons = "".join(f"\n  {each.handle}: {each.why}" for each in done.left[:_REASONS_SHOWN])
        raise Refused(
            f"nothing of {str(commit.id)[:12]} ({subject}) can be undone"
            + (reasons or "; it changed no field, or only what follows from the code")
        )
    writer.propagate()
    return Undone(
        commit=str(commit.id),
        command=subject,
        tickets=[
            Restored(**vars(row), fields=done.restored[row.id])
            for row in writer.rows(done.restored)
        ],
        project=done.restored.get(ids.PROJECT, []),
        left=done.left,
        dry_run=dry_run,
    )


@reads
def _revived_sessions(reader: Reader, undone: Undone) -> dict[str, str]:
    """Find the sessions that the caller had ended from within, and that their worktree forgot."""
    at_work = (row for row in undone.tickets if row.state in lifecycle.WORKING)
    return {
        ticket.id: event["ends"]
        for ticket in (reader.view.ticket(row.id) for row in at_work)
        for event in ticket.events
        if "ends" in event and event["ends"] == event.get("session")
        if event["id"] in undone_by(ticket.state_event or event)
    }


@operation
def undo(
    workspace: Workspace,
    commit: Annotated[str | None, Arg("From `git log refs/slop/main`", "[COMMIT]")] = None,
    *,
    dry_run: Annotated[bool, Arg("Only show what would change")] = False,
) -> Undone:
    """Take back your last command here, or a commit of the tracker.

    Fields get their earlier values, and tickets that it created are dropped. Whatever someone has
    changed since stays, and is listed. So do notes, questions, attachments, verdicts and landings.
    Repeating it goes further back; to redo, name the commit of the `undo`.
    """
    name = _last_command(workspace) if commit is None else commit
    if dry_run:
        refresh.catch_up(workspace)
        return perform.rehearse(workspace, lambda writer: _undo(writer, name, dry_run))
    undone = hands_off(_undo)(workspace, name, dry_run)
    if undone.commit in own_commands.recorded(workspace):
        for id, session in _revived_sessions(workspace, undone).items():
            workspace.sessions.confirm(id, session)
    return undone
