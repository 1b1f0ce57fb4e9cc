"""Events as the sentences of a timeline. They have words for what is stored, and never its keys."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gitslop.model import fields
from gitslop.model.derived.usage import Spent
from gitslop.model.events import SET_FIELDS
from gitslop.model.verbs import VERBS, Verb
from gitslop.tracker.core.describe import brief, describe, value_text
from gitslop.tracker.views.history.events import EventView
from gitslop.web.display.text import clipped

_WORDS = {
    "details_md": "details",
    "mr": "merge request",
    "scratch": "scratchpad",
    "adhoc": "ad hoc",
}
# Tables whose keys people choose. The keys of the others are ids.
_NAMED_TABLES = ("meta", "memory", "setting")
# `describe` has a sentence for each of these.
_DESCRIBED = ("commit", "tick", "answer", "approval", "landing")


class Sentence(NamedTuple):
    event: EventView
    verb: Verb
    detail: str
    note: str | None


def _words(key: str) -> str:
    return _WORDS.get(key, re.sub("[._]", " ", key))


def _changed(key: str, value: Any) -> str:
    """One change in words, where None clears. It is empty for bookkeeping, and for unknown keys."""
    table, _, entry = key.partition(".")
    if table in _DESCRIBED and value is not None:
        return describe({"set": {key: value}})
    if table == "tick":
        return describe({"unset": [key]})
    if table == "commit":
        return f"commit {entry[:12]}"
    if table in _NAMED_TABLES:
        name = entry if table != "setting" else _words(entry)
    elif key in fields.VALUES or table == "answer":
        name = _words(table)
    else:
        return ""
    return f"{name} cleared" if value is None else f"{name}: {value_text(key, value)}"


def _phrases(payload: dict[str, Any]) -> Iterator[str]:
    values = payload.get("set", {}) | dict.fromkeys(payload.get("unset", ()))
    for key in sorted(values, key=lambda key: (key != "name", key != "state")):
        yield _changed(key, values[key])
    for action, word in (("add", ""), ("remove", "no longer ")):
        for field in SET_FIELDS:
            if members := payload.get(action, {}).get(field):
                listed = brief(", ".join(value_text(field, each) for each in members))
                yield f"{word}{_words(field)}: {listed}"
    yield str(Spent.of([payload.get("usage", {})]) or "")
    yield describe(
        {key: payload[key] for key in ("check", "attachment", "failure") if key in payload}
    )


def sentence(event: EventView) -> Sentence:
    unknown = Verb(f"recorded “{clipped(_words(event.verb), 60)}”", "on", implies_state=False)
    verb = VERBS.get(event.verb, unknown)
    payload = dict(event.payload)
    note = payload.get("note") or payload.get("question", {}).get("text")
    if payload.get("redacted") and "padding" not in payload:
        return Sentence(event, verb, "(redacted)", note)
    # These two set every field, which would be too much to list.
    if event.verb == "ticket.created":
        payload = {}
    elif event.verb == "ticket.imported":
        payload = {"set": {k: v for k, v in payload.get("set", {}).items() if k == "state"}}
    elif verb.implies_state:
        payload["set"] = {k: v for k, v in payload.get("set", {}).items() if k != "state"}
    detail = "; ".join(filter(None, _phrases(payload)))
    return Sentence(event, verb, detail.replace("state: in_progress", "state: in progress"), note)
