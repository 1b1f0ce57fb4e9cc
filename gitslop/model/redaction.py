"""The stub that takes a redacted event's place: what it did to the ticket, without its text."""

import re
from collections.abc import Container, Iterator
from typing import Any, cast

from gitslop.model import ids, slugs
from gitslop.model.events import (
    EDGE_FIELDS,
    ENVELOPE,
    SET_FIELDS,
    Event,
    Values,
    member_key,
    writes,
)

PLACEHOLDER = "[redacted]"

# Texts that we choose or check, and that the fold needs.
_KEPT_FIELDS = (
    *ENVELOPE,
    "ends",
    "rests_on",
    "source",
    "as_of",
    "imported_at",
    "undated",
    "via",
    "redacts",
)
_KEPT_VALUES = ("state", "stage", "defer_until", "head", "reverted", "landing", "work")
_KEPT_MEMBERS = (*EDGE_FIELDS, "aliases")
_KEPT_PARTS = ("after", "commit", "head")
_BLANKED_FIELDS = ("note", "failure", "question", "check", "claim", "usage")
# A placeholder here would pass for a real slug, branch, address or person.
_CLEARED = ("slug", "owner", "parent", "branch", "mr", "harness", "harness_session")
_TABLES_KEYED_BY_ID = ("commit", "answer", "tick")
_FIELD_NAMES = {*Event.__annotations__, *SET_FIELDS, *_CLEARED}


def _blanked(value: Any) -> Any:
    if isinstance(value, dict):
        parts = ((key, part) for key, part in value.items() if key not in _CLEARED)
        return {key: part if key in _KEPT_PARTS else _blanked(part) for key, part in parts}
    if isinstance(value, list):
        return [_blanked(item) for item in value]
    return PLACEHOLDER if isinstance(value, str) else value


def _is_ours(key: str) -> bool:
    """Whether the key itself holds none of a user's words."""
    return key in Values.__annotations__ or key.partition(".")[0] in _TABLES_KEYED_BY_ID


def _stub(event: Event, shown: Container[str]) -> Event:
    """It writes the keys that the event wrote, so that older values stay replaced.

    A key in a user's words, such as a label, stays only if it is among those `shown` anyway.
    """
    imported = "source" in event  # The next import must see which keys to leave alone.
    found = {key: value for key, value in event.items() if key in _KEPT_FIELDS}
    found |= {key: _blanked(value) for key, value in event.items() if key in _BLANKED_FIELDS}
    values, cleared = {}, list(event.get("unset", ()))
    for key, value in event.get("set", {}).items():
        is_link = key == "parent" and re.fullmatch(ids.TICKET_ID, value)
        if is_link or key.partition(".")[0] in _KEPT_VALUES:
            values[key] = value
        elif _is_ours(key) and key not in _CLEARED:
            values[key] = _blanked(value)
        else:
            cleared.append(key)

    def members(given: dict[str, list[str]]) -> dict[str, list[str]]:
        kept = {
            field: [m for m in names if field in _KEPT_MEMBERS or member_key(field, m) in shown]
            for field, names in given.items()
            if field in (*_KEPT_MEMBERS, "labels")
        }
        return {field: names for field, names in kept.items() if names}

    effects = {
        "set": values,
        "unset": sorted(key for key in cleared if _is_ours(key) or key in shown or imported),
        "add": members(event.get("add", {})),
        "remove": members(event.get("remove", {})),
    }
    found |= {key: effect for key, effect in effects.items() if effect}
    return cast(Event, {**found, "redacted": True})


def stubs(log: list[Event], redacting: Container[str]) -> list[Event]:
    """Stubs for those events, and again for earlier stubs, whose keys may now be free to go."""
    gone = {event["id"] for event in log if event["id"] in redacting or event.get("redacted")}
    intact = (event for event in log if event["id"] not in gone)
    shown = {key for event in intact for key, new in writes(event) if new is not None}
    return [_stub(event, shown) for event in log if event["id"] in gone]


def texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from texts(part)


def removable(event: Event) -> set[str]:
    """The texts that the event holds and a stub can do without."""
    return set(texts(event)) - set(texts(_stub(event, ()))) - _FIELD_NAMES


def copies(event: Event, log: list[Event]) -> list[Event]:
    """Later events into which we copied this one's text: a renamed slug, a chosen option."""
    values = event.get("set", {})
    stems = {values.get("slug"), "name" in values and slugs.from_name(values["name"])}
    options = event["question"].get("options", []) if "question" in event else []

    def repeats(theirs: dict[str, Any]) -> bool:
        if theirs.keys() == {"slug"}:
            return not stems.isdisjoint((theirs["slug"], re.sub(r"-\d+$", "", theirs["slug"])))
        answer = theirs.get(f"answer.{event['id']}")
        return isinstance(answer, dict) and answer.get("text") in options

    return [o for o in log if o["clock"] > event["clock"] and repeats(o.get("set", {}))]
