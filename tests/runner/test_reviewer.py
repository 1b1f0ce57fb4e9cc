"""`--reviewer`: a second agent's verdicts, and what happens without one."""

import re

import pytest

from gitslop.runner.agents.grants import Grant
from gitslop.tracker.tickets import questions
from tests.runner.stage import branch, failures, files, ticket, worktrees
from tests.support.helpers import eventually
from tests.support.world import finished

APPROVE = 'git slop approve "$id"'
SEND_BACK = 'git slop approve "$id" --changes "Needs part $n"'
WITH_REVIEWER = ("--provider", "scripted", "--reviewer", "second")


def reviewer(stage, clone, script):
    """Its launches are counted under the name `second`, and `$id` is the ticket."""
    stage.program("second", script)
    command = "id=$SLOP_TICKET SLOP_TICKET=second exec second"
    clone.git("config", "slop.provider.second.command", command)


def test_only_the_reviewers_approval_lands_work_and_its_edits_go_nowhere(stage, ada, remote):
    id = ada.new("Job", details="Mind the gap")
    forged = 'git slop review $SLOP_TICKET; git slop approve $SLOP_TICKET --as "agent:Somebody"'
    stage.agent(ada, f'commit "part$n" "Text $n"; [ $n = 2 ] || {{ {forged}; }}')
    used = """echo '{"usage": {"input_tokens": 10, "output_tokens": 1, "cost_usd": 0.25}}'"""
    script = f"commit meddled; if [ $n = 1 ]; then {SEND_BACK}; sleep 1; else {APPROVE}; fi; {used}"
    reviewer(stage, ada, script)

    ran = ada.json("run", "--until-idle", "--land", *WITH_REVIEWER)

    assert [each["outcome"] for each in ran["tickets"]] == ["sent_back", "landed"]
    assert "Mind the gap" in stage.prompt("second") and "+Text 1" in stage.prompt("second")
    assert "Needs part 1" in stage.prompt(id, 2)
    assert (files(remote), failures(ada, id), worktrees(ada)) == (["part1", "part2"], [], [])
    shown = ada.api().show(id).ticket
    assert (shown.approval.by.name, shown.approval.automatic) == ("Ada's reviewer", False)
    assert shown.approval.head == remote.git("rev-parse", "main")
    assert ran["usage"]["cost_usd"] == shown.usage.cost_usd == 0.5


def test_after_three_rounds_a_person_is_asked_who_may_overrule_the_reviewer(stage, solo):
    solo.commit("Begin", {"base": "1"})
    id = solo.new("Job")
    stage.agent(solo, 'if [ $n -le 3 ]; then commit "$n"; else git slop review "$SLOP_TICKET"; fi')
    # As through an MCP server that gets none of the runner's variables.
    bare = "SLOP_ACTOR=agent:Ada; unset SLOP_SESSION"
    reviewer(stage, solo, f"{bare}; if [ $n -le 3 ]; then {SEND_BACK}; else {APPROVE}; fi")

    assert stage.run(solo, "--land", *WITH_REVIEWER) == ["sent_back", "sent_back", "gave_up"]
    (asked,) = ticket(solo, id).open_questions()
    assert "sent back 3 times, the last time with: Needs part 3" in asked["question"]["text"]
    assert files(solo) == ["base"]

    questions.answer(solo.api(), asked["id"], "It is good enough")
    assert stage.run(solo, *WITH_REVIEWER) == ["review"]
    assert "It is good enough" in stage.prompt("second", 4)
    assert (ticket(solo, id).get("approval")["approved"], files(solo)) == (True, ["base"])


@pytest.mark.stress
def test_words_are_no_verdict_and_a_usage_limit_is_waited_out(stage, ada, remote):
    id = ada.new("Job")
    stage.agent(ada, "commit", run_pause=0)
    reviewer(stage, ada, "[ $n = 1 ] && exit 75; echo Approved")
    assert stage.run(ada, "--land", *WITH_REVIEWER) == ["gave_up"]
    assert failures(ada, id) == ["the reviewer exited without a verdict"] * 4
    assert (stage.launches(id), stage.launches("second"), files(remote)) == (1, 5, [])


@pytest.mark.stress
def test_an_approval_covers_only_the_commit_that_the_reviewer_was_given(stage, ada, remote):
    id = ada.new("Job")
    stage.agent(ada, "commit read")
    reviewer(stage, ada, f'git ls-files > "$here/seen"; await go; {APPROVE}')
    runner = stage.start(ada, "--until-idle", "--land", *WITH_REVIEWER)
    stage.waiting("second")
    (tree,) = (path for path in worktrees(ada) if path.name == id)
    (tree / "late").touch()
    ada.git("-C", tree, "add", "late")
    ada.git("-C", tree, "commit", "-m", f"Late\n\nSlop-Ticket: {id}")
    stage.release("go")
    finished(runner, 0)
    assert failures(ada, id) == ["landing was refused"]
    assert stage.read("second", 2, "seen").split() == files(remote) == ["late", "read"]


@pytest.mark.stress
@pytest.mark.parametrize("where", ["here", "elsewhere"])
def test_a_review_that_was_cut_short_is_taken_up(stage, ada, grace, remote, where):
    id = ada.new("Job")
    for clone in (ada, grace):
        stage.agent(clone, '[ $n = 1 ] && commit work || git slop review "$SLOP_TICKET"')
        reviewer(stage, clone, f"[ $n = 1 ] && hang; {APPROVE}")
    runner = stage.start(ada, "--land", *WITH_REVIEWER)
    stage.waiting("second")
    runner.terminate()
    finished(runner, 130)
    assert (ticket(ada, id).state, files(remote, branch(ada, id))) == ("review", ["work"])
    if where == "elsewhere":
        grace.api().config("stale_after", "1s")
        plan = ("run", "--dry-run", "--land")
        eventually(lambda: grace.json(*plan, *WITH_REVIEWER)["tickets"])
        assert grace.json(*plan, "--provider", "scripted")["tickets"] == []
    assert stage.run(ada if where == "here" else grace, "--land", *WITH_REVIEWER) == ["landed"]
    assert stage.launches(id) == (1 if where == "here" else 2)


def test_a_reviewer_is_shown_all_text_and_told_only_of_what_it_may_do(stage, solo):
    solo.commit("Begin", {"changed": "Old\n"})
    id = solo.new("Job")
    solo.api().remember("role:reviewer", "Mind the {gap}")
    files = r"printf 'Behind\0 a NUL' > nul; printf '\0\377' > picture; echo New > changed"
    stage.agent(solo, f"{files}; commit .gitattributes 'changed -diff'")
    reviewer(stage, solo, f'git slop series "$id" --patch > "$here/series"; {APPROVE}')

    assert stage.run(solo, *WITH_REVIEWER) == ["review"]
    prompt = stage.prompt("second")
    for shown in (prompt, stage.read("second", 1, "series")):
        assert "-Old\n+New\n" in shown and r"+Behind\x00 a NUL" in shown
        assert re.findall("Binary files .*", shown) == [
            "Binary files /dev/null and b/picture differ"
        ]
    told = set(re.findall(r"`git slop ([a-z]+)", prompt)) - {"run"}
    assert told <= set(Grant(edits=False).operations) and "Mind the {gap}" in prompt
    assert failures(solo, id) == []
