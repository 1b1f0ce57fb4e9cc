"""The tools: those operations of `tracker/api.py` that have a description for agents."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from gitslop.errors import BadInput
from gitslop.mcp import arguments, bounds, results
from gitslop.mcp.reviews import Reviews
from gitslop.model import fields
from gitslop.model.base import Model
from gitslop.tracker import api, parameters
from gitslop.tracker.core.listing import paging
from gitslop.tracker.core.listing.filters import Filters
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.parameters import Parameter
from gitslop.tracker.tickets import claiming, editing, memory
from gitslop.tracker.views.agents import context, instructions

# The tool list is part of every request to a model, so a tool takes more than it lists.
_UNLISTED = {"harness", "spec", "variables", "clear_owner", "clear_parent", "undefer"}
_FILTERS_LISTED_EVERYWHERE = {"labels", "subtree"}


@dataclass(frozen=True)
class Tool:
    name: str
    operation: Callable[..., Model]
    description: str
    read_only: bool
    extra: dict[str, Parameter] = field(default_factory=dict)  # Those that its command lacks.

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        budget = (
            {"budget": Parameter(int, None, None)} if paging.needs_budget(self.operation) else {}
        )
        known = parameters.of(self.operation) | budget | self.extra
        return {name: each for name, each in known.items() if not each.arg or each.arg.mcp}

    @property
    def listed(self) -> dict[str, Parameter]:
        """The parameters that the tool list describes. Only `list` names every filter."""
        filters = Filters.__annotations__.keys()
        unlisted = set(_UNLISTED)
        if "offset" in self.parameters:
            unlisted.add("budget")
        if self.name != "list" and {"states", "subtree"} <= self.parameters.keys():
            unlisted |= filters - _FILTERS_LISTED_EVERYWHERE
        return {name: each for name, each in self.parameters.items() if name not in unlisted}

    def __call__(self, workspace: Workspace, sent: dict[str, Any]) -> dict[str, Any]:
        given = arguments.checked(self.parameters, sent)
        if given.get("limit") == 0 or given.get("limit", 0) > bounds.ROWS:
            given["limit"] = bounds.ROWS
        if given.get("budget") == 0:  # A model's way to leave a number out.
            del given["budget"]
        budget = given.pop("budget", None) if paging.needs_budget(self.operation) else None
        result = self.operation(workspace, **given)
        if isinstance(result, paging.Listing):
            result = paging.within(result, budget, lambda cut: len(cut.model_dump_json()))
        return results.as_data(result, given)


class StartedWithContext(claiming.Started):
    context: str


@functools.wraps(claiming.start)
def _start(workspace: Workspace, offline: bool = False, **given: Any) -> StartedWithContext:
    was_offline = workspace.offline
    workspace.offline |= offline
    try:
        started = claiming.start(workspace, **given)
    finally:
        workspace.offline = was_offline  # Later calls use the same workspace.
    return StartedWithContext(
        **dict(started), context=context.context(workspace, started.ticket.id).text
    )


def _instructions(workspace: Workspace, role: str = "dev") -> instructions.Instructions:
    return instructions.instructions(workspace, role)


# Blanks are left out, so clearing takes an argument of its own.
_CLEARABLE = {name: each for name, each in fields.ARGUMENTS.items() if not each.required}
del _CLEARABLE["stage"]


@functools.wraps(editing.update)
def _update(workspace: Workspace, clear: Sequence[str] = (), **given: Any) -> Model:
    for name in clear:
        if name in given:
            raise BadInput(f"{name} is to be both set and cleared; keep one")
        stored = _CLEARABLE[name]
        empty = stored.kind.type() if stored.kind in (fields.TEXTS, fields.FLAG) else ""
        given |= {stored.cleared_by: True} if stored.cleared_by else {name: empty}
    return editing.update(workspace, **given)


def _scratch(
    workspace: Workspace,
    ref: str,
    text: str | None = None,
    append: bool = False,
    clear: bool = False,
) -> Model:
    if clear and text:
        raise BadInput("the notes are to be both written and cleared; keep one")
    return memory.scratch(workspace, ref, "" if clear else text, append=append and bool(text))


_EXTRA = {
    "update": {"clear": Parameter(list[Literal[*_CLEARABLE]], None, ())},  # type: ignore[valid-type]
    "start": {"offline": Parameter(bool, None, False)},  # For a clone that can't push the tracker.
}


def for_one_agent() -> dict[str, Tool]:
    """The tools by name. They keep track of what that agent has been shown for review."""
    reviews = Reviews()
    adapted: dict[str, Callable[..., Model]] = {
        "start": _start,  # An agent gets its context with its claim.
        "instructions": _instructions,  # It can't leave out the memory.
        "update": _update,
        "scratch": _scratch,
        "series": reviews.series,
        "approve": reviews.approve,
    }
    return {
        name: Tool(
            name,
            adapted.get(name, offer.operation),
            offer.tool,
            offer.read_only,
            _EXTRA.get(name, {}),
        )
        for name, offer in api.offers().items()
        if offer.tool
    }
