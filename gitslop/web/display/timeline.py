"""Events as the sentences of a timeline."""

from typing import NamedTuple

from gitslop.model.verbs import VERBS, Verb
from gitslop.tracker.core.describe import describe
from gitslop.tracker.views.events import EventView
from gitslop.web.display.text import clipped


class Sentence(NamedTuple):
    event: EventView
    verb: Verb
    detail: str
    note: str | None


def sentence(event: EventView) -> Sentence:
    unknown = Verb(f"recorded {clipped(event.verb, 60)}", "on", implies_state=False)
    verb = VERBS.get(event.verb, unknown)
    payload = dict(event.payload)
    note = payload.pop("note", None) or payload.pop("question", {}).get("text")
    if payload.get("redacted") and "padding" not in payload:
        return Sentence(event, verb, "(redacted)", note)
    # These two set every field, which would be too much to list.
    if event.verb == "ticket.created":
        payload = {}
    elif event.verb == "ticket.imported":
        payload = {"set": {k: v for k, v in payload.get("set", {}).items() if k == "state"}}
    elif verb.implies_state:
        payload["set"] = {k: v for k, v in payload.get("set", {}).items() if k != "state"}
    return Sentence(event, verb, describe(payload), note)
