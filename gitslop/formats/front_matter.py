"""The YAML at the top of a Markdown file. Import this only when needed: PyYAML is slow to load."""

import re
from typing import Any

import yaml

from gitslop.errors import BadInput

_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
# People write `assignee: @ada`, although YAML reserves that sign.
_BARE_NAME = re.compile(r"^(\s*-|assignee:|reporter:)([ \t]+(?:@|\[[^\]'\"\n]*@).*)", re.MULTILINE)


class _Loader(yaml.BaseLoader):
    """Reads every value as text, so that the id 1.10 isn't 1.1, nor the title "No" false."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise BadInput("YAML aliases aren't read, since a few can stand for a huge value")
        return super().compose_node(parent, index)

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value in ("null", "~") else node.value


def mapping(text: str, first_line: int = 1) -> dict[str, Any]:
    text = _BARE_NAME.sub(lambda line: line[1] + re.sub(r"@[^,\]]+", r"'\g<0>'", line[2]), text)
    try:
        value = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        raise BadInput(f"on line {line}, not valid YAML ({error.problem})") from None
    except (yaml.YAMLError, RecursionError):
        raise BadInput("the YAML has a control character, or is nested too deeply") from None
    if not isinstance(value or {}, dict):
        raise BadInput("the YAML must hold lines such as `id: task-1`")
    return value or {}


def split(text: str) -> tuple[dict[str, Any], str]:
    """Return the fields, and the text after them."""
    if not (block := _BLOCK.match(text)):
        raise BadInput("it doesn't begin with fields between two lines of ---")
    return mapping(block[1], text.count("\n", 0, block.start(1)) + 1), text[block.end() :]
