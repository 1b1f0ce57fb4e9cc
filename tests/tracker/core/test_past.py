import random

import pytest

from gitslop.errors import BadInput, NotFound
from gitslop.model import times
from gitslop.tracker.core import past
from gitslop.tracker.tickets import memory, questions
from gitslop.tracker.views.history import events
from gitslop.tracker.views.history.diff import diff
from tests.support.looking import create, creation, hours_ago, record, slugs
from tests.support.syncing import use_new_git
from tests.support.world import sync_all
from tests.tracker.core.test_selection import Plan


def views(tracker, names, at=None):
    shown = [tracker.show(name, at=at, tree=True).model_dump(exclude={"at"}) for name in names]
    return tracker.list(at=at), tracker.list(blocked=True, at=at), shown


@pytest.mark.parametrize(("seed", "neighbourhood"), [(0, 1000), (1, 1000), (2, 1000), (3, 2)])
def test_the_past_is_what_was_shown_then(solo, monkeypatch, seed, neighbourhood):
    monkeypatch.setattr(past, "_LARGEST_NEIGHBOURHOOD", neighbourhood)
    plan, tracker = Plan(seed, 12, cycles=seed % 2), solo.api()
    plan.write(solo)
    history = []
    for round in range(6):
        names = random.Random(round).sample(plan.names, 4)
        history.append((times.now(), solo.tip(), names, views(tracker, names)))
        plan.change_one(solo)
        plan.change_one(solo)
        create(solo, **{f"later{round}": {"blocked_by": [names[0]], "parent": names[1]}})
    for time, commit, names, then in history:
        assert views(tracker, names, time) == then
        assert views(tracker, names, commit) == then


def test_a_ticket_is_named_as_it_is_now_or_as_it_was(solo):
    record(solo, [("old", creation("old"), hours_ago(50))])
    tracker = solo.api()
    tracker.update("old", slug="new")
    assert {tracker.show(ref, at="1d").ticket.slug for ref in ("old", "new")} == {"old"}
    assert tracker.show("new", at="refs/slop/main~1").ticket.slug == "old"
    assert "# " in tracker.show("new", at="1d", context=True).context.text
    with pytest.raises(NotFound, match="didn't exist yet"):
        tracker.show("new", at="3d")
    assert tracker.list(at="1999-01-01").total == 0


def test_stale_and_deferred_are_judged_at_that_time(solo):
    record(
        solo,
        [
            ("work", creation("work", state="in_progress"), hours_ago(10)),
            ("later", creation("later", defer_until=hours_ago(5)), hours_ago(10)),
        ],
    )
    tracker = solo.api()
    assert [tracker.list(stale=True, at=at).total for at in ("570m", "8h")] == [0, 1]
    assert [len(tracker.show("later", at=at).ticket.obstacles) for at in ("6h", "4h")] == [1, 0]


def test_only_a_time_or_a_commit_of_the_tracker_is_a_moment(solo):
    for when in ("soon", "", solo.commit(), "HEAD", "refs/heads/main", "refs/slop/main~9"):
        with pytest.raises(BadInput, match="not a time"):
            solo.api().list(at=when)
    with pytest.raises(BadInput, match="earlier time first"):
        diff(solo.api(), "1h", "2h")


def test_the_digest_puts_each_ticket_under_what_happened_to_it(solo):
    names = ["asked", "done", "review", "dropped", "started", "reopened", "stopped", "updated"]
    record(solo, [(name, creation(name), hours_ago(50)) for name in (*names, "untouched")])
    record(solo, [("reopened", {"set": {"state": "done"}}, hours_ago(40))])
    tracker = solo.api()
    for name in ("done", "review", "started", "stopped"):
        tracker.start(name)
    questions.ask(tracker, "asked", "Which way?")
    tracker.done("done", outcome="It works")
    tracker.review("review", mr="https://forge.example/1")
    tracker.drop("dropped", reason="Not needed")
    tracker.reopen("reopened")
    tracker.stop("stopped", note="Out of time")
    tracker.update("updated", priority=0, labels=["+urgent"], progress="Raised")
    tracker.new("created")
    memory.remember(tracker, "style", "Tabs")

    digest = diff(tracker)
    order = [*names[:-1], "created", "updated"]
    assert [(t.slug, t.heading) for t in digest.tickets] == [(name, name) for name in order]
    assert digest.counts == dict.fromkeys([*order, "new"], 1)
    text = solo.slop("diff").out
    for said in (
        "Which way?",
        "It works",
        "Out of time",
        "priority 0, labels +urgent, 1 note",
        "memory.style",
    ):
        assert said in text
    earlier = diff(tracker, "45h", "1d")
    assert [(t.slug, t.was, t.state) for t in earlier.tickets] == [("reopened", "open", "done")]
    assert "nothing changed" in solo.slop("diff", "30h", "20h").out


def test_a_digest_since_a_commit_has_what_was_merged_in_late(ada, grace):
    record(grace, [("old", creation("old"), hours_ago(900))])
    tip = ada.tip()
    sync_all(grace, ada)
    assert slugs(diff(ada.api(), "1d").tickets) == []
    assert slugs(diff(ada.api(), tip).tickets) == ["old"]


@pytest.mark.parametrize("option", ["--filter=blob:none", "--ref-format=reftable"])
def test_old_commits_can_be_read_in_other_kinds_of_clone(world, remote, ada, monkeypatch, option):
    if "reftable" in option:
        use_new_git(monkeypatch)
    remote.git("config", "uploadpack.allowFilter", "true")
    ada.new("Old", slug="one")
    cursor = events.poll(ada.api()).poll_cursor
    ada.api().update("one", name="New")
    ada.api().sync()

    tracker = world.clone(remote, "other", option).api()
    assert tracker.show("one", at="refs/slop/main~1").ticket.name == "Old"
    assert [e.payload for e in events.poll(tracker, cursor).events] == [{"set": {"name": "New"}}]
