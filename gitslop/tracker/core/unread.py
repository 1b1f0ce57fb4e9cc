"""What a ticket's worker hasn't been shown yet: comments, and changes to the spec.

A file for each ticket lists the events that were shown. It keeps each actor's apart, so that a
person who looks into an agent's worktree doesn't use up the agent's news. Without the file,
comments are shown again.
"""

import difflib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gitslop.git import permissions
from gitslop.model.base import Actor
from gitslop.model.events import Event
from gitslop.model.ticket import Ticket
from gitslop.tracker.core.workspace import Workspace

SPEC_KEYS = ("name", "summary", "details_md", "acceptance", "context")
# These keep the news within what an agent's tool shows of one result.
_COMMENTS_AT_ONCE = 5
_LONGEST = 2_000


class News(NamedTuple):
    text: str
    events: list[str]  # They count as seen once the text has been shown.
    must_be_read: bool  # It is a person's comment, so the work isn't handed in before it is seen.


def _lines(value: Any) -> list[str]:
    return value if isinstance(value, list) else (value or "").splitlines()


def _difference(old: Any, new: Any) -> str:
    """The lines that went, after `-`, and those that came, after `+`."""
    lines = list(difflib.unified_diff(_lines(old), _lines(new), n=0, lineterm=""))[2:]
    return "\n".join(f"{line[0]} {line[1:]}" for line in lines if not line.startswith("@@"))


def _quoted(text: str, handle: str) -> str:
    # The margin keeps someone's text from passing for a message of ours.
    quoted = "".join(f"\n> {line}" for line in text[:_LONGEST].splitlines())
    rest = f"\nIt goes on; `git slop context {handle} --budget {2 * len(text) + 30_000}` has all"
    return quoted + rest * (len(text) > _LONGEST)


def _of_comment(event: Event, handle: str) -> News:
    who = Actor.of(event["actor"])
    text = f"{who} commented on {handle}:{_quoted(event['note'], handle)}"
    return News(text, [event["id"]], must_be_read=who.kind == "human")


class Inbox:
    """The news for the caller, in the ticket's active session."""

    def __init__(self, workspace: Workspace, ticket: Ticket) -> None:
        self._ticket, self._claim = ticket, ticket.claim_chain[-1]
        self._actor = workspace.actor
        self._path = workspace.location.state_dir / "seen" / ticket.id

    def _recorded(self) -> dict[str, list[str]]:
        """The events that each actor was shown in this session."""
        with suppress(OSError, ValueError, TypeError, KeyError):
            return dict(json.loads(self._path.read_bytes())[self._claim["session"]])
        return {}

    def _seen(self) -> set[str]:
        if (recorded := self._recorded().get(self._actor)) is not None:
            return set(recorded)
        spec = (write.event for key in SPEC_KEYS for write in self._ticket.history(key))
        return {event["id"] for event in spec if event["clock"] < self._claim["clock"]}

    def _is_own(self, event: Event) -> bool:
        return event["actor"] == self._actor and event.get("session") == self._claim["session"]

    def _spec_changes(self, seen: set[str], handle: str) -> Iterator[News]:
        for key in SPEC_KEYS:
            history = self._ticket.history(key)
            known = [w for w in history if w.event["id"] in seen or self._is_own(w.event)]
            if not history or (shown := self._ticket.heads(key)[-1]) in known:
                continue
            if change := _difference(known[-1].value if known else None, shown.value):
                who, field = Actor.of(shown.event["actor"]), key.removesuffix("_md")
                text = f"{who} changed the {field} of {handle}:{_quoted(change, handle)}"
                yield News(text, [write.event["id"] for write in history], must_be_read=False)

    def unread(self, handle: str, also_seen: Iterable[str] = ()) -> list[News]:
        """The changes to the spec, and then the oldest comments, people's before agents'."""
        seen = self._seen().union(also_seen)
        comments = [
            _of_comment(event, handle)
            for event in self._ticket.comments_for_worker()
            if event["id"] not in seen and not self._is_own(event)
        ]
        comments.sort(key=lambda news: not news.must_be_read)
        return [*self._spec_changes(seen, handle), *comments[:_COMMENTS_AT_ONCE]]

    def mark(self, events: Iterable[str]) -> None:
        """Record that these events were shown.

        The first call also records the spec that the session began with. An older change may still
        arrive from another clone, and the clocks couldn't tell it from one that was here.
        """
        recorded, seen = self._recorded(), sorted(self._seen().union(events))
        if recorded.get(self._actor) != seen:
            content = {self._claim["session"]: {**recorded, self._actor: seen}}
            with suppress(OSError):  # `.git` may be read-only.
                permissions.make_folder(self._path.parent)
                permissions.write_lines(self._path, [json.dumps(content)])
