"""Faults of the provider, told from what a model or a tool wrote."""

import json
import time
from datetime import datetime

import pytest

from gitslop.runner.agents.reports import AgentReport
from tests.runner.stage import failures

RETRY = {"type": "system", "subtype": "api_retry", "error_status": 401, "error": "unknown"}
PROGRESS = {"type": "assistant", "message": {"content": [{"text": "Too many requests: 429"}]}}
LOGGED = (
    'timestamp=1 level=ERROR message="stream error" small=false agent=build '
    'error.error="AI_APICallError: This request would exceed your account\'s rate limit."'
)


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        texts = (line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / "log").write_text("\n".join(texts))
        report = AgentReport(tmp_path / "log", [])
        report.read(to_the_end=True)
        return report

    return read


def failed(message):
    return {"type": "turn.failed", "error": {"message": message}}


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        (["I could not fix test_retry: the mock answers 429 Too Many Requests."], None),
        (["Usage limit reached is now shown to users", "Invalid API key handling is done"], None),
        (["API Error: 429 is what the mock says"], None),
        (["You've hit your usage limit", *["more of the file"] * 8], None),
        ([{"is_error": True, "permission_denials": ["echo rate limit exceeded"]}], None),
        ([RETRY, PROGRESS], None),
        ([LOGGED, {"type": "step_start"}], None),
        ([LOGGED.replace("small=false", "small=true")], None),
        ([LOGGED], "limit"),
        (["Claude AI usage limit reached|1798906332"], "limit"),
        ([failed("You exceeded your current quota, please check your plan and billing")], "limit"),
        ([failed("Too many requests"), {"usage": {"input_tokens": 1}}], "limit"),
        ([failed("Quota exceeded. Check your plan and billing details.")], "no_credit"),
        (["Credit balance is too low"], "no_credit"),
        (["Invalid API key · Fix external API key"], "signed_out"),
        ([failed("Missing environment variable: `OPENAI_API_KEY`.")], "signed_out"),
        ([RETRY], "signed_out"),
    ],
)
def test_only_the_provider_s_own_errors_are_faults(read, lines, fault):
    assert read(*lines).fault == fault


def test_the_last_error_is_the_provider_s_or_else_the_last_plain_line(read):
    assert read(failed("No such\nmodel"), "Goodbye").last_error == "No such model"
    assert read(failed("Overloaded"), PROGRESS, "Segfault").last_error == "Segfault"


def test_an_agent_is_stuck_only_if_its_retries_will_not_soon_succeed(read, monkeypatch):
    brief = RETRY | {"error_status": 429, "retry_delay_ms": 5000}
    assert not read(RETRY, RETRY, PROGRESS, RETRY).stuck
    assert not read(*[brief] * 5).stuck
    assert read(brief | {"retry_delay_ms": 3_600_000}).stuck
    asleep, later = read(LOGGED), time.time() + 100
    assert not asleep.stuck
    monkeypatch.setattr(time, "time", lambda: later)
    assert asleep.stuck


def test_a_reset_on_another_day_is_read(read):
    report = read(failed("You’ve hit your usage limit. Try again at Feb 3rd, 2031 1:04 PM."))
    assert report.resets_at == datetime(2031, 2, 3, 13, 5).timestamp()


def test_an_agent_that_keeps_retrying_a_bad_key_is_stopped(stage, ada):
    id = ada.new("Job")
    stage.agent(ada, f"for try in 1 2 3; do echo '{json.dumps(RETRY)}'; done; hang")
    assert "signed in" in ada.slop("run", "--until-idle", code=1).err
    assert (stage.running(id), failures(ada, id)) == (False, [])
