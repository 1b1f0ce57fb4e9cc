"""One run of a command: its shared options, its workspace, and its output."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from gitslop.caller import files
from gitslop.cli.text import Page, Styled
from gitslop.errors import BadInput
from gitslop.git.location import Location
from gitslop.model.base import Model
from gitslop.model.text import limits
from gitslop.tracker.core.listing import paging
from gitslop.tracker.core.workspace import Workspace

M = TypeVar("M", bound=Model)
L = TypeVar("L", bound=paging.Listing)


def complain(label: str, style: str, text: str) -> None:
    page = Page(sys.stderr.isatty())
    first, _, rest = text.partition("\n")
    page.line(Styled(f"{label}: ", style), first)
    if rest:
        page.block(rest)
    # A closed stderr must not turn into the command's failure, or hide its exit code.
    with suppress(OSError):
        sys.stderr.write(str(page))


def warn(text: str) -> None:
    complain("warning", "yellow", text)


def progress_bar(items: Iterable[Any], what: str, total: Callable[[], int]) -> Iterable[Any]:
    if not sys.stderr.isatty() or (size := total()) < 2000:
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, what, size, console=Console(stderr=True), transient=True)


def decoded(data: bytes, what: str, encoding: str = "utf-8") -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise BadInput(
            f"{what} is not UTF-8 (byte {error.start}); convert it and try again"
        ) from None


@dataclass
class Call:
    location: Location | None = None  # If it is known already.
    json: bool = False
    actor: str | None = None
    offline: bool = False
    allow_secret: bool = False
    exit_code: int = 0
    follows: dict[str, str] = field(default_factory=dict)  # As in `words.Words`.
    continues: dict[str, str] = field(default_factory=dict)  # Likewise.
    _stdin_read: bool = field(default=False, init=False)

    @cached_property
    def workspace(self) -> Workspace:
        workspace = Workspace(
            self.location,
            actor=self.actor,
            offline=self.offline,
            allow_secret=self.allow_secret,
            warn=warn,
            progress=progress_bar,
            tell=lambda text: print(text, file=sys.stderr, flush=True),
        )
        with suppress(OSError):
            discarded = os.path.samestat(os.fstat(sys.stderr.fileno()), os.stat(os.devnull))
            workspace.warnings_are_read = not discarded
        return workspace

    def close(self) -> None:
        if "workspace" in vars(self):
            self.workspace.store.connections.close()

    def _stdin(self, limit: int) -> bytes:
        if self._stdin_read:
            raise BadInput("only one argument can be - and read stdin")
        self._stdin_read = True
        return sys.stdin.buffer.read(limit + 1)

    def text(self, given: str | None) -> str | None:
        """A long text, where `-` stands for stdin."""
        if given != "-":
            return given
        return decoded(
            _bounded(self._stdin(limits.TEXT_BYTES), limits.TEXT_BYTES, "stdin"), "stdin"
        )

    def bytes_of(self, path: str, limit: int) -> bytes:
        """A file's content. `-` stands for stdin."""
        if path == "-":
            data = self._stdin(limit)
        else:
            try:
                data = files.read(path, limit + 1)
            except OSError as error:
                raise BadInput(f"can't read {path}: {error.strerror}") from None
        return _bounded(data, limit, path)

    def file(self, path: str, limit: int = limits.TEXT_BYTES) -> str:
        """A text file as people save it, with a byte-order mark or CRLF."""
        return decoded(self.bytes_of(path, limit), path, "utf-8-sig").replace("\r\n", "\n")

    def rendered(self, result: M, render: Callable[[Page, M], None]) -> str:
        if self.json:
            return result.model_dump_json(indent=2 if sys.stdout.isatty() else None) + "\n"
        page = Page()
        render(page, result)
        for note in getattr(result, "elided", ()):
            page.line(Styled(f"({note})", "dim"))
        return str(page)

    def emit(self, result: M, render: Callable[[Page, M], None]) -> M:
        """Print the result, as JSON or through `render`."""
        sys.stdout.write(self.rendered(result, render))
        return result

    def emit_listing(self, result: L, render: Callable[[Page, L], None], budget: int | None) -> L:
        fitted = paging.within(result, budget, lambda cut: len(self.rendered(cut, render)))
        return self.emit(fitted, render)

    def note_cut(self, shown: int, total: int, offset: int = 0) -> None:
        if offset + shown < total:
            more = f"--offset {offset + shown} shows the next, and --limit 0 all"
            more = more if shown else "no entry fits --budget"
            complain("note", "dim", f"showing {shown:,} of {total:,}; {more}")


def _bounded(data: bytes, limit: int, what: str) -> bytes:
    if len(data) > limit:
        raise BadInput(f"{what} is over the limit of {limit // limits.MIB} MiB; shorten it")
    return data
