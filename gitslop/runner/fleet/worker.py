"""Running the agent that works on a lane's ticket, and judging whether it has finished."""

from gitslop.model.derived import verdicts
from gitslop.runner.agents import prompts
from gitslop.runner.agents.agent import Agent
from gitslop.runner.fleet import endings
from gitslop.runner.fleet.delivery import Delivery
from gitslop.runner.fleet.errors import Failure, HandBack, Restart
from gitslop.runner.fleet.lane import Lane
from gitslop.tracker.tickets.fleet import recording
from gitslop.tracker.tickets.fleet.jobs import JobState

_AT_USAGE_LIMIT = "The agent's provider is at its usage limit."
_UNFINISHED = (
    "The commits on this branch may be half done. If you find that they finish the ticket and "
    "add none, say so with `git slop review {handle}`; otherwise they don't count."
)


def work(lane: Lane, delivery: Delivery, feedback: str) -> bool:
    """Run the agent. Returns True if it left finished commits, False if it closed the ticket."""
    context, worktree = lane.context, delivery.worktree
    before = worktree.head()
    agent = _run(lane, delivery, feedback)
    lane.await_remote()
    found, moved = lane.job_state(), worktree.head() != before
    if reason := lane.reason_to_end(found):
        raise reason
    if not (agent.finished and found.declared_finished):
        if found.obstacles or (found.asked and not moved):
            raise HandBack(found.why_waiting)
        if not (agent.finished and moved):
            endings.require_working_provider(agent, did_something=moved)
            if agent.fault == "limit":
                context.pause(agent)
                raise HandBack(_AT_USAGE_LIMIT)
    context.limit_lifted()
    if not agent.finished:
        if agent.ran_out:
            lane.check_may_spend()
            raise Restart("has spent its share of --max-cost", "The last agent was cut short.")
        when = "before it had finished" if moved else "without a new commit"
        raise endings.failure("agent", agent, when, context.timing.time_limit)
    if found.held and found.declared_done and not (delivery.has_commits() or worktree.changes()):
        lane.require_comments_read()
        recording.done(lane.clone, lane.job)
        found = lane.job_state()
    state = found.ticket.state
    if state == "dropped" or (state == "done" and not delivery.has_commits()):
        lane.say(f"was closed as {state} by its agent")
        return False
    _require_finished_commits(lane, delivery, agent, found, moved)
    lane.saved.remember_finished(worktree.head())
    return True


def _run(lane: Lane, delivery: Delivery, feedback: str) -> Agent:
    context, worktree = lane.context, delivery.worktree
    lane.check_may_spend()
    if context.paused:
        raise HandBack(_AT_USAGE_LIMIT)
    found = lane.job_state()
    lane.spec_events = found.spec_events
    lane.saved.remember(write.event["id"] for write in verdicts.change_requests(found.ticket))
    lane.mark_comments_read()  # The context pack has them.
    if delivery.is_new_work(found.ticket) and not lane.saved.was_finished(worktree.head()):
        feedback = prompts.joined(feedback, _UNFINISHED.format(handle=lane.job.row.handle))
    prompt = prompts.for_lane(
        lane.clone, lane.job.row.id, delivery.base_name, delivery.unmerged, feedback
    )
    lane.phase = "working"
    lane.say(f"{context.provider.name} is working on {lane.job.branch}")
    return lane.run_agent(context.provider, worktree.location, prompt, lane.variables)


def _require_finished_commits(
    lane: Lane, delivery: Delivery, agent: Agent, found: JobState, moved: bool
) -> None:
    """An earlier agent's commits count only if it had finished, or this one says that they do."""
    said = endings.last_words(agent)
    if found.ticket.state in ("open", "draft"):
        raise Failure("the agent stopped without finishing or asking", output=said)
    vouched_for = found.declared_finished or lane.saved.was_finished(delivery.worktree.head())
    if not (delivery.is_new_work(found.ticket) and (moved or vouched_for)):
        changes = delivery.worktree.changes()
        left = ", and left changes uncommitted" if changes else ""
        reason = f"the agent exited without a new commit{left}"
        raise Failure(reason, "\n".join(changes[:50]), output=said)
