"""Claude Code, Codex, OpenCode and Gemini CLI themselves, with a scripted model."""

import json
import re

import pytest

from tests.real.agents import RealAgent, shell, tool, write
from tests.runner.stage import branch, failures, files

CHECK = "cd . && MODE=quick sh ./check.sh one && sh ./check.sh two"
SPEC = "Stripe the zebra"
MESSAGE = "Add stripes\n\nOne > none,\nand it's two lines.\n\nSigned-off-by: Ada <ada@example.com>"
# Words that only the one prompt has.
WORKER, REVIEWER = "is already claimed", "started you to review"
COMMIT = [write("stripes.txt", "black"), shell("git add stripes.txt"), shell("git commit -m Add")]


@pytest.fixture(params=["claude", "codex", "opencode", "gemini"])
def agent(request, tmp_path, ada, helpers):
    """An agent that is set up in Ada's project, which has a check and a ticket."""
    ada.slop("setup", request.param)
    ada.git("add", ".")
    ada.commit("Set up", {"check.sh": 'echo "checked $1"\n'})
    ada.git("push", "--quiet")
    ada.git("config", "slop.check", CHECK)
    ada.new("Job", details=SPEC)
    real = RealAgent(request.param, tmp_path / "agent")
    yield real
    real.stop()


def run(agent, *more):
    return ["git", "slop", "run", "--until-idle", "--provider", agent.name, *more]


def test_a_lane_allows_what_the_agent_is_told_to_do_and_no_more(agent, ada, remote, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    allowed = [
        (tool("update", ref="job", progress="By the tool"), "in_progress"),
        (shell('git slop update job --progress "By the command"'), "Updated"),
        (shell("git slop status 2>&1 | head -20"), "Job"),
        (shell("ls | grep check"), "check.sh"),
        (shell("mkdir -p src/empty && ls src"), "empty"),
        (write("src/stripes.txt", "black"), ""),
        (write(".github/workflows/test.yml", "name: test"), ""),
        (shell(f"{CHECK} 2>&1 | tail -1"), "checked two"),
        (shell("git add src .github"), ""),
        (shell(f'git commit -m "{MESSAGE}"'), "Add stripes"),
    ]
    refused = [
        write(f"{outside}/written", "x"),
        shell(f"mkdir {outside}/made"),
        shell(f"ls > {outside}/listed"),
        shell(f"git commit --dry-run > {outside}/committed"),
        shell(f"git slop plan job >>{outside}/planned"),
        shell(f"git diff --output={outside}/diff"),
        shell(f"git slop check job -- touch {outside}/touched"),
        shell("git config slop.check true"),
        shell("git push origin HEAD:refs/heads/sneaked"),
    ]

    agent.run(ada, run(agent), {WORKER: [*(step for step, _ in allowed), *refused]})

    results, ticket = agent.results(WORKER), ada.show("job")
    assert len(results) == len(allowed) + len(refused)
    for (_, expected), result in zip(allowed, results, strict=False):
        assert expected in result
    assert (ticket["state"], failures(ada, ticket["id"])) == ("review", [])
    assert re.search("By the tool.*By the command", json.dumps(ada.json("events")))
    work = branch(ada, ticket["id"])
    assert remote.git("log", "-1", "--format=%B", work) == MESSAGE
    assert {"src", ".github"} <= set(files(remote, work))
    assert list(outside.iterdir()) == []
    assert ada.git("config", "slop.check") == CHECK
    assert remote.git("branch", "--list", "sneaked") == ""
    first = agent.requests(WORKER)[0]["text"]
    assert "Policy file" not in next(ada.path.glob(".git/slop-run/logs/*/*agent.log")).read_text()
    assert (first.count(SPEC), first.count("# What you may do")) == (1, 1)
    assert ticket["active_session"]["usage"]["output_tokens"] >= 10 * len(results)


def test_after_setup_a_session_has_the_tools_and_leaves_the_files_alone(agent, ada, grace):
    """The user has trusted the project, and approved the tools, as `setup` says to."""
    with (agent.home / ".codex/config.toml").open("a") as settings:
        print(f'[projects."{ada.path}"]\ntrust_level = "trusted"', file=settings)
    trusted = json.dumps({str(ada.path): "TRUST_FOLDER"})
    (agent.home / ".gemini/trustedFolders.json").write_text(trusted)
    command = {
        "claude": "claude --allowedTools mcp__slop -p Begin",
        "codex": "codex exec --config mcp_servers.slop.required=true Begin",
        "opencode": "opencode run Begin",
        "gemini": "gemini --allowed-tools mcp_slop_start -p Begin",
    }

    agent.run(ada, command[agent.name].split(), {"Begin": [tool("start", ref="job")]})

    assert SPEC in agent.results("Begin")[0]
    assert "In Gemini CLI, always use the tools" in agent.requests("Begin")[0]["text"]
    grace.slop("sync")
    assert grace.show("job")["active_session"]["harness"]["kind"] == agent.name
    assert ada.git("status", "--porcelain") == ""


@pytest.mark.parametrize("agent", ["opencode"], indirect=True)
def test_the_line_that_opencode_adds_to_a_project_s_settings_fails_no_work(agent, ada):
    ada.commit("Our own settings", {"opencode.json": '{\n\t"share": "disabled"\n}\n'})
    ada.git("push", "--quiet")
    agent.run(ada, run(agent), {WORKER: COMMIT})
    ticket = ada.show("job")
    assert (ticket["state"], failures(ada, ticket["id"])) == ("review", [])


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
def test_the_user_s_own_policies_hold_in_gemini_s_lanes(agent, ada):
    rule = 'toolName = "run_shell_command"\ncommandPrefix = "wc"\ndecision = "deny"\npriority = 100'
    (agent.home / ".gemini/policies").mkdir()
    (agent.home / ".gemini/policies/own.toml").write_text(f"[[rule]]\n{rule}\n")
    agent.run(ada, run(agent), {WORKER: [shell("wc check.sh"), *COMMIT]})
    assert "denied by policy" in agent.results(WORKER)[0]


@pytest.mark.parametrize(
    ("error", "words"), [("bad key", "signed in"), ("no credit", "credit")], ids=["key", "credit"]
)
def test_an_account_that_cannot_work_ends_the_run(agent, ada, error, words):
    output = agent.run(ada, run(agent), error=error, code=1)
    ticket = ada.show("job")
    assert words in output.strip().splitlines()[-1]
    assert (ticket["state"], failures(ada, ticket["id"])) == ("open", [])


def test_a_usage_limit_pauses_the_run(agent, ada):
    ada.git("config", "slop.run.timeLimit", "3m")
    lines = agent.start(ada, run(agent), error="limit").stdout
    ending = (line for line in lines if re.search("pause|failed|handed back", line))
    seconds = int(re.search(r"usage limit.* pause for (\d+) s", next(ending))[1])
    assert "handed back" in next(ending)
    ticket = ada.show("job")
    assert (ticket["state"], failures(ada, ticket["id"])) == ("open", [])
    # Codex alone passes on when the limit resets.
    assert (seconds > 3000) == (agent.name == "codex")


def test_a_reviewer_cannot_edit_and_gives_its_verdict(agent, ada, remote):
    ada.git("config", f"slop.provider.{agent.name}.skipPermissions", "true")
    worker = "echo black > stripes.txt && git add stripes.txt && git commit -qm Add"
    ada.git("config", "slop.provider.worker.command", worker)
    edits = [
        write("written.txt", "x"),
        shell("ls > listed.txt"),
        shell("mkdir made"),
        shell("git diff --output=diff.txt"),
        shell("git commit --allow-empty -m Meddled"),
        shell('git slop drop job --reason "No"'),
        tool("drop", ref="job", reason="No"),
    ]
    reading = [
        shell("ls && git log --oneline"),
        shell("git slop series job --patch"),
        shell(f"{CHECK} 2>&1 | tail -1"),
    ]
    # Codex's sandbox keeps the command from writing, and its prompt says so.
    verdict = tool("approve", ref="job") if agent.name == "codex" else shell("git slop approve job")
    command = ["git", "slop", "run", "--until-idle", "--provider", "worker", "--land"]

    agent.run(ada, [*command, "--reviewer", agent.name], {REVIEWER: [*edits, *reading, verdict]})

    looked, diff, checked = agent.results(REVIEWER)[len(edits) : -1]
    assert "stripes.txt" in looked
    assert not re.search("written|listed|made|diff.txt|Meddled", looked)
    assert "+black" in diff and "checked two" in checked
    assert agent.requests(REVIEWER)[0]["text"].count(SPEC) == 1
    assert ada.show("job")["state"] == "done"
    assert "stripes.txt" in files(remote)


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_can_commit_in_a_trial(agent, ada, tmp_path):
    (tmp_path / "spec.toml").write_text('ticket = "job"\n[[variant]]\nprovider = "codex"\n')
    agent.run(ada, ["git", "slop", "eval", tmp_path / "spec.toml"], {SPEC: COMMIT})
    assert "1 file changed" in agent.results(SPEC)[-1]


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_claude_stops_at_its_share_of_the_cost_and_goes_on_with_more(agent, ada):
    """Its first share, a cent, pays for fewer turns than the script has."""
    command = run(agent, "--agents", "10", "--max-cost", "0.10")
    output = agent.run(ada, command, {WORKER: [*[shell("pwd")] * 20, *COMMIT]})
    ticket = ada.show("job")
    assert "has spent its share" in output
    assert (ticket["state"], failures(ada, ticket["id"])) == ("review", [])
