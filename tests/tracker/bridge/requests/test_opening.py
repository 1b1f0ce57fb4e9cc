"""`review --open`. tests/real runs these on Gitea too."""

import pytest

from gitslop.errors import Refused, RemoteFailed
from gitslop.tracker.bridge import inert
from tests.support.forge import front
from tests.support.landing import work
from tests.tracker.bridge.requests.helpers import ticket


def test_the_request_is_made_from_the_ticket_once_and_its_words_close_nothing(site):
    ada = site.clone()
    other, job = ada.new("Other"), work(ada, commits=1, review=False)
    name, details = f"Fixes {other} for @owen", "Closes #7."
    ada.api().update(job.id, name=name, details=details, acceptance=["It works"])
    ada.api().update(job.id, progress="A private note")
    said = ada.slop("review", job.id, "--open", "--outcome", "A form").out
    assert ada.api().review(job.id, open=True).mr in said
    (request,) = site.requests()
    assert (request.branch, request.base) == ("login", "main")
    assert ticket(ada, job).get("mr") == request.url
    assert inert.plain(request.title) == name and "@owen" not in request.title
    assert details not in request.body and inert.plain(request.body) == (
        f"{details}\n\nAcceptance:\n- It works\n\nOutcome: A form\n\nSlop-Ticket: {job.id}"
    )
    site.merge(request.number, "squash")
    ada.api().sync()
    assert (ticket(ada, job).state, ada.api().show(other).ticket.state) == ("done", "open")


def test_tickets_that_are_kept_apart_lend_the_request_no_words(site, world):
    ada = site.clone()
    ada.git("remote", "add", "private", world.repository("private.git", "--bare").path)
    ada.api().init(remote="private", yes=True, install_hooks=False)
    job = work(ada, review=False)
    ada.api().update(job.id, name="Secret", details="Secret", acceptance=["Secret"])
    ada.api().review(job.id, open=True, outcome="Secret")
    (request,) = site.requests()
    assert request.title == "Write login 1"
    assert request.body == f"- Write login 2\n\nSlop-Ticket: {job.id}"


def test_what_stands_in_the_way_is_named_and_a_second_try_opens_one_request(site):
    ada = site.clone(connect=False)
    job = work(ada, commits=1, push=False, review=False)
    with pytest.raises(Refused, match="forge connect"):
        ada.api().review(job.id, open=True)
    assert ticket(ada, job).state == "in_progress"
    ada.api().forge_connect(api=site.api)
    with pytest.raises(Refused, match=r"is in review, but .* `git push origin login`"):
        ada.api().review(job.id, open=True)
    ada.git("push", "--quiet", "origin", "login:another-name")
    site.front.inject("POST .*/pulls", front.lose_request)
    with pytest.raises(RemoteFailed, match="--open` tries again"):
        ada.api().review(job.id, open=True)
    site.front.inject("POST .*/pulls", front.lose_reply)
    address = ada.api().review(job.id, open=True).mr
    assert [(each.url, each.branch) for each in site.requests()] == [(address, "another-name")]
