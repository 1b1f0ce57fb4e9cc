"""What every format's reader uses: opening files, masking credentials and reporting damage."""

import io
import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO, TypeVar

from gitslop.errors import BadInput
from gitslop.model.text import credentials
from gitslop.model.text.limits import MIB

T = TypeVar("T")

_CASES_SHOWN = 25
_NO_TEXT = "not text, or is damaged UTF-16"
_MASKED = "credentials were masked; --allow-secret keeps them"


def _open_regular(path: str, flags: int) -> int:
    """Open a file. Refuses a pipe or a device, since reading it might never end."""
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(0, "it is not a plain file")
    return descriptor


class ImportReport:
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
    """The options of one import, and the warnings that reading its source has given."""

    skip_bad: bool
    progress: Callable[[Iterable[Any], str, Callable[[], int]], Iterable[Any]]
    source: str = ""  # The format, and the name that the user gave the project.
    allow_secret: bool = False
    report: ImportReport = field(default_factory=ImportReport)
    skipped: int = 0

    @classmethod
    def trial(cls) -> "Reading":
        """For a first look at a source, which passes over damage and shows no progress."""
        return cls(skip_bad=True, progress=lambda items, *_: items, allow_secret=True)

    def bad(self, place: str, cause: object) -> None:
        """Stop at damaged input, or with --skip-bad count it and go on."""
        if not self.skip_bad:
            raise BadInput(
                f"{place}: {cause}. Nothing was imported; repair it, or take the rest with "
                "--skip-bad"
            )
        self.skipped += 1
        self.report.add("skipped as damaged", f"{place}: {cause}")

    def converted(self, place: str, convert: Callable[..., T], *arguments: Any) -> Iterator[T]:
        """Yield what `convert` returns. If it raises `BadInput`, report that and yield nothing."""
        try:
            result = convert(*arguments)
        except BadInput as error:
            self.bad(place, error)
        else:
            yield result

    def masked(self, place: str, value: T) -> T:
        """Mask the credentials in a text or a JSON value, since an import can't ask anyone to."""
        if self.allow_secret:
            return value
        try:
            # One look at the whole is much quicker than one at each of its texts.
            whole = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            if not any(credentials.found(whole)):
                return value
            clean: T = credentials.masked_within(value)
            if clean != value:
                self.report.add(_MASKED, credentials.masked(place))
        except RecursionError:
            raise BadInput("a value is nested too deeply") from None
        return clean

    @contextmanager
    def opened(self, path: Path) -> Iterator[TextIO]:
        """Open a text file. Bytes that aren't UTF-8 become surrogates, to be reported by line."""
        try:
            with open(path, "rb", opener=_open_regular) as data:
                encoding = json.detect_encoding(data.peek(4))
                with io.TextIOWrapper(data, encoding, "surrogateescape") as stream:
                    yield stream
        except OSError as error:
            raise BadInput(f"can't read {path}: {error.strerror}") from None
        except UnicodeError:
            raise BadInput(f"{path.name} is {_NO_TEXT}") from None

    def content(self, path: str | Path, limit: int) -> str:
        """Read a whole file. This is quicker than `opened` for a source of many small files."""
        try:
            with open(path, "rb", buffering=0, opener=_open_regular) as stream:
                if (size := os.fstat(stream.fileno()).st_size) > limit:
                    raise BadInput(f"the file is over the limit of {limit // MIB} MiB")
                data = stream.read(size)
            text = data.decode(json.detect_encoding(data), "surrogateescape")
        except OSError as error:
            raise BadInput(f"can't read it: {error.strerror}") from None
        except UnicodeError:
            raise BadInput(f"the file is {_NO_TEXT}") from None
        return text.replace("\r\n", "\n").replace("\r", "\n")
