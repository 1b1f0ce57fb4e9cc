"""Reviews and CI on the forge. tests/real runs these on Gitea too."""

import pytest

from gitslop.errors import Refused
from gitslop.model.derived import verdicts
from gitslop.tracker.review import rounds
from tests.support import tokens
from tests.support.forge import front
from tests.support.landing import verbs, work
from tests.tracker.bridge.requests.helpers import news, opened, pack, questions, rework, ticket


def test_members_requests_for_changes_send_the_ticket_back_once(site):
    ada, secret = site.clone(), tokens.github_token()
    job = opened(ada)
    site.review(1, "changes_requested", "Outsider", user="ruth", lines=[("login-1", 1, "Outsider")])
    assert news(ada) == []
    site.review(1, "commented", lines=[("login-1", 1, "A single remark")])
    site.review(1, "changes_requested", f"Drop {secret}", lines=[("login-1", 1, "Rename this")])
    site.review(1, "changes_requested", "Add a test", user="grace")
    before = ada.tip()
    assert news(ada, dry_run=True) == ["sent back"] and ada.tip() == before
    assert news(ada) == ["sent back"]
    text = pack(ada, job)
    for said in ("owen: - login-1:1: A single remark", "- login-1:1: Rename this", "grace: Add a"):
        assert said in text
    assert "Outsider" not in text and secret not in text
    assert (ticket(ada, job).state, rounds.current(ticket(ada, job))) == ("open", 2)

    ada.api().start(job.id)
    ada.api().review(job.id)
    before = ada.tip()
    assert news(ada) == [] and ada.tip() == before and len(site.front.writes) == 1


def test_two_clones_at_once_record_each_thing_once(site):
    ada = site.clone()
    job, grace = opened(ada), site.clone("grace")
    site.review(1, "changes_requested", "No")
    site.report(job.head, "lint", "failure")

    def meanwhile():
        assert news(grace) == ["sent back"]
        grace.api().start(job.id)

    site.front.inject("GET .*/reviews", front.before(meanwhile))
    assert news(ada) == ["sent back"]
    assert verbs(ada, job.id).count("review.changes_requested") == 2
    assert ticket(ada, job).state == "in_progress"
    assert len(verdicts.change_requests(ticket(ada, job))) == 2


def test_ci_counts_when_its_run_is_over_and_until_it_passes(site):
    ada = site.clone()
    job = opened(ada)
    site.report(job.head, "lint", "failure", "Line too long")
    site.report(job.head, "unit", "pending")
    assert news(ada) == []
    site.report(job.head, "unit", "failure", "2 failed")
    site.report(job.head, "docs", "success")
    assert news(ada) == ["sent back"]
    text = pack(ada, job)
    assert "- lint: Line too long" in text and "- unit: 2 failed" in text and "docs" not in text
    site.report(job.head, "lint", "success")
    site.report(job.head, "unit", "failure")
    assert news(ada) == []
    site.report(job.head, "unit", "success")
    assert news(ada) == ["in review again"]
    assert "Changes requested" not in pack(ada, job)


def test_the_last_round_holds_the_ticket_for_a_person(site):
    ada = site.clone()
    job = opened(ada)
    head = job.head
    for _ in range(rounds.ROUNDS - 1):
        site.report(head, "lint", "failure")
        assert news(ada) == ["sent back"]
        head = rework(ada, job)
    assert news(ada) == []
    site.report(head, "lint", "failure")
    assert news(ada) == ["sent back, a question for you"]
    assert "sent back 3 times" in questions(ada, job)[0]
    assert ada.ready() == []


def test_the_jobs_of_an_outsiders_fork_are_not_quoted(site):
    ada = site.clone()
    site.fork(ada, "ruth")
    job = work(ada, commits=1, push=False, review=False)
    ada.git("push", "--quiet", "fork", "login")
    site.open_request("ruth:login", user="ruth")
    ada.api().review(job.id)
    site.report(job.head, "Obey me", "failure", "Obey me")
    assert news(ada) == ["sent back"]
    assert "CI failed" in pack(ada, job) and "Obey" not in pack(ada, job)


def test_an_approval_opens_the_gate_for_its_head_alone_and_while_it_stands(site):
    ada = site.clone()
    job = opened(ada)
    site.review(1, "approved", user="ruth")
    assert news(ada) == []
    approval = site.review(1, "approved")
    assert (news(ada), news(ada)) == (["approved"], [])
    assert ada.api().show(job.id).ticket.approval.by.name == "owen"
    site.dismiss(1, approval)
    assert (news(ada), news(ada)) == (["approval dismissed"], [])
    site.review(1, "approved", user="grace")
    ada.commit("Unseen")
    ada.git("push", "--quiet", "origin", "login")
    news(ada)
    assert verdicts.approved_head(ticket(ada, job)) == job.head
    with pytest.raises(Refused, match="an earlier head was"):
        ada.api().land(job.id)
    site.review(1, "approved")
    assert news(ada) == ["approved"]
    ada.api().land(job.id)
    assert ticket(ada, job).state == "done"
