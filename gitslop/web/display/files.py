"""The files of a diff as a page shows them. Whatever is left out for its size says so."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from markupsafe import Markup
from pygit2 import Repository
from pygit2.enums import FileMode

from gitslop.git.code import diffs
from gitslop.git.code.diffs import FileChange, Line, Side, Text
from gitslop.web.display import code

LINES = 8000  # On one page.
_BYTES = 1 << 20  # Of one file, and of all the lines on a page, unless it shows a single file.
_MOST_BYTES = 16 << 20  # Of a file that is shown at all, and of all that one page compares.
# Lexing is most of the work, so a page opens with this many characters in colour, and diff.js
# then asks for the rest.
_FIRST_COLOURS, _ALL_COLOURS = 30_000, 800_000
_LEAD_IN = 250_000  # Characters on a page that are lexed only to tell what follows them.
_CHUNK = 50  # The browser lays out only the chunks in view; diff.css has their height.
_NO_ROOM = "The page has no room for its lines."
_KINDS: dict[int, str] = {
    FileMode.BLOB: "a plain file",
    FileMode.BLOB_EXECUTABLE: "executable",
    FileMode.LINK: "a symbolic link",
    FileMode.COMMIT: "a submodule",
}
_ENCODINGS = {"utf-8": "UTF-8", "utf-16": "UTF-16", "other": "not UTF-8", "binary": "binary"}


@dataclass
class File:
    number: int
    change: FileChange
    remarks: list[str]
    hidden: str | None = None  # Why its lines aren't on this page.
    can_open: bool = True  # Whether a page of its own would show them.
    added: int = 0
    removed: int = 0
    total: int = 0  # Of the lines in its diff, shown or not.
    rows: Markup = field(default_factory=Markup)

    @property
    def name(self) -> Markup:
        paths = dict.fromkeys(side.path for side in self.change if side)
        return Markup(" → ".join(map(code.plain, paths)))

    @property
    def has_invisible(self) -> bool:
        return code.UNSEEN in self.rows or code.UNSEEN in self.name


def _remarks(change: FileChange) -> Iterator[str]:
    old, new = change
    before, after = (side and _KINDS.get(side.mode, f"mode {side.mode:o}") for side in change)
    if not (old and new):
        yield "new" if new else "deleted"
    elif old.path != new.path:
        yield "renamed, unchanged" if old.id == new.id else "renamed"
    if before and after and before != after:
        yield f"was {before}, now {after}"
    elif (kind := after or before) != _KINDS[FileMode.BLOB]:
        yield str(kind)


def _row(line: Line, html: str, text: Text, count: int) -> str:
    kind = "kept" if line.old and line.new else "added" if line.new else "removed"
    number = line.new or line.old
    if number == count and not text.text.endswith("\n"):
        html += '<span class="ending">no newline at the end</span>'
    return (
        f'<div class="{kind}"><button tabindex="-1" data-old="{line.old or ""}" '
        f'data-new="{line.new or ""}" aria-label="Line {number}, {kind}"></button>'
        f"<code>{html}</code></div>"
    )


class Sheet:
    """Lays files out on one page, until that is full."""

    def __init__(self, git: Repository, *, all_colours: bool) -> None:
        self._git = git
        self._lines, self._bytes, self._lead_in = LINES, _BYTES, _LEAD_IN
        self._to_read = _MOST_BYTES
        self.to_colour = _ALL_COLOURS if all_colours else _FIRST_COLOURS

    def among_others(self, number: int, change: FileChange) -> File:
        file, texts = self._read(number, change, _BYTES)
        if texts is None:
            return file
        if any(text.encoding == "binary" for text in texts):
            file.hidden = f"It is binary ({self._sizes(change)})."
            return file
        hunks = self._compare(file, *texts, context=3)
        old, new = (text.lines for text in texts)
        size = sum(len(new[n - 1] if n else old[o - 1]) for hunk in hunks for o, n in hunk)
        if file.total > self._lines or size > self._bytes:
            file.hidden = _NO_ROOM
        else:
            self._lines, self._bytes = self._lines - file.total, self._bytes - size
            file.rows = self._rows(change, *texts, hunks)
        return file

    def alone(self, number: int, change: FileChange, offset: int, *, whole: bool) -> File:
        """Show up to `LINES` of a file's diff, even if it is large or binary."""
        file, texts = self._read(number, change, _MOST_BYTES)
        if texts:
            hunks = self._compare(file, *texts, context=diffs.MOST_CONTEXT if whole else 3)
            lines = [(at, line) for at, hunk in enumerate(hunks) for line in hunk]
            runs = groupby(lines[offset : offset + LINES], lambda each: each[0])
            file.rows = self._rows(change, *texts, [[line for _, line in run] for _, run in runs])
        return file

    def _sizes(self, change: FileChange) -> str:
        return " → ".join(f"{diffs.size(self._git, side):,} bytes" for side in change if side)

    def _read(
        self, number: int, change: FileChange, most: int
    ) -> tuple[File, tuple[Text, Text] | None]:
        file, (old, new) = File(number, change, list(_remarks(change))), change
        if old and new and old.id == new.id:
            return file, None
        if (size := max(diffs.size(self._git, side) for side in change)) > most:
            file.hidden, file.can_open = (
                f"It is large ({self._sizes(change)}).",
                size <= _MOST_BYTES,
            )
            return file, None
        if size > self._to_read:
            file.hidden = _NO_ROOM
            return file, None
        self._to_read -= size
        texts = diffs.content(self._git, old), diffs.content(self._git, new)
        encodings = {text.encoding: None for text in texts if text.text}
        if not encodings:
            file.remarks.append("empty")
        elif encodings.keys() != {"utf-8"}:
            file.remarks.append(" → ".join(_ENCODINGS[each] for each in encodings))
        return file, texts

    def _compare(self, file: File, old: Text, new: Text, context: int) -> list[list[Line]]:
        hunks = diffs.hunks(old, new, context)
        file.total = sum(map(len, hunks))
        file.added = sum(not line.old for hunk in hunks for line in hunk)
        file.removed = sum(not line.new for hunk in hunks for line in hunk)
        return hunks

    def _coloured(self, side: Side | None, lines: list[str], numbers: list[int]) -> dict[int, str]:
        """Return the HTML of the lines with those numbers."""
        if side is None or not numbers:
            return {}
        source = [line.removesuffix("\r") for line in lines[: numbers[-1]]]
        wanted = [number - 1 for number in numbers]
        # Lexed from its start, a file gets the right colours where a hunk begins inside a string.
        lead_in = sum(map(len, source)) - sum(len(source[at]) for at in wanted)
        if lead_in <= self._lead_in:
            self._lead_in -= lead_in
        else:
            source, wanted = [source[at] for at in wanted], list(range(len(wanted)))
        made = code.highlighted(side.path, source, wanted, self.to_colour)
        self.to_colour = max(self.to_colour - sum(map(len, source)) - len(source), 0)
        return {
            number: html + '<span class="ending">CR</span>' * lines[number - 1].endswith("\r")
            for number, html in zip(numbers, made, strict=True)
        }

    def _rows(self, change: FileChange, old: Text, new: Text, hunks: list[list[Line]]) -> Markup:
        lines, before, after = [line for hunk in hunks for line in hunk], old.lines, new.lines
        removed = self._coloured(change.old, before, [each.old for each in lines if not each.new])
        others = self._coloured(change.new, after, [each.new for each in lines if each.new])
        parts = []
        for hunk in hunks:
            rows = [
                _row(line, others[line.new], new, len(after))
                if line.new
                else _row(line, removed[line.old], old, len(before))
                for line in hunk
            ]
            chunks = (rows[at : at + _CHUNK] for at in range(0, len(rows), _CHUNK))
            inside = (f'<div class="tens-{(len(c) + 5) // 10}">{"".join(c)}</div>' for c in chunks)
            parts.append(f'<div class="hunk">{"".join(inside)}</div>')
        return Markup("".join(parts))
