import pytest

from gitslop.tracker.bridge import inert


@pytest.mark.parametrize(
    "expected",
    [
        "Ask @|ada and (@|org/team), _@|bob_ or &#64;|eve",
        "Write to ada@example.org, see https://example.org/@ada",
        "Run `npm i @scope/tool`, then tell @|ada",
        "```python\n@property\n```\n@|ada\n\n    @indented",
        "An open ` before @|ada",
        "<div>\n`@|ada`\n</div>",
        "Fixes| #1, closes|: other/repo#2, **Resolved|** GH-3, reopens| !4",
        "fix| https://example.org/a/b/issues/5 and `closes| #6`",
        "Fix the parser, as in #7",
    ],
)
def test_only_mentions_and_closing_words_are_broken(expected):
    text = expected.replace("|", "")
    sent = inert.body(text, 1000)
    assert sent == expected.replace("|", "\u200b")
    assert inert.body(sent, 1000) == sent
    assert inert.plain(sent) == text


def test_a_title_is_one_line_without_code():
    assert inert.title(" Tell\n`@ada` ", 100) == "Tell `@\u200bada`"


def test_a_cut_brings_out_no_mention():
    assert inert.body("`@ada and a long tail`", 10) == "`@\u200bada an…"
