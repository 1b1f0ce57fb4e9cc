"""The built-in providers, played by scripts that print what the real ones are documented to."""

import json
import shlex
import sys

import pytest

from gitslop.runner.agents.providers import BUILT_IN
from gitslop.runner.agents.reports import AgentReport
from tests.runner.stage import branch

STEP = {"cost": 0.25, "tokens": {"input": 5, "output": 3, "reasoning": 2, "cache": {"read": 45}}}
CLAUDE = {"inputTokens": 5, "cacheReadInputTokens": 40, "cacheCreationInputTokens": 5}
OUTPUT = {
    "claude": [
        {"type": "assistant", "message": {"usage": {"input_tokens": 7, "output_tokens": 1}}},
        {
            "type": "result",
            "total_cost_usd": 0.5,
            "usage": {"input_tokens": 1, "output_tokens": 1},
            "modelUsage": {name: CLAUDE | {"outputTokens": 5} for name in ("big", "small")},
        },
    ],
    "codex": [
        {
            "type": "turn.completed",
            "usage": {"input_tokens": 100, "cached_input_tokens": 80, "output_tokens": 10},
        }
    ],
    "opencode": [{"type": "step_finish", "part": STEP}] * 2,
    "gemini": [{"type": "result", "stats": {"input_tokens": 100, "output_tokens": 10}}],
    "antigravity": [{"usage": {"input_tokens": 100, "output_tokens": 6, "thinking_tokens": 4}}],
    "std_slop": [],
}
FILL_DATABASE = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[sys.argv.index("--prompt_db") + 1])
db.executescript("CREATE TABLE usage (prompt_tokens, completion_tokens);"
                 "INSERT INTO usage VALUES (60, 4), (40, 6)")
"""
RECKLESS = ("dangerously", "yolo", "--auto\n", "bypass")


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_gets_its_prompt_and_model_and_has_its_usage_recorded(stage, ada, name):
    id = ada.new("Job", details="Say {model} and $(touch pwned)")
    lines = [f"echo {shlex.quote(json.dumps(event))}" for event in OUTPUT[name]]
    if name == "std_slop":
        lines.append('printf %s "$FLAGS_prompt" > "$here/prompt"')
        lines.append(f'{shlex.join([sys.executable, "-c", FILL_DATABASE])} "$@"')
    stage.program(BUILT_IN[name].headless[0], "\n".join([*lines, "commit"]))
    ada.git("config", f"slop.provider.{name}.model", "general")
    ada.git("config", f"slop.provider.{name}.devModel", "quick")

    assert stage.run(ada, "--provider", name) == ["review"]

    arguments, session = stage.read(id, 1, "arguments"), ada.show(id)["active_session"]
    assert "Say {model} and $(touch pwned)" in stage.prompt(id)
    assert "pwned" not in arguments
    assert "--model\nquick\n" in arguments
    assert not any(flag in arguments for flag in RECKLESS)
    assert session["harness"]["kind"] == name
    assert (session["usage"]["input_tokens"], session["usage"]["output_tokens"]) == (100, 10)
    assert session["usage"].get("cost_usd") == (0.5 if name in ("claude", "opencode") else None)
    assert branch(ada, id).startswith("slop/staging/") == (name == "std_slop")
    if name == "codex":
        opened = [line for line in arguments.splitlines() if line.startswith("/")]
        assert str(ada.path / ".git" / "objects") in opened
        assert str(ada.path / ".git") not in opened


def test_permission_checks_are_skipped_only_by_a_clear_yes(ada):
    def command():
        return ada.json("run", "--dry-run", "--provider", "claude")["command"]

    ada.git("config", "slop.check", "make test")
    ada.git("config", "slop.provider.claude.allow", "npm ci")
    ada.git("config", "slop.provider.claude.skipPermissions", "flase")
    careful = shlex.split(command())
    assert {"Bash(git commit *)", "Bash(make test *)", "Bash(npm ci *)"} <= set(careful)
    assert not {"Bash(git *)", "Bash(git slop *)", "--dangerously-skip-permissions"} & set(careful)
    ada.git("config", "slop.provider.claude.skipPermissions", "true")
    assert "--dangerously-skip-permissions" in command()


def test_a_prompt_is_made_to_fit_a_variable():
    value = BUILT_IN["std_slop"].command("\0" + "é" * 200_000, {}).env["FLAGS_prompt"]
    assert len(value.encode()) < 128 * 1024 and "\0" not in value


def report(tmp_path, text, provider="claude"):
    (tmp_path / "log").write_text(text)
    found = AgentReport(tmp_path / "log", BUILT_IN[provider].meters)
    found.read(to_the_end=True)
    return found


@pytest.mark.parametrize(
    ("event", "limited"),
    [
        ({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"}}, True),
        ({"type": "rate_limit_event", "rate_limit_info": {"status": "allowed"}}, False),
        ({"type": "result", "is_error": True, "result": "You've hit your limit"}, True),
        ({"type": "turn.failed", "error": {"message": "You've hit your usage limit."}}, True),
        ({"type": "error", "error": {"type": "provider.quota", "status": 429}}, True),
        ({"type": "result", "result": "I added a usage limit to the API"}, False),
        ({"type": "tool_result", "error": {"message": "Too many requests"}}, False),
    ],
)
def test_a_usage_limit_is_told_from_talk_of_one(tmp_path, event, limited):
    assert report(tmp_path, json.dumps(event)).fault == ("limit" if limited else None)


def test_usage_is_read_from_an_indented_document_among_other_lines(tmp_path):
    stats = {"models": {"m": {"tokens": {"prompt": 9, "candidates": 2}}}}
    document = json.dumps({"response": "Added a usage limit", "stats": stats}, indent=2)
    found = report(tmp_path, f"Loading\n{document}\n", "gemini")
    assert found.usage == {"input_tokens": 9, "output_tokens": 2}
    assert (found.last_line, found.fault) == ("Added a usage limit", None)


def test_nonsense_in_the_output_is_not_usage(tmp_path):
    amounts = ("NaN", "1e999", "-5", '"7"', "9" * 400, "[1]")
    lines = [f'{{"type": "turn.completed", "usage": {{"input_tokens": {a}}}}}' for a in amounts]
    assert report(tmp_path, "\n".join([*lines, '{"a":' * 9999, "{", "}"]), "codex").usage == {}
