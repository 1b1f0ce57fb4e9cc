"""The variables that may hold a forge's token, and keeping them from agents and their code."""

import os

from gitslop.git.location import Location

GITHUB = ("GH_TOKEN", "GITHUB_TOKEN")
ENTERPRISE = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
GITEA = ("GITEA_TOKEN",)
VARIABLES = (*GITHUB, *ENTERPRISE, *GITEA)
# The key in git's configuration that names the connected forge.
CONNECTION = "slop.forge"


def blanked(location: Location) -> dict[str, str]:
    """Return the variables that hide the bridge's token, in a connected clone."""
    names = VARIABLES if location.config.get(CONNECTION) else ()
    return {name: "" for name in names if name in os.environ}


def shell_without(location: Location, command: str) -> list[str]:
    """Return the command line for a check or set-up command, which may run an agent's code."""
    return ["sh", "-c", "".join(f"{name}=; " for name in blanked(location)) + command]
