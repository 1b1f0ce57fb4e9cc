"""What a format makes of its files: tickets as their source sees them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, NotRequired

from gitslop.model import ids, limits
from gitslop.model.events import Change, Event

# Stands in where the source doesn't say who did something.
NOBODY = "agent:import"


class Happening(Change):
    """Something in a ticket's past, such as a comment. It is imported once and never changed."""

    verb: str
    at: str
    actor: str
    id: NotRequired[str]  # Without one, it is known by its author and its note.


class Moment(NamedTuple):
    """When a field got its value, and from whom."""

    verb: str
    at: str | None = None
    actor: str | None = None


class Link(NamedTuple):
    """`kind` is `parent`, an edge field, `child` or `blocks` (which are stored on the target), or
    `all_children` or `any_child` (a wait for the target's children)."""

    kind: str
    target: str
    at: str | None = None
    actor: str | None = None


@dataclass(slots=True)
class Record:
    key: str  # Its id in the source, or ids.PROJECT.
    place: str
    created_at: str | None = None
    updated_at: str | None = None
    creator: str | None = None
    # Whether other projects may have the same key, so that the creation time must agree too.
    shared_key: bool = True
    slug: str | None = None
    values: dict[str, Any] = field(default_factory=dict)  # By stored name. None means unset.
    members: dict[str, list[str]] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    moments: dict[str, Moment] = field(default_factory=dict)  # By the key that they explain.
    happenings: list[Happening] = field(default_factory=list)
    # If not, it speaks only of the keys in `values` and the sets in `members`.
    complete: bool = True

    def keep(self, rest: dict[str, Any]) -> None:
        """Put fields that have no home here into `meta`."""
        for name, value in rest.items():
            empty = value is None or value in ("", [], {})
            self.values[f"meta.{name}"] = None if empty else limits.meta_text(value)

    def note(self, text: str, at: str | None, actor: str | None) -> None:
        when = at or self.created_at or self.updated_at or ""
        self.happenings.append(
            {"verb": "ticket.noted", "at": when, "actor": actor or NOBODY, "note": text}
        )

    def event_id(self, source: str, *name: str) -> str:
        """For a happening that others refer to."""
        return ids.derived_id("e", source, self.key, self.created_at or "", *name)


class Log(NamedTuple):
    """Events from our own export, which are taken as they are."""

    id: str
    events: list[Event]
    extras: dict[str, Any]


class File(NamedTuple):
    """A file from our own export that is no log which this version can read."""

    path: str
    content: bytes


Item = Record | Log | File
