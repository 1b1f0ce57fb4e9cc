import json
import random
import signal

import pytest

from gitslop.errors import BadInput
from gitslop.tracker.core import describe
from gitslop.tracker.tickets import memory
from gitslop.tracker.views.history import cursors, events
from tests.support.looking import create, creation, hours_ago, record
from tests.support.world import finished, sync_all


def notes(listed):
    return [event.payload.get("note") for event in listed.events]


def test_the_newest_are_listed_and_paged(solo):
    create(solo, one={}, two={})
    record(solo, [(("one", "two")[n % 2], {"note": str(n)}) for n in range(6)])
    tracker = solo.api()

    latest = events.events(tracker, limit=3)
    assert (notes(latest), latest.total, latest.has_more) == (["3", "4", "5"], 8, True)
    assert notes(events.events(tracker, limit=2, offset=3, newest_first=True)) == ["2", "1"]
    of_one = events.events(tracker, ticket="one")
    assert (notes(of_one), of_one.total, of_one.has_more) == ([None, "0", "2", "4"], 4, False)
    within = solo.json("events", "--budget", "700")
    assert within["events"][-1]["payload"] == {"note": "5"}
    assert within["elided"]


def test_the_projects_events_have_no_ticket(solo):
    memory.remember(solo.api(), "style", "Tabs")
    for listed in (events.events(solo.api()), events.poll(solo.api())):
        assert [(event.ticket, event.verb) for event in listed.events] == [(None, "memory.set")]


def test_a_poll_yields_an_old_event_that_is_merged_in_late(ada, grace):
    create(ada, shared={})
    sync_all(ada, grace)
    record(grace, [("shared", {"note": "From last year"}, hours_ago(9000))])
    ada.api().update("shared", progress="From today")
    cursor = events.events(ada.api()).poll_cursor
    assert events.poll(ada.api(), cursor).events == []

    sync_all(grace, ada)
    late = events.poll(ada.api(), cursor)
    assert (notes(late), late.has_more) == (["From last year"], False)
    assert events.poll(ada.api(), late.poll_cursor).events == []


@pytest.mark.parametrize("seed", range(2))
def test_paged_polls_deliver_each_event_once_whatever_arrives(ada, grace, monkeypatch, seed):
    monkeypatch.setattr(cursors, "_LOGS_AT_ONCE", 3)
    chance, tracker = random.Random(seed), ada.api()
    cursor, delivered, written = None, [], []
    for round in range(16):
        fresh = [f"{round}.{n}" for n in range(chance.randint(1, 6))]
        written += fresh
        changes = [
            (f"n{chance.randrange(9)}", {"note": note}, hours_ago(chance.randrange(999)))
            for note in fresh
        ]
        record(chance.choice([ada, grace]), changes)
        if round % 4 == 3:
            sync_all(grace, ada)
        page = events.poll(tracker, cursor, limit=chance.randint(1, 4))
        if page.events and chance.random() < 0.3:
            page = page.cut(chance.randrange(len(page.events)))
        cursor, delivered = page.poll_cursor, delivered + notes(page)
    while page.has_more:
        page = events.poll(tracker, cursor, limit=5)
        cursor, delivered = page.poll_cursor, delivered + notes(page)
    assert sorted(delivered) == sorted(written)


def test_a_poll_under_a_budget_gets_past_an_event_that_is_too_large(solo):
    record(solo, [("one", creation("one")), *(("one", {"note": "x" * n}) for n in (9, 5000, 1, 2))])
    cursor, seen = [], []
    for _ in range(5):
        result = solo.slop("events", "--json", "--budget", "650", "--poll", *cursor)
        assert len(result.out) <= 650
        cursor, seen = [result.json["poll_cursor"]], seen + result.json["events"]
    assert [len(event["payload"].get("note", "")) for event in seen] == [0, 9, 0, 1, 2]
    assert not result.json["has_more"]


def test_a_poll_of_one_ticket_leaves_out_the_others(solo):
    create(solo, one={}, two={})
    cursor = events.events(solo.api()).poll_cursor
    record(solo, [(slug, {"note": f"{slug} {n}"}) for n in range(2) for slug in ("one", "two")])
    first = events.poll(solo.api(), cursor, ticket="two", limit=1)
    rest = events.poll(solo.api(), first.poll_cursor, ticket="two")
    assert notes(first) + notes(rest) == ["two 0", "two 1"]


def test_a_cursor_that_is_not_this_trackers_is_refused(solo):
    for cursor, reason in (
        ("soon", "not a cursor"),
        ("0" * 16, "doesn't have"),
        (solo.commit(), "have"),
    ):
        with pytest.raises(BadInput, match=reason):
            events.poll(solo.api(), cursor)
    assert "--poll" in solo.slop("events", "my-ticket", code=2).err
    assert "skip" in solo.slop("events", "--poll", "--offset", "1", code=2).err


def test_following_prints_local_and_fetched_events_until_interrupted(ada, grace):
    grace.new("Published")
    grace.api().sync()
    follower = ada.spawn("events", "--follow", "--json")
    try:
        assert json.loads(follower.stdout.readline())["events"] == []
        assert json.loads(follower.stdout.readline())["events"][0]["slug"] == "published"
        ada.new("Local")
        assert json.loads(follower.stdout.readline())["events"][0]["slug"] == "local"
    finally:
        follower.send_signal(signal.SIGINT)
    assert finished(follower, 130).err == ""


def test_following_fetches_again_after_the_remote_was_away(ada, grace, remote):
    grace.new("Published")
    grace.api().sync()
    away, warnings = remote.path.rename(remote.path.with_name("away")), []

    def bring_back(warning):
        warnings.append(warning)
        away.rename(remote.path)

    tracker = ada.api(warn=bring_back)
    batch = next(events.follow(tracker, events.events(tracker).poll_cursor, fetch_every=0.01))
    assert [event.slug for event in batch.events] == ["published"]
    assert "can't reach" in warnings[0]


@pytest.mark.parametrize(
    ("payload", "words"),
    [
        ({"set": {"priority": 0, "owner": "agent:kit"}}, "priority: 0; owner: kit"),
        ({"add": {"labels": ["a"]}, "remove": {"labels": ["b"]}}, "labels +a; labels -b"),
        ({"set": {"tick.e-1.2": True}, "note": "Two\nlines"}, "step 2 done; Two lines"),
        ({"set": {"answer.e-1": 7}, "add": {"later": 5}}, "answer: 7; later +5"),
        ({"unknown": {"x": 1}}, ""),
    ],
)
def test_an_event_is_put_into_words(payload, words):
    assert describe.describe(payload) == words
