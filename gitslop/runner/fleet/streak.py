"""Noticing that ticket after ticket fails in the same way, which points to the set-up."""

import re
import threading
from collections import Counter, defaultdict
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


class Streak:
    """The failures since a lane last got its work through."""

    def __init__(self) -> None:
        self.blameless: list[Job] = []  # The jobs whose failures were the set-up's after all.
        self._counts: dict[tuple[_Rule, str], Counter[str]] = defaultdict(Counter)
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def end(self) -> None:
        with self._lock:
            self._counts.clear()
            self._jobs.clear()

    def add(self, job: Job, failure: Failure) -> None:
        """Count the failure. Raises `SetupFault` if several tickets have now had it."""
        with self._lock:
            self._jobs[job.row.id] = job
            for rule in _RULES:
                words = (str(failure) if rule.compares_last_words else failure.reason).split()
                counts = self._counts[rule, " ".join(w for w in words if not _VARYING.search(w))]
                counts[job.row.id] += 1
                if sum(count >= rule.attempts for count in counts.values()) >= rule.tickets:
                    jobs = [self._jobs[id] for id in counts]
                    self.blameless += jobs
                    raise SetupFault(
                        f"{', '.join(each.row.handle for each in jobs)} failed one after another "
                        f"in the same way: {failure}\nIf they are at fault themselves, "
                        "`git slop draft` holds them back"
                    )
