"""What an unattended agent may do, and how each agent is told so: in flags, and in its prompt."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

Words = Sequence[str | tuple[str, ...]]

# Never a bare `git` or `git slop`, nor `find`, `rg`, `git grep` or `git slop check`: each of those
# can be told to run any program.
_LOOKING = ("ls", "grep", "cat", "head", "tail", "wc", "pwd", "cd")
_GIT_READING = ("status", "diff", "log", "show", "blame", "ls-files", "rev-parse")
_GIT_WRITING = ("add", "rm", "mv", "restore", "commit", "merge")
_SLOP_READING = (
    *("help", "instructions", "context", "show", "list", "ready", "search", "status", "why"),
    *("questions", "memories", "series", "which", "events", "graph"),
)
_SLOP_WORKING = (
    *("new", "split", "apply", "update", "comment", "start", "plan", "scratch", "ask", "answer"),
    *("remember", "stop", "review", "done", "drop", "undo", "attach", "sync"),
)
# The options with which an allowed command would write any file, or reach any host.
_REFUSED = (
    *((f"git {verb}", "--output") for verb in ("diff", "log", "show", "blame")),
    ("git slop sync", "--from"),
)
# How the paths that lead out of the worktree begin.
_OUTSIDE = ("/", "~", "..")
# One command of a shell line. Agents look at each by itself, so each needs a rule.
_SIMPLE_COMMAND = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|()\n])+""")
_PROTECTED = "If the ticket needs a change to one, do the rest and `git slop ask` for that."


class Grant(NamedTuple):
    edits: bool = True
    configured: Sequence[str] = ()  # The check, and what `allow` adds.

    @property
    def writes(self) -> Sequence[str]:
        return _SLOP_WORKING if self.edits else ["approve"]

    @property
    def operations(self) -> list[str]:
        """The names of its `git slop` commands, which are those of its MCP tools too."""
        return [*_SLOP_READING, *self.writes]

    @property
    def git_verbs(self) -> list[str]:
        return [*_GIT_READING, *(_GIT_WRITING if self.edits else [])]

    @property
    def programs(self) -> list[str]:
        return [*_LOOKING, *(["mkdir"] if self.edits else [])]

    @property
    def configured_commands(self) -> list[str]:
        parts = (part.strip() for line in self.configured for part in _SIMPLE_COMMAND.findall(line))
        return [part for part in parts if part]

    @property
    def commands(self) -> list[str]:
        """How each allowed command begins."""
        verbs = [*self.git_verbs, *(f"slop {name}" for name in self.operations)]
        return [*self.programs, *self.configured_commands, *(f"git {verb}" for verb in verbs)]

    @property
    def with_arrows(self) -> list[str]:
        """The commands in which `>` is likely to be text, or is the user's own redirection."""
        own = [command for command in self.configured_commands if ">" in command]
        writes = [f"slop {name}" for name in self.writes] + (["commit"] if self.edits else [])
        return [*own, *(f"git {verb}" for verb in writes)]

    @property
    def without_arrows(self) -> list[str]:
        return [command for command in self.commands if command not in self.with_arrows]


class Permissions(NamedTuple):
    """A grant in one agent's terms."""

    words: Words = ()
    env: Mapping[str, str] = {}
    policy: str = ""  # The text of the file that {policy} names.
    told: str = ""  # For the prompt.
    any_command: bool = False


def toml(value: object) -> str:
    """Spell a string, number, flag or list for TOML, which is as for JSON."""
    return json.dumps(value, ensure_ascii=False)


def _listing(grant: Grant, protected: str = "") -> str:
    """`protected` names the files that the agent won't edit unless a person confirms."""
    programs = ", ".join(f"`{program}`" for program in [*grant.programs, *grant.configured])
    lines = [
        f"Read {'and' if grant.edits else 'but not'} edit the files of this worktree.",
        f"Run {programs}, with relative paths. Pipes between them work, as in `2>&1 | tail`.",
        f"Run `git` with: {', '.join(grant.git_verbs)}.",
        f"Run `git slop` with: {', '.join(grant.operations)}.",
        "Use the `slop` tools of those names, if you have them.",
    ]
    if grant.edits:
        lines.append("For a commit message of several paragraphs, give `-m` once for each.")
    if grant.edits and protected:
        lines.append(f"Your harness protects {protected}. {_PROTECTED}")
    return "Nobody is here to approve anything else.\n\n" + "".join(f"- {line}\n" for line in lines)


def in_claude(grant: Grant) -> Permissions:
    allowed = [f"Bash({command} *)" for command in grant.commands]
    allowed += [f"mcp__slop__{name}" for name in grant.operations]
    refused = [f"Bash({command} *{option}*)" for command, option in _REFUSED]
    refused += [] if grant.edits else ["Edit", "Write", "NotebookEdit"]
    mode = "acceptEdits" if grant.edits else "dontAsk"
    words = ["--permission-mode", mode, "--allowedTools", *allowed, "--disallowedTools", *refused]
    protected = "settings that make programs run, such as `.claude`, `.husky` and `.npmrc`"
    return Permissions(words, told=_listing(grant, protected))


def in_codex(grant: Grant) -> Permissions:
    """Codex has a sandbox instead of a list of commands."""
    # It reads the project's own entry only where it is trusted, and waits only for a required one.
    server = {
        "command": "git",
        "args": ["slop", "mcp"],
        "required": True,
        "startup_timeout_sec": 60,
        "default_tools_approval_mode": "approve",
        "enabled_tools": grant.operations,
    }
    settings = [f"mcp_servers.slop.{key}={toml(value)}" for key, value in server.items()]
    words: list[str | tuple[str, ...]] = [
        *(word for each in ['approval_policy="never"', *settings] for word in ("--config", each)),
        ("--config", "mcp_servers.slop.env.{variable}"),
    ]
    if grant.edits:
        words += ["--sandbox", "workspace-write", ("--add-dir", "{writable}")]
        told = "There you can commit, write to the tracker, and edit this worktree"
        told += f", except the files in `.codex` and `.agents`. {_PROTECTED}"
    else:
        words += ["--sandbox", "read-only"]
        told = "Nothing can be written there, so give your verdict with the `slop` tool `approve`."
    told = f"Run any command, in a sandbox without a network. {told}\n"
    return Permissions(words, told=told, any_command=True)


def in_opencode(grant: Grant) -> Permissions:
    # The last rule that fits counts.
    shell = {"*": "deny"}
    shell |= {f"{each} *": "allow" for each in grant.without_arrows}
    shell["* >*"] = "deny"  # It doesn't look at where a redirection leads.
    shell |= {f"{command} *": "allow" for command in grant.with_arrows}
    shell |= {
        f"git * {arrow}{path}*": "deny" for arrow in (">", "> ", ">>", ">> ") for path in _OUTSIDE
    }
    shell |= {f"{command} *{option}*": "deny" for command, option in _REFUSED}
    rules: dict[str, object] = {"bash": shell, "edit": "allow" if grant.edits else "deny"}
    rules |= dict.fromkeys(["webfetch", "websearch", "external_directory", "slop_*"], "deny")
    rules |= {f"slop_{name}": "allow" for name in grant.operations}
    env = {"OPENCODE_CONFIG_CONTENT": json.dumps({"permission": rules})}
    return Permissions(env=env, told=_listing(grant))


def in_gemini(grant: Grant) -> Permissions:
    shell = {"toolName": "run_shell_command"}
    editing = [] if grant.edits else ["write_file", "replace"]
    # A pattern is matched against all of a call's arguments, with a NUL after each.
    refused = [rf"{command} [^\x00]*{option}" for command, option in _REFUSED]
    # It looks neither at where a redirection leads, nor at the paths that a command is given.
    refused += [rf"{re.escape(command)}[^\x00]* >" for command in grant.without_arrows]
    outside = "|".join(map(re.escape, _OUTSIDE))
    refused.append(rf"git [^\x00]* >>? ?({outside})")
    for before in (" ", r" [^&|;\x00]* "):
        refused.append(rf"({'|'.join(grant.programs)}){before}({outside})")
    # The first rule that fits counts.
    rules: list[tuple[str, Mapping[str, object]]] = [
        *(("deny", {**shell, "commandRegex": pattern}) for pattern in refused),
        ("deny", {"toolName": ["web_fetch", "google_web_search", *editing]}),
        ("allow", {**shell, "commandPrefix": grant.commands, "allowRedirection": True}),
        ("allow", {"toolName": [f"mcp_slop_{name}" for name in grant.operations]}),
    ]
    lines = []
    for number, (decision, rule) in enumerate(rules):
        keys = {**rule, "decision": decision, "priority": len(rules) - number}
        lines += ["[[rule]]", *(f"{key} = {toml(value)}" for key, value in keys.items())]
    words = ["--approval-mode", "auto_edit" if grant.edits else "default", ("--policy", "{policy}")]
    # That flag replaces the user's own policies, unless they are named too.
    words += ["--policy", f"{os.environ.get('GEMINI_CLI_HOME') or '~'}/.gemini/policies"]
    protected = "build files, such as `Makefile` and `package.json`, and `.vscode`"
    return Permissions(words, policy="\n".join(lines), told=_listing(grant, protected))


def in_antigravity(grant: Grant) -> Permissions:
    """It takes commands only from its own global settings, and edits nothing unless told to."""
    return Permissions(["--mode", "accept-edits"] if grant.edits else [], any_command=True)
