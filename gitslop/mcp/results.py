"""A result as JSON, without what it says twice and without the texts that the agent just sent."""

import json
from typing import Any

from gitslop.model.base import Model
from gitslop.tracker.tickets.claiming import Started
from gitslop.tracker.tickets.closing import Moved
from gitslop.tracker.tickets.memory import Memory, Scratchpad
from gitslop.tracker.tickets.questions import Asked
from gitslop.tracker.views.show import Shown


def _repeated(result: Model, given: dict[str, Any]) -> dict[str, Any]:
    """The fields to leave out, in the form of pydantic's `exclude`."""
    match result:
        case Started():
            return {"git": True}  # `session` has it.
        case Shown(context=None):
            same = result.ticket.spec.summary == result.ticket.name
            return {"ticket": {"latest_note": True, "spec": {"summary": same}}}
        case Shown():
            # The pack has these texts.
            spec = {"summary", "details_md", "acceptance", "context"}
            texts = dict.fromkeys(("latest_note", "notes", "next_action", "plan"), True)
            return {"ticket": {"spec": spec, **texts}, "context": {"ticket"}}
        case Scratchpad() | Memory() if "text" in given:
            return {"text": True}
        case Asked() if "ref" in given:
            return {"question": {"text", "options"}}
        case Moved() if "note" in given:
            return {"session": {"note"}}
    return {}


def as_data(result: Model, given: dict[str, Any]) -> dict[str, Any]:
    # Through JSON text, which turns a NaN that another clone stored into null.
    data: dict[str, Any] = json.loads(result.model_dump_json(exclude=_repeated(result, given)))
    return data
