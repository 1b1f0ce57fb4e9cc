"""Requests that were merged or closed. tests/real runs these on Gitea too."""

import pytest

from tests.tracker.bridge.requests.helpers import news, opened, questions, ticket


def test_a_merge_closes_the_ticket_where_git_alone_cant_tell(site):
    ada = site.clone()
    job, grace = opened(ada), site.clone("grace")
    ada.commit("Another way", {"login-1": "Another way\n"}, "--amend")
    ada.git("push", "--quiet", "--force", "origin", "login")
    merge = site.merge(1)
    assert news(grace) == ["landed"]
    assert ticket(grace, job).get("landing") == {"commit": merge, "how": "request"}
    assert news(ada) == [] and ticket(ada, job).state == "done"


@pytest.mark.parametrize("is_pushed", [True, False])
def test_later_work_keeps_the_ticket_open_until_its_own_request_lands(site, is_pushed):
    ada = site.clone()
    job = opened(ada)
    site.merge(1, "squash")
    ada.commit("Later")
    if is_pushed:
        ada.git("push", "--quiet", "origin", "login")
    assert (news(ada), news(ada)) == (["a question for you"], [])
    assert "without the ticket's later work" in questions(ada, job)[0]
    ada.git("push", "--quiet", "origin", "login")
    assert ada.api().review(job.id, open=True).mr == site.requests()[1].url
    assert news(ada) == ["question withdrawn"]
    site.merge(2)
    news(ada)
    assert ticket(ada, job).state == "done"


def test_a_request_that_is_closed_unmerged_is_put_to_a_person_each_time(site):
    ada = site.clone()
    job = opened(ada)
    site.close_request(1)
    assert (news(ada), news(ada)) == (["a question for you"], [])
    site.reopen_request(1)
    assert news(ada) == ["question withdrawn"] and questions(ada, job) == []
    site.close_request(1)
    assert news(ada) == ["a question for you"]
    assert "closed without a merge" in questions(ada, job)[0]
    ada.api().answer(job.id, "Wait")
    assert news(ada) == [] and ticket(ada, job).state == "review"
