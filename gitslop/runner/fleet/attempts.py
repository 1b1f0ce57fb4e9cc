"""A lane's attempts, from the claim until the ticket is delivered, handed back or lost."""

from contextlib import ExitStack, suppress
from pathlib import Path

from gitslop.errors import RemoteFailed
from gitslop.git.run import GitFailed
from gitslop.git.worktrees.preparing import SetupFailed
from gitslop.machine import logs
from gitslop.runner.agents import prompts
from gitslop.runner.fleet import worker
from gitslop.runner.fleet.delivery import Delivery
from gitslop.runner.fleet.errors import RETRIES, Failure, HandBack, Restart, SetupFault, quoting
from gitslop.runner.fleet.lane import Lane
from gitslop.runner.results import LaneOutcome
from gitslop.runner.worktrees import BranchInUse
from gitslop.store import lock
from gitslop.tracker.review import landing
from gitslop.tracker.tickets.fleet import recording
from gitslop.tracker.tickets.fleet.jobs import Lost

_RETRIES_TO_OPEN = 2
_SECONDS_TO_QUEUE = 0.5


class Attempts:
    def __init__(self, lane: Lane, *, adopted: bool) -> None:
        """`adopted` means that an earlier run made the claim."""
        self.lane = lane
        self.context = lane.context
        self.adopted = adopted
        self.delivery: Delivery | None = None
        self.is_left_for_next_run = False
        self._is_first_attempt = not adopted

    def run(self) -> LaneOutcome:
        lane = self.lane
        with ExitStack() as stack:
            stack.callback(lane.saved.release)
            try:
                outcome = self._work(stack)
            except Lost as loss:
                lane.say(f"was {loss}")
                outcome = "lost"
            if not self.is_left_for_next_run:
                lane.saved.remove()
            if self.delivery:
                self.delivery.tidy(outcome)
        return outcome

    def _work(self, stack: ExitStack) -> LaneOutcome:
        lane = self.lane
        try:
            self._lock_ticket(stack)
            if self.adopted:
                note = "A new runner took over from one that ended."
                recording.resume(lane.clone, lane.job, note, rework=lane.saved.needs_agent)
                lane.claim_again()
            return self._until_delivered()
        except SetupFault as fault:
            self.context.abort(fault)
            return self._leave("The runner's set-up was at fault, not this ticket.")
        except HandBack as reason:
            return self._leave(str(reason))

    def _leave(self, reason: str) -> LaneOutcome:
        """Hand the ticket back, unless its finished work lacks only a verdict or the landing."""
        lane, found = self.lane, self.lane.job_state()
        if found.held and found.ticket.state == "review" and lane.phase in ("reviewing", "landing"):
            lane.say(f"stays in review, for the next run to carry on {lane.phase}")
            self.is_left_for_next_run = True
            return "review"
        self._hand_back(reason)
        return "waiting" if found.obstacles else "handed_back"

    def _lock_ticket(self, stack: ExitStack) -> None:
        """Wait for any other runner in this clone that is still stopping the ticket's agent."""
        path = logs.folder(self.lane.location, "tickets") / self.lane.job.row.id
        while True:
            with suppress(lock.Busy):
                return stack.enter_context(lock.locked(path, _SECONDS_TO_QUEUE))
            self.lane.watch()

    def _until_delivered(self) -> LaneOutcome:
        lane, feedback = self.lane, ""
        while True:
            try:
                if outcome := self._attempt(feedback):
                    lane.context.streak.end()
                    return outcome
            except Restart as restart:
                lane.say(f"{restart}, so its agent starts again")
                feedback, lane.saved.needs_agent = restart.feedback, True
                recording.resume(lane.clone, lane.job, None, rework=True)
                lane.claim_again()
            except Failure as failure:
                count = self._count(failure)
                if count > RETRIES:
                    question = recording.question_after(count, failure.reason)
                    self._hand_back(f"Gave up after {count} attempts.", question)
                    return "gave_up"
                feedback = prompts.joined(
                    f"The last attempt failed, because {failure.reason}.", failure.detail
                )
                lane.phase = "backing off"
                lane.sleep(self.context.timing.backoff * 2 ** (count - 1))

    def _count(self, failure: Failure) -> int:
        """Record the failure, and return how many the ticket has had."""
        lane = self.lane
        self.context.streak.add(lane.job, failure)
        lane.saved.needs_agent |= failure.rework
        count = recording.fail(lane.clone, lane.job, failure.reason, rework=lane.saved.needs_agent)
        log = f" (see {lane.log})" if lane.log.name else ""
        lane.say(f"failed attempt {count} of {RETRIES + 1}: {failure}{log}")
        lane.claim_again()
        return count

    def _attempt(self, feedback: str) -> LaneOutcome | None:
        """Run an agent if need be, and deliver. Returns None if an outage cut the attempt short."""
        lane = self.lane
        try:
            delivery = self._prepare()
            # An agent that stopped to ask wasn't cut short, and may have lacked only the answer.
            if self._is_first_attempt and lane.job_state().resumes_after_question:
                lane.saved.remember_finished(delivery.worktree.head())
            self._is_first_attempt = False
            if lane.saved.needs_agent and not worker.work(lane, delivery, feedback):
                return "closed"
            lane.saved.needs_agent = False
            return delivery.deliver()
        except BranchInUse as error:
            raise Failure(str(error), rework=False) from None
        except FileNotFoundError:
            if self.delivery is None or self.delivery.worktree.path.exists():
                raise
            self.delivery = None
            raise Failure("the worktree was deleted") from None
        except landing.Declined as error:
            problem = "the remote declines pushes to the base branch, so leave out --land"
            raise SetupFault(quoting(problem, str(error))) from None
        except (GitFailed, RemoteFailed) as error:
            lane.check_stopping()
            if isinstance(error, RemoteFailed) and lane.await_remote():
                return None
            # Git's words may name local paths, and so stay out of the tracker.
            raise Failure("git failed", output=str(error), rework=False) from None
        finally:
            lane.spec_events = None

    def _prepare(self) -> Delivery:
        """Open the worktree and set it up. If that can't be done, it can't for any ticket."""
        lane, tries = self.lane, 0
        lane.phase, lane.log = "preparing", Path()
        while True:
            lane.await_remote()
            found, tries = lane.job_state(), tries + 1
            if reason := lane.reason_to_end(found):
                raise reason
            try:
                self.delivery = Delivery.opened(lane, found.ticket)
                self.delivery.set_up()
                return self.delivery
            except SetupFailed as error:
                output = logs.tail(lane.log) if lane.log.name else ""
                raise SetupFault(quoting(str(error), output)) from None
            except (GitFailed, OSError) as error:
                # Another git in this clone may have held a lock.
                if tries > _RETRIES_TO_OPEN:
                    problem = f"can't make a worktree on the branch {lane.job.branch}"
                    raise SetupFault(quoting(problem, str(error))) from None
                lane.sleep(self.context.timing.backoff)

    def _hand_back(self, reason: str, question: str | None = None) -> None:
        lane = self.lane
        lane.phase = "handing back"
        if loss := lane.job_state().loss:
            raise Lost(loss)
        delivery = self.delivery
        note = f"{reason} {delivery.keep() if delivery else ''}".strip()
        has_commits = delivery is not None and delivery.has_commits()
        recording.hand_back(lane.clone, lane.job, note, question, has_commits=has_commits)
        lane.say(f"is handed back{', with a question for you' if question else ''}. {note}")
