"""`groom` and `eval groom`: an agent in the lead's role, in conversation with the user."""

import signal
import subprocess
import tempfile
from collections.abc import Callable

from gitslop.errors import BadInput
from gitslop.git import run
from gitslop.machine import processes
from gitslop.runner.agents import agent, prompts, providers
from gitslop.runner.agents.providers import Provider
from gitslop.runner.evals import experiments
from gitslop.runner.results import Groomed
from gitslop.tracker.bulk import board
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.tickets import questions
from gitslop.tracker.views.agents import instructions

_TICKETS_PER_STATE = 40

_OPENING = "Read all of your briefing, with `cat` if need be, and follow it: {path}"

_GROOMING = """\
# This session

You are grooming the backlog together with the user. Read the questions and the board below, say
what you would split, reorder or sharpen, and make the changes that the user agrees to with
`git slop` commands. Change no code. Agents will work these tickets unattended, so each needs
acceptance criteria, and blockers wherever order matters.
"""

_DESIGNING = """\
# This session

You are helping the user to set up an experiment, which runs several variants of an agent on one
ticket and compares them. Find out what they want to learn, choose a ticket whose success the
project's check can tell, and agree on variants that differ in one thing each. Every repeat costs
a whole attempt. Change no code and no ticket.

Write the spec to {path} in the form below. The providers are {providers}. Test it with
`git slop eval {path} --dry-run`, and leave the real run to the user.

```toml
{example}```
"""


def _open_questions(workspace: Workspace) -> str:
    found = questions.questions(workspace)
    lines = [f"# Open questions, on {found.total} tickets", ""]
    for group in found.groups:
        for asked in group.questions:
            options = "".join(f"\n{n}. {option}" for n, option in enumerate(asked.options, 1))
            entry = f"- {asked.id} on {group.ticket.handle}: {asked.text}{options}"
            lines.append(entry.replace("\n", "\n  "))
    return "\n".join(lines)


def _as_lead(workspace: Workspace, *task: str) -> str:
    printed = board.board(workspace, limit=_TICKETS_PER_STATE).text
    return prompts.joined(instructions.instructions(workspace, "lead").text, *task, printed)


def backlog_prompt(workspace: Workspace) -> str:
    return _as_lead(workspace, _GROOMING, _open_questions(workspace))


def experiment_prompt(workspace: Workspace, path: str) -> str:
    names = ", ".join(providers.names(workspace.location.config))
    return _as_lead(
        workspace, _DESIGNING.format(path=path, providers=names, example=experiments.EXAMPLE)
    )


def converse(
    workspace: Workspace, provider: Provider, prompt: str, say: Callable[[str], None], stdout: int
) -> Groomed:
    """Hand the terminal to the provider. One with no interactive form gets the prompt on stdin."""
    interactive = bool(provider.interactive)
    if interactive and not run.attended():
        raise BadInput("this is a conversation, and needs a terminal; run it in one")
    provider.require_installed(interactive=interactive)
    cwd = workspace.location.cwd
    with tempfile.NamedTemporaryFile(prefix="slop-", suffix=".md") as file:
        file.write(prompt.encode())
        file.seek(0)
        opening = [_OPENING.format(path=file.name)]
        command = provider.command(prompt, {"opening": opening}, interactive=interactive)
        if interactive and not provider.takes_opening_words():
            say(f"the briefing for {provider.name} is in {file.name}")
        env = {**command.env, "SLOP_ACTOR": agent.actor(workspace), "SLOP_PROMPT_FILE": file.name}
        # Ctrl-C is for the agent. Unlike SIG_IGN, a handler isn't inherited.
        signal.signal(signal.SIGINT, lambda *_: None)
        code = subprocess.call(
            command.arguments,
            cwd=cwd,
            env=processes.environment(cwd, env),
            stdin=None if interactive else file,
            stdout=stdout,
        )
    return Groomed(provider=provider.name, exit_code=code)
