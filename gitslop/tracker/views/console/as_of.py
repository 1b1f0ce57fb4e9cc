"""The past, for pages whose operations know only the present."""

from collections.abc import Callable
from typing import TypeVar

from gitslop.tracker.core import journal, past, perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.operation import reads

T = TypeVar("T")


def run(workspace: Workspace, at: str, steps: Callable[[], T]) -> T:
    """Call `steps`, whose reads of the workspace all see the tracker as it was then."""

    def body(present: Reader) -> T:
        with past.reading(present, at) as workspace.pinned:
            try:
                return steps()
            finally:
                present.warnings += workspace.pinned.warnings
                workspace.pinned = None

    return perform.read(workspace, body)


@reads
def events_since(reader: Reader, at: str | None) -> int:
    """How many of the newest events hadn't happened yet."""
    return journal.count_after(reader, past.point_in_time(reader, at).at) if at else 0
