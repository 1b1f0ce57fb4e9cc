import json
import re
import shlex

import pytest

from gitslop.cli import app
from gitslop.onboarding import session_start
from gitslop.onboarding.agents import AGENTS
from gitslop.tracker import api
from gitslop.tracker.views.agents.instructions import LOOPS
from tests.support.landing import work


def assert_commands_parse(text):
    shown = re.findall(r"`git slop ([^`]+)`", text)
    assert shown
    for line in shown:
        name, *arguments = shlex.split(line)
        app.parser_of(name).make_context(name, arguments)


@pytest.mark.parametrize("role", LOOPS)
def test_every_command_shown_exists_with_those_flags(solo, role):
    text = solo.slop("instructions", "--role", role).out
    # A flag that is mentioned alone belongs to the command before it.
    assert_commands_parse(re.sub(r"`, with `(--)", r" \1", text))
    assert 400 <= len(text.split()) <= 750
    assert "`git slop sync` sends everything now" in text
    assert ("push your branch unless" in text) == (role == "dev")


@pytest.mark.parametrize("role", LOOPS)
def test_every_command_named_is_a_tool_unless_it_is_said_to_need_a_shell(solo, role):
    named = set(re.findall(r"`git slop (\w+)", solo.api().instructions(role).text))
    tools = {name for name, offer in api.offers().items() if offer.tool}
    assert named - tools == {"help", *{"lead": ["graph"], "reviewer": ["check"]}.get(role, [])}


def test_so_does_every_command_in_the_files_that_setup_writes():
    texts = {part.added("") for agent in AGENTS.values() for part in agent.parts}
    assert_commands_parse("".join(texts).replace("`git slop setup`", ""))


def test_the_project_memory_and_the_teams_words_for_the_role_are_included(solo):
    for key, text in {"tests": "Run make", "role:lead": "Think big", "role:qa": "Break it"}.items():
        solo.slop("remember", key, text)
    dev, lead, qa = (solo.json("instructions", "--role", r)["text"] for r in ("dev", "lead", "qa"))
    assert "tests: Run make" in dev and "Think big" not in dev and "Break it" not in dev
    assert "tests: Run make" in lead and "Think big" in lead and "Break it" not in lead
    assert "Break it" in qa and LOOPS["dev"] in qa
    assert "dev, lead, reviewer, qa" in solo.slop("instructions", "--role", "boss", code=2).err


def test_a_huge_memory_is_left_out_and_counted(solo):
    solo.slop("remember", "essay", "x" * 100_000)
    solo.slop("remember", "short", "Kept")
    text = solo.slop("instructions").out
    assert len(text) < 10_000 and "Kept" in text and "1 of 2 left out" in text


def briefing(clone, session="any", **options):
    given = json.dumps({"session_id": session, "source": "compact"})
    reply = clone.slop("instructions", "--session-start", input=given, **options).json
    assert reply["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    return reply["hookSpecificOutput"]["additionalContext"]


def as_claude(session):
    return {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": session}


def test_the_hook_restores_each_agents_own_ticket(solo):
    assert "No git slop ticket" in briefing(solo)
    solo.new("One", details="Mine " * 10_000)
    solo.new("Two", details="Theirs")
    solo.slop("start", "one", env=as_claude("a"))
    solo.slop("update", "one", "--next", "Fix the lexer")
    mine = briefing(solo, "a")
    assert mine.startswith("You started") and "Fix the lexer" in mine and len(mine) < 10_000
    assert "may be another agent's" in briefing(solo, "b") and "Mine" in briefing(solo, "b")
    session = solo.json("start", "two", env=as_claude("b"))["session"]["id"]
    assert "Theirs" in briefing(solo, "b") and "Theirs" not in briefing(solo, "a")
    assert "Theirs" in briefing(solo, env={"SLOP_SESSION": session})
    assert briefing(solo, "c").startswith("2 git slop tickets")


def test_the_hook_begins_with_changes_that_were_requested_in_another_clone(ada, grace):
    job = work(ada)
    assert "requested" not in session_start.briefing(ada.api(), None)
    grace.api().sync()
    grace.api().approve(job.id, changes="Name it better. " * 1000)
    ada.api().start(ada.new("Other", details="Long " * 5000))
    ada.git("switch", "--quiet", job.branch)
    text = session_start.briefing(ada.api(), None)
    assert text.startswith("Changes were requested") and len(text) < 8000
    assert text.index("Name it better") < text.index("git slop start t-") < text.index("Long")
    assert "requested" not in session_start.briefing(grace.api(), None)
    grace.api().start(job.id)
    ada.api().sync()
    assert "requested" not in session_start.briefing(ada.api(), None)


def test_a_fresh_clone_is_told_of_the_remotes_tracker(world, remote, ada):
    fresh = world.clone(remote, "fresh", init=False)
    notice = "the remote origin has a tracker, which this clone hasn't joined; run `git slop init`"
    assert notice in briefing(fresh) and notice in fresh.slop("ready", code=4).err
    assert "origin may have one" in fresh.slop("ready", "--offline", code=4).err
    fresh.git("remote", "rename", "origin", "upstream")
    fresh.git("remote", "add", "origin", world.remote("fork.git").path)
    assert "`git slop init --remote upstream`" in fresh.slop("new", "Task", code=4).err
    fresh.git("remote", "remove", "upstream")
    assert "no tracker in this repository" in fresh.slop("ready", code=4).err


def test_the_hook_never_stops_a_session(world):
    assert "git slop init" in briefing(world.repository())
    assert "git repository" in briefing(world.at())
    assert world.at("solo").slop("instructions", "--session-start", input="[").json


@pytest.mark.parametrize(
    ("env", "harness"),
    [
        ({}, None),
        ({"CLAUDECODE": "0"}, None),
        (as_claude("c-1"), ("claude", "c-1")),
        (as_claude("/not/an id"), ("claude", None)),
        ({"CODEX_THREAD_ID": "th-1"}, ("codex", "th-1")),
        ({"CODEX_THREAD_ID": "th-1", **as_claude("c-1")}, ("codex", "th-1")),
        ({"OPENCODE": "1"}, ("opencode", None)),
        ({"OPENCODE": "1", "OPENCODE_SESSION_ID": "ses_1"}, ("opencode", "ses_1")),
        ({"GEMINI_CLI": "1"}, ("gemini", None)),
        ({"ANTIGRAVITY_CONVERSATION_ID": "a-1"}, ("antigravity", "a-1")),
    ],
)
def test_a_session_records_its_harness(solo, env, harness):
    solo.slop("start", solo.new("Task"), env=env)
    session = solo.show("task")["active_session"]
    assert session["harness"] == (harness and {"kind": harness[0], "session_id": harness[1]})
    assert session["actor"]["kind"] == ("agent" if harness else "human")
