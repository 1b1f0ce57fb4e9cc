"""The ways in which an attempt ends short of its goal."""

import re

from gitslop.errors import SlopError
from gitslop.model.text import credentials
from gitslop.tracker.core.describe import brief

RETRIES = 3
_LAST_LINES = 3
_LONGEST_QUOTE = 400
# These would crowd out the server's reason for refusing a push.
_AFTER_ANY_PUSH = re.compile(r"To \S+$|hint: |error: failed to push some refs|remote:\W*$")


def quoting(reason: str, output: str) -> str:
    """The reason with the end of a program's output. It is masked, since CI logs may be public."""
    lines = credentials.masked(output).strip().splitlines()
    telling = [line.strip() for line in lines if not _AFTER_ANY_PUSH.match(line)]
    last = " ".join(telling[-_LAST_LINES:])
    return f"{reason}: {brief(last, _LONGEST_QUOTE)}" if last else reason


class Failure(Exception):
    """A failed attempt. Only `reason` goes to the tracker.

    `detail` is for the next agent, and the end of `output` for the runner's own messages.
    """

    def __init__(
        self, reason: str, detail: str = "", *, output: str = "", rework: bool = True
    ) -> None:
        """Without `rework` the commits aren't at fault, and the retry needs no agent."""
        super().__init__(quoting(reason, output))
        self.reason = reason
        self.detail = detail
        self.rework = rework
        self.has_output = bool(output.strip())


class SetupFault(SlopError):
    """No ticket could succeed with this set-up, so the run ends, and no failure is counted."""


class HandBack(Exception):
    """The ticket is handed back, and no failure is counted. The message becomes its note."""


class Restart(Exception):
    """The agent starts again with more to read or to spend, and no failure is counted."""

    def __init__(self, cause: str, feedback: str) -> None:
        super().__init__(cause)
        self.feedback = feedback
