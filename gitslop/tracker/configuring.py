"""`config`: reading and changing the settings that all clones share."""

from gitslop.errors import BadInput
from gitslop.model import ids
from gitslop.model.base import Model
from gitslop.tracker import fields, follow, settings
from gitslop.tracker.operation import reads, writes
from gitslop.tracker.reader import Reader
from gitslop.tracker.settings import Settings
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer


class Configured(Model):
    settings: dict[str, str | None]


def _configured(reader: Reader, key: str | None) -> Configured:
    current = Settings(reader.index)
    keys = settings.DEFAULTS if key is None else [settings.known(key)]
    return Configured(settings={each: current.get(each) for each in keys})


_read = reads(_configured)


@writes
def _write(writer: Writer, key: str, value: str) -> Configured:
    values = {f"setting.{settings.known(key)}": settings.checked(key, value) if value else None}
    if change := fields.change_of(writer.project(), values):
        writer.record(ids.PROJECT, "project.configured", change)
    return _configured(writer, key)


def config(workspace: Workspace, key: str | None = None, value: str | None = None) -> Configured:
    """All settings, or one. A value sets it, and an empty value restores its default."""
    if value is None:
        return _read(workspace, key)
    if key is None:
        raise BadInput("a value needs a key; `git slop config` lists them")
    configured = _write(workspace, key, value)
    follow.rescan(workspace)  # Work may have landed on what is now the base branch.
    return configured
