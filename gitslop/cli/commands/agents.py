import json
import sys
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from gitslop.cli.call import Call
from gitslop.cli.text import Page, Styled
from gitslop.errors import SlopError
from gitslop.onboarding import setup as setting_up
from gitslop.onboarding.agents import AGENTS
from gitslop.onboarding.session_start import HookOutput, HookReply, briefing
from gitslop.onboarding.setup import SetUp
from gitslop.tracker import instructions as teaching
from gitslop.tracker.instructions import Instructions

_ACTION_STYLES = {"created": "green", "updated": "yellow", "deleted": "red"}


def _render_setup(page: Page, done: SetUp) -> None:
    page.table(
        [Styled(each.action, _ACTION_STYLES[each.action]), each.path, ", ".join(each.parts)]
        for each in done.changed
    )
    if not done.changed:
        page.line(
            f"Nothing changed: {done.agent} is {'not' if done.removed else 'already'} set up."
        )
    elif not done.removed:
        page.line(AGENTS[done.agent].next_step, " Commit these files to share the set-up.")


def setup(
    call: Call,
    agent: Annotated[str, Argument(metavar="|".join(AGENTS), help="The agent to set up")],
    remove: Annotated[bool, Option("--remove", help="Take it all out again")] = False,
) -> SetUp:
    """Writes the agent's MCP entry, a skill, a marked section in its instruction file and, where
    it has one, a session-start hook. All else in those files is kept. It is safe to repeat.
    """
    call.needs_own_process()
    return call.emit(setting_up.setup(call.workspace, agent, remove=remove), _render_setup)


def _harness_session(call: Call) -> str | None:
    """An agent describes its session to a hook on stdin."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        if not sys.stdin.isatty():
            return str(json.loads(call.file("-"))["session_id"])
    return call.workspace.harness and call.workspace.harness.session_id


def _answer_hook(call: Call) -> HookReply:
    call.json = True
    try:
        text = briefing(call.workspace, _harness_session(call))
    except SlopError as error:
        # A fresh clone has the hook before it has the tracker, and the session must go on.
        text = f"git slop can't be used yet: {error}"
    reply = HookReply(hookSpecificOutput=HookOutput(additionalContext=text))
    return call.emit(reply, lambda page, reply: None)


def instructions(
    call: Call,
    role: Annotated[str, Option(metavar="dev|lead|reviewer", help="Whose loop to teach")] = "dev",
    session_start: Annotated[
        bool,
        Option("--session-start", help="Answer an agent's hook with the current ticket's context"),
    ] = False,
) -> Instructions | HookReply:
    """The project's memory follows them. A team adds its own words for a role, or a role of its
    own, with `git slop remember role:NAME TEXT`.
    """
    if session_start:
        return _answer_hook(call)
    found = teaching.instructions(call.workspace, role)
    return call.emit(found, lambda page, found: page.block(found.text))
