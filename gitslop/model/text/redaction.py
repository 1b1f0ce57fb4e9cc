"""The stub that takes a redacted event's place: what it did to the ticket, without its text.

A blank stub has lost all of its text. A masked stub has lost only some, and has `padding`.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, cast

from gitslop.model import fields, ids
from gitslop.model.events import (
    EDGE_FIELDS,
    ENVELOPE,
    SET_FIELDS,
    Event,
    member_key,
    writes,
)
from gitslop.model.text import slugs

PLACEHOLDER = "[redacted]"

# Takes a text, and returns it with a placeholder for each part that must go.
Hide = Callable[[str], str]

# Texts that we choose or check, and that the fold needs.
_KEPT_FIELDS = (
    *ENVELOPE,
    "ends",
    "rests_on",
    "source",
    "as_of",
    "imported_at",
    "undated",
    "stands_with",
    "covers",
    "version",
    "via",
    "plan_id",
    "plan_size",
    "redacts",
    "undoes",
    "withheld",
    "issue",
    "decides",
    "outsider",
)
_KEPT_MEMBERS = (*EDGE_FIELDS, "aliases")
_KEPT_PARTS = ("after", "commit", "head", "fork", "digest", "part")
_BLANKED_FIELDS = ("note", "failure", "question", "check", "claim", "usage")
# A placeholder in these parts of a value would pass for a real branch, address, program or person.
_CLEARED_PARTS = (
    *(key for key, field in fields.VALUES.items() if field.kind.redaction == "clear"),
    *("harness", "harness_session", "to"),
)


def _blanked(value: Any) -> Any:
    if isinstance(value, dict):
        parts = ((key, part) for key, part in value.items() if key not in _CLEARED_PARTS)
        return {key: part if key in _KEPT_PARTS else _blanked(part) for key, part in parts}
    if isinstance(value, list):
        return [_blanked(item) for item in value]
    return PLACEHOLDER if isinstance(value, str) else value


def _is_ours(key: str) -> bool:
    """Whether the key itself holds none of a user's words."""
    return bool(fields.of(key)) and key.partition(".")[0] not in fields.PRIVATE_TABLES


def _treatment(key: str, value: Any) -> str:
    """What becomes of a value: `keep`, `blank` or `clear`."""
    if key == "parent" and re.fullmatch(ids.TICKET_ID, value):
        return "keep"
    field = fields.of(key)
    return field.kind.redaction if field else "blank"


def is_blank(event: Event) -> bool:
    return bool(event.get("redacted")) and "padding" not in event


def blank(event: Event, shown: Container[str]) -> Event:
    """The event's blank stub. It writes the same keys, so that older values stay replaced.

    A key in a user's words, such as a label, stays only if it is among those `shown` anyway.
    """
    imported = "source" in event  # The next import must see which keys to leave alone.
    found = {key: value for key, value in event.items() if key in _KEPT_FIELDS}
    found |= {key: _blanked(value) for key, value in event.items() if key in _BLANKED_FIELDS}
    values, cleared = {}, list(event.get("unset", ()))
    for key, value in event.get("set", {}).items():
        treatment = _treatment(key, value)
        if treatment == "keep":
            values[key] = value
        elif treatment == "blank" and _is_ours(key):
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
    """Blank stubs for the events in `redacting`, and new ones for older stubs, which may shrink."""
    gone = {event["id"] for event in log if event["id"] in redacting or is_blank(event)}
    intact = (event for event in log if event["id"] not in gone)
    shown = {key for event in intact for key, new in writes(event) if new is not None}
    return [blank(event, shown) for event in log if event["id"] in gone]


def _masked_value(value: Any, hide: Hide) -> Any:
    if isinstance(value, dict):
        parts = {k: v if k in _KEPT_PARTS else _masked_value(v, hide) for k, v in value.items()}
        return {k: v for k, v in parts.items() if k not in _CLEARED_PARTS or v == value[k]}
    if isinstance(value, list):
        return [_masked_value(item, hide) for item in value]
    return hide(value) if isinstance(value, str) else value


def masked(event: Event, hide: Hide) -> Event:
    """The event with each of a user's texts passed through `hide`.

    A label, alias or key that `hide` would change is dropped. So is a value such as a slug.
    """

    def key_stays(key: str) -> bool:
        name = key.partition(".")[2]
        return _is_ours(key) or hide(name) == name

    def members(given: dict[str, list[str]]) -> dict[str, list[str]]:
        kept = {
            field: [m for m in names if re.fullmatch(ids.TICKET_ID, m) or hide(m) == m]
            if field in SET_FIELDS
            else _masked_value(names, hide)
            for field, names in given.items()
        }
        return {field: names for field, names in kept.items() if names or not given[field]}

    values, cleared = {}, list(filter(key_stays, event.get("unset", ())))
    for key, value in event.get("set", {}).items():
        treatment = _treatment(key, value)
        new = value if treatment == "keep" else _masked_value(value, hide)
        if not key_stays(key):
            continue
        if new != value and treatment == "clear":
            cleared.append(key)
        else:
            values[key] = new
    effects = {
        "set": values,
        "unset": cleared,
        "add": members(event.get("add", {})),
        "remove": members(event.get("remove", {})),
    }
    found = {
        key: value if key in (*_KEPT_FIELDS, "padding") else _masked_value(value, hide)
        for key, value in event.items()
        if key not in effects
    }
    found |= {key: effect for key, effect in effects.items() if effect or effect == event.get(key)}
    kind, colon, name = event["actor"].partition(":")
    return cast(Event, {**found, "actor": f"{kind}{colon}{hide(name)}"})


def user_texts(event: Event) -> set[str]:
    """What people wrote in the event, cut at its placeholders. The actor's name doesn't count."""
    found: set[str] = set()

    def collect(text: str) -> str:
        found.update(text.split(PLACEHOLDER))
        return text

    masked({**event, "actor": ""}, collect)
    return found - {""}


def texts(value: Any) -> Iterator[str]:
    """Every string in the value, keys included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from texts(part)


def removable(event: Event) -> set[str]:
    """The texts that the event holds and a blank stub can do without."""
    return user_texts(event) - user_texts(blank(event, ()))


def lost_kinds(event: Event, stub: Event) -> set[str]:
    """The prefixes, such as `labels:` or `meta.`, of the keys that the stub has lost."""
    lost = dict(writes(event)).keys() - dict(writes(stub)).keys()
    return {re.sub(r"(?s)(?<=[:.]).*", "", key) for key in lost if re.search("[:.]", key)}


def withheld(log: Iterable[Event]) -> tuple[str, ...]:
    """The kinds of key that imports may no longer add, since a redacted one could come back."""
    return tuple(kind for event in log for kind in texts(event.get("withheld")))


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
