"""The filters. A listing takes them all as `**filters: Unpack[Filters]`, and calls `select`."""

from typing import Annotated, TypedDict

from gitslop.errors import BadInput
from gitslop.model.arguments import Arg
from gitslop.model.events import State
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.selection import Selection


class Filters(TypedDict, total=False):
    """Each entry has a type, an option, and last the function that narrows a `Selection`.

    That function gets the selection and, unless the filter is a flag, the filter's value.
    """

    states: Annotated[
        list[State] | None,
        Arg("In any of these states; repeats", "STATE", flag="state"),
        Selection.in_states,
    ]
    labels: Annotated[
        list[str] | None,
        Arg("Only with this label; repeats", "LABEL", flag="label"),
        Selection.with_labels,
    ]
    owner: Annotated[str | None, Arg("Only with this owner", "NAME"), Selection.owned_by]
    mine: Annotated[bool, Arg("Only those that you own or work on"), Selection.mine]
    types: Annotated[
        list[str] | None,
        Arg("Of any of these types; repeats", "WORD", flag="type"),
        Selection.of_types,
    ]
    priority: Annotated[
        int | None, Arg("Only at this priority", "0-4", within=range(5)), Selection.at_priority
    ]
    parent: Annotated[str | None, Arg("Only its children", "REF"), Selection.children_of]
    subtree: Annotated[str | None, Arg("Only it and all below it", "REF"), Selection.subtree_of]
    blocked: Annotated[bool, Arg("Only blocked tickets"), Selection.blocked]
    stale: Annotated[bool, Arg("Only work that has gone quiet"), Selection.stale]
    awaiting_input: Annotated[bool, Arg("Only with an open question"), Selection.awaiting_input]


def in_use(filters: Filters) -> dict[str, object]:
    """The filters that are set. None, False and an empty list all mean that one is not."""
    known = Filters.__annotations__
    if unknown := filters.keys() - known.keys():
        raise BadInput(f"there is no filter {min(unknown)!r}; the filters are {', '.join(known)}")
    return {
        name: value
        for name, value in filters.items()
        if value is not None and value is not False and value != []
    }


def select(reader: Reader, filters: Filters) -> Selection:
    """The tickets that pass all the filters."""
    chosen = Selection(reader)
    for name, value in in_use(filters).items():
        narrow = Filters.__annotations__[name].__metadata__[-1]
        chosen = narrow(chosen) if value is True else narrow(chosen, value)
    return chosen
