"""What a lane allows. tests/real shows that the agents themselves read it so."""

import json
import re
import tomllib
from dataclasses import replace

import pytest

from gitslop.runner.agents import prompts, providers
from gitslop.runner.agents.grants import Grant
from gitslop.runner.agents.providers import BUILT_IN
from gitslop.tracker.api import offers


def chosen(clone, name):
    return providers.chosen(clone.api().location.config, name, None)


def test_all_that_an_agent_is_told_of_is_allowed(solo):
    prompt = prompts.for_lane(solo.api(), solo.new("Job"), "main", ["1234abc"], "")
    told = set(re.findall(r"`git slop ([a-z]+)", prompt.replace("`git slop run` started", "")))
    tools = {name for name, offer in offers().items() if offer.tool}
    assert (told | tools) - set(Grant().operations) == {"approve"}


def test_a_reviewer_may_judge_but_not_work():
    commands = set(Grant(edits=False).commands)
    assert {"git slop approve", "git slop series", "git slop context", "git diff"} <= commands
    assert not {"git commit", "git restore", "mkdir", "git slop done", "git slop check"} & commands


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "antigravity"])
def test_a_reviewer_never_skips_permission_checks(name):
    reckless = replace(BUILT_IN[name], skip_permissions=True)
    assert reckless.as_reviewer().permissions == BUILT_IN[name].checked(Grant(edits=False))


def test_each_command_of_a_check_is_allowed():
    check = """(cd web && npm test 2>&1 | tee log); pytest -k 'a|b' -m "x;\\"y"\nmake"""
    parts = ["cd web", "npm test 2>&1", "tee log", """pytest -k 'a|b' -m "x;\\"y\"""", "make"]
    assert Grant(configured=[check]).configured_commands == parts


def test_opencode_is_denied_what_it_is_not_allowed():
    rules = json.loads(BUILT_IN["opencode"].command("", {}).env["OPENCODE_CONFIG_CONTENT"])
    bash = rules["permission"]["bash"]
    assert (next(iter(bash.items())), bash["git commit *"]) == (("*", "deny"), "allow")


def test_any_check_fits_in_gemini_s_policy():
    check = 'test "😀\\d" = x'
    policy = tomllib.loads(BUILT_IN["gemini"].checked(Grant(configured=[check])).policy)
    assert any(check in rule.get("commandPrefix", []) for rule in policy["rule"])


@pytest.mark.parametrize("setting", ["check", "provider.claude.allow", "provider.claude.command"])
def test_there_is_a_caution_only_if_agents_cannot_run_tests(solo, setting):
    assert "can't run tests" in chosen(solo, "claude").caution
    assert chosen(solo, "codex").caution is None
    solo.git("config", f"slop.{setting}", "make test")
    assert chosen(solo, "claude").caution is None
