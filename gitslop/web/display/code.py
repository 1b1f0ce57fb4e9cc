"""Lines of code on their way into a page: highlighted, inert, and with every character visible."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from html import escape
from pathlib import PurePosixPath

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename

# Python calls these printable, but they take no space or look like one: fillers and selectors.
_BLANK = (
    "\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef"
)
_IS_BLANK = re.compile(f"[{_BLANK}]")
_UNUSUAL = re.compile(r"[^\t -~]")
_LONGEST_LEXED_LINE = 1000  # Some lexers take quadratic time on minified code.
_CLASSES = {
    token.Comment: "comment",
    token.Keyword: "keyword",
    token.Operator.Word: "keyword",
    token.Name.Tag: "keyword",
    token.Literal.String: "string",
    token.Literal.Number: "number",
    token.Name.Builtin: "number",
    token.Name.Attribute: "number",
    token.Name.Function: "defined",
    token.Name.Class: "defined",
    token.Name.Decorator: "defined",
    token.Generic.Heading: "defined",
    token.Generic.Subheading: "defined",
}
UNSEEN = '<mark class="invisible">'


def _marked(match: re.Match[str]) -> str:
    character, number = match[0], ord(match[0])
    if character.isprintable() and not _IS_BLANK.match(character):
        return character
    is_byte = 0xDC80 <= number <= 0xDCFF
    return f"{UNSEEN}{f'0x{number - 0xDC00:X}' if is_byte else f'U+{number:04X}'}</mark>"


def plain(text: str) -> str:
    """Return HTML for the text, in which what wouldn't show is marked and spelled out."""
    return _UNUSUAL.sub(_marked, escape(text, quote=False))


@lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found() if found else None


@cache
def _class(kind: token._TokenType) -> str | None:
    return next((_CLASSES[each] for each in reversed(kind.split()) if each in _CLASSES), None)


def _spans(
    tokens: Iterable[tuple[token._TokenType, str]],
) -> Iterator[list[tuple[str | None, str]]]:
    """Yield each line as runs of text, each with its class."""
    line: list[tuple[str | None, str]] = []
    for kind, value in tokens:
        name = _class(kind)
        for number, part in enumerate(value.split("\n")):
            if number:
                yield line
                line = []
            if line and line[-1][0] == name:
                line[-1] = name, line[-1][1] + part
            elif part:
                line.append((name, part))


def highlighted(path: str, lines: Sequence[str], wanted: Iterable[int], most: int) -> Iterator[str]:
    """Yield HTML for the lines at the `wanted` positions. The others only tell the lexer more.

    What follows the first `most` characters gets no colours.
    """
    # By ending alone where there is one, because each look-up tries every known pattern.
    file, runs = PurePosixPath(path), []
    if most and (lexer := _lexer(f"a{file.suffix}" if file.suffix else file.name)):
        text = "".join(f"{line if len(line) <= _LONGEST_LEXED_LINE else ''}\n" for line in lines)
        runs = list(_spans(each[1:] for each in lexer.get_tokens_unprocessed(text[:most])))
    for at in wanted:
        # A lexer may drop or alter text, and then that line goes without colours.
        if at < len(runs) and "".join(part for _, part in runs[at]) == lines[at]:
            yield "".join(
                f'<span class="{name}">{plain(part)}</span>' if name else plain(part)
                for name, part in runs[at]
            )
        else:
            yield plain(lines[at])
