"""Filters, sorts and pages against a plain scan."""

import json
import random
from operator import itemgetter

import pytest

from gitslop.errors import BadInput
from gitslop.model.lifecycle import STATES
from gitslop.tracker.core.listing import query
from tests.support.looking import creation, hours_ago, id_of, record, slugs

LABELS = ["Bug", "bug fix", "É", "straße"]
USUAL = ("rank", "priority", "created")
SORTS = {
    None: USUAL,
    "state": USUAL,
    "priority": ("priority", "rank", "created"),
    "created": ("created",),
    "updated": ("updated",),
    "due": ("due", *USUAL),
    "closed": ("closed",),
    "type": ("type", *USUAL),
    "owner": ("owner", *USUAL),
    "name": ("name",),
    "slug": ("slug",),
    "id": ("id",),
}


def fill(clone, chance):
    """Record random tickets, and return what they hold."""
    tickets, changes = [], []
    dues, ages = [hours_ago(-hours) for hours in (5, 50)], chance.sample(range(200, 400), 80)
    for number, age in enumerate(ages):
        slug = f"n{number}"
        values = {
            "name": f"{chance.choice('abc')} {number}",
            "state": chance.choice(STATES),
            "priority": chance.randrange(3),
            "owner": chance.choice([None, "human:Kit", "agent:kit", "human:lee"]),
            "type": chance.choice([None, "bug", "chore"]),
            "due": chance.choice([None, None, *dues]),
            "meta.size": chance.choice([None, "3", '"3"', '"a=\\"b\\""']),
            "labels": chance.sample(LABELS, chance.randrange(3)),
            "blocked_by": chance.choice([[], [], ["missing"]]),
        }
        times = {"created": hours_ago(age), "updated": hours_ago(number + 1)}
        given = {key: value for key, value in values.items() if value is not None}
        changes.append((slug, creation(slug, **given), times["created"]))
        changes.append((slug, {"set": {"summary": "Changed"}}, times["updated"]))
        known = {"slug": slug, "id": id_of(slug), "rank": STATES.index(values["state"])}
        known["closed"] = times["created"] if values["state"] in ("done", "dropped") else None
        tickets.append(values | times | known)
    record(clone, changes)
    return tickets


def in_order(tickets, sort):
    keys, reverse = SORTS[sort and sort.lstrip("-")], bool(sort and sort[0] == "-")
    having = [each for each in tickets if each[keys[0]] is not None]
    lacking = [each for each in tickets if each[keys[0]] is None]
    return [
        *sorted(having, key=itemgetter(*keys), reverse=reverse),
        *sorted(lacking, key=itemgetter(*USUAL), reverse=reverse),
    ]


def has_size(size):
    return lambda ticket: str(json.loads(ticket["meta.size"] or "0")) == size


@pytest.mark.parametrize("few", [1, 6, 500])
def test_every_mix_of_filters_sorts_and_pages_equals_a_plain_scan(solo, monkeypatch, few):
    monkeypatch.setattr(query, "_FEW", few)
    chance, tracker = random.Random(few), solo.api(actor="KIT")
    tickets = fill(solo, chance)
    born, touched = tickets[0]["created"], tickets[30]["updated"]
    choices = [
        ("states", ["open", "done"], lambda t: t["state"] in ("open", "done")),
        ("priority", 1, lambda t: t["priority"] == 1),
        ("labels", ["bUG"], lambda t: "Bug" in t["labels"]),
        ("labels", ["STRASSE", "e\u0301"], lambda t: {"straße", "É"} <= set(t["labels"])),
        ("no_labels", ["bug", "é"], lambda t: {"Bug", "É"}.isdisjoint(t["labels"])),
        ("owner", "human:kit", lambda t: t["owner"] == "human:Kit"),
        ("mine", True, lambda t: t["owner"] in ("human:Kit", "agent:kit")),
        ("unowned", True, lambda t: t["owner"] is None),
        ("types", ["Bug"], lambda t: t["type"] == "bug"),
        ("meta", ["size=3"], has_size("3")),
        ("meta", ['size=a="b"'], has_size('a="b"')),
        ("created_before", born, lambda t: t["created"] < born),
        ("created_after", born, lambda t: t["created"] >= born),
        ("updated_before", touched, lambda t: t["updated"] < touched),
        ("updated_after", touched, lambda t: t["updated"] >= touched),
        ("due_before", "1d", lambda t: (t["due"] or "~") < hours_ago(-24)),
        ("blocked", True, lambda t: t["blocked_by"] and t["rank"] < 4),
        ("text", "B ", lambda t: t["name"][0] == "b"),
    ]
    for _ in range(200):
        chosen = {each[0]: each for each in chance.sample(choices, chance.randrange(3))}.values()
        sort = chance.choice(list(SORTS))
        sort = sort and chance.choice(["", "-"]) + sort
        limit, offset = chance.choice([0, 1, 5, 50]), chance.choice([0, 0, 1, 7, 30, 70])
        passing = [each for each in tickets if all(test(each) for *_, test in chosen)]
        expected = [each["slug"] for each in in_order(passing, sort)]
        filters = {name: value for name, value, _ in chosen}
        found = tracker.list(**filters, sort=sort, limit=limit, offset=offset)
        assert slugs(found.tickets) == expected[offset:][: limit or None], (filters, sort, offset)
        assert found.total == len(expected)
        if "text" not in filters:
            ready = [
                t["slug"]
                for t in in_order(passing, sort)
                if t["state"] == "open" and not t["blocked_by"]
            ]
            offered = tracker.ready(**filters, sort=sort, limit=limit)
            assert (slugs(offered.ready), offered.total) == (ready[: limit or None], len(ready))


def test_a_bad_sort_or_meta_is_refused_with_what_would_do(solo):
    with pytest.raises(BadInput, match="'size'; use state, priority, created"):
        solo.api().list(sort="size")
    with pytest.raises(BadInput, match="KEY=VALUE"):
        solo.api().list(meta=["size"])


def test_a_search_pages_through_the_matches_that_pass_the_filters(solo, monkeypatch):
    monkeypatch.setattr(query, "_FEW", 1)
    tickets, tracker = fill(solo, random.Random(0)), solo.api()
    bugs = [each["slug"] for each in in_order(tickets, "-updated") if each["type"] == "bug"]
    ranked = [slug for slug in slugs(tracker.search("changed", limit=0).results) if slug in bugs]
    for sort, expected in ((None, ranked), ("-updated", bugs)):
        found = tracker.search("changed", types=["bug"], sort=sort, limit=5, offset=3)
        assert (slugs(found.results), found.total) == (expected[3:8], len(bugs))
    # Most tickets match, so the first is sought among the first of all, where it may not be.
    live = [each for each in tickets if each["rank"] < 4]
    assert len(live) > 40
    for sort in ("-updated", "state", "-state", "due", "closed"):
        found = tracker.search("changed", states=["live"], sort=sort, limit=1)
        assert slugs(found.results) == [in_order(live, sort)[0]["slug"]]
