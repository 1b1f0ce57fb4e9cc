"""The difference between two trees, file by file and line by line, for a reviewer to read.

Contents are compared as bytes, so no attribute, diff driver or setting can hide a change.
"""

import codecs
import re
from contextlib import suppress
from typing import Literal, NamedTuple

import pygit2
from pygit2 import Oid, Patch, Repository
from pygit2.enums import DiffFind, DiffOption, FileMode

MOST_CONTEXT = 65_535  # What pygit2 takes.
# With these, no setting and no `.gitmodules` keeps a change out of a diff that git prints.
UNFILTERED = (
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--stat", "--patch"),
    *("--ignore-submodules=none", "--submodule=short"),
)
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_CALLED_BINARY = re.compile(r"^(index (\w+)\.\.(\w+).*\n)Binary files (.+) and (.+) differ$", re.M)

Encoding = Literal["utf-8", "utf-16", "other", "binary"]


class Side(NamedTuple):
    """A file before or after the change."""

    path: str
    id: str  # Of its blob, or for a submodule of the commit.
    mode: int

    @property
    def is_submodule(self) -> bool:
        return self.mode == FileMode.COMMIT


class FileChange(NamedTuple):
    old: Side | None
    new: Side | None

    @property
    def path(self) -> str:
        side = self.new or self.old
        assert side
        return side.path


class Line(NamedTuple):
    old: int  # Its number before the change, or 0 if it was added.
    new: int  # Its number after the change, or 0 if it was removed.


class Text(NamedTuple):
    """A file's content. Bytes that aren't UTF-8 are surrogate escapes."""

    text: str
    encoding: Encoding

    @classmethod
    def of(cls, data: bytes) -> "Text":
        # Git calls a file with a NUL binary, so one in a comment would hide a whole program.
        with suppress(UnicodeError):
            if data.startswith(_UTF_16_MARKS):
                return cls(data.decode("utf-16"), "utf-16")
            return cls(data.decode(), "utf-8")
        return cls(data.decode(errors="surrogateescape"), "binary" if b"\0" in data else "other")

    @property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []


def _side(file: pygit2.DiffFile) -> Side | None:
    path = (file.raw_path or b"").decode(errors="backslashreplace")
    return Side(path, str(file.id), int(file.mode)) if file.mode else None


def changes(git: Repository, old: Oid | None, new: Oid) -> list[FileChange]:
    """List the files that differ between two trees. Without `old`, all are new."""
    tree, flags = git[new].peel(pygit2.Tree), DiffOption.INCLUDE_TYPECHANGE
    if old is None:
        diff = tree.diff_to_tree(flags=flags, swap=True)
    else:
        diff = git[old].peel(pygit2.Tree).diff_to_tree(tree, flags=flags)
    diff.find_similar(DiffFind.FIND_RENAMES)
    return [FileChange(_side(delta.old_file), _side(delta.new_file)) for delta in diff.deltas]


def size(git: Repository, side: Side | None) -> int:
    return 0 if side is None or side.is_submodule else git.odb.read_header(side.id)[1]


def content(git: Repository, side: Side | None) -> Text:
    if side is None:
        return Text("", "utf-8")
    if side.is_submodule:
        return Text(f"Subproject commit {side.id}\n", "utf-8")
    return Text.of(git[side.id].read_raw())


def _patch(old: Text, new: Text, context: int = 3) -> Patch:
    before, after = (each.text.encode(errors="surrogateescape") for each in (old, new))
    flags = DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC
    return Patch.create_from(before, after, flag=flags, context_lines=context)


def hunks(old: Text, new: Text, context: int = 3) -> list[list[Line]]:
    """Return each run of changed lines, with `context` unchanged ones around it."""
    return [
        [
            Line(max(line.old_lineno, 0), max(line.new_lineno, 0))
            for line in hunk.lines
            if line.origin in " +-"  # The others are remarks on a missing newline.
        ]
        for hunk in _patch(old, new, context).hunks
    ]


def with_hidden_text(git: Repository, printed: str) -> str:
    """Add to a diff that git printed the lines of the text files that it called binary."""

    def lines(found: re.Match[str]) -> str:
        with suppress(KeyError, ValueError):  # A blob that a partial clone lacks.
            old, new = (
                Text.of(git[id].read_raw() if id.strip("0") else b"") for id in found.group(2, 3)
            )
            if "binary" not in (old.encoding, new.encoding):
                changed = _patch(old, new).data.decode(errors="replace").partition("\n@@")
                body = "".join(changed[1:]).removesuffix("\n").replace("\0", "\\x00")
                return f"{found[1]}--- {found[4]}\n+++ {found[5]}{body}"
        return found[0]

    return _CALLED_BINARY.sub(lines, printed)


def hides_unstored(git: Repository, printed: str) -> bool:
    """Whether git called a file binary that it had merged in memory, and so one that is text."""
    return any(old.strip("0") and old not in git for _, old, *_ in _CALLED_BINARY.findall(printed))


def follow(old: Text, new: Text, number: int) -> int | None:
    """Return the number that a line of `old` has in `new`, or None if it was changed."""
    moved = number
    for hunk in hunks(old, new, context=1):
        for line in hunk:
            if line.old == number:
                return line.new or None
            if line.old > number:
                return moved
            if line.old and line.new:
                moved = number + line.new - line.old
    return moved
