"""`export`: all that the tracker holds, in lines that `import` reads."""

from collections.abc import Iterator

from gitslop.formats.readers.export import file_line, header, log_lines
from gitslop.formats.records import File, Log
from gitslop.store.tree import codec, layout
from gitslop.store.tree.snapshot import Snapshot, read_log
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.operation import reads


def _lines(snapshot: Snapshot, tickets: int) -> Iterator[str]:
    """The lines have no line ending. Writes made while they are read don't show in them."""
    yield header(tickets)
    for path, content in snapshot.changed_since(None):
        log_id, name = layout.locate(path)
        if content is None or name == layout.SUMMARY or path == layout.MARKER:
            continue
        try:
            log = read_log(snapshot.repository, content) if name == layout.LOG else None
        except codec.Unreadable:
            log = None
        if log_id and log:
            yield from log_lines(Log(log_id, *log))
        else:
            yield file_line(File(path, snapshot.repository.read(content)))


@reads
def export(reader: Reader) -> Iterator[str]:
    """Print everything as JSON Lines.

    Every ticket with its whole history, and the project's settings and memory. `import` reads it
    back. With --json the lines are the items of one list.
    """
    return _lines(reader.view.snapshot, Selection(reader).total())
