import json
import os
import tomllib

import pytest

from gitslop.formats import jsonc

AGENTS = ["claude", "codex", "opencode", "gemini"]
SERVER = {"command": "git", "args": ["slop", "mcp"]}
HOOK = {"hooks": [{"type": "command", "command": "git slop instructions --session-start"}]}
THEIR_HOOKS = '"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}'
THEIRS = {
    ".mcp.json": '{\n    "mcpServers": {\n        "docs": {"url": "https://x/y"}\n    }\n}\n',
    ".claude/settings.json": f"{{{THEIR_HOOKS}}}",
    ".codex/config.toml": 'model = "m"  # why\n\n[mcp_servers.docs]\ncommand = "d"\n# End\n',
    ".codex/hooks.json": f"{{\n  {THEIR_HOOKS}\n}}\n",
    "opencode.jsonc": '// Ours\n{\n\t"theme": "é", /* dark */\n\t"mcp": {\n\t\t// none\n\t},\n}\n',
    ".gemini/settings.json": '{\n  "ui": {"theme": "x"} // why\n}\n',
    "CLAUDE.md": "# Rules\n\nBe kind.\n",
    "AGENTS.md": "No last newline",
    "GEMINI.md": "Blank lines follow.\n\n\n",
}


def write(clone, files):
    for name, text in files.items():
        (clone.path / name).parent.mkdir(parents=True, exist_ok=True)
        (clone.path / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def read(clone, name):
    return (clone.path / name).read_text("utf-8-sig")


def snapshot(clone):
    paths = (path for path in clone.path.rglob("*") if ".git" not in path.parts)
    return {
        path.relative_to(clone.path).as_posix(): path.is_file() and path.read_bytes()
        for path in paths
    }


def commit_all(clone):
    clone.git("add", "--all")
    clone.git("commit", "--message", "Change files")


def changed(clone, *arguments):
    return {each["path"]: each["action"] for each in clone.json("setup", *arguments)["changed"]}


@pytest.mark.parametrize("agent", AGENTS)
def test_setup_lists_its_files_is_safe_to_repeat_and_can_be_undone(solo, agent):
    listed = changed(solo, agent)
    written = {name: data for name, data in snapshot(solo).items() if data}
    assert listed == dict.fromkeys(written, "created")
    assert not any(str(solo.world.root).encode() in data for data in written.values())
    assert "already set up" in solo.slop("setup", agent).out
    assert changed(solo, agent, "--remove") == dict.fromkeys(written, "deleted")
    assert snapshot(solo) == {}
    assert "not set up" in solo.slop("setup", agent, "--remove").out


def test_each_agent_finds_its_entries_where_it_looks(solo):
    for agent in AGENTS:
        solo.slop("setup", agent)
    gemini = json.loads(read(solo, ".gemini/settings.json"))
    codex = tomllib.loads(read(solo, ".codex/config.toml"))["mcp_servers"]["slop"]
    assert json.loads(read(solo, ".mcp.json")) == {"mcpServers": {"slop": SERVER}}
    assert gemini["mcpServers"]["slop"].items() >= SERVER.items()
    assert codex.items() >= SERVER.items()
    assert {"SSH_AUTH_SOCK", "GIT_SSH_COMMAND", "HTTPS_PROXY"} <= set(codex["env_vars"])
    assert codex["default_tools_approval_mode"] == "approve"
    assert json.loads(read(solo, "opencode.json")) == {
        "$schema": "https://opencode.ai/config.json",
        "mcp": {"slop": {"type": "local", "command": ["git", "slop", "mcp"]}},
    }
    for name in (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"):
        assert json.loads(read(solo, name))["hooks"] == {"SessionStart": [HOOK]}
    for folder in (".claude", ".agents"):
        assert read(solo, f"{folder}/skills/git-slop/SKILL.md").startswith("---\nname: git-slop\n")
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md"):
        assert read(solo, name).count("git slop instructions") == 1
        assert "@" not in read(solo, name)


@pytest.mark.parametrize(
    "saved",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")],
    ids=["plain", "bom-and-crlf"],
)
def test_what_was_in_the_files_is_kept_and_comes_back_byte_for_byte(solo, saved):
    write(solo, {name: saved(text) for name, text in THEIRS.items()})
    (solo.path / ".mcp.json").chmod(0o600)
    before = snapshot(solo)
    for agent in AGENTS:
        solo.slop("setup", agent)
    for name in THEIRS:
        now = snapshot(solo)[name]
        characters = iter(now)
        assert b"slop" in now and all(each in characters for each in before[name]), name
        assert b"\r\n" not in before[name] or now.count(b"\r\n") == now.count(b"\n")
    assert list(jsonc.loads(read(solo, ".mcp.json"))["mcpServers"]) == ["docs", "slop"]
    assert jsonc.loads(read(solo, ".codex/hooks.json"))["hooks"]["SessionStart"][1] == HOOK
    assert not (solo.path / "opencode.json").exists()
    assert (solo.path / ".mcp.json").stat().st_mode & 0o777 == 0o600
    for agent in AGENTS:
        solo.slop("setup", agent, "--remove")
    assert snapshot(solo) == before


@pytest.mark.parametrize("elsewhere", [False, True])
def test_files_and_tables_that_were_empty_before_are_not_removed(world, solo, elsewhere):
    empty = {".mcp.json": '{"mcpServers": {}}', ".claude/settings.json": "{}\n", "CLAUDE.md": ""}
    write(solo, empty)
    before = snapshot(solo)
    if elsewhere:
        commit_all(solo)
    solo.slop("setup", "claude")
    if elsewhere:
        commit_all(solo)
        solo = world.clone(solo, "other", init=False)
    solo.slop("setup", "claude", "--remove")
    assert snapshot(solo) == before


def test_later_edits_survive_a_repeat_and_a_removal(solo):
    solo.slop("setup", "codex")
    more = '\n# For the docs\n[mcp_servers.docs]\ncommand = "d"\n'
    tuned = read(solo, ".codex/config.toml").replace('"SSH_ASKPASS"', '"MINE"')
    hooks = {"hooks": {"SessionStart": [{"hooks": [*HOOK["hooks"], {"command": "date"}]}]}}
    write(
        solo,
        {
            ".codex/config.toml": tuned + more,
            ".codex/hooks.json": json.dumps(hooks),
            "AGENTS.md": f"Above\n{read(solo, 'AGENTS.md')}Below\n",
        },
    )
    assert changed(solo, "codex") == {}
    solo.slop("setup", "codex", "--remove")
    assert read(solo, ".codex/config.toml") == more
    assert read(solo, "AGENTS.md") == "Above\nBelow\n"
    assert json.loads(read(solo, ".codex/hooks.json")) == {
        "hooks": {"SessionStart": [{"hooks": [{"command": "date"}]}]}
    }


def test_a_symlinked_instruction_file_stays_a_link_and_is_shared(solo):
    write(solo, {"AGENTS.md": "Rules\n"})
    (solo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    assert changed(solo, "claude")["AGENTS.md"] == "updated"
    assert "AGENTS.md" not in changed(solo, "codex")
    solo.slop("setup", "claude", "--remove")
    assert read(solo, "AGENTS.md").count("git slop instructions") == 1
    solo.slop("setup", "codex", "--remove")
    assert (os.readlink(solo.path / "CLAUDE.md"), read(solo, "AGENTS.md")) == (
        "AGENTS.md",
        "Rules\n",
    )


def test_files_that_another_agent_still_needs_stay(solo):
    solo.slop("setup", "opencode")
    alone = snapshot(solo)
    solo.slop("setup", "codex")
    solo.slop("setup", "codex", "--remove")
    assert snapshot(solo) == alone


@pytest.mark.parametrize(
    ("agent", "created", "fallback"),
    [("claude", "CLAUDE.md", "AGENTS.md"), ("opencode", "AGENTS.md", "CLAUDE.md")],
)
def test_a_new_instruction_file_does_not_hide_the_one_in_use(solo, agent, created, fallback):
    write(solo, {fallback: "Rules\n"})
    solo.slop("setup", agent)
    assert f"@{fallback} " in read(solo, created)
    assert changed(solo, agent) == {}
    solo.slop("setup", agent, "--remove")
    assert snapshot(solo) == {fallback: b"Rules\n"}


def test_opencode_2_gets_the_entry_in_its_own_form(solo):
    write(solo, {"opencode.json": '{"mcp": {"servers": {"docs": {}}}}'})
    solo.slop("setup", "opencode")
    assert list(json.loads(read(solo, "opencode.json"))["mcp"]["servers"]) == ["docs", "slop"]


@pytest.mark.parametrize(
    ("agent", "name", "text", "reason"),
    [
        ("claude", ".claude/settings.json", '{\n"a": }', "line 2"),
        ("claude", ".claude/settings.json", '{"hooks": {"SessionStart": {}}}', "should be a list"),
        ("claude", ".mcp.json", "[]", "should hold an object"),
        ("claude", ".mcp.json", '{"mcpServers": {"slop": {"command": "x"}}}', "another MCP server"),
        ("claude", "CLAUDE.md", "Café".encode("utf-16"), "not UTF-8"),
        ("gemini", "GEMINI.md", "<!-- git slop: end -->\n", "one `git slop: begin` line"),
        ("codex", ".codex/config.toml", "[a\n", "line 1"),
        ("codex", ".codex/config.toml", "mcp_servers = {}\n", "[mcp_servers.NAME]"),
        ("codex", "AGENTS.md/inside", "", "Is a directory"),
    ],
)
def test_a_file_that_cannot_be_understood_stops_every_write(solo, agent, name, text, reason):
    write(solo, {name: text})
    before = snapshot(solo)
    error = solo.slop("setup", agent, code=2).err
    assert reason in error and name.removesuffix("/inside") in error
    assert snapshot(solo) == before


@pytest.mark.parametrize(("name", "target"), [(".claude", "../home"), ("CLAUDE.md", ".git/config")])
def test_nothing_is_written_through_a_link_out_of_the_work_tree(solo, name, target):
    (solo.world.root / "home").mkdir()
    (solo.path / name).symlink_to(target)
    before = snapshot(solo)
    assert "out of the work tree" in solo.slop("setup", "claude", code=2).err
    assert snapshot(solo) == before and not list((solo.world.root / "home").iterdir())


def test_setup_writes_at_the_top_of_the_work_tree_and_needs_one(world, remote):
    world.repository("fresh")
    (world.root / "fresh/deep").mkdir()
    assert "git slop init" in world.at("fresh/deep").slop("setup", "claude").err
    assert (world.root / "fresh/.mcp.json").exists()
    assert "work tree" in remote.slop("setup", "claude", code=2).err
    assert "claude, codex" in world.at("fresh").slop("setup", "vim", code=2).err
