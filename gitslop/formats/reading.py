"""One reading of a source: its files, and what there is to report about them."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, TextIO, TypeVar

from gitslop.errors import BadInput
from gitslop.model import times
from gitslop.model.limits import MIB

T = TypeVar("T")

_CASES_SHOWN = 25


class Report:
    """Warnings, gathered by kind, so that a thousand of one don't hide another."""

    def __init__(self) -> None:
        self.cases: list[tuple[str, str]] = []

    def add(self, kind: str, case: str) -> None:
        self.cases.append((kind, case))

    def warnings(self) -> list[str]:
        by_kind: dict[str, list[str]] = {}
        for kind, case in self.cases:
            by_kind.setdefault(kind, []).append(case)
        return [
            f"{kind} ({len(cases):,}): {'; '.join(cases[:_CASES_SHOWN])}"
            + (f"; and {more:,} more" if (more := len(cases) - _CASES_SHOWN) > 0 else "")
            for kind, cases in by_kind.items()
        ]


@dataclass
class Reading:
    skip_bad: bool
    progress: Callable[[Iterable[Any], str, Callable[[], int]], Iterable[Any]]
    source: str = ""  # The format, and the name that the user gave the project.
    report: Report = field(default_factory=Report)
    skipped: int = 0
    _saved: float = 0

    @property
    def saved_at(self) -> str:
        """When the newest of the files was written."""
        return times.stamp(datetime.fromtimestamp(self._saved, UTC))

    def bad(self, place: str, cause: object) -> None:
        if not self.skip_bad:
            raise BadInput(
                f"{place}: {cause}. Nothing was imported; repair it, or take the rest with "
                "--skip-bad"
            )
        self.skipped += 1
        self.report.add("skipped as damaged", f"{place}: {cause}")

    def converted(self, place: str, convert: Callable[..., T], *arguments: Any) -> Iterator[T]:
        """What `convert` gives, unless it finds the input bad."""
        try:
            result = convert(*arguments)
        except BadInput as error:
            self.bad(place, error)
        else:
            yield result

    def _saw(self, stream: IO[Any]) -> int:
        """Note the file's time, and return its size."""
        status = os.fstat(stream.fileno())
        self._saved = max(self._saved, status.st_mtime)
        return status.st_size

    @contextmanager
    def opened(self, path: Path) -> Iterator[TextIO]:
        """Bytes that aren't UTF-8 come through as surrogates, so that their line can be named."""
        try:
            with path.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
                self._saw(stream)
                yield stream
        except OSError as error:
            raise BadInput(f"can't read {path}: {error.strerror}") from None

    def content(self, path: str | Path, limit: int) -> str:
        """As `opened` would read it, but quicker, for sources that are a million small files."""
        try:
            with open(path, "rb", buffering=0) as stream:
                if (size := self._saw(stream)) > limit:
                    raise BadInput(f"the file is over the limit of {limit // MIB} MiB")
                text = stream.read(size).decode(errors="surrogateescape")
        except OSError as error:
            raise BadInput(f"can't read it: {error.strerror}") from None
        return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
