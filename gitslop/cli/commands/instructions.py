import json
import os
import sys
from contextlib import suppress
from typing import Annotated, Any

from gitslop.cli.call import Call
from gitslop.cli.command import runs
from gitslop.errors import SlopError
from gitslop.model.arguments import Arg
from gitslop.onboarding.session_start import HookOutput, HookReply, briefing
from gitslop.tracker.views.agents.instructions import Instructions, instructions


def _hook_input(call: Call) -> dict[str, Any]:
    """The JSON that an agent gives a hook on stdin."""
    with suppress(ValueError, TypeError, RecursionError):
        if not sys.stdin.isatty():
            return dict(json.loads(call.file("-")))
    return {}


def _hook_text(call: Call) -> str:
    given = _hook_input(call)
    # The runner's prompt has it all. After a compaction the agent needs it again.
    if os.environ.get("SLOP_BRIEFED") and given.get("source") == "startup":
        return ""
    harness = call.workspace.harness
    session = str(given["session_id"]) if "session_id" in given else harness and harness.session_id
    return briefing(call.workspace, session)


def _answer_hook(call: Call) -> HookReply:
    call.json = True
    try:
        text = _hook_text(call)
    except SlopError as error:
        # A fresh clone has the hook before it has the tracker, and the session must go on.
        text = f"git slop can't be used yet: {error}"
    reply = HookReply(hookSpecificOutput=HookOutput(additionalContext=text))
    return call.emit(reply, lambda page, reply: None)


@runs("Set-up", instructions)
def instructions_(
    call: Call,
    *,
    role: Annotated[str, Arg("Whose loop to teach", "dev|lead|reviewer")] = "dev",
    session_start: Annotated[
        bool, Arg("Answer an agent's hook with the current ticket's context")
    ] = False,
) -> Instructions | HookReply:
    if session_start:
        return _answer_hook(call)
    found = instructions(call.workspace, role)
    return call.emit(found, lambda page, found: page.block(found.text))
