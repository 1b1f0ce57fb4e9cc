import os

from tests.support.world import finished


def test_stop_hands_the_ticket_back_with_a_note(solo):
    solo.new("Job")
    session = solo.json("start", "job")["session"]["id"]
    stopped = solo.json("stop", "job", "--note", "-", input="Half way\n")
    assert (stopped["ticket"]["state"], stopped["unblocked"]) == ("open", [])
    assert (stopped["session"]["id"], stopped["session"]["note"]) == (session, "Half way\n")
    assert "git slop start" in solo.slop("stop", "job", code=6).err


def test_done_releases_what_waited_for_this_ticket_alone(solo):
    first, other = solo.new("First"), solo.new("Other")
    epic = solo.new("Epic", blocked_by=[first])
    child = solo.new("Child", parent=epic)
    solo.new("Both", blocked_by=[first, other])
    solo.slop("start", "first")
    done = solo.slop("done", "first", "--outcome", "An API", "--json")
    assert sorted(done.json["unblocked"]) == sorted([epic, child])
    assert "skipped review" in done.err
    assert solo.show("first")["resolution"] == "An API"
    assert solo.ready() == ["other", "child"]

    assert solo.json("reopen", "first")["state"] == "open"
    assert (solo.ready(), solo.show("first")["resolution"]) == (["first", "other"], None)


def test_adhoc_work_needs_no_review_and_a_parent_needs_no_start(solo):
    solo.new("Child", parent=solo.new("Epic"), adhoc=True)
    assert "unfinished children" in solo.slop("done", "epic", code=6).err
    solo.slop("start", "child")
    assert solo.slop("done", "child").err == ""
    assert solo.json("done", "epic")["session"] is None


def test_an_open_ticket_is_closed_and_each_move_takes_several(solo):
    for name in "AB":
        solo.new(name)

    def states(command):
        results = [each["result"] for each in solo.json(command, "a", "b")["results"]]
        return {each.get("ticket", each)["state"] for each in results}

    moves = ("draft", "undraft", "done", "reopen")
    assert list(map(states, moves)) == [{"draft"}, {"open"}, {"done"}, {"open"}]
    solo.api().start("a")
    solo.api().start("b")
    assert states("stop") == {"open"}


def test_several_tickets_stand_alone_in_one_commit(solo):
    for name in "ABC":
        solo.new(name)
    solo.slop("drop", "c", "--reason", "Not needed")
    before = solo.tip()
    batch = solo.json("drop", "-", "--reason", "Out of scope", input="a\r\nnope\n\nc\nb\n", code=6)
    assert [(each["ref"], each["exit_code"]) for each in batch["results"]] == [
        ("a", 0),
        ("nope", 4),
        ("c", 6),
        ("b", 0),
    ]
    assert (batch["ok"], batch["succeeded"], batch["failed"]) == (False, 2, 2)
    assert batch["results"][0]["result"]["ticket"]["state"] == "dropped"
    assert "nope" in batch["results"][1]["error"]
    assert solo.git("rev-parse", "refs/slop/main^") == before
    assert [solo.show(ref)["resolution"] for ref in "bc"] == ["Out of scope", "Not needed"]
    solo.slop("drop", "a", "--reason", " ", code=2)


def test_anyone_may_close_a_ticket_with_a_warning(solo):
    solo.new("Job")
    solo.commit()
    solo.worktree("agent").slop("start", "job", "--as", "agent:coder")
    assert "coder (agent)" in solo.slop("stop", "job").err


def test_a_closed_pipe_is_quiet(solo):
    solo.new("Job")
    solo.slop("list")
    reading, writing = os.pipe()
    os.close(reading)
    process = solo.spawn("list", stdout=writing)
    os.close(writing)
    assert finished(process, 0).err == ""
