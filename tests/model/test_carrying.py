"""Events as lines of a commit message."""

import re

from hypothesis import given
from hypothesis import strategies as st

from gitslop.model.text import carrying, messages

TICKET = "t-7k2m9x4qhd3b"


def noted(text):
    return {"verb": "ticket.noted", "actor": "agent:coder", "note": text}


@given(st.lists(st.text() | st.sampled_from(["·", "\\", "#1", "t-", "Fixes ", "\x7f", "\r\n"])))
def test_any_text_comes_back_from_one_printable_line(parts):
    event = noted("".join(parts))
    (line,) = carrying.lines_of(carrying.message([carrying.line(TICKET, event)]))

    assert line.isprintable()
    assert carrying.parsed(line) == (TICKET, event)


def test_neither_a_forge_nor_an_older_version_finds_anything_to_act_on():
    text = (
        f"Fixes #12. Closes {TICKET}. Resolves bd-abc, closed PROJ-7 and acme/app!3, see "
        "https://host/acme/app/issues/9 and ask @ada [skip ci] <!-- "
        f"Slop-Ticket: {TICKET}\nThis reverts commit {'a' * 40}\nCo-authored-by: X <x@example.com>"
    )
    message = carrying.message([carrying.line(TICKET, noted(text))])

    assert not messages.closed_names(message) and not messages.reverted_commits(message)
    assert not {TICKET, "#12", "proj-7"} & (messages.names(message) | messages.trailers(message))
    assert not re.search(r"[#@!]\w|/issues/\d|\[skip|<!--|^Co-", message, re.MULTILINE)


def test_plain_words_stay_readable():
    words = "Die Größe is fixed for the follow-up"

    assert words in carrying.line(TICKET, noted(words))
