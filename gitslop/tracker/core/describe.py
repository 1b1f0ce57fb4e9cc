"""Events, values and times in plain words."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from gitslop.model import fields, times
from gitslop.model.events import EDGE_FIELDS
from gitslop.model.text import limits

# Controls, and the marks that break a line or reverse the direction of what follows.
_HIDDEN = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_VALUE = 60
_LONGEST_TEXT = 200
_LONGEST_LINE = 300

# `show`, the context pack and the console each decide where these go, and whether to show them.
_LAID_OUT = {
    *("name", "slug", "state", "priority", "owner", "parent", "adhoc", "defer_until"),
    *("summary", "details_md", "acceptance", "context", "outcome", "reason"),
    *("plan", "scratch", "next_action", "stage", "cycle"),
    *("branch", "head", "mr", "approval", "landing", "reverted"),
}
# They list any other field under its key, so a new one needs no layout.
OTHER_FIELDS = [field for field in fields.VALUES.values() if field.key not in _LAID_OUT]


def visible(text: str) -> str:
    """The text with its control characters written as escapes."""
    return _HIDDEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def age(at: str) -> str:
    seconds = times.seconds_since(at)
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{int(seconds // length)}{unit} ago"
    return "just now"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def brief(value: object, longest: int = _LONGEST_VALUE) -> str:
    """Any value on one short line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    text = " ".join(text[: 4 * longest].split())
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def value_text(key: str, value: Any) -> str:
    """A field's value, or one member of a set, on one short line."""
    if key in EDGE_FIELDS:
        return brief(fields.TICKET.show(value))
    return brief(fields.VALUES[key].kind.show(value) if key in fields.VALUES else value)


def other_fields(value_of: Callable[[str], Any]) -> dict[str, str]:
    """The full text of each of `OTHER_FIELDS` that has a value, by its key."""
    return {
        field.key: str(field.kind.show(value))
        for field in OTHER_FIELDS
        if (value := value_of(field.key)) is not None
    }


def _setting(key: str, value: Any) -> str:
    table, _, entry = key.partition(".")
    match table:
        case "commit":
            return f"commit {entry[:12]} {brief(value)}"
        case "tick":
            return f"step {entry.rpartition('.')[2]} done"
        case "answer":
            return f"answer: {brief(value.get('text') if isinstance(value, dict) else value)}"
        case "meta" if entry:
            return f"{key}: {brief(limits.meta_value(value))}"
    match key:
        case "approval":
            return "approved" if value["approved"] else f"changes: {brief(value.get('text', ''))}"
        case "landing":
            return f"landed as {value['commit'][:12]}"
    return f"{key}: {value_text(key, value)}"


def _phrases(payload: Mapping[str, Any]) -> Iterator[str]:
    values = payload.get("set", {})
    for key in sorted(values, key=lambda key: (key != "name", key != "state")):
        yield _setting(key, values[key])
    for key in payload.get("unset", ()):
        yield f"step {key.rpartition('.')[2]} undone" if key[:5] == "tick." else f"{key} cleared"
    for sign, action in (("+", "add"), ("-", "remove")):
        for field, members in payload.get(action, {}).items():
            named = (sign + value_text(field, str(each)) for each in _listed(members))
            yield f"{field} {brief(' '.join(named))}"
    if check := payload.get("check"):
        yield f"{brief(check['command'])} {'failed' if check['exit_code'] else 'passed'}"
    if isinstance(attachment := payload.get("attachment"), dict):
        yield brief(attachment.get("name"))
    if usage := payload.get("usage"):
        yield ", ".join(f"{name} {brief(amount)}" for name, amount in usage.items())
    texts = (payload.get("question", {}).get("text"), payload.get("note"), payload.get("failure"))
    yield from (brief(text, _LONGEST_TEXT) for text in texts if text)


def _listed(members: object) -> list[object]:
    """The members as a list. A set from a later version may be stored as any type."""
    return members if isinstance(members, list) else [members]


def describe(payload: Mapping[str, Any]) -> str:
    """What an event changed, on one line."""
    values = payload.get("set", {})
    if "name" in values and "state" in values:
        return brief(values["name"], _LONGEST_TEXT)  # A new ticket, which sets every field.
    return brief("; ".join(_phrases(payload)), _LONGEST_LINE)
