"""What the reviews and the CI of an open merge request mean for its ticket.

A verdict that came from the forge has the id of its `review`, or those of its failed `jobs`.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from gitslop.forge.records import Review
from gitslop.model import times
from gitslop.model.base import TRACKER_ACTOR
from gitslop.model.derived import verdicts
from gitslop.model.events import Change, Event, StoredApproval
from gitslop.model.ticket import Ticket
from gitslop.tracker.bridge.requests.report import Report
from gitslop.tracker.code import branches, linking
from gitslop.tracker.code.linking import Code, Submission
from gitslop.tracker.review import rounds

# Waiting for all jobs gives the worker all failures at once. But some wait for a person for ever.
_WAIT_FOR_JOBS = timedelta(minutes=30)


def _actor(review: Review) -> str:
    return f"human:{review.author}"


def _is_from_forge(verdict: Mapping[str, Any]) -> bool:
    return "review" in verdict or "jobs" in verdict


class Verdicts:
    def __init__(self, code: Code, ticket: Ticket, report: Report) -> None:
        self.code, self.ticket, self.report = code, ticket, report
        self.head: str = ticket.get("head", "")
        self._recorded = [write.value for write in ticket.history("approval") if write.value]
        # Otherwise the forge has yet to see the last push, or we have.
        self._is_current = self._is_head(report.request.head)

    def _is_head(self, sha: str) -> bool:
        """Whether it is the head, or only adds empty commits, as `sync --in-branch` does."""
        history = self.code.history
        theirs, ours = history.get(sha), history.get(self.head)
        if theirs is None or ours is None:
            return sha == self.head
        return theirs.tree_id == ours.tree_id and history.contains(theirs, ours)

    def _heads_with(self, review: Review) -> set[str]:
        """Return the heads for which the review has been recorded."""
        return {each["head"] for each in self._recorded if each.get("review") == review.id}

    def _may_be_answered(self, objection: Review) -> bool:
        """Whether the head is newer work by someone who could have read the objection."""
        head = self.code.history.get(self.head)
        if head is None or self._is_head(objection.commit):
            return head is None
        then, now = (Submission.of(self.ticket, sha) for sha in (objection.commit, self.head))
        is_only_rebased = then is not None and now is not None and then.commits == now.commits
        # Whoever took the ticket up again went by its context pack, which lacked this review.
        was_reworked = any(
            v["head"] == objection.commit and not v["approved"] for v in self._recorded
        )
        is_newer = head.commit_time >= objection.submitted_at.timestamp()
        return is_newer and not (is_only_rebased or was_reworked)

    def new_objections(self) -> list[Review]:
        standing = self.report.verdicts("changes_requested") if self._is_current else []
        return [r for r in standing if not (self._heads_with(r) or self._may_be_answered(r))]

    def new_failures(self) -> list[int]:
        """Return the ids of the failed jobs, if their run is over and is news."""
        failed = sorted(job.id for job in self.report.jobs_that("failed"))
        # Gitea numbers the jobs of each commit anew.
        of_head = (each for each in self._recorded if each["head"] == self.head)
        known = {id for each in of_head for id in each.get("jobs", ())}
        if not self._is_current or known.issuperset(failed):
            return []
        if self.ticket.state == "open" and any("jobs" in each for each in self._requests()):
            return []
        since = datetime.fromisoformat(self.ticket.heads("head")[-1].event["at"])
        is_running = self.report.jobs_that("pending") and times.clock() - since < _WAIT_FOR_JOBS
        return [] if is_running else failed

    def _requests(self) -> list[Mapping[str, Any]]:
        return [write.value for write in verdicts.change_requests(self.ticket)]

    def _grounds(self, words: Mapping[int | None, str]) -> Iterator[tuple[str, StoredApproval]]:
        for review in self.new_objections():
            if review.id in words:
                request = rounds.request_for(self.ticket, words[review.id], bounded=True)
                yield _actor(review), {**request, "review": review.id}
        if (jobs := self.new_failures()) and None in words:
            request = rounds.request_for(self.ticket, words[None], bounded=True)
            yield TRACKER_ACTOR, {**request, "jobs": jobs}

    def sending_back(self, words: Mapping[int | None, str]) -> list[Event]:
        """Return an event for each new ground. `words` has each review's text, and CI's as None.

        The first opens the ticket and counts as a round. The others only add to its feedback.
        """
        ticket, events = self.ticket, list[Event]()
        for actor, request in self._grounds(words):
            source = str(request.get("review") or (self.head, request["jobs"]))
            change: Change = {"set": {"approval": request}}
            if is_first := ticket.state == "review":
                change["set"]["state"] = "open"
                if ticket.active_claim:
                    change["ends"] = ticket.active_claim["session"]
            else:
                request["round"] = verdicts.change_requests(ticket)[0].value.get("round", 1)
            new = [linking.derived(ticket, "review.changes_requested", change, source, actor=actor)]
            if not is_first:
                new[0].pop("replaces", None)
            elif question := rounds.last_question(request):
                after = branches.extended(ticket, new)
                new.append(linking.derived(after, "question.asked", question, new[0]["id"]))
            ticket, events = branches.extended(ticket, new), [*events, *new]
        return events

    def resuming(self) -> list[Event]:
        """Put the ticket back in review if the forge's grounds are gone before anyone started."""
        ticket, report, requests = self.ticket, self.report, verdicts.change_requests(self.ticket)
        objectors = set(map(_actor, report.verdicts("changes_requested")))
        passes = report.jobs_that("passed") and not (
            report.jobs_that("failed") or report.jobs_that("pending")
        )
        are_gone = (
            passes if "jobs" in value else "review" in value and event["actor"] not in objectors
            for event, value in requests
        )
        if ticket.state != "open" or not all(are_gone):
            return []
        # It is void if another clone has claimed the ticket meanwhile.
        rests_on = sorted(write.event["id"] for write in ticket.heads("state"))
        change: Change = {"set": {"state": "review"}, "unset": ["approval"], "rests_on": rests_on}
        events = [linking.derived(ticket, "review.resumed", change, *rests_on)]
        if tip := self.code.history.get(report.request.head):
            events += branches.moved_head(self.code, branches.extended(ticket, events), tip)
        return events

    def _replacing_verdict(self, verb: str, change: Change, review: int, actor: str) -> list[Event]:
        earlier = (write.event["id"] for write in self.ticket.heads("approval"))
        return [linking.derived(self.ticket, verb, change, str(review), *earlier, actor=actor)]

    def withdrawing(self) -> list[Event]:
        """Take back an approval that was dismissed on the forge, or that its author took back."""
        verdict = verdicts.standing(self.ticket)
        review = verdict.value.get("review") if verdict and verdict.value["approved"] else None
        if review is None or any(each.id == review for each in self.report.verdicts("approved")):
            return []
        change: Change = {"unset": ["approval"]}
        return self._replacing_verdict("review.dismissed", change, review, TRACKER_ACTOR)

    def _approved_head(self, review: Review) -> str | None:
        """Return the head that the reviewer was shown, if that is sure."""
        commit = self.code.history.get(review.commit)
        head = self.head if self._is_head(review.commit) else review.commit
        # After a force-push, GitHub may report the new head as that of an earlier approval.
        if commit is None or commit.commit_time > review.submitted_at.timestamp():
            return None
        return head if self._heads_with(review) <= {head} else None

    def _may_replace_verdict(self, review: Review, head: str) -> bool:
        ticket, reviews = self.ticket, self.report.reviews
        if head != self.head:
            return verdicts.standing(ticket) is None and not self._heads_with(review)
        objections = self.report.verdicts("changes_requested")
        # A reviewer on the forge hasn't seen what was asked of this head here.
        unseen = any(each["head"] == head and not _is_from_forge(each) for each in self._requests())
        return not (
            unseen
            or verdicts.unanswered(ticket)
            or any(reviews.index(each) > reviews.index(review) for each in objections)
            or (verdicts.is_approved(ticket) and self._heads_with(review))
        )

    def _fork(self, head: str) -> str | None:
        """Return the commit after which the forge showed the work, or None if that isn't known."""
        code, target = self.code, self.report.request.base
        if target == code.base.name:
            return (Submission.of(self.ticket, head) or Submission()).fork
        commit = code.history.get(head)
        fork = code.history.fork(commit, code.tip(code.base.ref_of(target))) if commit else None
        return str(fork.id) if fork else None

    def approving(self) -> list[Event]:
        """Record the latest approval, for the head on which it was given."""
        claim = self.ticket.active_claim
        worker = claim["actor"].lower() if claim else None
        given = [
            (review, head)
            for review in self.report.verdicts("approved")
            if _actor(review).lower() != worker and (head := self._approved_head(review))
        ]
        if self.ticket.state != "review" or not given:
            return []
        review, head = sorted(given, key=lambda each: each[1] == self.head)[-1]
        if not self._may_replace_verdict(review, head) or (fork := self._fork(head)) is None:
            return []
        approval = StoredApproval(head=head, approved=True, review=review.id)
        if fork:
            approval["fork"] = fork
        change: Change = {"set": {"approval": approval}}
        return self._replacing_verdict("review.approved", change, review.id, _actor(review))
