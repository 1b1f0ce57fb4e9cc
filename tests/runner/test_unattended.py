"""What lets a fleet be left alone: faults of the set-up, lost machines, comments and cost."""

import re
import shutil
import time
from pathlib import Path

import pytest

from gitslop.model import ids
from gitslop.tracker.remote import publishing
from gitslop.tracker.tickets import claiming
from gitslop.tracker.tickets.fleet import jobs
from tests.runner.stage import failures, files, ticket, worktrees
from tests.support.helpers import eventually
from tests.support.syncing import script as write_script
from tests.support.world import finished

COST = """echo '{"usage": {"input_tokens": 900, "output_tokens": 100, "cost_usd": 0.75}}'"""


@pytest.mark.parametrize(
    ("script", "spoil", "message"),
    [
        ("my-agnet", (), "can't be run: .*my-agnet: .*not found"),
        ("echo Credit balance is too low; exit 1", (), "has no credit: Credit balance is too low"),
        ("commit", ("branch", "slop"), "can't make a worktree .*refs/heads/slop"),
        ("commit", ("config", "slop.run.setup", "echo No disk; false"), "setup failed.*No disk"),
        ("commit", ("config", "slop.check", "maek test"), "check can't be run: .*maek"),
    ],
)
def test_a_fault_of_the_set_up_ends_the_run_and_costs_nothing(stage, ada, script, spoil, message):
    first, second = ada.new("First"), ada.new("Second")
    stage.agent(ada, script)
    if spoil:
        ada.git(*spoil)
    assert re.search(message, ada.slop("run", code=1).err)
    assert (failures(ada, first), ticket(ada, second).claims) == ([], [])
    assert (ada.ready(), worktrees(ada)) == (["first", "second"], [])


def test_a_protected_base_ends_the_run_and_leaves_the_work_in_review(stage, ada, remote):
    first, second = ada.new("First"), ada.new("Second")
    protect = '[ $1 != refs/heads/main ] || { echo "Needs a merge request"; exit 1; }'
    write_script(remote.path / "hooks/update", protect)
    stage.agent(ada, "commit")
    assert re.search(
        "leave out --land.*Needs a merge request", ada.slop("run", "--land", code=1).err
    )
    assert (ticket(ada, first).state, failures(ada, first)) == ("review", [])
    assert stage.launches(second) == 0


def test_a_runner_keeps_to_its_scope(stage, solo):
    solo.commit()
    theirs, ours = solo.new("Theirs", labels=["web"]), solo.new("Ours", labels=["api"])
    stage.agent(solo, "commit", scope="api")
    assert stage.run(solo) == ["review"]
    assert (stage.launches(theirs), stage.launches(ours)) == (0, 1)


@pytest.mark.stress
def test_a_check_that_the_agent_broke_is_the_tickets_failure(stage, solo):
    solo.commit("Check", {"check": "true"})
    id = solo.new("Job")
    script = "[ $n = 1 ] && commit check no-such-command || commit check :"
    stage.agent(solo, script, check="sh check")
    assert stage.run(solo) == ["review"]
    assert failures(solo, id) == ["the check failed with exit code 127"]


def test_the_same_failure_on_several_tickets_is_taken_back(stage, ada, grace):
    tickets = [ada.new(f"Job {n}") for n in range(4)]
    stage.agent(ada, 'echo "Unknown model (request $$, $SLOP_TICKET)" >&2; exit 2')
    ended = ada.slop("run", code=1)
    assert "attempt 1 of 4: the agent exited with code 2 without a new commit: Unknown" in ended.out
    assert "in the same way" in ended.err and "Unknown model" in ended.err
    assert [stage.launches(id) for id in tickets] == [4, 4, 2, 0]
    grace.api().sync()
    assert len(grace.ready()) == 4
    assert "Unknown model" not in grace.git("log", "--patch", "refs/slop/main")
    assert [jobs.JobState(ticket(grace, id), None, "", [], False).failures for id in tickets] == [
        0
    ] * 4


def test_two_tickets_that_give_up_alike_are_enough_when_no_other_is_left(stage, solo):
    solo.commit()
    solo.new("First"), solo.new("Second")
    stage.agent(solo, "echo Unknown model >&2; exit 2")
    assert "in the same way" in solo.slop("run", code=1).err
    assert solo.ready() == ["first", "second"]


@pytest.mark.parametrize(("second", "failed"), [("true", 1), ("git slop review $SLOP_TICKET", 0)])
def test_half_done_commits_count_only_if_an_agent_says_so(stage, solo, second, failed):
    solo.commit()
    id = solo.new("Job")
    stage.agent(solo, f"case $n in 1) commit half; exit 1 ;; 2) {second} ;; 3) commit rest; esac")
    assert stage.run(solo) == ["review"]
    assert "may be half done" in stage.prompt(id, 2)
    assert failures(solo, id)[1:] == ["the agent exited without a new commit"] * failed


def test_answering_the_runners_question_vouches_for_no_commit(stage, solo):
    solo.commit()
    id = solo.new("Job")
    stage.agent(solo, "case $n in 1) commit half; exit 1 ;; 6) commit rest; esac")
    assert stage.run(solo) == ["gave_up"]
    solo.api().answer(ticket(solo, id).open_questions()[0]["id"], "Try again")
    assert (stage.run(solo), stage.launches(id)) == (["review"], 6)


def test_another_runner_takes_over_a_stale_lane_and_nothing_else(stage, ada, grace, remote):
    by_hand, id = ada.new("By hand"), ada.new("Job")
    ada.api().start(by_hand)
    declare = "git push -q origin HEAD; git slop done $SLOP_TICKET --outcome Shipped"
    for clone in (ada, grace):
        stage.agent(clone, f"commit $n; [ $n = 2 ] || {{ {declare}; hang; }}")
    runner = stage.start(ada)
    stage.waiting(id)
    runner.kill()
    finished(runner)
    assert stage.run(grace) == []

    grace.api().config("stale_after", "1s")
    eventually(lambda: grace.json("run", "--dry-run")["tickets"])
    assert stage.run(grace, "--land") == ["landed"]
    assert (files(remote), failures(grace, id)) == (["1", "2"], [])
    assert (ticket(grace, id).resolution, len(ticket(grace, by_hand).claims)) == (None, 1)
    assert (stage.run(ada), stage.launches(id)) == ([], 2)


def test_a_stale_claim_without_options_is_a_lanes_if_its_branch_had_no_commit(stage, solo):
    solo.commit()
    heads = {solo.new("In a lane"): None, solo.new("By hand"): solo.git("rev-parse", "HEAD")}

    def claim(writer):
        for id, commit in heads.items():
            head = (f"slop/{ids.handle(id)}-job", commit)
            claiming.claim(writer, writer.view.ticket(id), ids.random_id("s"), head=head)

    publishing.write(solo.api(), claim)
    stage.agent(solo, "commit")
    solo.api().config("stale_after", "1s")
    eventually(lambda: solo.json("run", "--dry-run")["tickets"])
    assert (stage.run(solo), list(map(stage.launches, heads))) == (["review"], [1, 0])


@pytest.mark.stress
def test_lanes_that_went_stale_during_an_outage_are_left_alone(stage, ada, grace, remote):
    id, away = ada.new("Job"), remote.path.with_name("away")
    for clone in (ada, grace):
        stage.agent(clone, "hang", run_backoff="1s")
    cut_off = stage.start(ada)
    stage.waiting(id)
    cut_off.kill()
    finished(cut_off)
    remote.path.rename(away)
    runner = stage.start(grace)
    assert any(b"trying again" in line for line in runner.stdout)
    grace.api(offline=True).config("stale_after", "1s")
    time.sleep(1)
    away.rename(remote.path)
    stage.waiting(grace.new("Later"))
    assert stage.launches(id) == 1


def test_an_agent_in_a_lane_cannot_answer_its_own_question(stage, solo):
    solo.commit()
    id = solo.new("Job")
    script = f"""
        asked=$(git slop ask {id} "Red?" --json | grep -o 'e-[a-z0-9]\\{{12\\}}')
        try() {{ git slop answer $asked Yes "$@"; echo $? >> "$here/codes"; }}
        try; try --as human:Ada; (cd "{solo.path}"; try)
        git slop stop {id}; unset SLOP_SESSION; try
    """
    stage.agent(solo, script, run_grace="1h")
    assert stage.run(solo) == ["waiting"]
    assert stage.read(id, 1, "codes").split() == ["6"] * 4

    (asked,) = ticket(solo, id).open_questions()
    assert "its own question" in solo.slop("answer", asked["id"], "Yes", "--as", "agent:Ada").out
    assert "answered its own question: Yes" in solo.api().context(id).text


def test_a_persons_comment_restarts_the_agent_instead_of_delivering(stage, ada, grace, remote):
    id = ada.new("Job")
    ada.api().comment(id, "Known from the start")
    first = "commit one; git slop review $SLOP_TICKET; await go"
    stage.agent(ada, f"if [ $n = 1 ]; then {first}; else commit two; fi")
    runner = stage.start(ada, "--until-idle", "--land")
    stage.waiting(id)
    grace.api().sync()
    grace.api().comment(id, "Use tabs")
    grace.api().sync()
    stage.release("go")
    finished(runner, 0)
    assert "Known from the start" in stage.prompt(id) and "> Use tabs" in stage.prompt(id, 2)
    assert (files(remote), failures(ada, id), stage.launches(id)) == (["one", "two"], [], 2)


def test_max_cost_delivers_finished_work_and_starts_no_more(stage, solo):
    solo.commit()
    for name in ("First", "Second", "Third"):
        solo.new(name)
    stage.agent(solo, f"commit; {COST}")
    out = solo.slop("run", "--max-cost", "1").out
    assert "2 review.\nAgents used 2,000 tokens, $1.50.\nThat reached --max-cost, with 1" in out
    assert solo.ready() == ["third"]


@pytest.mark.stress
def test_max_cost_stops_an_agent_that_goes_on_spending(stage, solo):
    solo.commit()
    id = solo.new("Job")
    stage.agent(solo, f"{COST}; hang")
    assert stage.run(solo, "--max-cost", "0.5") == ["handed_back"]
    assert (stage.running(id), failures(solo, id), solo.ready()) == (False, [], ["job"])


# Like Claude Code, it stops at its budget, and reports only then. `$1` becomes the budget.
CLAUDE = r"""
    while [ "$1" != --max-budget-usd ]; do shift; done; shift
    report() { printf '{"type":"result","total_cost_usd":%s,"usage":{"input_tokens":1}}\n' $1; }
"""


def test_lanes_share_max_cost(stage, solo):
    solo.commit()
    tickets = [solo.new("First"), solo.new("Second")]
    stage.program("claude", f"{CLAUDE} await go; report $1; exit 1")
    runner = stage.start(solo, "--provider", "claude", "--agents", "2", "--max-cost", "6")
    for id in tickets:
        stage.waiting(id)
    stage.release("go")
    assert "Agents used 2 tokens, $6.00" in finished(runner, 0).out
    assert [failures(solo, id) for id in tickets] == [[], []]


def test_an_agent_that_spends_its_share_gets_more_and_costs_no_retry(stage, solo):
    solo.commit()
    id = solo.new("Job")
    stage.program("claude", f"{CLAUDE} report $1; [ $n = 2 ] && commit")
    ran = solo.json("run", "--until-idle", "--provider=claude", "--agents=4", "--max-cost=8")
    assert (ran["tickets"][0]["outcome"], failures(solo, id)) == ("review", [])
    assert ran["usage"]["cost_usd"] == 2 + 4


def test_max_cost_is_refused_where_it_cannot_be_kept(stage, solo):
    solo.commit()
    first, _ = solo.new("First"), solo.new("Second")
    stage.agent(solo, "commit")
    assert "above 0" in solo.slop("run", "--max-cost", "nan", code=2).err
    refused = solo.slop("run", "--max-cost", "5", "--reviewer", "codex", code=2)
    assert "codex reports no cost" in refused.err and stage.launches(first) == 0
    assert "scripted reports no cost" in solo.slop("run", "--max-cost", "5", code=2).err
    assert (ticket(solo, first).state, solo.ready()) == ("review", ["second"])


def test_the_manuals_recipe_works_from_a_fresh_shallow_clone(stage, world, ada, remote):
    manual = (Path(__file__).parents[2] / "docs" / "fleets.md").read_text()
    recipe = re.search(r"## On CI runners.*?```sh\n(.*?)```", manual, re.DOTALL)[1]
    first = ada.new("First")
    second = ada.new("Second", blocked_by=[first])
    stage.agent(ada, "commit earlier")
    stage.run(ada)
    ada.api().approve(first, changes="More")
    ada.commit("Moves the base past the fork", {"newer": "2"})
    ada.git("push", "--quiet")
    stage.program("make", "true")
    stage.program(
        "claude",
        """
        if grep -q "to review the ticket" "$here/prompt"
        then git slop approve "$SLOP_TICKET"; else commit; fi
        echo '{"type": "result", "total_cost_usd": 0.5, "usage": {"input_tokens": 10}}'
        """,
    )
    (home := world.root / "ci").mkdir()
    env = {"REPOSITORY": remote.path.as_uri(), "HOME": str(home), "CI": "true"}

    out = world.at("ci").run("sh", "-ec", recipe, env=env).out

    assert "2 landed.\nAgents used 40 tokens, $2.00." in out
    assert "clone --depth 1" in recipe
    shutil.rmtree(home)
    ada.api().sync()
    assert files(remote) == sorted([first, second, "earlier", "newer"])
    to_review = stage.prompt(first, 4)  # After two agents and the check.
    assert "+++ b/earlier" in to_review and "b/newer" not in to_review
    assert [ticket(ada, id).state for id in (first, second)] == ["done", "done"]
