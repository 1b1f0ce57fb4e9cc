"""The kinds of thing that `setup` puts into a file. Each turns the file's text into a new text.

A `ValueError` says why a text can't be changed safely.
"""

import json
import re
import textwrap
import tomllib
from dataclasses import dataclass
from typing import Any, ClassVar

from gitslop.formats import jsonc
from gitslop.model.text import toml_keys

SERVER_NAME = "slop"

_BEGIN = "git slop: begin (written by `git slop setup`)"
_END = "git slop: end"
_IN_MARKDOWN = "<!-- {} -->"
_IN_TOML = "# {}"


@dataclass(frozen=True)
class Part:
    what: ClassVar[str]

    # Where the agent looks, from the top of the work tree. The first that exists is written.
    paths: tuple[str, ...]

    def added(self, text: str) -> str:
        raise NotImplementedError

    def removed(self, text: str) -> str:
        """Returns the empty text if the file held nothing else."""
        raise NotImplementedError


def _marked(text: str, comment: str) -> tuple[int, int] | None:
    """Find where our section begins and ends. `comment` is the file's form of comment."""
    begins, ends = (
        list(re.finditer(rf"^{re.escape(comment.format(marker))}(?=[ \t\r]*$)", text, re.MULTILINE))
        for marker in (_BEGIN, _END)
    )
    if not begins and not ends:
        return None
    if len(begins) != 1 or len(ends) != 1 or begins[0].start() > ends[0].start():
        raise ValueError(f"it needs one `git slop: begin` line and, after that, one `{_END}` line")
    return begins[0].start(), ends[0].end()


def _with_section(text: str, body: str, comment: str) -> str:
    section = f"{comment.format(_BEGIN)}\n{body}{comment.format(_END)}"
    if span := _marked(text, comment):
        return text[: span[0]] + section + text[span[1] :]
    if not text:
        return f"{section}\n"
    # A file that lacks its last newline goes on lacking it, so that removal restores it exactly.
    return f"{text}\n{section}\n" if text.endswith("\n") else f"{text}\n\n{section}"


def _without_section(text: str, comment: str) -> str:
    span = _marked(text, comment)
    if span is None:
        return text
    before, after = text[: span[0]], text[span[1] :]
    if not after:
        return before.removesuffix("\n\n")
    rest = after.partition("\n")[2]
    # Remove the blank line above too, unless it is needed between the user's paragraphs.
    ours = before.endswith("\n\n") and rest[:1] in ("", "\n")
    return (before[:-1] if ours else before) + rest


@dataclass(frozen=True)
class Section(Part):
    what = "section"

    body: str
    # A file that the agent reads only while this one is absent.
    fallback: str | None = None

    def added(self, text: str) -> str:
        span = _marked(text, _IN_MARKDOWN)
        pointer = span and re.search(r"^Follow @.*", text[span[0] : span[1]], re.MULTILINE)
        return _with_section(
            text, self.body + (f"\n{pointer[0]}\n" if pointer else ""), _IN_MARKDOWN
        )

    def added_beside_fallback(self, text: str) -> str:
        """Write a new file that points to the fallback, which the agent would now pass over."""
        return _with_section(text, f"{self.body}\nFollow @{self.fallback} as well.\n", _IN_MARKDOWN)

    def removed(self, text: str) -> str:
        return _without_section(text, _IN_MARKDOWN)


@dataclass(frozen=True)
class Skill(Part):
    what = "skill"

    front_matter: str
    body: str

    def added(self, text: str) -> str:
        return _with_section(text or self.front_matter, self.body, _IN_MARKDOWN)

    def removed(self, text: str) -> str:
        rest = _without_section(text, _IN_MARKDOWN)
        return "" if rest == self.front_matter else rest


def _lookup(document: Any, keys: tuple[str, ...], kind: type) -> Any:
    """Return the list or object under the keys, or an empty one if there is none yet."""
    if not isinstance(document, dict):
        raise ValueError("it should hold an object")
    for key in keys:
        expected = kind if key == keys[-1] else dict
        document = document.get(key, expected())
        if not isinstance(document, expected):
            raise ValueError(f"{key} should be {'a list' if expected is list else 'an object'}")
    return document


def _json(text: str) -> str:
    return text if text.strip() else "{}\n"


def _runs_us(entry: Any) -> bool:
    command = isinstance(entry, dict) and (entry.get("command"), entry.get("args"))
    return bool(re.search(r"\bgit\W+slop\b.*\bmcp\b", re.sub(r"[\"'\[\](),]", " ", str(command))))


def _has_ours(servers: dict[str, Any]) -> bool:
    """Whether our server is listed. Its entry then stays as it is, since people add settings."""
    if SERVER_NAME in servers and not _runs_us(servers[SERVER_NAME]):
        raise ValueError(f"another MCP server is already called {SERVER_NAME} there")
    return SERVER_NAME in servers


@dataclass(frozen=True)
class JsonServer(Part):
    what = "MCP server"

    # The keys under which servers may be listed. We use one that has servers, or else the last.
    tables: tuple[tuple[str, ...], ...]
    entry: dict[str, Any]
    # The file's `$schema`, for an agent that would otherwise add it and leave the file changed.
    schema: str | None = None

    def _servers(self, text: str) -> dict[tuple[str, ...], dict[str, Any]]:
        document = jsonc.loads(_json(text))
        return {keys: _lookup(document, keys, dict) for keys in self.tables}

    def added(self, text: str) -> str:
        tables = self._servers(text)
        if self.schema and "$schema" not in jsonc.loads(_json(text)):
            text = jsonc.Document(_json(text)).with_item(("$schema",), self.schema)
        if any(map(_has_ours, tables.values())):
            return text
        keys = next((keys for keys in tables if tables[keys]), self.tables[-1])
        return jsonc.Document(_json(text)).with_item((*keys, SERVER_NAME), self.entry)

    def removed(self, text: str) -> str:
        for keys, servers in self._servers(text).items():
            if _runs_us(servers.get(SERVER_NAME)):
                text = jsonc.Document(text).without_item((*keys, SERVER_NAME))
                if self.schema and jsonc.loads(_json(text)) == {"$schema": self.schema}:
                    text = jsonc.Document(text).without_item(("$schema",))
        return text


@dataclass(frozen=True)
class TomlServer(Part):
    """Appended between markers, since a TOML library would remove the comments below it too."""

    what = "MCP server"

    table: str
    entry: dict[str, Any]

    def _split(self, text: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """Parse the text into its servers and all its other settings."""
        document = tomllib.loads(toml_keys.checked(text))
        servers = _lookup(document, (self.table,), dict)
        return servers, {key: value for key, value in document.items() if key != self.table}

    def added(self, text: str) -> str:
        if _has_ours(self._split(text)[0]):
            return text
        # For strings and lists of them, JSON's spelling is also TOML's.
        settings = (f"{key} = {json.dumps(value)}" for key, value in self.entry.items())
        lines = (textwrap.fill(line, 100, subsequent_indent="    ") for line in settings)
        body = "\n".join([f"[{self.table}.{SERVER_NAME}]", *lines, ""])
        changed = _with_section(text, body, _IN_TOML)
        try:
            tomllib.loads(changed)
        except ValueError:
            raise ValueError(f"write {self.table} as [{self.table}.NAME] tables") from None
        return changed

    def removed(self, text: str) -> str:
        (servers, settings), rest = self._split(text), _without_section(text, _IN_TOML)
        servers.pop(SERVER_NAME, None)
        if rest != text and self._split(rest) != (servers, settings):
            raise ValueError(
                f"all of {self.table}.{SERVER_NAME}, and no other setting, should stand between "
                "the `git slop` markers"
            )
        return rest


@dataclass(frozen=True)
class StartHook(Part):
    what = "session-start hook"
    keys = ("hooks", "SessionStart")

    command: str

    def _groups(self, text: str) -> list[Any]:
        groups: list[Any] = _lookup(jsonc.loads(_json(text)), self.keys, list)
        return groups

    def _place(self, text: str) -> tuple[int, int, int] | None:
        """Find our hook. Returns its group's number, its number there, and the group's size."""
        for group_number, group in enumerate(self._groups(text)):
            hooks = _lookup(group, ("hooks",), list)
            for number, hook in enumerate(hooks):
                if isinstance(hook, dict) and hook.get("command") == self.command:
                    return group_number, number, len(hooks)
        return None

    def added(self, text: str) -> str:
        if self._place(text):
            return text
        # Without a matcher, it also runs after compaction.
        group = {"hooks": [{"type": "command", "command": self.command}]}
        return jsonc.Document(_json(text)).with_item((*self.keys, len(self._groups(text))), group)

    def removed(self, text: str) -> str:
        while place := self._place(text):
            group, number, size = place
            within = ("hooks", number) if size > 1 else ()
            text = jsonc.Document(text).without_item((*self.keys, group, *within))
        return text
