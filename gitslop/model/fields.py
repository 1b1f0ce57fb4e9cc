"""The table of a ticket's fields: how each is given, stored, merged, redacted, searched and shown.

To add a field, add one entry to `Fields`:

    venue: Annotated[Text, Arg("Where it runs", "TEXT"), Stored("venue", TEXT, searched=True)]

Its name and type are what Python, MCP and `apply` take. `Arg` makes it an option of `new` and
`update`, and `Stored` says the rest. An empty value clears it.
"""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

import pydantic
from typing_extensions import TypedDict

from gitslop.errors import BadInput
from gitslop.model import ids, times
from gitslop.model.arguments import Arg
from gitslop.model.base import Actor, stored_actor
from gitslop.model.events import Integer, Stage, State, StoredApproval, StoredLanding, Time
from gitslop.model.text import limits, slugs


def _unchanged(value: Any) -> Any:
    return value


class ValueKind(NamedTuple):
    """What fields with one sort of value have in common."""

    type: Any  # As stored. A log with a value of another type is damaged.
    # What `redact` does. It keeps a value that holds no words, and clears one for which the
    # placeholder would pass as a real slug, branch or person.
    redaction: Literal["keep", "blank", "clear"] = "blank"
    parse: Callable[[Any], Any] = _unchanged  # From what a user gives to what is stored.
    unparse: Callable[[Any], Any] = _unchanged  # The reverse, for `edit` and the board.
    show: Callable[[Any], Any] = _unchanged  # For people to read.
    in_diff: bool = True  # Whether `diff` shows the values, and not only that they changed.


class Stored(NamedTuple):
    key: str  # In an event's `set`.
    kind: ValueKind
    conflicts: bool = True  # Whether a person must choose if two clones set different values.
    searched: bool = False
    indexed: bool = False  # It is copied to the column of this name in store/caches/schema.sql.
    steers_work: bool = False  # A session that has lost its claim can't set it.
    required: bool = False  # It can't be cleared.
    cleared_by: str | None = None  # The flag in `Changes` that clears it, if no empty value does.
    argument: str | None = None  # Its name in `update`. Entries of `Fields` get theirs filled in.


def _checked_priority(number: int) -> int:
    if number not in range(5):
        raise BadInput(f"the priority is {number!r}; use 0 (urgent) to 4")
    return number


TEXT = ValueKind(str, in_diff=False)
TEXTS = ValueKind(list[str], show="; ".join, in_diff=False)
NUMBER = ValueKind(Integer, "keep")
FLAG = ValueKind(bool, "keep", in_diff=False)
TIME = ValueKind(
    Time,
    "keep",
    parse=lambda text: times.parse_when(text, future=True),
    unparse=lambda at: re.sub(r"\.\d+", "", at),
    show=times.local_time,
)
DEADLINE = TIME._replace(
    parse=lambda text: times.parse_when(text, future=True, day_end=True),
    show=lambda at: times.local_time(at).removesuffix(" 23:59"),
)
WORD = ValueKind(str, "clear", parse=lambda text: limits.checked_name(text, "type").lower())
OWNER = ValueKind(
    str,
    "clear",
    parse=lambda text: stored_actor(limits.checked_name(text, "owner")),
    unparse=lambda actor: actor.removeprefix("human:"),
    show=lambda actor: Actor.of(actor).name,
)
ADDRESS = ValueKind(str, "clear")  # A branch or a URL.
COMMIT = ValueKind(str, "keep", show=lambda sha: sha[:12], in_diff=False)
TICKET = ValueKind(str, "clear", show=lambda ref: ids.handle(ref) if ref[:2] == "t-" else ref)
NAME = ValueKind(str, parse=limits.checked_name)
SLUG = ValueKind(str, "clear", parse=slugs.checked)
PRIORITY = ValueKind(Annotated[int, pydantic.Field(ge=0, le=4)], "keep", parse=_checked_priority)
APPROVAL = ValueKind(StoredApproval, in_diff=False)
LANDING = ValueKind(StoredLanding, "keep", in_diff=False)

Text = str | None
Texts = list[str] | None


class Fields(TypedDict, total=False):
    """What `new` and `update` share. Labels and edges add, or with a leading `-` remove."""

    slug: Annotated[
        Text,
        Arg("A readable id; it may start with type/", "TEXT"),
        Stored("slug", SLUG, required=True),
    ]
    summary: Annotated[
        Text,
        Arg("The ticket in one line", "TEXT", stdin="text"),
        Stored("summary", TEXT, searched=True),
    ]
    details: Annotated[
        Text,
        Arg("Markdown; - reads stdin", "TEXT", stdin="text"),
        Stored("details_md", TEXT, searched=True),
    ]
    acceptance: Annotated[
        Texts,
        Arg("An acceptance criterion; repeats", "TEXT", stdin="text"),
        Stored("acceptance", TEXTS, searched=True),
    ]
    context: Annotated[
        Texts,
        Arg("A file, link or hint; repeats", "TEXT", stdin="text"),
        Stored("context", TEXTS, searched=True),
    ]
    priority: Annotated[
        int | None,
        Arg("0 is urgent; new tickets get 2", "0-4"),
        Stored("priority", PRIORITY, required=True),
    ]
    type: Annotated[
        Text, Arg("Such as bug, feature or milestone", "WORD"), Stored("type", WORD, indexed=True)
    ]
    due: Annotated[
        Text, Arg("When it should be done", "WHEN"), Stored("due", DEADLINE, indexed=True)
    ]
    owner: Annotated[
        Text,
        Arg("NAME, agent:NAME or human:NAME", "ACTOR"),
        Stored("owner", OWNER, cleared_by="clear_owner"),
    ]
    parent: Annotated[
        Text,
        Arg("A ticket, or an outside one like jira:KEY-1", "REF"),
        Stored("parent", TICKET, cleared_by="clear_parent"),
    ]
    adhoc: Annotated[
        bool | None, Arg("Unplanned work, which needs no review"), Stored("adhoc", FLAG)
    ]
    defer: Annotated[
        Text,
        Arg("Keep out of `ready` until then", "WHEN"),
        Stored("defer_until", TIME, cleared_by="undefer"),
    ]

    # These change the sets in `events.Members`.
    labels: Annotated[Texts, Arg("A label; repeats", "LABEL", flag="label")]
    blocks: Annotated[Texts, Arg("A ticket that waits for this; repeats", "REF")]
    blocked_by: Annotated[Texts, Arg("A ticket that this waits for; repeats", "REF")]
    relates_to: Annotated[Texts, Arg("A related ticket; repeats", "REF")]
    discovered_from: Annotated[Texts, Arg("Where this was found; repeats", "REF")]

    # These give several values at once.
    spec: Annotated[
        Text, Arg("The spec as JSON, or the details; - reads stdin", "TEXT", stdin="text")
    ]
    meta: dict[str, Any] | None


class Changes(Fields, total=False):
    """What `update` takes."""

    progress: Annotated[Text, Arg("Add a note; - reads stdin", "NOTE", stdin="text")]
    next: Annotated[Text, Arg("The next action", "TEXT", stdin="text")]
    stage: Annotated[Stage | None, Arg("From act, plan starts a new cycle")]
    name: Annotated[Text, Arg("A new name; the slug stays", "TEXT")]
    state: Annotated[State | None, Arg("As `draft` and `undraft` do", "draft|open")]
    clear_owner: Annotated[bool, Arg("Remove the owner")]
    clear_parent: Annotated[bool, Arg("Remove the parent")]
    undefer: Annotated[bool, Arg("End the deferral")]
    clear_meta: Texts
    accept: Annotated[
        Texts, Arg("Let agents see a held text from the forge, or all", "ID", mcp=False)
    ]
    dismiss: Annotated[Texts, Arg("Set a held text aside, or all", "ID", mcp=False)]


def _by_key(*entries: Stored) -> dict[str, Stored]:
    return {entry.key: entry for entry in entries}


# Every field that holds one value: those of `Fields`, and those that work on a ticket sets.
VALUES = _by_key(
    Stored("name", NAME, required=True, argument="name"),
    *(
        mark._replace(argument=name)
        for name, annotation in Fields.__annotations__.items()
        for mark in getattr(annotation, "__metadata__", ())
        if isinstance(mark, Stored)
    ),
    Stored("state", ValueKind(State, "keep"), steers_work=True),
    Stored("outcome", TEXT, searched=True, steers_work=True),
    Stored("reason", TEXT, searched=True, steers_work=True),
    Stored("plan", TEXTS, searched=True, steers_work=True),
    Stored("scratch", TEXT, conflicts=False),
    Stored("next_action", TEXT, searched=True, steers_work=True, argument="next"),
    Stored("stage", ValueKind(Stage, "keep"), steers_work=True, argument="stage"),
    Stored("cycle", NUMBER, conflicts=False, steers_work=True),
    Stored("branch", ADDRESS, conflicts=False, searched=True, indexed=True, steers_work=True),
    Stored("head", COMMIT, conflicts=False, indexed=True, steers_work=True),
    Stored("mr", ADDRESS, searched=True, indexed=True, steers_work=True),
    Stored("approval", APPROVAL, conflicts=False),
    Stored("landing", LANDING, conflicts=False, steers_work=True),
    Stored("reverted", COMMIT, conflicts=False, indexed=True),
)

# Tables store each entry under a key such as `commit.SHA`. Their types aren't checked on reading.
# `request` is no table, but isn't checked or listed either.
_PLAIN_TABLES = _by_key(
    Stored("answer", ValueKind(Any)),
    Stored("commit", ValueKind(Any), conflicts=False),
    Stored("pending", ValueKind(Any), conflicts=False),
    Stored("tick", ValueKind(Any), conflicts=False),
    Stored("work", ValueKind(Any, "keep"), conflicts=False),
    Stored("request", ValueKind(Any, "keep"), conflicts=False),
)
# `redact` takes the keys of these tables for a user's words, and drops them too.
PRIVATE_TABLES = _by_key(
    Stored("meta", ValueKind(Any)),
    Stored("memory", ValueKind(Any)),
    Stored("setting", ValueKind(Any, "clear")),
    Stored("scope", ValueKind(Any, "clear"), conflicts=False),  # No table; see core/scope.py.
    Stored("found", ValueKind(Any, "clear"), conflicts=False),
)
TABLES = _PLAIN_TABLES | PRIVATE_TABLES

# The fields that `update` sets, by the name under which it takes them.
ARGUMENTS = {field.argument: field for field in VALUES.values() if field.argument}


def of(key: str) -> Stored | None:
    """The entry for a stored key, such as `owner` or `meta.size`. None for a later version's."""
    return VALUES.get(key) or TABLES.get(key.partition(".")[0])
