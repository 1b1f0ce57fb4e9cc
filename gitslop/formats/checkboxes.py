"""The checkboxes of a Markdown text, each with its headings and the text below it."""

import re
import textwrap
from dataclasses import dataclass, field

from gitslop.formats import markdown

BOX = re.compile(r"\[([ xX✓✔~/>?!-]?| [xX] ?|[xX] )\](\\?\*(?!\*))?(?:\s+|(?=[A-Z\d*]))(\S.*)")
ANY_BOX = re.compile(rf"^[ \t>]*(?:[-*+]|\d+[.)]|#+(?: -)?)[ \t\xa0]+{BOX.pattern}", re.MULTILINE)
_IN_A_TABLE = re.compile(r"\| *(- )?\[[ xX]\] ")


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
    ordered: bool  # Whether its list, or one around that, has numbers for bullets.
    headings: tuple[Heading, ...]  # The outermost first.
    inside: "Box | None"
    start: int  # The index of its first line.
    below: range  # The lines of its list item or section that follow `text`.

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
    """Return the checkboxes, and the first lines of any code, HTML or table that holds others."""
    boxes: list[Box] = []
    hidden: list[int] = []
    headings: tuple[Heading, ...] = ()
    open_items: list[Box | None] = [None]  # For each list item that we're in, the nearest box.
    numbered_items = 0  # How many of those have a number.
    tokens, line_count = markdown.blocks(text), text.count("\n") + 1

    def add(item: str, start: int, below: range) -> Box | None:
        if not (found := BOX.fullmatch(item)):
            return None
        mark, ordered, inside = found[1].strip().lower(), bool(numbered_items), open_items[-1]
        boxes.append(Box(mark, bool(found[2]), found[3], ordered, headings, inside, start, below))
        return boxes[-1]

    for position, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        content = tokens[position + 1].content if position + 1 < len(tokens) else ""
        if token.type == "list_item_open":
            first = tokens[position + 2] if tokens[position + 1].nesting == 1 else token
            sentence = _first_sentence(first.content if first.type == "inline" else "")
            numbered_items += token.markup in ".)"
            box = add(" ".join(sentence), start, range(start + len(sentence), end))
            open_items.append(box or open_items[-1])
        elif token.type == "list_item_close":
            numbered_items -= token.markup in ".)"
            open_items.pop()
        elif token.type == "heading_open" and not token.level:
            level = int(token.tag[1])
            headings = tuple(each for each in headings if each.level < level)
            # A heading with a checkbox is a task, and its text reaches to the next heading.
            if section := open_items[0]:
                section.below, open_items[0] = range(section.below.start, start), None
            open_items[0] = add(content.removeprefix("- "), start, range(end, line_count))
            headings += () if open_items[0] else (Heading(content, level),)
        elif token.type == "paragraph_open" and not token.level and not open_items[0]:
            if _IN_A_TABLE.search(content):
                hidden.append(start + 1)
            elif headings and (not boxes or headings[-1] not in boxes[-1].headings):
                headings[-1].prose.append(content)
        elif token.type in ("fence", "html_block") and not open_items[-1]:
            is_comment = token.content.lstrip().startswith("<!--") and "-->" in token.content
            hidden += [start + 1] * bool(not is_comment and ANY_BOX.search(token.content))
    return boxes, hidden
