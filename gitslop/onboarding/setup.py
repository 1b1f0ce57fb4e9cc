"""Setting an agent up in a work tree, and taking that back."""

from contextlib import suppress
from typing import Annotated

from gitslop.errors import BadInput
from gitslop.git.no_tracker import NoTracker
from gitslop.model.arguments import Arg
from gitslop.model.base import Model
from gitslop.onboarding.agents import AGENTS, AgentConfig
from gitslop.onboarding.files import FileChange, Files
from gitslop.onboarding.parts import Section
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.operation import operation


class SetUp(Model):
    agent: str
    removed: bool
    changed: list[FileChange]


def _has_fallback(files: Files, section: Section) -> bool:
    """Whether the section's fallback file holds any text that the user wrote."""
    if not section.fallback:
        return False
    path = files.real(section.fallback)
    with suppress(ValueError, OSError):
        return bool(section.removed(path.read_text("utf-8-sig")).strip())
    return path.is_file()


def _is_set_up(files: Files, agent: AgentConfig) -> bool:
    for name in files.existing(agent.server):
        with suppress(ValueError, RecursionError, OSError):
            text = files.real(name).read_text("utf-8-sig")
            if agent.server.removed(text) != text:
                return True
    return False


def _add(files: Files, agent: AgentConfig) -> None:
    for part in agent.parts:
        existing, change = files.existing(part), part.added
        if isinstance(part, Section) and not existing and _has_fallback(files, part):
            change = part.added_beside_fallback
        files.edit([*existing, *part.paths][0], part, change)
    files.save_originals()


def _remove(files: Files, agent: AgentConfig) -> None:
    others = [each for each in AGENTS.values() if each is not agent and _is_set_up(files, each)]
    shared = {files.real(name) for other in others for part in other.parts for name in part.paths}
    for part in agent.parts:
        for name in files.existing(part):
            if files.is_in_work_tree(name) and files.real(name) not in shared:
                files.edit(name, part, part.removed)
    files.restore_originals()


@operation
def set_up(
    workspace: Workspace,
    agent: Annotated[str, Arg("The agent to set up", "|".join(AGENTS))],
    *,
    remove: Annotated[bool, Arg("Take it all out again")] = False,
) -> SetUp:
    """Set up a coding agent to use the tracker.

    Writes the agent's MCP entry, a skill, a marked section in its instruction file and, where it
    has one, a session-start hook. All else in those files is kept. It is safe to repeat.
    """
    location = workspace.location
    if agent not in AGENTS:
        raise BadInput(f"there is no set-up for {agent!r}; use {', '.join(AGENTS)}")
    if location.work_tree is None:
        raise BadInput("an agent's files belong in a work tree; run this inside one")
    files = Files(location.work_tree, location)
    (_remove if remove else _add)(files, AGENTS[agent])
    if not remove and not workspace.store.exists():
        workspace.warn(str(NoTracker(location, workspace.offline)))
    return SetUp(agent=agent, removed=remove, changed=files.save())
