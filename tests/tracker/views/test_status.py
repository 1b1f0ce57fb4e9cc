from tests.support.looking import create, creation, hours_ago, id_of, record, slugs
from tests.support.terminal import on_terminal
from tests.support.world import sync_all


def test_each_conflict_comes_with_a_command_that_settles_it(ada, grace):
    create(ada, one={}, two={})
    sync_all(ada, grace)
    ada.api().update("one", priority=0, blocked_by=["two"])
    grace.api().update("one", priority=4)
    grace.api().update("two", blocked_by=["one"])
    for clone in (ada, grace):
        clone.new("Twin")
    sync_all(ada, grace)

    conflicts = ada.api().status().conflicts
    assert [conflict.field for conflict in conflicts] == ["cycle", "priority", "slug"]
    shown = {conflict.field: conflict.values for conflict in ada.api().show("one").ticket.conflicts}
    assert (shown.keys(), sorted(shown["priority"])) == ({"cycle", "priority"}, [0, 4])
    text = ada.slop("status").out
    for conflict in conflicts:
        assert conflict.fix in text
        ada.slop(*conflict.fix.split()[2:])
    assert (ada.api().status().conflicts, ada.api().status().derived.conflicts) == ([], 0)


def test_the_oldest_question_leads_whatever_happened_since(solo):
    create(solo, newer={}, older={})
    record(
        solo,
        [
            ("older", {"question": {"text": "Old?"}}, hours_ago(9)),
            ("newer", {"question": {"text": "New?"}}, hours_ago(1)),
            ("older", {"note": "Still waiting"}),
        ],
    )
    status = solo.api().status(limit=1)
    assert (slugs(status.awaiting_input), status.derived.awaiting_input) == (["older"], 2)
    assert solo.slop("status").out.splitlines()[:4] == [
        "Tracker, 2 tickets:",
        "  2 open  (0 ready, 0 blocked)",
        "  Needs you: 2 questions",
        "Waiting for an answer:",
    ]
    assert solo.slop("show", "older").out.splitlines()[1].startswith("Waiting for an answer")


def test_stale_work_is_marked_and_a_budget_keeps_the_counts(solo):
    record(
        solo, [(f"n{n}", creation(f"n{n}", state="in_progress"), hours_ago(n)) for n in range(9)]
    )
    lines = solo.slop("status").out.splitlines()
    rest = "git slop list --state in_progress --limit 0"
    assert (len(lines), lines[3]) == (9, f"In progress (5 of 9; all with `{rest}`):")
    assert lines[4].split(maxsplit=1) == [id_of("n8")[:8], "n8  8h ago, stale"]
    assert solo.slop("status", "--limit", "0").out.endswith("n0  just now\n")
    assert len(solo.json("status")["in_progress"]) == 9
    fitted = solo.slop("status", "--budget", "280").out
    assert len(fitted) <= 280
    assert "n8  8h ago" in fitted
    assert "9 in_progress" in fitted


def test_the_last_fetch_and_unpublished_events_are_told(ada):
    ada.new("Local")
    text = on_terminal(ada, "status", env={"NO_COLOR": "1"})
    assert "1 event not published yet" in text
    assert "Last fetched" in text
    assert "Last fetched" in ada.slop("ready").out
    ada.api().sync()
    assert ada.api().status().unpublished == 0


def test_an_external_parent_is_shown_with_its_link(solo):
    solo.slop("config", "jira", "https://jira.example")
    solo.new("Child", parent="jira:SHOP-1")
    assert solo.show("child")["parent_url"] == "https://jira.example/browse/SHOP-1"
    assert "jira:SHOP-1  https://jira.example/browse/SHOP-1" in solo.slop("show", "child").out


def test_a_deferral_is_told_in_local_time(solo):
    zone = {"TZ": "JST-9"}
    solo.new("Later")
    solo.run("git", "slop", "update", "later", "--defer", "2999-03-01", env=zone)
    assert (
        "deferred until 2999-03-01 00:00" in solo.run("git", "slop", "why", "later", env=zone).out
    )
