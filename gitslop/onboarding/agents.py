"""What each coding agent reads from a project. Agents change this often, so it is all data."""

from typing import NamedTuple

from gitslop.onboarding.parts import JsonServer, Part, Section, Skill, StartHook, TomlServer

# Codex passes its MCP servers only the variables that are named. We write names, never values.
CODEX_VARIABLES = [
    *("SSH_AUTH_SOCK", "SSH_ASKPASS", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT"),
    *("GIT_ASKPASS", "GH_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN", "GH_CONFIG_DIR"),
    *("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"),
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("https_proxy", "http_proxy", "all_proxy", "no_proxy"),
    *("GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("SLOP_ACTOR", "SLOP_SESSION", "SLOP_TICKET", "SLOP_OFFLINE"),
]

_SERVER = {"command": "git", "args": ["slop", "mcp"]}
_HOOK = "git slop instructions --session-start"

_SECTION = """\
## Work tracking

This repository's tickets are in git slop. Run `git slop instructions` before you take up, plan or
review work. `git slop context` prints the ticket in progress here, and `git slop ready` lists what
can be started. The `slop` MCP tools do the same as the commands, and also work from a sandbox.
In Gemini CLI, always use the tools: its shell can't reach the remote or run git's hooks.
"""

_SKILL_FRONT_MATTER = """\
---
name: git-slop
description: >-
  Find, claim, plan, hand off and review work in this repository's git slop tracker. Use when asked
  what to do next, to work on or file a ticket, to break work down, or to resume earlier work.
---
"""

_SKILL = """\
# git slop

First read the loop, the house rules and the project's memory, which are kept current here:

- `git slop instructions` to work on tickets
- `git slop instructions --role lead` to write, split and order them
- `git slop instructions --role reviewer` to review them

After losing your context, `git slop context` prints all that you need to carry on. Each `slop` MCP
tool is the command of the same name. If a command can't write (exit 7), use the tool. In
Gemini CLI, always use the tools: its shell can't reach the remote or run git's hooks.
"""


class AgentConfig(NamedTuple):
    server: Part
    others: tuple[Part, ...]
    next_step: str

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.server, *self.others


def _skill(folder: str) -> Skill:
    return Skill((f"{folder}/skills/git-slop/SKILL.md",), _SKILL_FRONT_MATTER, _SKILL)


AGENTS = {
    "claude": AgentConfig(
        JsonServer((".mcp.json",), (("mcpServers",),), _SERVER),
        (
            _skill(".claude"),
            Section(("CLAUDE.md", ".claude/CLAUDE.md"), _SECTION, fallback="AGENTS.md"),
            StartHook((".claude/settings.json",), _HOOK),
        ),
        "Restart Claude Code, and approve the slop server when it asks.",
    ),
    "codex": AgentConfig(
        TomlServer(
            (".codex/config.toml",),
            "mcp_servers",
            # `codex exec` cancels the tools that write unless they are approved here.
            {**_SERVER, "default_tools_approval_mode": "approve", "env_vars": CODEX_VARIABLES},
        ),
        (
            _skill(".agents"),
            Section(("AGENTS.md",), _SECTION),
            StartHook((".codex/hooks.json",), _HOOK),
        ),
        "Restart Codex, trust this project, and approve the hook when it asks.",
    ),
    "opencode": AgentConfig(
        JsonServer(
            ("opencode.json", "opencode.jsonc"),
            # Version 2 has the first form, and still reads the second.
            (("mcp", "servers"), ("mcp",)),
            {"type": "local", "command": ["git", "slop", "mcp"]},
            schema="https://opencode.ai/config.json",
        ),
        (_skill(".agents"), Section(("AGENTS.md",), _SECTION, fallback="CLAUDE.md")),
        "Restart OpenCode.",
    ),
    "gemini": AgentConfig(
        JsonServer(
            (".gemini/settings.json",),
            (("mcpServers",),),
            # Gemini CLI withholds variables that look like secrets, unless they are named.
            {**_SERVER, "env": {"SSH_AUTH_SOCK": "$SSH_AUTH_SOCK"}},
        ),
        (
            _skill(".agents"),
            Section(("GEMINI.md",), _SECTION),
            StartHook((".gemini/settings.json",), _HOOK),
        ),
        "Restart Gemini CLI, and trust this folder.",
    ),
}
