"""How far this clone has got with the forge. Without the file, it reads every issue again."""

import socket
from contextlib import suppress
from typing import Self

from pydantic import Field

from gitslop.git import permissions
from gitslop.model import ids
from gitslop.model.base import Model
from gitslop.tracker.core.workspace import Workspace

_FILE = "forge-issues.json"


class Refusal(Model):
    """The forge declined a ticket's changes."""

    unsent: str  # A digest of what was left.
    at: str
    reason: str


class Progress(Model):
    place: str  # A copy of the clone, or one connected elsewhere, starts afresh.
    sender: str = Field(default_factory=lambda: ids.random_id("c"))  # It names us in claims.
    issues: str | None = None
    comments: str | None = None
    refusals: dict[str, Refusal] = Field(default_factory=dict)

    @classmethod
    def of(cls, workspace: Workspace, repository: str) -> Self:
        folder = workspace.location.state_dir
        place = ascii((repository, socket.gethostname(), str(folder.resolve())))
        with suppress(OSError, ValueError):
            if (found := cls.model_validate_json((folder / _FILE).read_bytes())).place == place:
                return found
        return cls(place=place)

    def save(self, workspace: Workspace) -> None:
        permissions.write(workspace.location.state_dir / _FILE, self.model_dump_json().encode())
