"""What every format's reader yields: the source's tickets, in one shape for the importer."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NotRequired, cast

from gitslop.formats.reading import Reading
from gitslop.model import ids
from gitslop.model.events import Change, Event
from gitslop.model.text import limits, slugs

# The actor where the source doesn't say who did something.
NOBODY = "agent:import"


class PastEvent(Change):
    """Something in a ticket's past, such as a comment. It is imported once and never changed."""

    verb: str
    at: str
    actor: str
    id: NotRequired[str]  # If absent, it is derived from the actor and the note.


class Origin(NamedTuple):
    """When a field got its value, and from whom."""

    verb: str
    at: str | None = None
    actor: str | None = None


class SourceLink(NamedTuple):
    """A link to another record, whose key is `target`.

    `kind` is `parent` or an edge field; `child` or `blocks`, which we store on the target; or
    `all_children` or `any_child`, which wait for the target's children.
    """

    kind: str
    target: str
    at: str | None = None
    actor: str | None = None


class Listed(NamedTuple):
    """A task's place in a list that may be renumbered."""

    name: str
    number: str
    whole: bool = True  # Whether a task that the list lacks was removed from it.
    in_sequence: bool = False  # Whether each task waits for the whole step before it.


@dataclass(slots=True)
class Record:
    """One ticket as its source describes it."""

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
    links: list[SourceLink] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)  # By stored key.
    history: list[PastEvent] = field(default_factory=list)
    # If False, a field that the record leaves out keeps its value instead of being unset.
    complete: bool = True
    listed: Listed | None = None
    stable_id: str | None = None  # One of its aliases, which stays when its key changes.

    def keep_in_meta(self, rest: dict[str, Any]) -> None:
        """Keep the source's fields that we have no field for."""
        for name, value in rest.items():
            empty = value is None or value in ("", [], {})
            self.values[f"meta.{name}"] = None if empty else limits.meta_text(value)

    def add_note(self, text: str, at: str | None, actor: str | None) -> None:
        when = at or self.created_at or self.updated_at or ""
        self.history.append(
            {"verb": "ticket.noted", "at": when, "actor": actor or NOBODY, "note": text}
        )

    def add_event(
        self, id: str, verb: str, change: Change, at: str | None = None, actor: str | None = None
    ) -> None:
        when = at or self.created_at or ""
        event = {"id": id, "verb": verb, "at": when, "actor": actor or NOBODY, **change}
        self.history.append(cast(PastEvent, event))

    def event_id(self, source: str, *name: str) -> str:
        """Derive the id of a past event, so that other events can refer to it."""
        return ids.derived_id("e", source, self.key, self.created_at or "", *name)


class Numbering:
    """Makes the records of one list, each with a key of its own although numbers may repeat."""

    def __init__(
        self, name: str, reading: Reading, *, whole: bool = True, in_sequence: bool = False
    ) -> None:
        self.name, self._report = name, reading.report
        self._listed = Listed(name, "", whole, in_sequence)
        self._seen: Counter[str] = Counter()

    def key(self, number: str) -> str:
        """Return the key of the first task with this number."""
        return f"{self.name}:{number}"

    def record(
        self, number: str, place: str, title: str = "", copy_of: str | None = None
    ) -> Record:
        """A task without a number goes by its title. `copy_of` is the key of the same task."""
        listed = self._listed._replace(number=number or slugs.from_name(title))
        key = alias = self.key(listed.number)
        self._seen[alias] += not copy_of
        if self._seen[alias] > 1 and not copy_of:
            key = f"{alias} ({self._seen[alias]})"
            if number:
                self._report.add("tasks that share an id got a ticket each", alias)
        aliases = [number, alias] if number else [alias]
        return Record(copy_of or key, place, members={"aliases": aliases}, listed=listed)


class Log(NamedTuple):
    """Events from our own export, which are taken as they are."""

    id: str
    events: list[Event]
    extras: dict[str, Any]


class File(NamedTuple):
    """Any other file from our own export, such as a damaged log."""

    path: str
    content: bytes


Item = Record | Log | File
