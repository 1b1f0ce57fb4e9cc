import json
import tomllib

import pytest

from gitslop.errors import BadInput, NotFound, Refused
from gitslop.tracker.apply import apply
from tests.support.world import sync_all

GRAPH = '''\
[[ticket]]
name = "Build the form"
parent = "login"
blocked_by = ["schema"]
details = """
Two
lines"""

[[ticket]]
slug = "schema"
name = "Add the users table"
parent = "login"
priority = 0
labels = ["db"]

[[ticket]]
slug = "login"
name = "Log in"
parent = "jira:AUTH-1"
'''


def slugs(rows):
    return [row.slug for row in rows]


@pytest.mark.parametrize(
    "saved",
    [
        GRAPH,
        "\ufeff\r\n" + GRAPH.replace("\n", "\r\n"),
        json.dumps(tomllib.loads(GRAPH)),
        "\ufeff" + json.dumps(tomllib.loads(GRAPH)["ticket"], indent=2),
    ],
    ids=["toml", "toml from windows", "json", "json list"],
)
def test_a_graph_is_one_commit_and_a_repeat_is_none(solo, saved):
    (solo.path / "plan").write_bytes(saved.encode())
    tip = solo.tip()
    form, schema, login = solo.json("apply", "plan")["created"]
    assert solo.git("rev-parse", "refs/slop/main^") == tip
    shown = solo.api().show("build-the-form").ticket
    assert (shown.blocked_by, shown.parent) == ([schema["id"]], login["id"])
    assert shown.spec.details_md == "Two\nlines"
    tip = solo.tip()
    assert solo.json("apply", "-", input=saved)["unchanged"] == [form, schema, login]
    assert solo.tip() == tip


def test_applying_again_removes_what_it_added_and_leaves_what_others_did(solo):
    api = solo.api()
    a, b = {"slug": "a", "name": "A"}, {"slug": "b", "name": "B"}
    apply(api, [a | {"labels": ["old"], "blocked_by": ["b"], "draft": False}, b])
    found = solo.new("Found", blocks=["a"])
    api.update("a", labels=["mine"], owner="Grace")
    api.start("a")
    again = apply(
        api,
        [a | {"labels": ["new"], "blocked_by": [], "draft": True}, b | {"blocked_by": ["a"]}],
    )
    assert (slugs(again.created), slugs(again.updated)) == ([], ["a", "b"])
    ticket = api.show("a").ticket
    assert (ticket.labels, ticket.blocked_by) == (["mine", "new"], [found])
    assert (ticket.state, ticket.owner.name) == ("in_progress", "Grace")


def test_a_link_stays_while_either_end_lists_it(solo):
    entries = [{"name": "A", "blocks": ["b"]}, {"name": "B", "blocked_by": []}]
    apply(solo.api(), entries)
    assert slugs(apply(solo.api(), entries).unchanged) == ["a", "b"]
    assert solo.ready() == ["a"]
    apply(solo.api(), [{"slug": "a", "blocks": []}])
    assert solo.ready() == ["a", "b"]


def test_an_entry_without_a_slug_never_takes_over_another_ticket(solo):
    solo.new("Something else", slug="tests")
    entries = [{"name": "Tests"}, {"name": "Ship", "blocked_by": ["tests"]}]
    tests, _ = apply(solo.api(), entries).created
    assert tests.slug == "tests-2"
    assert solo.api().show("ship").ticket.blocked_by == [tests.id]
    assert slugs(apply(solo.api(), entries).unchanged) == ["tests-2", "ship"]


def test_changing_a_closed_ticket_is_pointed_out(solo):
    solo.api().drop(solo.new("Tests"), reason="No")
    assert solo.slop("apply", "-", input='[{"name": "Tests"}]').err == ""
    assert "is dropped" in solo.slop("apply", "-", input='[{"name": "Tests", "priority": 1}]').err


def test_an_error_names_the_entry_and_nothing_is_written(solo, refuses):
    for error, words, entry in (
        (NotFound, r"entry 2 \('b'\): no ticket is called 'c'", {"blocked_by": ["c"]}),
        (NotFound, r"entry 2 \('b'\): no ticket is called 'c'", {"parent": "c"}),
        (BadInput, r"entry 2 \('b'\): priority should be a valid integer", {"priority": "high"}),
        (BadInput, r"entry 2 \('b'\): there is no field 'blocked-by'", {"blocked-by": ["a"]}),
        (BadInput, r"entry 2 \('b'\): no ticket has the slug b", {"name": None}),
        (BadInput, r"entry 2 \('A'\): entry 1 \('a'\) has the slug a too", {"slug": "A"}),
        (BadInput, r"entry 2: it has no name", {"name": None, "slug": None}),
        (Refused, "a(, which)? waits for b", {"blocked_by": ["a"], "blocks": ["a"]}),
    ):
        with refuses(solo, error, words):
            apply(solo.api(), [{"slug": "a", "name": "A"}, {"slug": "b", "name": "B"} | entry])


def test_a_file_that_is_no_graph_is_explained(solo):
    for text, words in (
        ("[[ticket]]\nname = 'A'\nname\n", "line 3"),
        ("[ticket]\nname = 'A'", "[[ticket]]"),
        ("[[task]]\nname = 'A'", "holds task"),
        ("", "holds nothing"),
        ("[]", "no tickets"),
        ('{"ticket": [1]}', "entry 1 should be"),
        ('[{"name": "A", "name": "B"}]', "twice"),
        ('{"ticket": ' + "[" * 100_000, "valid JSON"),
    ):
        assert words in solo.slop("apply", "-", input=text, code=2).err


def test_a_date_needs_no_quotes(solo):
    solo.slop("apply", "-", input="[[ticket]]\nname = 'A'\ndefer = 2999-01-02")
    assert solo.api().show("a").ticket.defer_until.startswith("2999-01-02")


def test_two_clones_that_apply_one_file_offline_get_one_graph(ada, grace):
    for clone in (ada, grace):
        apply(clone.api(offline=True), tomllib.loads(GRAPH)["ticket"])
    sync_all(ada, grace)
    status = ada.api().status()
    assert (status.counts["total"], status.conflicts) == (3, [])
