"""Users' text on its way into a page. It stays text, and links lead only to the web."""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup, escape

from gitslop.model import ids
from gitslop.tracker.core.describe import visible

_WEB_ADDRESS = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)
_MENTION = re.compile(
    rf"(https?://[^\s/\\<>][^\s<>]*[^\s<>.,:;!?'\")\]])|(?<![\w-])(t-[{ids.ALPHABET}]{{6,12}})\b"
)
_TASK = re.compile(r"\[([ xX])\](?:\s+|$)")
_TICK = '<svg class="icon {0}" role="img" aria-label="{1}"><use href="#i-{0}"/></svg>'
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
        inward = Markup('<a class="handle" href="{}">{}</a>')
        target = env["ticket_url"].format(handle)
        parts += [link(address, address) if address else inward.format(target, handle)]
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
    elif token.type.startswith("heading"):  # Below the page's own, and skipping no level.
        env["headings"] = [*(tag for tag in env["headings"] if tag < token.tag), token.tag]
        token.tag = f"h{min(len(env['headings']) + 2, 6)}"
    elif alignment := token.attrs.pop("style", None):  # The page's policy allows no inline style.
        token.attrs["class"] = str(alignment).removeprefix("text-align:")
    return html.renderToken(tokens, at, options, env)


def _find_tasks(state: StateCore) -> None:
    """Turn `[ ]` or `[x]` at the start of a list's item into a token of its own."""
    for item, inline in zip(state.tokens, state.tokens[2:], strict=False):
        words = inline.children if item.type == "list_item_open" else None
        if words and _TASK.match(inline.content) and (mark := _TASK.match(words[0].content)):
            item.attrs["class"] = "task"
            words[0].content = words[0].content[mark.end() :]
            words.insert(0, Token("task", "", 0, content="open" if mark[1] == " " else "done"))


def _task(_: RendererHTML, tokens: Sequence[Token], at: int, _options: Any, _env: Any) -> str:
    state = tokens[at].content
    return _TICK.format(state, "Done" if state == "done" else "To do")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_WEB_ADDRESS.fullmatch(url)) or url.startswith("mailto:")


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("js-default", {"html": False, "breaks": True})
    parser.add_render_rule("text", lambda *given: str(_text(*given)))
    parser.core.ruler.push("tasks", _find_tasks)
    parser.add_render_rule("task", _task)
    parser.add_render_rule("image", _image)
    for name in ("link_open", "link_close", "heading_open", "heading_close", "th_open", "td_open"):
        parser.add_render_rule(name, _tag)
    return parser


@lru_cache(maxsize=256)
def markdown(text: str, ticket_url: str = "/tickets/{}") -> Markup:
    """A handle in the text links to `ticket_url`, in place of its braces."""
    html = _parser().render(text, {"ticket_url": ticket_url, "in_link": False, "headings": []})
    html = re.sub("<(pre|table)>", r'<\1 tabindex="0">', html)  # So that keys can scroll them.
    # After rendering, because an entity can spell a control character.
    return Markup(shown(html))
