"""The event: the one thing that is stored. docs/format.md describes each field.

The verb names the command, for people. The fields alone say what the event does, so a verb from
a later version folds like any other. Events are plain dicts, which carry unknown fields along.
"""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from gitslop.model import times

State = Literal["draft", "open", "in_progress", "review", "done", "dropped"]
Stage = Literal["plan", "do", "check", "act"]

# Signed, and far enough from 64 bits that adding to one can't overflow SQLite or TOML.
Integer = Annotated[int, Field(ge=-(2**53), le=2**53)]
Time = Annotated[str, Field(pattern=times.PATTERN), AfterValidator(times.checked)]


class StoredApproval(TypedDict):
    head: str
    approved: bool
    text: NotRequired[str]
    automatic: NotRequired[bool]
    fork: NotRequired[str]
    round: NotRequired[Integer]
    review: NotRequired[Integer]
    jobs: NotRequired[list[Integer]]


class StoredLanding(TypedDict):
    commit: str
    how: str


class Answer(TypedDict, total=False):
    text: str
    option: Integer
    why: str


class Members(TypedDict, total=False):
    """Fields that hold a set. Those that hold one value are in fields.py."""

    labels: list[str]
    blocked_by: list[str]
    relates_to: list[str]
    discovered_from: list[str]
    aliases: list[str]


class RunnerOptions(TypedDict, total=False):
    reviewer: bool
    land: bool


class Claim(TypedDict):
    confirmed: bool
    after: NotRequired[str]
    takeover: NotRequired[bool]
    harness: NotRequired[str]
    harness_session: NotRequired[str]
    branch: NotRequired[str]
    commit: NotRequired[str]
    runner: NotRequired[RunnerOptions]


class StoredQuestion(TypedDict):
    text: str
    options: NotRequired[list[str]]
    to: NotRequired[str]


class StoredCheck(TypedDict):
    command: str
    exit_code: Integer
    seconds: float
    commit: str
    digest: NotRequired[str]


class Usage(TypedDict, total=False):
    input_tokens: Integer
    output_tokens: Integer
    cost_usd: float
    seconds: float


class Exchanged(TypedDict, total=False):
    """One field or comment, as it last was on both sides. See mirror.py."""

    ours: str  # The event that holds it.
    theirs: str  # A digest of the forge's text, or the issue's state.
    altered: bool  # The forge didn't keep our text as it was.
    held: str  # The event in which the forge's text waits for a person.
    updated: Time


class StoredIssue(TypedDict, total=False):
    repository: str
    number: Integer
    updated: Time
    parts: dict[str, Exchanged]
    labels: list[str]
    ignored_labels: list[str]
    sender: str
    user: str
    gone: str


class HeldText(TypedDict):
    part: str
    text: str


class Effects(TypedDict, total=False):
    """What an event may record besides setting fields."""

    unset: list[str]
    session: str
    note: str
    comment: bool
    claim: Claim
    ends: str
    question: StoredQuestion
    check: StoredCheck
    usage: Usage
    failure: str
    rests_on: list[str]
    source: str
    imported_at: Time
    via: str
    redacts: list[str]
    issue: StoredIssue
    held: HeldText
    decides: list[str]
    outsider: bool


class Change(Effects, total=False):
    """What an operation wants recorded: an event without its envelope."""

    set: dict[str, Any]
    add: dict[str, list[str]]
    remove: dict[str, list[str]]


class Event(Change):
    id: str
    verb: str
    at: str
    actor: str
    clock: int
    replaces: NotRequired[list[str]]
    redacted: NotRequired[bool]


ENVELOPE = ("id", "verb", "at", "actor", "session", "clock", "replaces")
SET_FIELDS = tuple(Members.__annotations__)
EDGE_FIELDS = ("blocked_by", "relates_to", "discovered_from")


def position(event: Event) -> tuple[int, str, str]:
    """The canonical order. The clock comes first, so an event follows all that it saw."""
    return event["clock"], event["at"], event["id"]


def member_key(field: str, member: str) -> str:
    return f"{field}:{member}"


def writes(change: Change) -> Iterable[tuple[str, Any]]:
    """Each key that the change writes, with its value. `None` clears a key."""
    if "unset" in change or "add" in change or "remove" in change:
        return _all_writes(change)
    return change["set"].items() if "set" in change else ()


def _all_writes(change: Change) -> Iterator[tuple[str, Any]]:
    yield from change.get("set", {}).items()
    for key in change.get("unset", ()):
        yield key, None
    for members, value in ((change.get("add"), True), (change.get("remove"), None)):
        if members:
            for field in SET_FIELDS:
                for member in members.get(field, ()):
                    yield member_key(field, member), value


def payload(event: Event) -> dict[str, Any]:
    """What the event does. Held text and an outsider's body are left out: agents read this too."""
    does = {key: value for key, value in event.items() if key not in ENVELOPE and key != "held"}
    if event.get("outsider"):
        does["set"] = {key: new for key, new in event.get("set", {}).items() if key != "details_md"}
    return does
