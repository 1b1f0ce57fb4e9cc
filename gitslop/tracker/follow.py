"""Keeping tickets in step with the code."""

from gitslop.tracker.workspace import Workspace


def catch_up(workspace: Workspace) -> None:
    """Runs before every operation."""


def fetch_base(workspace: Workspace) -> None:
    """Runs before `start --next`."""
