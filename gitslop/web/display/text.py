"""Users' text on its way into a page. It stays text, and links lead only to the web."""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from gitslop.model import ids
from gitslop.tracker.core.describe import visible

_WEB_ADDRESS = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)
_MENTION = re.compile(
    rf"(https?://[^\s/\\<>][^\s<>]*[^\s<>.,:;!?'\")\]])|(?<![\w-])(t-[{ids.ALPHABET}]{{6,12}})\b"
)
_OUTWARD = Markup('<a href="{}" rel="noreferrer">{}</a>')


def shown(value: object) -> object:
    """Applied to all that a template prints: controls and direction marks become visible."""
    if value is None:
        return ""
    if type(value) is str and not value.isprintable():
        return "\n".join(map(visible, re.split(r"\r?\n", value)))
    return value


def verbatim(text: str) -> Markup:
    """For a field's value, which must come back as it went out, controls and all."""
    return escape(text)


def clipped(text: str, size: int) -> str:
    """At most `size` bytes, since those are what a page's budget counts."""
    data = text[: size + 1].encode(errors="replace")
    return text if len(data) <= size else data[:size].decode(errors="ignore").rstrip() + "…"


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def link(address: str, label: str | None = None) -> Markup:
    """A link if the address is a web address, and otherwise the address as text."""
    if address.isprintable() and _WEB_ADDRESS.fullmatch(address):
        return _OUTWARD.format(address, shown(label or address.partition("://")[2]))
    return escape(shown(label or address))


def _text(_: RendererHTML, tokens: Sequence[Token], at: int, _options: Any, env: Any) -> str:
    """Bare addresses and ticket handles become links."""
    if env["in_link"]:
        return escape(tokens[at].content)
    first, *rest = _MENTION.split(tokens[at].content)
    parts = [escape(first)]
    for address, handle, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        inward = Markup('<a class="handle" href="{0}/tickets/{1}">{1}</a>')
        parts += [link(address, address) if address else inward.format(env["prefix"], handle)]
        parts += [escape(after)]
    return str(Markup().join(parts))


def _image(_: RendererHTML, tokens: Sequence[Token], at: int, _options: Any, env: Any) -> str:
    """Loading an image would tell its host who reads the ticket."""
    label = f"[image: {tokens[at].content or 'no description'}]"
    return str(escape(label) if env["in_link"] else link(str(tokens[at].attrs["src"]), label))


def _tag(html: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    token = tokens[at]
    if token.tag == "a":
        env["in_link"] = token.nesting > 0
    elif token.type.startswith("heading"):  # Below the page's own.
        token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
    elif alignment := token.attrs.pop("style", None):  # The page's policy allows no inline style.
        token.attrs["class"] = str(alignment).removeprefix("text-align:")
    return html.renderToken(tokens, at, options, env)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_WEB_ADDRESS.fullmatch(url)) or url.startswith("mailto:")


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("js-default", {"html": False, "breaks": True})
    parser.add_render_rule("text", lambda *given: str(_text(*given)))
    parser.add_render_rule("image", _image)
    for name in ("link_open", "link_close", "heading_open", "heading_close", "th_open", "td_open"):
        parser.add_render_rule(name, _tag)
    return parser


@lru_cache(maxsize=256)
def markdown(text: str, prefix: str = "") -> Markup:
    """`prefix` is that of the repository whose tickets the text mentions."""
    html = _parser().render(text, {"prefix": prefix, "in_link": False})
    # After rendering, because an entity can spell a control character.
    return Markup(shown(html))
