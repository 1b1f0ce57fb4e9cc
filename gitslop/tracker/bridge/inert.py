"""Making our text inert on a forge: it mentions nobody, and closes no issue.

A space without width goes after the `@` of a mention, and after a word such as "fixes" that stands
before an issue's number. The text looks the same, and `plain` takes those spaces out again.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

_BREAK = "\u200b"
_CUT = "…"
_AT = r"(?:@|&\#0*64;|&\#x0*40;|&commat;)"
# The first alternative passes over an address such as https://example.org/@name.
_MENTION = re.compile(
    rf"https?://[\w./-]{{1,200}}/@|(?<![a-z0-9])(?P<at>{_AT})(?=[\w&\\])", re.IGNORECASE | re.ASCII
)
_KEYWORD = r"(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)"
_REFERENCE = r"(?:[\w./-]{0,200}\\?[#!]\d|gh-\d|https?://\S{1,300}/(?:issues|pulls?)/\d)"
_CLOSING = re.compile(rf"{_KEYWORD}(?=[\s:*_`(\[<]{{1,100}}+{_REFERENCE})", re.IGNORECASE)
_CLOSING_TICKET = re.compile(
    rf"{_KEYWORD}(?=:?\s*+\S{{0,300}}?(?:[-_#/]|[^\W\d]\d))", re.IGNORECASE
)
_BROKEN = re.compile(f"({_AT}|{_KEYWORD}){_BREAK}", re.IGNORECASE)
_TAG = "\ue000"


def _code(tokens: Iterable[Any]) -> Iterator[str]:
    for token in tokens:
        if token.type in ("fence", "code_block", "code_inline"):
            yield token.content
        yield from _code(token.children or ())


def _mentions_in_code(text: str) -> set[int]:
    """Find which mentions are in code, by numbering each and seeing where the parser puts it."""
    from markdown_it import MarkdownIt

    numbers = count()
    tagged = _MENTION.sub(lambda at: f"{at[0]}{_TAG}{next(numbers)}{_TAG}", text.replace(_TAG, "x"))
    code = "".join(_code(MarkdownIt().enable("table").parse(tagged)))
    return set(map(int, code.split(_TAG)[1::2]))


def _inert(text: str, in_code: set[int], limit: int) -> str:
    numbers = count()

    def broken(mention: re.Match[str]) -> str:
        return mention[0] + _BREAK * (next(numbers) not in in_code and bool(mention["at"]))

    # In code too, since a merge request's text becomes a commit message.
    text = _CLOSING.sub(rf"\g<0>{_BREAK}", _MENTION.sub(broken, text))
    return text if len(text) <= limit else text[: limit - len(_CUT)] + _CUT


def title(text: str, limit: int) -> str:
    """Return the text as an inert line of at most `limit` characters."""
    return _inert(" ".join(text.split()), set(), limit)


def body(text: str, limit: int) -> str:
    """Return inert Markdown of at most `limit` characters. An `@` in code stays as it is."""
    if not _MENTION.search(text):
        return _inert(text, set(), limit)
    found = _inert(text, _mentions_in_code(text[:limit]), len(text) * 2)
    # A cut may end a span of code early, and so bring out the mentions in it.
    return found if len(found) <= limit else _inert(text, set(), limit)


def closing_no_ticket(text: str) -> str:
    """Also break a keyword before what could name a ticket, for text that a squash may commit."""
    return _CLOSING_TICKET.sub(rf"\g<0>{_BREAK}", text)


def plain(text: str) -> str:
    """Take out what `title` and `body` put in."""
    return _BROKEN.sub(r"\1", text)
