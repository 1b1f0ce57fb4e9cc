"""Noticing that ticket after ticket fails in the same way, which points to the set-up."""

import re
import threading
from collections import Counter
from typing import NamedTuple

from gitslop.runner.fleet.errors import RETRIES, Failure, SetupFault
from gitslop.tracker.tickets.fleet.jobs import Job

# Words that differ between two cases of one failure: times, ids, handles and branches.
_VARYING = re.compile(r"\d|\bt-\w{6}")


class _Rule(NamedTuple):
    compares_last_words: bool
    attempts: int  # On each ticket. One is too few, since a short outage hits every lane once.
    tickets: int


# A model words each failure anew, so after more failures the reason alone is enough.
_RULES = (_Rule(True, attempts=2, tickets=3), _Rule(False, attempts=RETRIES + 1, tickets=5))
# When no other ticket is left to tell, two that gave up with the same words are enough.
_WHEN_IDLE = _Rule(True, attempts=RETRIES + 1, tickets=2)


def _likeness(failure: Failure, rule: _Rule) -> list[str]:
    words = (str(failure) if rule.compares_last_words else failure.reason).split()
    return [word for word in words if not _VARYING.search(word)]


class Streak:
    """The failures since a lane last got its work through."""

    def __init__(self) -> None:
        self.blameless: list[Job] = []  # The jobs whose failures were the set-up's after all.
        self._failures: list[tuple[Job, Failure]] = []
        self._lock = threading.Lock()

    def end(self) -> None:
        with self._lock:
            self._failures.clear()

    def add(self, job: Job, failure: Failure) -> None:
        """Count the failure. Raises `SetupFault` if several tickets have now had it."""
        with self._lock:
            self._failures.append((job, failure))
            for rule in _RULES:
                self._apply(rule)

    def conclude(self) -> None:
        """Say that the runner is idle. Raises `SetupFault` if the last tickets all failed alike."""
        with self._lock:
            if self._failures and self._failures[-1][1].has_output:
                self._apply(_WHEN_IDLE)

    def _apply(self, rule: _Rule) -> None:
        _, last = self._failures[-1]
        like = _likeness(last, rule)
        jobs = [job for job, failure in self._failures if _likeness(failure, rule) == like]
        counts = Counter(job.row.handle for job in jobs)
        if sum(count >= rule.attempts for count in counts.values()) >= rule.tickets:
            self.blameless += jobs
            raise SetupFault(
                f"{', '.join(counts)} failed one after another in the same way: {last}\n"
                "If they are at fault themselves, `git slop draft` holds them back"
            )
