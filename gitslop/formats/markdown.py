"""The structure of a Markdown text, so that a heading or task inside code is taken for neither."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it.token import Token


def blocks(text: str) -> list["Token"]:
    """Parse the blocks. The text inside them stays as it was written."""
    from markdown_it import MarkdownIt

    # People indent lists freely, and mean code only inside a fence.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["code", "inline"])
    return parser.parse(text)


def sections(text: str) -> list[tuple[str, str]]:
    """Split at each `## ` heading into (heading, text). The first heading is empty."""
    lines = text.split("\n")
    starts = [
        token.map[0]
        for token in blocks(text)
        if token.type == "heading_open" and token.markup == "##" and not token.level and token.map
    ]
    return [
        (
            lines[start].strip("# \t") if start >= 0 else "",
            "\n".join(lines[start + 1 : end]).strip(),
        )
        for start, end in zip([-1, *starts], [*starts, len(lines)], strict=True)
    ]
