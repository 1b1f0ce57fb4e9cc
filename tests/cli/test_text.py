"""Any text is stored as it is, and shown as text."""

import tomllib
import unicodedata

from hypothesis import example, given, settings
from hypothesis import strategies as st

from gitslop.cli.text import Page
from gitslop.model.text import slugs

AWKWARD = ['"""', "'''", "\\", "\r\n", "\r", "\n", "\0", "\x1b[2J", "\x7f", "\ufeff", "null", " "]
texts = st.lists(st.text() | st.sampled_from(AWKWARD), min_size=1, max_size=6).map("".join)
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=80)
@given(text=texts.filter(str.strip), value=json_values)
@example(text='\n"""\\\n\t x"', value=None)
def test_any_text_survives_the_round_trip_and_parses_with_tomllib(solo, text, value):
    tracker, short = solo.api(warn=lambda _: None), f"x{text[:400]}"
    label = short.replace(",", ";")  # A comma would make two of it.
    fields = {"details": text, "acceptance": [text], "labels": [label], "meta": {short: value}}
    id = tracker.new(short, **fields).id
    tracker.update(id, progress=text)

    ticket = solo.api().show(id).ticket
    assert (ticket.name, ticket.labels, ticket.latest_note) == (short, [label], text)
    assert (ticket.spec.details_md, ticket.spec.acceptance) == (text, [text])
    assert ticket.spec.meta == {short: value}

    def stored(name):
        path = f"refs/slop/main:tickets/{id[2]}/{id[3]}/{id}/{name}"
        return tomllib.loads(solo.run("git", "cat-file", "blob", path).out)

    assert stored("events.toml")["event"][1]["note"] == text
    assert stored("ticket.toml")["details_md"] == text


@given(texts)
def test_no_control_character_reaches_a_terminal(text):
    page = Page(terminal=True)
    page.line(text)
    page.table([[text, text]])
    assert str(page).count("\n") == 2
    page.block(text)
    assert {c for c in str(page) if unicodedata.category(c) == "Cc"} <= {"\n", "\t"}


@given(texts)
def test_any_name_gives_a_valid_slug(name):
    slug = slugs.from_name(name)
    assert slugs.checked(slug) == slug
