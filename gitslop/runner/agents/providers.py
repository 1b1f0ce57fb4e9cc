"""The agents that can be started, as data: their flags change often.

In a command line, a tuple is a group that is left out when its placeholder has no value, and
repeated when it has several. No ticket text goes there, since all users of a machine can see it.
"""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from gitslop.errors import BadInput
from gitslop.git import library
from gitslop.git.location import Config
from gitslop.runner.agents.reports import Meter
from gitslop.runner.program import Program, shell

Role = Literal["dev", "lead"]
Words = Sequence[str | tuple[str, ...]]

# Linux takes 128 KiB in one variable.
_LONGEST_VARIABLE = 120_000
# EX_TEMPFAIL, by which a configured command can report a usage limit.
LIMIT_EXIT_CODE = 75

# Never a bare `git` or `git slop`: each of those can be told to run any program.
_NEEDED_TO_COMMIT = (
    *(f"git {verb}" for verb in ("status", "diff", "log", "show", "add", "rm", "mv", "restore")),
    *(f"git {verb}" for verb in ("commit", "merge")),
    *(f"git slop {verb}" for verb in ("context", "show", "list", "search", "new", "split")),
    *(f"git slop {verb}" for verb in ("update", "plan", "scratch", "ask", "remember")),
    *(f"git slop {verb}" for verb in ("stop", "review", "done")),
)
_PLACEHOLDER = re.compile(r"\{(model|opening|allowed|writable|database|session)\}")


@dataclass(frozen=True)
class Provider:
    name: str
    headless: Words
    interactive: Words
    meters: Sequence[Meter] = ()
    # What replaces the word PERMISSIONS: `checked` by default, `unchecked` with `skipPermissions`.
    checked: Words = ()
    unchecked: Words = ()
    # A variable that takes the allowed commands, for an agent that has no flag for them.
    rules_variable: str | None = None
    # A variable that takes the prompt, for an agent that reads none from stdin.
    prompt_variable: str | None = None
    usage_query: str | None = None
    branch: str = "slop/{handle}-{slug}"
    model: str | None = None
    allowed: Sequence[str] = _NEEDED_TO_COMMIT
    skip_permissions: bool = False
    reviewing: bool = False
    # Said when a run starts, if the agents will lack something that they probably need.
    caution: str | None = None

    def as_reviewer(self) -> "Provider":
        """The same agent, able to read, run the check and give a verdict, but not to edit."""
        return replace(self, reviewing=True, skip_permissions=False)

    def takes_opening_words(self) -> bool:
        return any(isinstance(word, tuple) and "{opening}" in word for word in self.interactive)

    def command(
        self, prompt: str, values: Mapping[str, Sequence[str]], *, interactive: bool = False
    ) -> Program:
        """`values` are those of {writable}, {database}, {session} and {opening}."""
        filled = {
            **values,
            "model": [self.model] if self.model else [],
            "allowed": self.allowed,
        }
        permissions = self.unchecked if self.skip_permissions else self.checked
        words = self.interactive if interactive else self.headless
        arguments = [
            argument
            for word in words
            for part in (permissions if word == "PERMISSIONS" else [word])
            for argument in _expanded(part, filled)
        ]
        env = {"SLOP_MODEL": self.model or ""}
        if self.rules_variable and not (interactive or self.skip_permissions):
            bash = {"*": "deny"} | {f"{start} *": "allow" for start in self.allowed}
            rules = {"bash": bash, "webfetch": "deny", "external_directory": "deny"}
            env[self.rules_variable] = json.dumps({"permission": rules})
        if self.prompt_variable and not interactive:
            env[self.prompt_variable] = _as_variable(prompt)
        return Program(arguments, env, prompt)

    def require_installed(self, *, interactive: bool = False) -> None:
        program = str((self.interactive if interactive else self.headless)[0])
        if not shutil.which(program):
            raise BadInput(
                f"{program} is not on PATH; install it, or choose another with --provider"
            )


def _as_variable(prompt: str) -> str:
    data = prompt.replace("\0", "\\x00").encode()
    if len(data) > _LONGEST_VARIABLE:
        data = data[:_LONGEST_VARIABLE] + b"\n\n(Cut here. `git slop` has the rest.)"
    return data.decode(errors="ignore")


def _expanded(word: str | tuple[str, ...], values: Mapping[str, Sequence[str]]) -> list[str]:
    if isinstance(word, str):
        return [word]
    (name,) = _PLACEHOLDER.findall(" ".join(word))
    return [part.replace(f"{{{name}}}", value) for value in values.get(name, ()) for part in word]


_MODEL = ("--model", "{model}")
_BUILT_IN = (
    Provider(
        "claude",
        ["claude", "-p", "--output-format", "stream-json", "--verbose", _MODEL, "PERMISSIONS"],
        ["claude", _MODEL, ("{opening}",)],
        checked=["--permission-mode", "acceptEdits", "--allowedTools", ("Bash({allowed} *)",)],
        unchecked=["--dangerously-skip-permissions"],
        meters=[
            Meter(
                "result",
                "modelUsage.*.inputTokens modelUsage.*.cacheReadInputTokens "
                "modelUsage.*.cacheCreationInputTokens",
                "modelUsage.*.outputTokens",
                "total_cost_usd",
            ),
            Meter(
                "result",
                "usage.input_tokens usage.cache_read_input_tokens "
                "usage.cache_creation_input_tokens",
                "usage.output_tokens",
                "total_cost_usd",
            ),
        ],
    ),
    Provider(
        "codex",
        ["codex", "exec", "--json", _MODEL, "PERMISSIONS", "-"],
        ["codex", _MODEL, ("{opening}",)],
        checked=["--sandbox", "workspace-write", ("--add-dir", "{writable}")],
        unchecked=["--dangerously-bypass-approvals-and-sandbox"],
        meters=[Meter("turn.completed", "usage.input_tokens", "usage.output_tokens")],
    ),
    Provider(
        "opencode",
        ["opencode", "run", "--format", "json", _MODEL, "PERMISSIONS"],
        ["opencode", _MODEL, ("--prompt", "{opening}")],
        unchecked=["--auto"],
        rules_variable="OPENCODE_CONFIG_CONTENT",
        meters=[
            Meter(
                "step_finish",
                "part.tokens.input part.tokens.cache.*",
                "part.tokens.output part.tokens.reasoning",
                "part.cost",
            )
        ],
    ),
    Provider(
        "gemini",
        [
            *("gemini", "-p", "Do the task above.", "--output-format", "stream-json"),
            # It refuses to run unattended in a folder that is new to it, as each worktree is.
            *("--skip-trust", _MODEL, "PERMISSIONS"),
        ],
        ["gemini", _MODEL, ("--prompt-interactive", "{opening}")],
        checked=[
            *("--approval-mode", "auto_edit"),
            ("--allowed-tools", "run_shell_command({allowed})"),
        ],
        unchecked=["--approval-mode", "yolo"],
        meters=[
            Meter("result", "stats.input_tokens", "stats.output_tokens"),
            Meter(None, "stats.models.*.tokens.prompt", "stats.models.*.tokens.candidates"),
        ],
    ),
    Provider(
        "antigravity",
        # It reads stdin only without `-p`.
        ["agy", "--output-format", "json", _MODEL, "PERMISSIONS"],
        ["agy", _MODEL, ("--prompt-interactive", "{opening}")],
        checked=["--mode", "accept-edits"],
        unchecked=["--dangerously-skip-permissions"],
        meters=[
            Meter(None, "usage.input_tokens", "usage.output_tokens usage.thinking_tokens"),
        ],
    ),
    Provider(
        "std_slop",
        [
            *("std_slop", _MODEL, ("--session", "{session}"), ("--prompt_db", "{database}")),
            # Abseil, which parses its flags, then takes `--prompt` from the variable.
            "--fromenv=prompt",
        ],
        ["std_slop", _MODEL],
        prompt_variable="FLAGS_prompt",
        usage_query="SELECT total(prompt_tokens), total(completion_tokens) FROM usage",
        # Its tools refuse to edit on any other branch.
        branch="slop/staging/{handle}-{slug}",
    ),
)
BUILT_IN = {provider.name: provider for provider in _BUILT_IN}

# A configured command often wraps one of the above, so it may report in any of their forms.
_ANY_METER = (
    Meter(None, "usage.input_tokens", "usage.output_tokens", "usage.cost_usd"),
    *(meter for provider in _BUILT_IN for meter in provider.meters),
)


def _configured(config: Config) -> list[str]:
    return config.subsections("slop.provider", "command")


def names(config: Config) -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *_configured(config)]))


def chosen(config: Config, name: str | None, model: str | None, role: Role = "dev") -> Provider:
    """The provider of that name, or the configured one, with git config's settings applied."""
    configured = _configured(config)
    name = name or config.get("slop.run.provider")
    if name is None and len(configured) == 1:
        name = configured[0]
    if name is None or name not in names(config):
        raise BadInput(
            f"{'no provider is chosen' if name is None else f'there is no provider {name!r}'}; "
            f"use --provider with one of {', '.join(names(config))}, "
            "or add your own with `git config slop.provider.NAME.command COMMAND`"
        )
    section = f"slop.provider.{name}"
    provider = BUILT_IN.get(name) or Provider(name, [], [], _ANY_METER)
    if name in configured:
        command = shell(config.get(f"{section}.command") or "")
        provider = replace(provider, headless=command, interactive=[])
    if interactive := config.get(f"{section}.interactive"):
        provider = replace(provider, interactive=shell(interactive))
    branch = config.get(f"{section}.branch") or provider.branch
    if "{handle}" not in branch or not library.is_branch_name(branch):
        raise BadInput(
            f"git config {section}.branch is {branch!r}; set it to a branch name that has "
            "{handle} in it, such as work/{handle}-{slug}"
        )
    more = [*config.all(f"{section}.allow"), *config.all("slop.check")[-1:]]
    return replace(
        provider,
        branch=branch,
        model=model or config.get(f"{section}.{role}model") or config.get(f"{section}.model"),
        allowed=[*provider.allowed, *filter(str.strip, more)],
        skip_permissions=_is_yes(config.get(f"{section}.skippermissions")),
    )


def _is_yes(text: str | None) -> bool:
    """Stricter than for others, so that a typo can't turn the permission checks off."""
    return (text or "").lower() in ("true", "yes", "on", "1")
