"""The bridge for merge requests, on Gitea, and on the stand-in with its JSON checked."""

from datetime import timedelta

import pytest

from gitslop.model import times
from gitslop.model.derived import verdicts
from tests.support.forge import front
from tests.support.landing import work
from tests.tracker.bridge.requests.helpers import news, opened, pack, rework, ticket
from tests.tracker.bridge.requests.test_endings import *  # noqa: F403
from tests.tracker.bridge.requests.test_opening import *  # noqa: F403
from tests.tracker.bridge.requests.test_verdicts import *  # noqa: F403


def test_a_review_counts_until_it_is_dismissed_superseded_or_answered_by_a_push(site):
    ada = site.clone()
    job = opened(ada)
    site.dismiss(1, site.review(1, "changes_requested", "Dismissed"))
    assert news(ada) == []
    site.review(1, "changes_requested", "Answered", user="grace")
    head = ada.commit("Answer it")
    ada.git("push", "--quiet", "origin", "login")
    assert news(ada) == []
    site.review(1, "changes_requested", "Superseded")
    site.review(1, "approved")
    assert news(ada) == ["approved"]
    assert verdicts.approved_head(ticket(ada, job)) == head

    site.review(1, "changes_requested", "On second thoughts")
    assert news(ada) == ["sent back"]
    site.review(1, "approved")
    assert news(ada) == ["in review again, approved"]
    assert verdicts.is_approved(ticket(ada, job))


def test_a_review_that_the_worker_never_got_isnt_answered_by_its_commits(site):
    ada = site.clone()
    job = opened(ada)
    site.report(job.head, "lint", "failure")
    assert news(ada) == ["sent back"]
    site.review(1, "changes_requested", "Came late")
    rework(ada, job)
    assert news(ada) == ["sent back"]
    assert "Came late" in pack(ada, job)


def test_a_job_that_never_ends_hides_a_failure_only_for_a_while(site, monkeypatch):
    ada = site.clone()
    job, later = opened(ada), times.clock() + timedelta(hours=1)
    site.report(job.head, "lint", "failure")
    site.report(job.head, "deploy", "pending")
    monkeypatch.setattr(times, "clock", lambda: later)
    assert news(ada) == ["sent back"]


def test_an_approval_doesnt_overrule_what_its_author_cant_have_seen(site):
    ada = site.clone()
    job = opened(ada)
    ada.api(actor="grace").approve(job.id, changes="No")
    site.review(1, "approved")
    assert news(ada) == []
    ada.api().start(job.id)
    ada.api().review(job.id)
    assert news(ada) == []


@pytest.mark.parametrize("was_seen", [True, False])
def test_github_may_move_an_approval_to_a_force_pushed_head(github, was_seen):
    ada = github.clone()
    job = opened(ada)
    github.review(1, "approved")
    (review,) = github.topics[1]["reviews"]
    if was_seen:
        assert news(ada) == ["approved"]
    ada.git("commit", "--quiet", "--amend", "-m", "Amended")
    ada.git("push", "--quiet", "--force", "origin", "login")
    review["commit_id"] = ada.git("rev-parse", "HEAD")
    review["created_at"] = f"{2099 if was_seen else 2020}-01-01T00:00:00Z"
    assert news(ada) == []
    assert ticket(ada, job).get("head") == review["commit_id"]
    assert not verdicts.is_approved(ticket(ada, job))


def test_only_tickets_in_review_cost_requests_and_one_that_cant_be_read_stops_no_other(site):
    ada = site.clone()
    jobs = [opened(ada, name) for name in ("one", "two", "three")]
    ada.api().drop(jobs[2].id, reason="No")
    site.report(jobs[1].head, "lint", "failure")
    site.front.inject("GET .*/pulls/1$", front.answer(404))
    site.front.requests.clear()
    warnings = []
    done = ada.api(warn=warnings.append).forge_sync()
    assert [each.ticket for each in done.changes] == [jobs[1].id]
    assert len(warnings) == 1 and jobs[0].id[:8] in warnings[0]
    asked = sorted(each.path.partition("/pulls")[2] for each in site.front.requests)
    assert list(filter(None, asked)) == ["/1", "/2", "/2/reviews"]


def test_a_request_that_a_colleague_opens_at_the_same_moment_is_taken(site):
    ada = site.clone()
    site.front.inject("POST .*/pulls", front.before(lambda: site.open_request("login")))
    job = opened(ada)
    assert [each.url for each in site.requests()] == [ticket(ada, job).get("mr")]


def test_a_stacked_branch_goes_to_the_one_below_and_its_approval_covers_no_more(site):
    ada = site.clone()
    lower, upper = opened(ada, "parser"), opened(ada, "docs", on="parser")
    assert [each.base for each in site.requests()] == ["main", "parser"]
    site.review(2, "approved")
    assert news(ada) == ["approved"]
    assert ticket(ada, upper).get("approval")["fork"] == lower.head


def test_a_forks_branch_is_proposed_to_the_repository_and_its_members_jobs_are_named(site):
    ada = site.clone()
    site.fork(ada, "ada")
    job = work(ada, commits=1, push=False, review=False)
    ada.git("push", "--quiet", "fork", "login")
    address = ada.api().review(job.id, open=True).mr
    assert ada.api().review(job.id, open=True).mr == address
    assert [(each.url, each.head) for each in site.requests()] == [(address, job.head)]
    site.report(job.head, "lint", "failure")
    assert news(ada) == ["sent back"]
    assert "- lint" in ticket(ada, job).get("approval")["text"]


def test_a_ticket_that_was_sent_back_closes_if_its_request_is_mended_and_merged(site):
    ada = site.clone()
    job = opened(ada)
    site.review(1, "changes_requested", "No")
    assert news(ada) == ["sent back"]
    head = ada.commit("Put it right")
    ada.git("push", "--quiet", "origin", "login")
    site.merge(1, "squash")
    assert news(ada) == ["new head, landed"]
    assert (ticket(ada, job).state, ticket(ada, job).get("head")) == ("done", head)


def test_a_merge_into_another_topic_branch_closes_nothing_until_that_lands(site):
    ada = site.clone()
    _, upper = opened(ada, "parser"), opened(ada, "docs", on="parser")
    site.merge(2, "squash")
    assert news(ada) == ["a question for you"]
    assert ticket(ada, upper).state == "review"
    assert "merged into parser" in ada.slop("status").out
    site.merge(1)
    news(ada)
    assert ticket(ada, upper).state == "done"
    assert "merged into parser" not in ada.slop("status").out
