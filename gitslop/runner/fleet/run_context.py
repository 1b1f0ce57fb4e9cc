"""What the lanes of one runner share."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from gitslop.git.location import Location
from gitslop.runner.agents.agent import Agent
from gitslop.runner.agents.providers import Provider
from gitslop.runner.fleet.spending import Spending
from gitslop.runner.fleet.streak import Streak
from gitslop.runner.timing import Timing
from gitslop.tracker.core.workspace import Workspace

_LONGEST_PAUSE = 1800
_LONGEST_RESET = 6 * 3600


@dataclass
class RunContext:
    provider: Provider
    reviewer: Provider | None
    spending: Spending
    timing: Timing
    actor: str
    land: bool
    say: Callable[[str], None]
    # Why the runner is ending, once it is. A plain value, so that a signal handler can set it.
    stopping: str | None = None
    fatal: BaseException | None = None
    paused_until: float = 0
    landing_lock: threading.Lock = field(default_factory=threading.Lock)
    streak: Streak = field(default_factory=Streak)
    _limits_in_a_row: int = 0

    def workspace(self, location: Location, session: str | None = None) -> Workspace:
        """A new workspace, since each thread needs its own."""
        workspace = Workspace(location, actor=self.actor, warn=self.say)
        # Not SLOP_SESSION, which the runner inherits if an agent started it.
        workspace.session = session
        workspace.gets_news = False
        return workspace

    def abort(self, error: BaseException) -> None:
        """End the run in good order, and then with this error."""
        self.fatal = self.fatal or error
        self.stopping = self.stopping or "The runner ended with an error."

    @property
    def paused(self) -> bool:
        return time.time() < self.paused_until

    def pause(self, agent: Agent) -> None:
        """Launch nothing until the provider's limit resets, or for ever longer if it won't say."""
        if self.paused:
            return
        guess = min(self.timing.pause * 2 ** min(self._limits_in_a_row, 20), _LONGEST_PAUSE)
        told = min((agent.report.resets_at or 0) - time.time(), _LONGEST_RESET)
        seconds = told if told > 0 else guess
        self._limits_in_a_row += 1
        self.paused_until = time.time() + seconds
        self.say(f"{agent.provider.name} hit its usage limit; launches pause for {seconds:.0f} s")

    def limit_lifted(self) -> None:
        self._limits_in_a_row = 0
