"""A fleet's rounds with a scripted agent, on Gitea and on the stand-in."""

import pytest

from tests.runner import conftest
from tests.runner.stage import ticket
from tests.runner.test_merge_request import *  # noqa: F403
from tests.support.forge import front
from tests.support.landing import work

stage = conftest.stage
# The server must start before `stage` narrows the PATH.
pytestmark = pytest.mark.usefixtures("gitea")


@pytest.mark.parametrize("names_ticket", [True, False])
def test_a_lane_adds_to_a_persons_request_only_if_the_forge_says_whose_it_is(
    stage, site, names_ticket
):
    ada = site.clone()
    job = work(ada, commits=1, open=names_ticket)
    if not names_ticket:
        site.open_request("login")
    site.review(1, "changes_requested", "Not yet")
    assert ada.api().forge_sync().received == 1
    stage.agent(ada, "commit form")
    assert stage.run(ada) == ["review"]
    reworked, requests = ticket(ada, job.id), site.requests()
    assert [each.head for each in requests] == [job.head] * (not names_ticket) + [
        reworked.get("head")
    ]
    assert reworked.get("mr") == requests[-1].url and not reworked.table("pending")


def test_a_forge_that_is_down_keeps_no_work_from_review(stage, site):
    ada = site.clone()
    id = ada.new("Job")
    stage.agent(ada, "commit")
    site.front.inject("", front.answer(503), times=0)
    assert f"`git slop review {id[:8]} --open`" in ada.slop("run", "--until-idle").out
    site.front.heal()
    assert ada.api().review(id, open=True).mr == site.requests()[0].url
