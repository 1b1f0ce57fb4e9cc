"""The agents that can be started, as data: their flags change often.

In a command line, a tuple is a group that is left out when its placeholder has no value, and
repeated when it has several. No ticket text goes there, since all users of a machine can see it.
"""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from gitslop.errors import BadInput
from gitslop.git import library
from gitslop.git.location import Config, Location
from gitslop.machine.program import Program, shell
from gitslop.runner.agents import grants, opencode
from gitslop.runner.agents.grants import Grant, Permissions, Words
from gitslop.runner.agents.reports import Meter

Role = Literal["dev", "lead", "reviewer"]

# Linux takes 128 KiB in one variable.
_LONGEST_VARIABLE = 120_000
# EX_TEMPFAIL, by which a configured command can report a usage limit.
LIMIT_EXIT_CODE = 75

_PLACEHOLDER = re.compile(r"\{(model|opening|writable|database|session|variable|policy|budget)\}")


@dataclass(frozen=True)
class Provider:
    name: str
    headless: Words
    interactive: Words
    meters: Sequence[Meter] = ()
    # What replaces the word PERMISSIONS: `checked` by default, `unchecked` with `skipPermissions`.
    checked: Callable[[Grant], Permissions] | None = None
    unchecked: Words = ()
    env: Mapping[str, str] = field(default_factory=dict)  # When it runs unattended.
    # A variable that takes the prompt, for an agent that reads none from stdin.
    prompt_variable: str | None = None
    tidy: Callable[[Location], None] | None = None  # Undoes what the program itself changed.
    usage_query: str | None = None
    branch: str = "slop/{handle}-{slug}"
    model: str | None = None
    grant: Grant = field(default_factory=Grant)
    skip_permissions: bool = False

    @property
    def permissions(self) -> Permissions:
        if self.skip_permissions or not self.checked:
            return Permissions(self.unchecked, any_command=True)
        return self.checked(self.grant)

    @property
    def caution(self) -> str | None:
        """What to say when a run starts, if its agents have no way to test their work."""
        if self.grant.configured or self.permissions.any_command:
            return None
        return (
            f"{self.name}'s agents can't run tests: allow that with `git config slop.check "
            f"COMMAND`, or `git config --add slop.provider.{self.name}.allow COMMAND`"
        )

    def as_reviewer(self) -> "Provider":
        """The same agent, able to read, run the check and give a verdict, but not to edit."""
        return replace(self, grant=self.grant._replace(edits=False), skip_permissions=False)

    def takes_budget(self) -> bool:
        return any(isinstance(word, tuple) and "{budget}" in word for word in self.headless)

    def takes_opening_words(self) -> bool:
        return any(isinstance(word, tuple) and "{opening}" in word for word in self.interactive)

    def command(
        self, prompt: str, values: Mapping[str, Sequence[str]], *, interactive: bool = False
    ) -> Program:
        """`values` are those of the placeholders, apart from {model}."""
        filled = {**values, "model": [self.model] if self.model else []}
        permissions = self.permissions
        words = self.interactive if interactive else self.headless
        arguments = [
            argument
            for word in words
            for part in (permissions.words if word == "PERMISSIONS" else [word])
            for argument in _expanded(part, filled)
        ]
        env = {"SLOP_MODEL": self.model or ""}
        if not interactive:
            env |= {**self.env, **permissions.env}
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
        [
            *("claude", "-p", "--output-format", "stream-json", "--verbose", _MODEL),
            *(("--max-budget-usd", "{budget}"), "PERMISSIONS"),
        ],
        ["claude", _MODEL, ("{opening}",)],
        checked=grants.in_claude,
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
        checked=grants.in_codex,
        unchecked=["--dangerously-bypass-approvals-and-sandbox"],
        meters=[Meter("turn.completed", "usage.input_tokens", "usage.output_tokens")],
    ),
    Provider(
        "opencode",
        [
            *("opencode", "run", "--format", "json", _MODEL, "PERMISSIONS"),
            # Without its log, it sleeps through a usage limit in silence.
            *("--print-logs", "--log-level", "ERROR"),
        ],
        ["opencode", _MODEL, ("--prompt", "{opening}")],
        checked=grants.in_opencode,
        unchecked=["--auto"],
        tidy=opencode.restore_settings,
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
            *(_MODEL, "PERMISSIONS"),
        ],
        ["gemini", _MODEL, ("--prompt-interactive", "{opening}")],
        checked=grants.in_gemini,
        unchecked=["--approval-mode", "yolo"],
        # Each worktree is new to it. With `--skip-trust` it would run, but without our MCP server.
        env={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        meters=[
            # Only its total includes thinking.
            Meter(
                "result", "stats.input_tokens", "stats.output_tokens", total="stats.total_tokens"
            ),
            Meter(None, "stats.models.*.tokens.prompt", "stats.models.*.tokens.candidates"),
        ],
    ),
    Provider(
        "antigravity",
        # It reads stdin only without `-p`.
        ["agy", "--output-format", "json", _MODEL, "PERMISSIONS"],
        ["agy", _MODEL, ("--prompt-interactive", "{opening}")],
        checked=grants.in_antigravity,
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
        if provider.permissions.words:  # The user's own command line gets none of our flags.
            provider = replace(provider, checked=None)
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
        grant=Grant(configured=[*filter(str.strip, more)]),
        skip_permissions=_is_yes(config.get(f"{section}.skippermissions")),
    )


def _is_yes(text: str | None) -> bool:
    """Stricter than for others, so that a typo can't turn the permission checks off."""
    return (text or "").lower() in ("true", "yes", "on", "1")
