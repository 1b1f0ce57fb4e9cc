"""A lane runs the programs for one claimed ticket, and stops them if the ticket is taken away."""

import math
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitslop.errors import RemoteFailed
from gitslop.git.location import Location
from gitslop.machine import logs, processes
from gitslop.machine.program import Program
from gitslop.machine.runners import LaneNow
from gitslop.model import times
from gitslop.model.derived import usage
from gitslop.model.events import Usage
from gitslop.runner.agents import prompts
from gitslop.runner.agents.agent import Agent, variables
from gitslop.runner.agents.providers import Provider
from gitslop.runner.fleet.errors import HandBack, Restart
from gitslop.runner.fleet.lane_state import LaneState
from gitslop.runner.fleet.run_context import RunContext
from gitslop.tracker.code import refresh
from gitslop.tracker.core.unread import News
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.review import rounds
from gitslop.tracker.tickets import comments
from gitslop.tracker.tickets.fleet import jobs, queue, recording
from gitslop.tracker.tickets.fleet.jobs import Job, JobState, Lost

_LOOK_SECONDS = 0.5
_LONGEST_WAIT_FOR_REMOTE = 30
_TIMED_OUT = 124
_AT_COST_LIMIT = "The run has reached its limit on cost."
# Some agents report their cost as the last thing that they do, and should get to exit.
_LEAST_GRACE_AT_COST_LIMIT = 3


class Reading(NamedTuple):
    """The commit that the lane's reviewer is reading, and the ticket's clock when it began."""

    head: str
    since: int


class Lane:
    """Each lane has a thread, which alone calls its methods. The main thread reads its fields."""

    def __init__(self, context: RunContext, location: Location, saved: LaneState, job: Job) -> None:
        self.context = context
        self.location = location
        self.saved = saved
        self.job = job
        self.began, self._began_at = time.monotonic(), times.now()
        self.phase = "preparing"
        self.agent: Agent | None = None
        self.spent = Usage()
        self.log = Path()  # Of the program that ran last.
        self.spec_events: frozenset[str] | None = None  # As the agent was given it.
        self.reading: Reading | None = None
        self._looked = 0.0
        self._wanted_budget = 0.0
        self._must_end_at = math.inf

    @cached_property
    def clone(self) -> Workspace:
        """The workspace in which the runner was started, as opposed to the lane's worktree."""
        return self.context.workspace(self.location, self.job.session)

    @property
    def variables(self) -> dict[str, str]:
        return variables(self.job.row.id, self.job.session, self.context.actor)

    @property
    def used(self) -> Usage:
        """What its agents have reported so far, the one at work included."""
        agent = self.agent
        return usage.add(self.spent, agent.report.usage if agent else {})

    def now(self) -> LaneNow:
        return LaneNow(
            ticket=self.job.row.id,
            phase=self.phase,
            began=self._began_at,
            log=self.log.name or None,
            usage=usage.Spent.of([self.used]),
        )

    def say(self, text: str) -> None:
        self.context.say(f"{self.job.row.handle} {text}")

    def job_state(self) -> JobState:
        return jobs.state(self.clone, self.job)

    def claim_again(self) -> None:
        """Claim the ticket in a new session, if the agent itself stopped or closed it."""
        if self.job_state().held:
            return
        session = self.saved.new_session()
        while self.job.session != session:
            try:
                self.job = queue.take_again(self.clone, self.job, session)
            except RemoteFailed:
                if not self.await_remote():
                    raise
        self.clone.session = session

    def _new_log(self, kind: str) -> Path:
        self.log = logs.new(self.location, self.job.row.id, kind)
        return self.log

    def _budget(self, provider: Provider, log: Path) -> float | None:
        """The agent's share of `--max-cost`. It may have to wait for what other agents leave."""
        spending = self.context.spending
        if spending.limit is None or not provider.takes_budget():
            return None
        while True:
            self.check_may_spend()
            if share := spending.set_aside(log, self._wanted_budget):
                return share
            self.sleep(_LOOK_SECONDS)

    def run_agent(
        self, provider: Provider, worktree: Location, prompt: str, env: dict[str, str]
    ) -> Agent:
        context, log = self.context, self._new_log("reviewer" if self.reading else "agent")
        self.agent = agent = Agent(provider, worktree, log, self._budget(provider, log))
        self._must_end_at = math.inf
        try:
            agent.run(prompt, env, self.saved.marker, context.timing.time_limit, self.watch)
        finally:
            context.spending.count(agent)
            context.spending.release(log)
            self._wanted_budget = 2 * (agent.budget or 0) if agent.ran_out else 0
            self.agent, self.spent = None, usage.add(self.spent, agent.usage)
            recording.usage(self.clone, self.job, agent.usage)
        return agent

    def execute(self, arguments: Sequence[str], cwd: Path, **env: str) -> int:
        """Run a check, a push or the like, under the same limit and watch as an agent."""
        command = Program(arguments, {**self.variables, **env})
        log, limit = self._new_log(self.phase), self.context.timing.time_limit
        code = processes.supervise(command, cwd, log, self.saved.marker, limit, self.watch)
        return _TIMED_OUT if code is None else code

    def reason_to_end(self, found: JobState) -> Exception | None:
        if found.loss:
            return Lost(found.loss)
        if found.full and found.held:
            return HandBack("Its log is full, so it is a draft now; carry on in a new ticket.")
        if found.at_work and self.spec_events not in (None, found.spec_events):
            advice = "Someone rewrote the ticket meanwhile. Read it afresh."
            return Restart("has a new spec", advice)
        return None

    def require_comments_read(self) -> None:
        """Raise `Restart` if a person has left a comment that no agent of the lane has seen."""
        unread = comments.unread(self.clone, self.job.row.id)
        if any(news.must_be_read for news in unread):
            advice = "The work was held back for what follows. Act on it, if that takes a change."
            raise Restart("has a new comment", prompts.joined(advice, *(n.text for n in unread)))

    def mark_comments_read(self) -> None:
        given: list[News] = []
        # They come a few at a time. The same ones come again if the mark can't be saved.
        while (unread := comments.unread(self.clone, self.job.row.id)) not in ([], given):
            comments.mark_read(self.clone, self.job.row.id, given := unread)

    def check_may_spend(self) -> None:
        self.check_stopping()
        if self.context.spending.is_at_limit:
            raise HandBack(_AT_COST_LIMIT)

    def check_stopping(self) -> None:
        if self.context.stopping:
            raise HandBack(self.context.stopping)

    def watch(self) -> None:
        """Raise if what runs in the lane should end: at once for Ctrl-C, else after the grace."""
        self.check_stopping()
        now = time.monotonic()
        if now - self._looked < _LOOK_SECONDS:
            return
        self._looked, found = now, self.job_state()
        grace, spending = self.context.timing.grace, self.context.spending
        # A reviewer's request for changes ends the session, but it has yet to report its usage.
        has_judged = self.reading and rounds.verdict_on(found.ticket, *self.reading)
        reason = None if has_judged else self.reason_to_end(found)
        if self.agent and not reason:
            spending.count(self.agent)
            if found.asked and found.ticket.open_questions() and not self.reading:
                reason = HandBack(found.why_waiting)
            elif spending.is_at_limit:
                reason, grace = HandBack(_AT_COST_LIMIT), max(grace, _LEAST_GRACE_AT_COST_LIMIT)
        if not reason:
            self._must_end_at = math.inf
            return
        self._must_end_at = min(self._must_end_at, now + grace)
        if now >= self._must_end_at:
            raise reason

    def sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.1))
            self.watch()

    def await_remote(self) -> bool:
        """Fetch the tracker and the base, waiting out an outage. Returns whether there was one."""
        outages = 0
        while not refresh.fetch_base(self.clone):
            self.sleep(min(2**outages, _LONGEST_WAIT_FOR_REMOTE))
            outages = min(outages + 1, 10)
        return outages > 0
