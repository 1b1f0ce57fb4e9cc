"""Agents that fail, hang, ask or run out, and tickets that change under them."""

import time

import pytest

from gitslop.model.text import limits
from gitslop.store.tree import layout
from gitslop.tracker.core import perform
from gitslop.tracker.tickets import questions
from tests.runner.stage import branch, failures, files, ticket, worktrees
from tests.support.helpers import eventually
from tests.support.world import finished


def answer(clone, id, text):
    clone.api().sync()
    (asked,) = ticket(clone, id).open_questions()
    questions.answer(clone.api(), asked["id"], text)
    return asked["question"]["text"]


def test_three_retries_then_a_question_and_the_answer_starts_a_new_round(stage, ada, grace):
    bad, good = ada.new("Bad", priority=0), ada.new("Good")
    stage.agent(ada, f"[ $SLOP_TICKET = {good} ] || [ $n = 6 ] && commit && exit; exit $((n % 2))")

    assert stage.run(ada) == ["gave_up", "review"]
    assert stage.launches(bad) == 4
    assert failures(ada, bad)[:2] == [
        "the agent exited with code 1 without a new commit",
        "the agent exited without a new commit",
    ]
    assert stage.run(ada) == []

    assert "4 attempts failed" in answer(grace, bad, "Use the side door")
    assert stage.run(ada) == ["review"]
    assert "Use the side door" in stage.prompt(bad, 5)


DECLARE = {
    "nothing": "true",
    "review": 'git slop review "$SLOP_TICKET"',
    "done": 'git slop done "$SLOP_TICKET" --outcome Shipped',
    "drop": 'git slop drop "$SLOP_TICKET" --reason Pointless',
}
ERROR = """echo '{"type": "error", "error": {"message": "Overloaded"}}' """


@pytest.mark.parametrize(
    ("declared", "end", "reason"),
    [
        ("nothing", "kill -9 $$", "exited with code 137 before it had finished"),
        ("nothing", ERROR, "exited on an error before it had finished"),
        ("nothing", 'echo "You\'ve hit your usage limit"', None),
        ("review", "exit 1", "exited with code 1 before it had finished"),
        ("review", "exit 75", None),
        ("done", "hang", "ran past the time limit of 4 s"),
        ("drop", "exit 75", None),
    ],
)
def test_an_agent_that_ends_badly_has_not_finished(stage, ada, remote, declared, end, reason):
    id = ada.new("Job")
    limit = {"run_timeLimit": "4s"} if end == "hang" else {}
    script = f"commit $n; [ $n = 2 ] && exit; {DECLARE[declared]}; {end}"
    stage.agent(ada, script, run_pause=0, **limit)
    assert stage.run(ada, "--land") == (["landed"] if reason else ["handed_back", "landed"])
    assert failures(ada, id) == ([f"the agent {reason}"] if reason else [])
    assert files(remote) == ["1", "2"]
    assert (ticket(ada, id).get("outcome"), ticket(ada, id).get("reason")) == (None, None)


def test_a_done_before_a_crash_never_releases_a_dependant(stage, ada):
    first = ada.new("First")
    second = ada.new("Second", blocked_by=[first])
    stage.agent(ada, f"[ $n = 1 ] || exit 0; {DECLARE['done']}; exit 1")
    assert stage.run(ada) == ["gave_up"]
    assert "done" not in [write.value for write in ticket(ada, first).history("state")]
    assert stage.launches(second) == 0


def test_an_agent_may_recover_from_an_error_and_speak_of_limits(stage, ada):
    ada.new("Job")
    stage.agent(ada, f"{ERROR}; commit; echo '{{}}'; echo 'Now handles: rate limit exceeded'")
    assert stage.run(ada) == ["review"]


def test_failures_are_counted_across_runners_and_back_off(stage, ada, grace):
    id = ada.new("Job")
    stage.agent(ada, "exit 1", run_backoff="1h")
    stage.agent(grace, "exit 1")
    runner = stage.start(ada)
    eventually(lambda: failures(ada, id))
    runner.terminate()
    finished(runner, 130)
    assert stage.launches(id) == 1
    assert stage.run(grace) == ["gave_up"]
    assert stage.launches(id) == 4


def test_the_time_limit_ends_an_agent_with_its_children(stage, ada):
    id = ada.new("Job")
    stage.agent(ada, 'commit "$n"; hang', run_timeLimit="1s")
    assert stage.run(ada) == ["gave_up"]
    assert failures(ada, id) == ["the agent ran past the time limit of 1 s"] * 4
    assert not any(stage.running(id, launch) for launch in (1, 2, 3, 4))


def test_children_that_outlive_the_agent_are_ended_even_if_they_ignore_sigterm(stage, ada):
    id = ada.new("Job")
    stage.agent(ada, """trap '' TERM; sleep 600 & echo $! > "$here/child"; commit""")
    assert stage.run(ada) == ["review"]
    eventually(lambda: not stage.running(id))


@pytest.mark.parametrize("then", ["exit 0", "hang", 'git slop stop "$SLOP_TICKET"'])
def test_a_question_frees_the_lane_and_the_answer_resumes_the_ticket(stage, ada, grace, then):
    asking, other = ada.new("Asking", priority=0), ada.new("Other")
    stage.agent(
        ada,
        f"""
        [ $SLOP_TICKET.$n = {asking}.1 ] || {{ commit; exit; }}
        echo half > half; git slop ask "$SLOP_TICKET" "Red or green?" --offline; {then}
        """,
    )
    assert stage.run(ada) == ["waiting", "review"]
    assert not stage.running(asking)
    assert answer(grace, asking, "Chartreuse") == "Red or green?"
    assert stage.run(ada) == ["review"]
    assert "Chartreuse" in stage.prompt(asking, 2)
    assert files(ada, branch(ada, asking)) == ["half", asking]
    assert failures(ada, asking) == failures(ada, other) == []


def test_an_agent_that_keeps_handing_its_ticket_back_runs_out_of_retries(stage, ada):
    id = ada.new("Job")
    stage.agent(ada, 'git slop stop "$SLOP_TICKET" --note "Too hard"')
    assert stage.run(ada) == ["gave_up"]
    assert failures(ada, id) == ["the agent stopped without finishing or asking"] * 4


def test_an_agent_may_split_its_ticket(stage, ada):
    id = ada.new("Big")
    stage.agent(ada, f"if [ $SLOP_TICKET = {id} ]; then git slop split {id} Part; else commit; fi")
    assert stage.run(ada, "--land") == ["waiting", "landed"]
    assert (ticket(ada, id).state, failures(ada, id)) == ("done", [])


def test_a_parent_with_commits_of_its_own_is_not_closed_by_its_children(stage, ada, remote):
    id = ada.new("Big")
    stage.agent(ada, f"commit; [ $SLOP_TICKET != {id} ] || git slop split {id} Part")
    assert stage.run(ada, "--land") == ["waiting", "landed"]
    assert ticket(ada, id).state == "open"
    assert id in files(remote, branch(ada, id)) and id not in files(remote)


@pytest.mark.parametrize("sign", ["exit 75", 'echo "You\'ve hit your usage limit" >&2'])
def test_a_usage_limit_costs_no_retry(stage, ada, sign):
    id = ada.new("Job")
    stage.agent(ada, f"if [ $n -lt 6 ]; then {sign}; else commit; fi", run_pause=0)
    assert stage.run(ada) == ["handed_back"] * 5 + ["review"]
    assert failures(ada, id) == []


def test_a_ticket_that_speaks_of_a_limit_is_not_one(stage, ada):
    ada.new("Job", details="Show: You've hit your usage limit")
    stage.agent(ada, 'grep "usage limit" "$here/prompt"; exit 1', run_pause=0)
    assert stage.run(ada) == ["gave_up"]


def test_a_usage_limit_pauses_every_launch(stage, ada):
    first, second = ada.new("First"), ada.new("Second")
    stage.agent(ada, "exit 75", run_pause="1h")
    runner = stage.start(ada, "--until-idle")
    eventually(lambda: ticket(ada, first).notes())
    time.sleep(1)
    runner.terminate()
    assert "launches pause for 1800 s" in finished(runner, 130).out
    assert (stage.launches(first), stage.launches(second)) == (1, 0)
    assert ada.ready() == ["first", "second"]


def test_an_agent_that_is_signed_out_ends_the_run_and_spares_the_tickets(stage, ada):
    first, second = ada.new("First"), ada.new("Second")
    stage.agent(ada, "echo 'Invalid API key. Please run /login'; exit 1")
    assert "isn't signed in" in ada.slop("run", code=1).err
    assert (failures(ada, first), stage.launches(second)) == ([], 0)
    assert ada.ready() == ["first", "second"]


TAKINGS = {
    "stopped": lambda api, id: (api.update(id, owner="Grace"), api.stop(id)),
    "dropped": lambda api, id: api.drop(id, reason="No longer wanted"),
    "taken over": lambda api, id: api.start(id, takeover=True),
    "finished": lambda api, id: api.done(id),
}


@pytest.mark.parametrize("how", TAKINGS)
def test_an_agent_whose_ticket_is_taken_away_is_stopped(stage, ada, grace, how):
    id = ada.new("Job")
    stage.agent(ada, "echo precious > draft; hang")
    runner = stage.start(ada, "--until-idle")
    stage.waiting(id)
    grace.api().sync()
    TAKINGS[how](grace.api(), id)
    state = ticket(grace, id).state

    assert f"was {how} by Grace" in finished(runner, 0).out
    assert not stage.running(id)
    assert (ticket(ada, id).state, failures(ada, id), stage.launches(id)) == (state, [], 1)
    assert [(path / "draft").read_text() for path in worktrees(ada)] == ["precious\n"]


def test_an_agent_has_its_grace_and_what_it_then_commits_goes_nowhere(stage, ada, remote):
    id = ada.new("Job")
    stage.agent(ada, "await go; commit work", run_grace="1h")
    runner = stage.start(ada, "--until-idle", "--land")
    stage.waiting(id)
    ada.api().drop(id, reason="No")
    time.sleep(1.2)
    assert stage.running(id)
    stage.release("go")
    finished(runner, 0)
    assert (files(remote), files(ada, branch(ada, id))) == ([], ["work"])


def test_a_spec_rewritten_by_someone_else_restarts_the_agent(stage, ada):
    id = ada.new("Job", details="Paint it red")
    stage.agent(
        ada,
        """[ $n = 1 ] && hang; git slop update "$SLOP_TICKET" --summary Mine; sleep 0.8; commit""",
    )
    runner = stage.start(ada, "--until-idle")
    stage.waiting(id)
    ada.api().update(id, details="Paint it blue")
    finished(runner, 0)
    assert "Paint it blue" in stage.prompt(id, 2) and not stage.running(id)
    assert (stage.launches(id), failures(ada, id), ticket(ada, id).state) == (2, [], "review")


def test_an_outage_is_waited_out(stage, ada, remote):
    id, away = ada.new("Job"), remote.path.with_name("away")
    stage.agent(ada, "await go; commit")
    runner = stage.start(ada, "--until-idle")
    stage.waiting(id)
    remote.path.rename(away)
    stage.release("go")
    assert any(b"can't reach the remote" in line for line in runner.stdout)
    away.rename(remote.path)
    finished(runner, 0)
    assert (ticket(ada, id).state, failures(ada, id), remote.tip()) == ("review", [], ada.tip())


def test_a_ticket_whose_log_is_full_is_set_aside(stage, ada, remote):
    full, other = ada.new("Full", priority=0), ada.new("Other")
    size = len(ada.git("show", f"refs/slop/main:{layout.log_path(full)}"))
    note = {"note": "x" * limits.MIB}
    perform.write(ada.api(), lambda w: [w.record(full, "ticket.noted", note) for _ in range(7)])
    (stage.folder / "note").write_text("x" * (limits.MIB - size - 3000))
    fill = f'git slop update {full} --progress - < "{stage.folder}/note"'
    stage.agent(ada, f"commit; [ $SLOP_TICKET = {other} ] || {fill}", check="true")

    assert stage.run(ada, "--land") == ["handed_back", "landed"]

    assert ticket(ada, full).state == "draft"
    assert "log is full" in ticket(ada, full).notes()[-1]["note"]
    assert files(remote, branch(ada, full)) == [full]
    ada.api().undraft(full)
    assert (stage.run(ada), stage.launches(full)) == (["handed_back"], 1)


def test_the_worktree_and_the_logs_may_be_deleted_under_an_agent(stage, ada, remote):
    id = ada.new("Job")
    logs = ada.path / ".git/slop-run/logs"
    stage.agent(ada, f'commit $n; [ $n = 2 ] || rm -rf "$PWD" "{logs}"')
    assert stage.run(ada, "--land") == ["landed"]
    assert (failures(ada, id), files(remote)) == (["the worktree was deleted"], ["1", "2"])
