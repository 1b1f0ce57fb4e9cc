import json
import shutil

import pytest

from gitslop.errors import BadInput, NotFound, Refused
from tests.support.landing import work
from tests.support.world import sync_all


def detail(clone, ref):
    return clone.api().show(ref).ticket


def states(clone):
    return {row.slug: row.state for row in clone.api().list().tickets}


def test_a_bulk_update_is_taken_back_except_where_a_teammate_has_changed_it(ada, grace):
    for name in "ab":
        ada.new(name, labels=["old"], owner="Ada")
    ada.slop("update", "a", "b", "--priority", "0", "--label=-old", "--label=new", "--clear-owner")
    mistake = ada.tip()
    sync_all(ada, grace)
    grace.api().update("b", priority=4)
    grace.api().sync()
    ada.new("Unseen by Grace")
    ada.api().undo()
    shutil.rmtree(ada.path / ".git/slop")
    out = ada.slop("undo").out
    a, b = detail(ada, "a"), detail(ada, "b")
    assert mistake[:12] in out
    assert f"{b.handle}: priority was changed since by Grace" in out
    assert (a.priority, a.labels, a.owner.name) == (2, ["old"], "Ada")
    assert (b.priority, b.labels, b.owner.name) == (4, ["old"], "Ada")
    grace.api().sync()
    assert detail(grace, "a").priority == 2
    ada.git("merge-base", "--is-ancestor", mistake, "refs/slop/main")


def test_closed_tickets_get_their_state_and_session_back_and_block_again(solo):
    tracker = solo.api()
    for name in ("a", "b", "c"):
        tracker.new(name)
    tracker.start("a")
    tracker.undo()
    tracker.new("later", blocked_by=["a"])
    session = tracker.start("b").session.id
    solo.slop("drop", "a", "b", "c", "--reason", "Oops")
    other = solo.api(actor="Grace")
    other.reopen("c")
    other.drop("c", reason="Oops")
    assert tracker.undo(dry_run=True).left[0].why == "state was changed since by Grace"
    assert states(solo)["a"] == "dropped"
    tracker.undo()
    assert states(solo) == {"a": "open", "b": "in_progress", "c": "dropped", "later": "open"}
    assert detail(solo, "c").resolution == "Oops"
    assert [row.slug for row in tracker.ready().ready] == ["a"]
    tracker.done("b", outcome="Too soon")
    assert tracker.undo().tickets[0].fields == ["outcome", "state"]
    active = detail(solo, "b").active_session
    assert (active.id, active.ended_at) == (session, None)
    assert tracker.context().ticket.slug == "b"


def test_neither_a_landing_nor_the_review_that_it_rests_on_is_undone(ada, refuses):
    tracker, job = ada.api(), work(ada)
    review = ada.tip()
    ada.api(actor="Grace").approve(job.id, head=job.head)
    verdict = ada.tip()
    tracker.land(job.id)
    for commit, words in ((None, "git revert"), (verdict, "a verdict"), (review, "state was")):
        with refuses(ada, Refused, words):
            tracker.undo(commit)


def test_repeating_it_goes_further_back_and_naming_an_undo_redoes(solo):
    tracker = solo.api()
    tracker.new("a")
    tracker.update("a", priority=1)
    tracker.update("a", priority=0)
    solo.api(actor="agent:coder").update("a", labels=["theirs"])
    tracker.undo()
    tracker.undo()
    assert detail(solo, "a").priority == 2
    tracker.undo(solo.tip())
    assert detail(solo, "a").priority == 1
    tracker.undo()
    assert (detail(solo, "a").priority, detail(solo, "a").labels) == (2, ["theirs"])
    with pytest.raises(Refused, match="changed since by coder"):
        tracker.undo()


def test_the_same_name_in_another_clone_or_an_agents_other_worktree_is_not_the_caller(ada, grace):
    ada.new("a")
    sync_all(ada, grace)
    with pytest.raises(NotFound, match="no command by Ada"):
        grace.api(actor="Ada").undo()
    ada.api(actor="agent:coder").update("a", priority=0)
    with pytest.raises(NotFound):
        ada.worktree("lane").api(actor="agent:coder").undo()


def test_an_applied_plan_is_dropped_but_for_what_others_use_and_can_be_applied_again(solo):
    tracker = solo.api()
    tracker.new("old")
    plan = [{"name": "a", "blocks": ["old"]}, {"name": "b"}, {"name": "c"}]
    tracker.apply(plan)
    other = solo.api(actor="Grace")
    other.start("b")
    other.new("d", blocked_by=["c"])
    left = [each.why for each in tracker.undo().left]
    assert sorted(left) == [
        "it was changed since by Grace",
        f"{detail(solo, 'd').handle} was linked to it since",
    ]
    assert [states(solo)[slug] for slug in "abc"] == ["dropped", "in_progress", "open"]
    assert detail(solo, "old").blocked_by == []
    tracker.apply(plan)
    assert (states(solo)["a"], len(states(solo))) == ("open", 5)


def test_a_board_is_taken_back_with_the_claim_that_it_made_for_a_worker(solo):
    tracker = solo.api()
    tracker.new("a")
    board = solo.slop("board").out
    moved = board.replace("### a", "## In progress: agent:worker\n\n### Renamed")
    solo.slop("board", "--apply", "-", input=moved)
    assert states(solo) == {"a": "in_progress"}
    tracker.undo()
    assert (detail(solo, "a").name, states(solo)) == ("a", {"a": "open"})


def test_an_import_is_taken_back_until_it_is_imported_again(solo):
    tracker, file = solo.api(), solo.path / "issues.jsonl"

    def imported(title, day):
        at = {"created_at": "2026-01-01T00:00:00Z", "updated_at": f"2026-01-0{day}T00:00:00Z"}
        file.write_text(json.dumps({"id": "bd-1", "title": title, "status": "open", **at}))
        tracker.import_(file, format="beads")

    imported("First", 1)
    tracker.undo()
    assert detail(solo, "bd-1").state == "dropped"
    imported("First", 1)
    assert detail(solo, "bd-1").state == "open"
    imported("Second", 2)
    tracker.undo()
    assert (detail(solo, "bd-1").name, detail(solo, "bd-1").state) == ("First", "open")


def test_a_plan_comes_back_with_its_ticks_and_the_scratchpad_whole(solo):
    tracker = solo.api()
    tracker.new("a")
    tracker.plan("a", ["Read", "Write"])
    tracker.plan("a", check=[1])
    tracker.scratch("a", "one")
    tracker.scratch("a", "two", append=True)
    tracker.scratch("a", "three")
    tracker.plan("a", ["Other"])
    tracker.undo()
    tracker.undo()
    steps = detail(solo, "a").plan.steps
    assert [(step.text, step.checked) for step in steps] == [("Read", True), ("Write", False)]
    assert tracker.scratch("a").text == "one\ntwo"


def test_what_cannot_be_undone_is_named_and_no_earlier_command_is_taken_instead(solo, refuses):
    tracker = solo.api()
    tracker.new("a", details="the hunter2 password")
    tracker.update("a", details="None")
    change = solo.tip()
    for command, words in (
        (lambda: tracker.update("a", progress="A note"), "a note stays; `git slop redact e-"),
        (lambda: tracker.ask("a", "Which?"), "a question stays"),
        (lambda: tracker.attach("a", b"log", name="log"), "an attachment stays"),
        (lambda: tracker.redact(text="hunter2"), "redacted text is gone for good"),
    ):
        command()
        with refuses(solo, Refused, words):
            tracker.undo()
    tracker.undo(change)
    assert detail(solo, "a").spec.details_md == "the [redacted] password"
    with refuses(solo, NotFound, "no commit of the tracker"):
        tracker.undo("HEAD")
    with refuses(solo, BadInput, "no command"):
        tracker.undo(solo.git("rev-list", "--max-parents=0", "refs/slop/main"))


def test_a_slug_that_was_taken_since_stays_with_its_new_owner(solo):
    tracker = solo.api()
    tracker.new("a")
    tracker.update("a", slug="b", priority=0)
    taker = solo.api(actor="Grace").new("a")
    assert tracker.undo().left[0].why == f"its former slug now belongs to {taker.handle}"
    assert detail(solo, "b").priority == 2
