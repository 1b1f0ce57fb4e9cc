"""Taking typed fields out of a JSON object. What is left in it afterwards goes to `meta`."""

import re
from typing import Any

from gitslop.errors import BadInput
from gitslop.formats import normalize
from gitslop.formats.reading import Reading
from gitslop.formats.records import Record
from gitslop.model.base import stored_actor
from gitslop.model.events import State
from gitslop.model.ticket import DEFAULT_PRIORITY

Fields = dict[str, Any]

_BULLET = re.compile(r"^(?:[-*+•]|\d+[.)])[ \t]+(?:\[ \][ \t]+)?", re.MULTILINE)


def text(fields: Fields, key: str) -> str | None:
    """Take a text. Returns None if it is absent or blank. A list or object is left in place."""
    value = fields.pop(key, None)
    if isinstance(value, str):
        return value if value and not value.isspace() else None
    if isinstance(value, dict | list):
        fields[key] = value
        return None
    return None if value is None else str(value)


def name(fields: Fields, key: str) -> str | None:
    """Take an id or a word, without the space around it."""
    value = text(fields, key)
    return value and value.strip()


def required(fields: Fields, key: str) -> str:
    if value := name(fields, key):
        return value
    raise BadInput(f"the record has no {key}")


def time(fields: Fields, key: str) -> str | None:
    try:
        return normalize.time(fields.pop(key, None))
    except BadInput as error:
        raise BadInput(f"in {key}, {error}") from None


def kind_of_work(value: object) -> str | None:
    """Our `type` for a source's word, or for an object with that word as its `name`."""
    word = value.get("name") if isinstance(value, dict) else value
    return (word.strip().lower() or None) if isinstance(word, str) else None


def deadline(value: object, record: Record, reading: Reading) -> str | None:
    """Our `due` for a source's time. A day without a time lasts to its end."""
    try:
        at = normalize.time(value)
    except BadInput:
        reading.report.add("unreadable due dates were left in meta", f"{record.key} has {value!r}")
        return None
    if at and ":" not in str(value):
        return at.replace("T00:00:00", "T23:59:59")
    return at


def listed(fields: Fields, key: str) -> list[Any]:
    """Take a list. A single value becomes a list of one."""
    value = fields.pop(key, None)
    return value if isinstance(value, list) else [value] if value else []


def objects(fields: Fields, key: str, shorthand: str) -> list[Fields]:
    """Take a list of objects. An item that isn't an object becomes `{shorthand: item}`."""
    found = listed(fields, key)
    return [dict(item) if isinstance(item, dict) else {shorthand: item} for item in found if item]


def table(fields: Fields, key: str) -> Fields:
    """Return a nested object and leave it in place, so that fields can be taken out of it too."""
    value = fields.get(key)
    return value if isinstance(value, dict) else {}


def texts(fields: Fields, key: str) -> list[str]:
    found = listed(fields, key)
    if odd := [item for item in found if isinstance(item, dict | list)]:
        fields[key] = odd
    plain = (item for item in found if not isinstance(item, dict | list | None))
    return [str(item) for item in plain if str(item).strip()]


def names(fields: Fields, key: str) -> list[str]:
    """Take names from a list, or from one text with commas between them."""
    if isinstance(fields.get(key), str):
        fields[key] = fields[key].split(",")
    return [each.strip() for each in texts(fields, key)]


def items(prose: str) -> list[str]:
    """Split a Markdown list into its items. Other text is one item."""
    return [item.strip() for item in _BULLET.split(prose) if item.strip()]


def actor(fields: Fields, key: str) -> str | None:
    """Take an actor, given as a name or as an object with a `name` or `login`."""
    value = fields.pop(key, None)
    is_agent = False
    if isinstance(value, dict):
        is_agent = value.get("kind") == "agent" or bool(value.get("is_bot"))
        value = value.get("login") or value.get("name")
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if value is None or not str(value).strip():
        return None
    return stored_actor(str(value), "agent" if is_agent else "human")


def state(
    fields: Fields,
    key: str,
    record: Record,
    reading: Reading,
    own_words: dict[str, State] | None = None,
) -> State:
    """Take a state. A word that says more than ours, such as `deferred`, is left for `meta`."""
    given = name(fields, key) or "open"
    found = (own_words or {}).get(normalize.word(given)) or normalize.state(given)
    if found is None:
        reading.report.add("unknown states became draft", f"{record.key} is {given!r}")
    if found in (None, "draft", "dropped") and normalize.word(given) != found:
        fields[key] = normalize.word(given)
    return found or "draft"


def priority(fields: Fields, record: Record, reading: Reading, absent: int) -> int:
    given = fields.pop("priority", absent)
    found = DEFAULT_PRIORITY if given in (None, "") else normalize.priority(given)
    if found is None:
        reading.report.add("unknown priorities became 2", f"{record.key} has {given!r}")
        fields["priority"] = given
    return DEFAULT_PRIORITY if found is None else found
