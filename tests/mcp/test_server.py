"""A server takes a second to start, so each test covers several related behaviours."""

import json
import shutil
import signal
import subprocess

from gitslop.cli import command
from gitslop.mcp import bounds
from gitslop.tracker.tickets import memory
from tests.support.helpers import eventually
from tests.support.looking import create, record
from tests.support.mcp_client import connected, succeeded
from tests.support.world import finished

READS = {"instructions", "ready", "list", "search", "show", "context", "questions", "status"}
READS |= {"memories", "series"}
WRITES = {"new", "split", "apply", "update", "start", "plan", "scratch", "ask", "answer"} | {
    *("remember", "stop", "review", "done", "drop", "sync", "comment", "approve", "undo")
}

OWN_ARGUMENTS = {"apply": {"tickets"}, "update": {"clear", "clear_meta"}}
OWN_ARGUMENTS |= {"scratch": {"clear"}, "series": {"page"}, "start": {"offline"}}


def slugs(rows):
    return [row["slug"] for row in rows]


def test_the_tools_mirror_the_commands_and_are_cheap(solo):
    with connected(solo) as agent:
        tools = agent.tools()
    assert set(tools) == READS | WRITES
    assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == READS
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools.values()]
    assert len(json.dumps(listed)) <= 14_000
    assert tools["new"].input_schema["required"] == ["name"]
    assert tools["show"].input_schema["required"] == ["ref"]
    assert (
        "blocked_by" in tools["apply"].input_schema["properties"]["tickets"]["items"]["properties"]
    )
    for name, tool in tools.items():
        flags = {*command.load(name).parameters}
        own = {"ref"} if "refs" in flags else set()
        own |= OWN_ARGUMENTS.get(name, set())
        assert tool.input_schema["properties"].keys() - flags == own, name


def test_a_ticket_goes_from_filing_to_done(ada, grace):
    with connected(ada, name="claude-code", env={"CLAUDE_CODE_SESSION_ID": "c-1"}) as agent:
        assert "House rules" in agent("instructions")["text"]
        graph = [
            {"slug": "parse", "name": "Parse dates", "acceptance": ["ISO 8601"]},
            {"slug": "ship", "name": "Ship", "blocked_by": ["parse"]},
        ]
        assert slugs(agent("apply", tickets=graph)["created"]) == ["parse", "ship"]
        assert slugs(agent("ready")["ready"]) == ["parse"]
        agent("remember", key="style", text="Tabs, never")
        started = agent("start", next=True)
        assert started["session"]["confirmed"]
        assert started["session"]["actor"] == {"name": "Ada", "kind": "agent"}
        assert started["session"]["harness"] == {"kind": "claude", "session_id": "c-1"}
        assert "ISO 8601" in started["context"] and "Tabs, never" in started["context"]
        assert "already claimed" in grace.slop("start", "parse", code=6).err

        agent("plan", ref="parse", steps=["Read", "Write"])
        assert agent("plan", ref="parse", check=[1])["plan"]["steps"][0]["checked"]
        agent("scratch", ref="parse", text="Leap years")
        agent("update", ref="parse", progress="Halfway", next="Zones")
        found = agent("new", name="Old bug", discovered_from=["parse"], label="bug")
        assert found["labels"] == ["bug"]
        assert len(agent("split", ref="old-bug", names=["Find", "Fix"])["children"]) == 2
        agent("drop", ref="fix", reason="Gone")
        question = agent("ask", ref="parse", text="Which zone?", options=["UTC", "Local"])
        agent("stop", ref="parse", note="Waiting for the zone")
        assert agent("questions")["groups"][0]["questions"][0]["text"] == "Which zone?"
        agent("answer", id=question["question"]["id"], option=1, why="Servers")

        agent("start", ref="parse")
        pack = agent("context")["text"]
        assert all(text in pack for text in ("Leap years", "Waiting for the zone", "UTC", "Zones"))
        head = ada.commit()
        agent("review", ref="parse", mr="https://example.com/pull/1")
        printed = ada.json("show", "parse")
        del printed["ticket"]["latest_note"], printed["ticket"]["spec"]["summary"]
        assert agent("show", ref="parse") == printed
        assert ada.show("parse")["review"]["head"] == head
        done = agent("done", ref="parse", outcome="Parses")
        assert "warnings" not in done and done["unblocked"] == [ada.show("ship")["id"]]
        assert slugs(agent("search", words="halfway")["results"]) == ["parse"]
        assert slugs(agent("list", states=["dropped"])["tickets"]) == ["fix"]
        agent("new", name="Later")
        assert agent("sync") == {"received": 0, "published": 1}
        assert agent("status")["counts"]["done"] == 1
    grace.api().sync()
    assert grace.show("parse")["resolution"] == "Parses"


def test_refusals_and_warnings_reach_the_agent_and_the_server_lives_on(solo):
    first = solo.new("First")
    solo.new("Second", blocked_by=[first])
    (solo.path / "notes.txt").write_text("private")
    with connected(solo, mode="legacy") as agent:
        for tool, ref, code in (("stop", "first", 6), ("show", "nothing", 4)):
            printed = solo.slop(tool, ref, code=code).err
            assert f"error: {agent.refused(tool, ref=ref)}\n" == printed
        assert "name is missing" in agent.refused("new")
        assert "priority is 'soon'" in agent.refused("new", name="A", priority="soon")
        assert "labels.0 should be" in agent.refused("new", name="A", labels={"a": 1})
        assert "limit" in agent.refused("list", limit=-1)
        assert "'blocker'" in agent.refused("apply", tickets=[{"name": "A", "blocker": "b"}])
        assert "no tool 'check'" in agent.refused("check", ref="first", command=["true"])
        assert "no field 'details_file'" in agent.refused("new", name="A", details_file="notes.txt")
        assert "no field 'file'" in agent.refused("apply", file="notes.txt")
        agent("update", ref="first", details="-", summary="notes.txt", owner=None)
        assert solo.show("first")["spec"]["details_md"] == "-"
        assert "starting it anyway" in agent("start", ref="second")["warnings"][0]
        assert agent("list")["total"] == 2


def test_it_sees_what_happened_meanwhile(world, remote, grace):
    late = world.clone(remote, "late", init=False)
    with connected(late, "--as", "Bot") as agent:
        assert "git slop init" in agent.refused("ready")
        late.slop("init", "--yes", "--no-hooks")
        assert agent("status")["remote"] == "origin"
        late.slop("new", "From the command line")
        grace.new("From afar")
        grace.api().sync()
        late.git("fetch")
        assert agent("ready")["total"] == 2
        late.git("remote", "rename", "origin", "hub")
        assert agent("status")["remote"] == "hub"
        shutil.rmtree(late.path / ".git/slop")
        late.slop("new", "After the caches went")
        late.git("gc", "--quiet", "--prune=now")
        assert agent("ready")["total"] == 3
        (late.path / ".git/slop/index.sqlite").write_bytes(b"damaged" * 1000)
        late.git("config", "--global", "user.email", "new@example.com")
        session = agent("start", next=True)["session"]
        assert late.git("log", "-1", "--format=%ae", "refs/slop/main") == "new@example.com"
        assert len(late.ready()) == agent("ready")["total"] == 2
        assert (session["actor"]["name"], session["harness"]["kind"]) == ("Bot", "mcp")


def test_parallel_calls_lose_nothing_and_one_start_wins(ada):
    ada.new("Wanted")
    with connected(ada) as agent:
        news = [agent.begin("new", name="Same name") for _ in range(20)]
        notes = [agent.begin("update", ref="wanted", progress=str(n)) for n in range(10)]
        reads = [agent.begin(tool) for tool in ("ready", "status", "list") * 5]
        searches = [agent.begin("search", words="wanted") for _ in range(5)]
        starts = [agent.begin("start", ref="wanted") for _ in range(5)]
        assert len({succeeded(call)["slug"] for call in news}) == 20
        assert [succeeded(call)["total"] for call in searches] == [1] * 5
        for call in notes + reads:
            succeeded(call)
        assert sorted(call.result().is_error for call in starts) == [False] + [True] * 4
    assert ada.show("wanted")["note_count"] == 10


def test_a_slow_remote_stalls_neither_reads_nor_local_writes(ada, remote):
    ada.new("Task")
    arrived, gate = remote.path / "arrived", remote.path / "gate"
    hook = remote.path / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\ntouch arrived\nuntil [ -e gate ]; do sleep 0.05; done\n")
    hook.chmod(0o755)
    ada.git("config", "slop.timeout", "250")
    with connected(ada) as agent:
        try:
            waiting = [agent.begin("start", ref="task")]
            eventually(arrived.exists)
            # More calls than the SDK has threads for its own pipes.
            waiting += [agent.begin("drop", ref="nothing", reason="x") for _ in range(45)]
            agent("new", name="Meanwhile")
            assert slugs(agent("ready")["ready"]) == ["task", "meanwhile"]
            assert not waiting[0].done()
        finally:
            gate.touch()
        assert succeeded(waiting[0])["session"]["confirmed"]
        assert all(call.result().is_error for call in waiting[1:])


def test_results_are_bounded_and_state_their_totals(solo):
    big = solo.new("Big", details="x" * 1_000_000, meta={f"key{n}": n for n in range(5000)})
    solo.api().split(big, [f"Part {number}" for number in range(400)])
    memory.scratch(solo.api(), big, "y" * 500_000)
    with connected(solo) as agent:
        page, everything = agent("list"), agent("list", limit=0)
        shown, small = agent("show", ref="big"), agent("ready", budget=1000)
        others = [agent(tool, ref="big") for tool in ("scratch", "context", "start")]
    assert (len(page["tickets"]), page["total"], page["elided"]) == (50, 401, [])
    kept = len(everything["tickets"])
    assert everything["total"] == 401 and f"the first {kept} entries" in everything["elided"][0]
    assert "details_md" in shown["elided"][0] and "of 1000000" in shown["elided"][0]
    assert len(bounds.as_json(small)) <= 1000 and small["ready"] and small["total"] == 400
    for result in (everything, shown, *others):
        assert len(bounds.as_json(result)) <= bounds.CHARACTERS


def test_agents_that_share_a_worktree_keep_their_own_sessions(solo):
    for name in ("One", "Two", "Three"):
        solo.new(name)
    with connected(solo) as second:
        with connected(solo) as first:
            first("start", ref="one")
            assert "no ticket is being worked on" in second.refused("context")
            assert "from this worktree" not in second.refused("start", ref="one")
            # Tidying up after a hand-off leaves the other agent's session to the git hooks.
            second("drop", ref=second("new", name="Spare")["id"], reason="Unwanted")
            assert solo.json("context")["ticket"]["slug"] == "one"
            second("start", ref="two")
            assert [each("context")["ticket"]["slug"] for each in (first, second)] == ["one", "two"]

            second("start", ref="one", takeover=True)
            assert "taken over" in first.refused("done", ref="one")
            assert "warnings" not in first("start", ref="one", takeover=True)

            # One agent may move between the tools and the command line.
            assert solo.slop("stop", "one").err == ""
            solo.slop("start", "one")
            assert "warnings" not in first("stop", ref="one")
            first("start", ref="three")
            assert "in the hands of" in first("stop", ref="two")["warnings"][0]
        assert second("context")["ticket"]["slug"] == "three"


def test_codex_is_known_by_its_calls_and_each_thread_is_an_agent(solo):
    solo.new("Task")
    one, other = {"threadId": "th-1"}, {"threadId": "th-2"}
    with connected(solo, name="codex-mcp-client", env={"CLAUDECODE": "1"}, mode="legacy") as agent:
        harness = agent("start", ref="task", _meta=one)["session"]["harness"]
        assert harness == {"kind": "codex", "session_id": "th-1"}
        assert agent("context", _meta=one)["ticket"]["slug"] == "task"
        assert "no ticket is being worked on" in agent.refused("context", _meta=other)


def test_only_protocol_reaches_stdout_and_a_killed_server_gives_up_its_sessions(ada):
    ada.new("Task")
    hook = ada.path / ".git/hooks/reference-transaction"
    hook.write_text("#!/bin/sh\necho noise\n")
    hook.chmod(0o755)
    client = {"name": "raw", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    call = {"name": "start", "arguments": {"ref": "task"}}
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        "not JSON",
        json.dumps({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ]
    server = ada.spawn("mcp", stdin=subprocess.PIPE)
    try:
        server.stdin.write("\n".join([*lines, ""]).encode())
        server.stdin.flush()
        reply = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
        server.send_signal(signal.SIGINT)
        server.wait(timeout=60)
    finally:
        server.kill()
    assert finished(server).out == "" and not reply["result"]["isError"]
    with connected(ada) as agent:
        assert agent("context")["ticket"]["slug"] == "task"
    assert finished(ada.spawn("mcp"), code=0).out == ""


def test_a_number_that_json_lacks_comes_back_as_null(solo):
    check = {"command": "make", "exit_code": 0, "seconds": float("nan"), "commit": "a" * 40}
    create(solo, job={})
    record(solo, [("job", {"check": check})])
    with connected(solo) as agent:
        assert agent("show", ref="job")["ticket"]["checks"][0]["seconds"] is None
