"""What an agent is told when its session starts, resumes, or has just been compacted."""

from gitslop.model.base import Model
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.tickets import own_work
from gitslop.tracker.views.agents import context

# Claude Code cuts a hook's text at 10,000 characters, and Codex at 2,500 tokens.
_PACK_CHARACTERS = 7500
_TICKETS_NAMED = 10
_REQUESTS_SHOWN = 3
_REQUEST_CHARACTERS = 600
_RULES = "`git slop instructions` has the loop and the house rules."


class HookOutput(Model):
    hookEventName: str = "SessionStart"
    additionalContext: str


class HookReply(Model):
    """The form that Claude Code, Codex and Gemini CLI all read."""

    hookSpecificOutput: HookOutput


def _changes_requested(sent_back: list[own_work.SentBack]) -> str:
    lines = ["Changes were requested on your work. See to these before you take other work:"]
    for each in sent_back[:_REQUESTS_SHOWN]:
        said = "; ".join(reversed(each.requests))
        cut = " […]" * (len(said) > _REQUEST_CHARACTERS)
        line = f"- {each.handle} {each.name:.100}: {said[:_REQUEST_CHARACTERS]}{cut}\n"
        if not each.surely_own:
            line += "An agent of your name did it; leave it if that wasn't you. "
        where = f", and carry on with the branch {each.branch:.100}" if each.branch else ""
        line += f"Run `git slop {'context' if each.held else 'start'} {each.handle}`{where}."
        lines.append(line.replace("\n", "\n  "))
    if others := [each.handle for each in sent_back[_REQUESTS_SHOWN:][:_TICKETS_NAMED]]:
        lines.append(f"- {len(sent_back) - _REQUESTS_SHOWN} more, among them {', '.join(others)}")
    return "\n".join([*lines, "", ""])


def briefing(workspace: Workspace, harness_session: str | None) -> str:
    """Write the hook's text: the changes that reviewers want, and then the ticket in progress."""
    sent_back = own_work.sent_back(workspace, harness_session)
    first = _changes_requested(sent_back) if sent_back else ""
    return first + _in_progress(workspace, harness_session, _PACK_CHARACTERS - len(first))


def _in_progress(workspace: Workspace, harness_session: str | None, budget: int) -> str:
    """It cautions the agent when the ticket may be another agent's."""
    handles, own = own_work.current_tickets(workspace, harness_session)
    if not handles:
        return f"No git slop ticket is in progress in this worktree. {_RULES}"
    caution = "" if own else " That may be another agent's work; carry on only if it is your task."
    if len(handles) > 1:
        return (
            f"{len(handles)} git slop tickets were started in this worktree, among them "
            f"{', '.join(handles[:_TICKETS_NAMED])}.{caution} `git slop context REF` prints what "
            f"you need to carry on with one. {_RULES}"
        )
    workspace.gets_news = False  # A hook's warnings don't reach the agent.
    pack = context.context(workspace, handles[0], budget=budget)
    who = "You" if own else "A session in this worktree"
    return f"{who} started the git slop ticket {handles[0]}.{caution} {_RULES}\n\n{pack.text}"
