"""Why an agent didn't do its job: a fault of the set-up, or a failure on this ticket."""

from gitslop.runner.agents.agent import Agent
from gitslop.runner.fleet.errors import Failure, SetupFault, quoting

# The shell's exit codes for a command that isn't executable, and one that doesn't exist.
CANNOT_RUN = (126, 127)
_FAULTS = {"signed_out": "isn't signed in, or its key is refused", "no_credit": "has no credit"}


def last_words(agent: Agent) -> str:
    return agent.report.last_error or agent.report.last_line


def require_working_provider(agent: Agent, *, did_something: bool) -> None:
    """Raise `SetupFault` if this provider would fail on any ticket."""
    problem = _FAULTS.get(agent.fault or "")
    if agent.exit_code in CANNOT_RUN and not did_something:
        problem = "has a command that can't be run"
    if problem:
        message = quoting(f"the provider {agent.provider.name} {problem}", last_words(agent))
        raise SetupFault(f"{message} (see {agent.report.log})")


def failure(who: str, agent: Agent, when: str, limit: float, *, rework: bool = True) -> Failure:
    """The failure of an agent that crashed, reported an error or reached the time limit."""
    if agent.exit_code is None:
        how = f"ran past the time limit of {limit:g} s"
    else:
        cause = f"with code {agent.exit_code}" if agent.exit_code else "on an error"
        how = f"exited {cause} {when}"
    return Failure(f"the {who} {how}", output=last_words(agent), rework=rework)
