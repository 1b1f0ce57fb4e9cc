import json
import tomllib
from datetime import UTC, datetime, timedelta

import pytest

from gitslop.errors import BadInput, NotFound, Refused
from gitslop.model import ids, times
from gitslop.tracker.bulk.apply import apply
from gitslop.tracker.core import perform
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
    changed = '[{"name": "Tests", "priority": 1}]'
    assert "is dropped" in solo.slop("apply", "-", "--adopt", input=changed).err


def test_an_error_names_the_entry_and_nothing_is_written(solo, refuses):
    for error, words, entry in (
        (NotFound, r"entry 2 \('b'\): no ticket is called 'c'", {"blocked_by": ["c"]}),
        (NotFound, r"entry 2 \('b'\): no ticket is called 'c'", {"parent": "c"}),
        (BadInput, r"entry 2 \('b'\): the priority is 'soon'", {"priority": "soon"}),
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


def under(epic, details):
    return [{"name": epic}, {"name": "Write tests", "parent": epic, "details": details}]


def flat(*entries):
    """Each is `slug` or `slug: details`."""
    parts = [entry.partition(": ") for entry in entries]
    return [{"slug": slug, "name": slug.title(), "details": text} for slug, _, text in parts]


def apply_unmarked(clone, entries, days_ago):
    """Create the tickets as `apply` did before it marked its events with a plan."""

    def body(writer):
        id_of = {entry["name"]: ids.random_id("t") for entry in entries}
        at = times.to_text(datetime.now(UTC) - timedelta(days=days_ago))
        for entry in entries:
            id, slug = id_of[entry["name"]], entry["name"].lower().replace(" ", "-")
            values = {"name": entry["name"], "slug": entry.get("slug", slug), "state": "open"}
            values |= {"details_md": entry["details"]} if entry.get("details") else {}
            values |= {"parent": id_of[entry["parent"]]} if "parent" in entry else {}
            change = {"set": values, "via": "apply"}
            event = writer.view.ticket(id).next_event("ticket.created", "human:Ada", change, at=at)
            writer.transaction.add(id, [event])

    perform.write(clone.api(), body)


@pytest.fixture(params=["marked", "unmarked"])
def applied(request, solo):
    if request.param == "marked":
        return lambda entries: apply(solo.api(), entries)
    return lambda entries: apply_unmarked(solo, entries, 1)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (under("auth", "Lockout"), under("billing", "Refunds")),
        (under("auth", "Cover it"), under("billing", "Cover it")),
        (under("auth", "Lockout"), [{"name": "Write tests", "details": "Refunds"}]),
        (flat("login", "tests: A", "docs: A"), flat("invoice", "tests: B", "docs: B")),
        ([{"name": "Write tests", "details": "Lockout"}], under("billing", "Refunds")),
        ([*flat("login"), *under("qa", "A")], flat("invoice", "qa: B")),
        (flat("login", "tests", "docs"), flat("invoice", "tests", "docs")),
        (flat("login", "tests: A", "docs: Same"), flat("invoice", "tests: B", "docs: Same")),
        (flat("login", "logout", "docs"), flat("invoice", "refund", "docs")),
        ([{"slug": "docs", "name": "Write the guide"}], [{"slug": "docs", "name": "API pages"}]),
    ],
)
def test_a_second_plan_takes_over_nothing(solo, refuses, applied, first, second):
    applied(first)
    for dry_run in (True, False):
        with refuses(solo, Refused, "--adopt"):
            apply(solo.api(), second, dry_run=dry_run)


@pytest.mark.parametrize(
    ("first", "edited", "updated"),
    [
        (under("auth", "Lockout"), under("auth", "Expiry"), ["write-tests"]),
        (flat("a: 1"), flat("a: 2", "b"), ["a"]),
        (flat("a: 1", "b: 1", "c"), flat("b: 2", "a: 2"), ["b", "a"]),
        (flat("a", "b: 1", "c"), flat("a", "b: 2", "d"), ["b"]),
        (flat("a", "b: 1", "c"), flat("d", "b: 1", "c: 2"), ["c"]),
        (flat("a", "b"), [*flat("a"), {"slug": "b", "name": "Another name"}], ["b"]),
        (under("auth", "Lockout"), [{"name": "auth", "details": "New"}, {"name": "X"}], ["auth"]),
        (under("auth", "Lockout"), [{"name": "auth"}, *under("qa", "Lockout")], ["write-tests"]),
    ],
)
def test_an_edited_plan_keeps_its_tickets(solo, applied, first, edited, updated):
    applied(first)
    assert slugs(apply(solo.api(), edited).updated) == updated
    assert len(apply(solo.api(), edited).unchanged) == len(edited)


def test_an_unmarked_plan_that_grew_is_still_one_plan(solo, refuses):
    apply_unmarked(solo, flat("a", "b: 1"), 3)
    apply_unmarked(solo, under("auth", "Lockout"), 2)
    apply_unmarked(solo, flat("c: 1"), 1)
    assert slugs(apply(solo.api(), flat("a", "b: 2", "c: 2", "d")).updated) == ["b", "c"]
    with refuses(solo, Refused, "write-tests"):
        apply(solo.api(), [*flat("a", "b: 2", "c: 2", "d"), {"name": "Write tests"}, *flat("e")])


def test_a_plan_keeps_what_was_added_to_it_without_a_mark(solo):
    apply(solo.api(), flat("a", "b"))
    apply_unmarked(solo, flat("c: 1"), -1)
    assert slugs(apply(solo.api(), flat("a", "b", "c: 2")).updated) == ["c"]


def test_a_ticket_made_by_hand_is_adopted_only_on_request(ada, grace):
    ada.new("Docs", details="Mine")
    ada.slop("sync")
    plan = json.dumps(flat("ship", "docs: Theirs"))
    assert "entry 2 ('docs') would be" in grace.slop("apply", "-", input=plan, code=6).err
    assert slugs(apply(grace.api(), [{"slug": "docs", "priority": 1}]).updated) == ["docs"]
    tip = grace.tip()
    shown = grace.slop("apply", "-", "--adopt", "--dry-run", input=plan).out
    assert ("Would create" in shown, "Would update" in shown, grace.tip()) == (True, True, tip)
    assert grace.json("list")["total"] == 1
    grace.slop("apply", "-", "--adopt", input=plan)
    assert slugs(apply(ada.api(), flat("ship", "docs: Ours")).updated) == ["docs"]


def test_a_plan_leaves_the_links_of_another_alone(solo):
    first = [{"name": "A", "blocks": []}]
    apply(solo.api(), first)
    apply(solo.api(), [{"name": "B", "blocked_by": ["a"]}])
    apply(solo.api(), first)
    assert solo.ready() == ["a"]


def test_two_plans_applied_offline_stay_apart(ada, grace):
    apply(ada.api(offline=True), under("auth", "Lockout"))
    apply(grace.api(offline=True), under("billing", "Refunds"))
    sync_all(ada, grace)
    (changed,) = apply(ada.api(), under("billing", "Fees")).updated
    assert (changed.parent, ada.json("list")["total"]) == (ada.show("billing")["id"], 4)
