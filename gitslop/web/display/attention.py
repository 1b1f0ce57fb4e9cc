"""The counts that every page shows beside its content."""

from typing import NamedTuple

from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.views import status
from gitslop.tracker.views.needs import Kind
from gitslop.tracker.views.status import Status


class Sidebar(NamedTuple):
    status: Status
    needs: dict[Kind, int]


def summary(workspace: Workspace) -> Sidebar:
    found = status.status(workspace, limit=1)
    return Sidebar(found, found.needs)
