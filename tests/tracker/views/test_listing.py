import random

import pytest

from gitslop.errors import BadInput, NotFound
from gitslop.model import times
from gitslop.model.lifecycle import STATES
from gitslop.tracker.core.listing import query
from tests.support.looking import create, creation, hours_ago, id_of, record, slugs

LABELS = ["a", "b", 'x"a', ", ", "é"]
OWNERS = ["human:kit", "agent:kit", "human:lee"]


@pytest.mark.parametrize("few", [3, 500])
def test_every_mix_of_filters_and_pages_equals_a_plain_scan(solo, monkeypatch, few):
    monkeypatch.setattr(query, "_FEW", few)
    chance, tracker, tickets = random.Random(few), solo.api(), {}

    def fields():
        return {
            "name": chance.choice(["Crème brûlée", "Cream 100%", "Plain"]),
            "state": chance.choice(STATES),
            "priority": chance.randrange(3),
            "owner": chance.choice(OWNERS),
            "labels": chance.sample(LABELS, chance.randrange(4)),
        }

    for number in range(60):
        tickets[f"n{number}"] = fields()
    record(solo, [(slug, creation(slug, **values)) for slug, values in tickets.items()])
    changes = []
    for slug in chance.sample(sorted(tickets), 25):
        old, tickets[slug] = tickets[slug], fields()
        gone = [label for label in old["labels"] if label not in tickets[slug]["labels"]]
        changes.append((slug, creation(slug, **tickets[slug]) | {"remove": {"labels": gone}}))
    record(solo, changes)

    for _ in range(150):
        states = chance.sample(STATES, chance.choice([0, 0, 1, 3]))
        labels = chance.sample(LABELS, chance.choice([0, 1, 1, 2]))
        owner = chance.choice([None, None, "kit", "agent:kit"])
        priority = chance.choice([None, None, 0, 1])
        text, names = chance.choice([(None, ""), (None, ""), ("CREME", "Crème"), ("%", "%")])
        limit, offset = chance.choice([0, 1, 5, 50]), chance.choice([0, 0, 1, 7])
        expected = sorted(
            (
                slug
                for slug, ticket in tickets.items()
                if ticket["state"] in (states or STATES)
                and set(labels) <= set(ticket["labels"])
                and ticket["owner"].endswith(owner or "")
                and priority in (None, ticket["priority"])
                and names in ticket["name"]
            ),
            key=lambda slug: (STATES.index(tickets[slug]["state"]), tickets[slug]["priority"]),
        )
        filters = {"states": states, "labels": labels, "owner": owner, "priority": priority}
        found = tracker.list(text, **filters, limit=limit, offset=offset)
        assert slugs(found.tickets) == expected[offset:][: limit or None]
        assert found.total == len(expected)


def test_parent_and_subtree_choose_children_and_descendants(solo):
    create(solo, top={}, child={"parent": "top"}, grandchild={"parent": "child"}, other={})
    solo.new("External", parent="jira:SHOP-1")
    tracker = solo.api()
    assert slugs(tracker.list(parent="top").tickets) == ["child"]
    assert slugs(tracker.list(subtree="top").tickets) == ["top", "child", "grandchild"]
    assert slugs(tracker.list(subtree="jira:SHOP-1").tickets) == ["external"]
    with pytest.raises(NotFound):
        tracker.list(parent="nothing")
    with pytest.raises(BadInput, match="priority"):
        tracker.list(priority=10**20)


def test_work_goes_stale_after_an_hour_and_review_after_a_day(solo):
    ages = {"quiet": 2, "busy": 0.5, "waiting": 23, "forgotten": 25}
    states = ["in_progress", "in_progress", "review", "review"]
    changes = zip(ages.items(), states, strict=True)
    record(solo, [(slug, creation(slug, state=s), hours_ago(age)) for (slug, age), s in changes])
    tracker = solo.api()
    status = tracker.status()
    assert slugs(status.stale) == slugs(tracker.list(stale=True).tickets) == ["quiet", "forgotten"]
    assert slugs(tracker.ready(resumable=True).resumable) == ["quiet", "forgotten"]
    assert slugs(status.review) == ["forgotten", "waiting"]
    assert (status.derived.stale, tracker.ready().resumable) == (2, [])

    tracker.update("quiet", progress="Back")
    assert slugs(tracker.status().stale) == ["forgotten"]


def test_a_question_holds_a_live_ticket_only(solo):
    create(solo, asking={}, closed={"state": "dropped"}, free={})
    record(solo, [(slug, {"question": {"text": "Which?"}}) for slug in ("asking", "closed")])
    tracker = solo.api()
    assert slugs(tracker.ready().ready) == ["free"]
    assert slugs(tracker.ready(include_awaiting=True).ready) == ["asking", "free"]
    assert slugs(tracker.list(awaiting_input=True).tickets) == ["asking"]
    assert slugs(tracker.status().awaiting_input) == ["asking"]


def test_the_tree_has_ancestors_and_descendants_and_keeps_the_nearest(solo):
    parents = {"mid": "top", "a": "mid", "a1": "a", "b": "mid", "uncle": "top"}
    create(solo, top={}, **{slug: {"parent": parent} for slug, parent in parents.items()})

    def tree(**options):
        found = solo.api().show("mid", tree=True, **options).tree
        return [(node.slug, node.depth) for node in found.nodes], found.total

    assert tree() == ([("top", 0), ("mid", 1), ("a", 2), ("a1", 3), ("b", 2)], 5)
    assert tree(limit=2) == ([("top", 0), ("mid", 1), ("a", 2), ("b", 2)], 5)
    record(solo, [("top", {"set": {"parent": id_of("a1")}})])
    assert tree()[0] == [("a", 0), ("a1", 1), ("top", 2), ("mid", 3), ("b", 4)]


def test_type_and_due_are_set_listed_and_cleared(solo):
    tracker = solo.api()
    bug = tracker.new("Crash", type="Bug", due="2031-03-01")
    tracker.new("Export", type="feature", due="2031-03-01T00:00Z")
    assert (bug.type, times.local_time(bug.due, "%F %T")) == ("bug", "2031-03-01 23:59:59")
    assert tracker.list(types=["BUG", "chore"]).tickets == [bug]
    assert tracker.sql("SELECT type, due FROM tickets WHERE slug = 'export'").rows == [
        {"type": "feature", "due": "2031-03-01T00:00:00.000000Z"}
    ]
    cleared = tracker.update("crash", type="", due="")
    assert (cleared.type, cleared.due) == (None, None)
