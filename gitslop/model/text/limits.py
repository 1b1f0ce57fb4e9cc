"""Limits on the size of what is written, and the stored form of `meta` values."""

import json
from typing import Any

from gitslop.errors import BadInput

MIB = 1024 * 1024
NAME_CHARACTERS = 500
TEXT_BYTES = MIB
META_DEPTH = 32
LOG_WRITE_BYTES = 8 * MIB
LOG_READ_BYTES = 64 * MIB

_CANONICAL = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False
)


def check_texts(value: object, place: str = "text") -> None:
    """Refuse a value in which any text is too long or isn't Unicode."""
    if isinstance(value, str):
        try:
            size = len(value.encode())
        except UnicodeEncodeError:
            raise BadInput(f"the {place} is not valid UTF-8; convert it and try again") from None
        if size > TEXT_BYTES:
            raise BadInput(f"the {place} is over the limit of 1 MiB; shorten it or link to a file")
    elif isinstance(value, dict):
        for key, item in value.items():
            check_texts(key, "key")
            check_texts(item, key)
    elif isinstance(value, list):
        for item in value:
            check_texts(item, place)


def checked_name(text: str, what: str = "name") -> str:
    if not text.strip():
        raise BadInput(f"the {what} is empty; give a few words")
    if len(text) > NAME_CHARACTERS:
        raise BadInput(
            f"the {what} has {len(text):,} characters, over the limit of {NAME_CHARACTERS}; "
            "shorten it"
        )
    check_texts(text, what)
    return text


def meta_text(value: Any) -> str:
    """Encode a `meta` value as canonical JSON. It is stored that way because TOML has no null."""
    level, depth = [value], 0
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        if depth > META_DEPTH:
            raise BadInput(f"meta is nested deeper than the limit of {META_DEPTH}; flatten it")
        level = [part for it in level for part in (it.values() if isinstance(it, dict) else it)]
    try:
        return _CANONICAL.encode(value)
    except (TypeError, ValueError) as error:
        raise BadInput(f"meta must be JSON: {error}") from None


def meta_value(text: object) -> Any:
    """Decode a stored `meta` value. If a hand edit left it invalid, return it as text."""
    try:
        value = json.loads(str(text))
        check_texts(meta_text(value))
    except (ValueError, RecursionError, BadInput):
        return str(text)
    return value
