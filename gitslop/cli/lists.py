"""Arguments that are a list of short texts."""

import re

from gitslop.cli.call import Call
from gitslop.errors import BadInput


def given_or_lines(call: Call, given: list[str], what: str) -> list[str]:
    """A lone `-` stands for the lines of stdin; among others, for all of it."""
    if given != ["-"]:
        return [call.text(text) or "" for text in given]
    lines = [line.strip() for line in re.split("[\r\n]", call.file("-")) if line.strip()]
    if not lines:
        raise BadInput(f"stdin holds no {what}; write one on each line")
    return lines
