"""The checkboxes of a Markdown text, each with its headings and the text below it."""

import re
import textwrap
from dataclasses import dataclass, field

from gitslop.formats import markdown

BOX = re.compile(r"\[([ xX✓✔~/>?!-]?| [xX] ?|[xX] )\](\\?\*(?!\*))?(?:\s+|(?=[A-Z\d*]))(\S.*)")
ANY_BOX = re.compile(rf"^[ \t>]*(?:[-*+]|\d+[.)])[ \t\xa0]+{BOX.pattern}", re.MULTILINE)


@dataclass(eq=False)
class Heading:
    title: str
    level: int
    prose: list[str] = field(default_factory=list)  # The paragraphs before its first checkbox.


@dataclass(eq=False)
class Box:
    mark: str
    optional: bool  # Kiro writes `- [ ]*`.
    text: str
    ordered: bool  # Whether its list has numbers for bullets.
    headings: tuple[Heading, ...]  # The outermost first.
    inside: "Box | None"
    start: int  # The index of its first line.
    below: range  # The lines of its list item that follow `text`.

    def details(self, lines: list[str], without: list["Box"]) -> str:
        """Return the text below the checkbox, less that of these checkboxes inside it."""
        theirs = {number for box in without for number in range(box.start, box.below.stop)}
        own = (
            lines[number].expandtabs(4).rstrip() for number in self.below if number not in theirs
        )
        return textwrap.dedent("\n".join(own)).strip()


def _first_sentence(paragraph: str) -> list[str]:
    """Return the first line, and the next ones if they only continue it."""
    first, *rest = (line.strip() for line in paragraph.split("\n"))
    wrapped = next((n for n, line in enumerate(rest) if not line[:1].islower()), len(rest))
    return [first, *rest[:wrapped]]


def parse(text: str) -> tuple[list[Box], list[int]]:
    """Return the checkboxes, and the lines at which code or HTML that holds others begins."""
    boxes: list[Box] = []
    hidden: list[int] = []
    headings: tuple[Heading, ...] = ()
    open_items: list[Box | None] = [None]  # For each list item that we're in, the nearest box.
    tokens = markdown.blocks(text)
    for position, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        content = tokens[position + 1].content if position + 1 < len(tokens) else ""
        if token.type == "list_item_open":
            first = tokens[position + 2] if tokens[position + 1].nesting == 1 else token
            sentence = _first_sentence(first.content if first.type == "inline" else "")
            box = open_items[-1]
            if found := BOX.fullmatch(" ".join(sentence)):
                mark, below = found[1].strip().lower(), range(start + len(sentence), end)
                box = Box(
                    mark, bool(found[2]), found[3], bool(token.info), headings, box, start, below
                )
                boxes.append(box)
            open_items.append(box)
        elif token.type == "list_item_close":
            open_items.pop()
        elif token.type == "heading_open" and not token.level:
            level = int(token.tag[1])
            headings = (*(each for each in headings if each.level < level), Heading(content, level))
        elif token.type == "paragraph_open" and not token.level and headings:
            if not boxes or headings[-1] not in boxes[-1].headings:
                headings[-1].prose.append(content)
        elif token.type in ("fence", "html_block") and not open_items[-1]:
            is_comment = token.content.lstrip().startswith("<!--") and "-->" in token.content
            hidden += [start + 1] * bool(not is_comment and ANY_BOX.search(token.content))
    return boxes, hidden
