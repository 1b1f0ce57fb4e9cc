"""What a run's agents have used so far, and whether `--max-cost` lets them go on."""

import math
import threading
from collections.abc import Sequence
from pathlib import Path

from gitslop.errors import BadInput
from gitslop.model.derived.usage import Spent
from gitslop.model.events import Usage
from gitslop.runner.agents.agent import Agent
from gitslop.runner.agents.providers import Provider

_CENT = 0.01


def _no_cost(provider: Provider) -> BadInput:
    return BadInput(
        f"{provider.name} reports no cost, so --max-cost can't be kept; "
        "leave that out, and set a limit with the provider instead"
    )


class Spending:
    def __init__(self, limit: float | None, providers: Sequence[Provider], lanes: int) -> None:
        if limit is not None:
            if not 0 < limit < math.inf:
                raise BadInput("--max-cost takes an amount of dollars above 0, such as 20 or 2.50")
            for provider in providers:
                if not any(meter.cost_usd for meter in provider.meters):
                    raise _no_cost(provider)
        self.limit = limit
        self.uncounted: BadInput | None = None  # Set if a configured command reports no cost.
        self._by_log: dict[Path, Usage] = {}
        self._lanes = lanes
        self._shares: dict[Path, float] = {}  # Of the agents at work, by their logs.
        self._lock = threading.Lock()

    def set_aside(self, log: Path, wanted: float) -> float | None:
        """Reserve a share of what is left, for an agent that reports its cost only as it exits.

        It is an even share, or `wanted` if that is more. None means that others hold it all.
        """
        with self._lock:
            free = (self.left or 0) - sum(self._shares.values())
            if free < _CENT and self._shares:
                return None
            even = free / (self._lanes - len(self._shares))
            self._shares[log] = round(max(min(wanted, free), even, _CENT), 2)
            return self._shares[log]

    def release(self, log: Path) -> None:
        with self._lock:
            self._shares.pop(log, None)

    def count(self, agent: Agent) -> None:
        """Take in what the agent has reported so far."""
        self._by_log[agent.report.log] = used = agent.report.usage
        has_worked = agent.finished or (used and agent.exit_code is not None)
        if self.limit and has_worked and "cost_usd" not in used:
            self.uncounted = _no_cost(agent.provider)

    @property
    def total(self) -> Spent | None:
        return Spent.of(list(self._by_log.values()))  # A copy, since other threads add to it.

    @property
    def left(self) -> float | None:
        """The dollars that may still be spent, or None if there is no limit."""
        if self.limit is None:
            return None
        total = self.total
        return 0 if self.uncounted else max(self.limit - ((total and total.cost_usd) or 0), 0)

    @property
    def is_at_limit(self) -> bool:
        return self.left == 0
