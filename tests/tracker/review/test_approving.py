"""What an approval holds for, and what it can't hide."""

import pytest

from gitslop.errors import BadInput, Refused
from gitslop.tracker.views.console import ticket_page
from tests.support.landing import detail, work
from tests.support.world import sync_all

LOOKS = {
    "series": lambda api, ticket: api.series(ticket, patch=True),
    "show": lambda api, ticket: api.show(ticket),
    "context": lambda api, ticket: api.context(ticket),
    "console": lambda api, ticket: ticket_page.details(api, [ticket]),
}


def push_more(clone, job):
    head = clone.commit("Unseen")
    clone.git("push", "origin", job.branch)
    return head


@pytest.mark.parametrize(
    ("before", "after"),
    [("series", "show"), ("show", "console"), ("context", "console"), ("console", "console")],
)
def test_a_fetch_or_a_glance_does_not_approve_more(ada, grace, before, after):
    job = work(ada)
    grace.api().sync()
    LOOKS[before](grace.api(), job.id)
    head = push_more(ada, job)
    grace.git("fetch")
    LOOKS[after](grace.api(), job.id)
    for _ in range(2):
        with pytest.raises(Refused, match=f"moved on to {head[:12]}"):
            grace.api().approve(job.id)
    grace.api().series(job.id)
    assert grace.api().approve(job.id).head == head


def test_a_look_before_the_review_counts(hooked, grace):
    job = work(hooked, review=False)
    grace.api().sync()
    grace.api().series(job.id, patch=True)
    push_more(hooked, job)
    hooked.api().review(job.id)
    grace.api().sync()
    grace.slop("approve", job.id, code=6)


def test_another_readers_look_does_not_stand_for_the_reviewers(ada, grace):
    job = work(ada)
    grace.api().sync()
    grace.api().series(job.id)
    push_more(ada, job)
    grace.api().sync()
    grace.api(actor="agent:helper").series(job.id)
    grace.slop("approve", job.id, code=6)


def test_approve_with_a_head(ada, grace):
    job = work(ada)
    head = push_more(ada, job)
    ada.api().review(job.id)
    assert "moved on" in grace.slop("approve", job.id, "--head", job.head[:7], code=6).err
    with pytest.raises(BadInput, match="commit id"):
        grace.api().approve(job.id, head="login")
    assert detail(grace, job.id).approval is None
    assert head[:12] in grace.slop("approve", job.id, "--head", head[:8].upper()).out


def test_series_fetches_what_it_lacks(ada, grace):
    job = work(ada)
    grace.git("fetch", "origin", "+refs/slop/*:refs/slop-remote/*")
    assert "not in this clone" in grace.slop("series", job.id, "--offline").out
    assert "+login 2" in grace.slop("series", job.id, "--patch").out


def test_series_shows_what_a_merge_slips_in(ada, forge):
    job = work(ada, review=False)
    forge.commit()
    ada.git("pull", "--no-rebase", "--no-commit", "origin", "main")
    ada.commit("Merge main", {"backdoor": "open\n"})
    ada.api().review(job.id)
    assert "+open" in ada.slop("series", job.id, "--patch").out


def test_what_the_base_lost_since_the_approval_does_not_come_back(ada, grace, forge):
    forge.commit("Leak", {"key": "secret\n"})
    ada.git("pull")
    job = work(ada)
    grace.api().approve(job.id)
    forge.git("push", "--force", "origin", "main~:main")
    with pytest.raises(Refused, match="the reviewer wasn't shown"):
        grace.api().land(job.id)
    assert "+secret" in grace.slop("series", job.id, "--patch").out
    grace.api().approve(job.id)
    assert grace.api().land(job.id).ticket.state == "done"


@pytest.mark.parametrize("first", ["request", "approval"])
def test_a_request_for_changes_outlives_an_approval_that_had_not_seen_it(ada, grace, first):
    job = work(ada)
    grace.api().sync()
    verdicts = {
        "request": lambda: ada.api(actor="Alice", offline=True).approve(job.id, changes="Quote it"),
        "approval": lambda: grace.api(offline=True).approve(job.id),
    }
    verdicts.pop(first)()
    verdicts.popitem()[1]()
    sync_all(ada, grace)
    assert "Quote it" in grace.slop("show", job.id).out
    assert not ticket_page.details(grace.api(), [job.id])[job.id].approved
    started = grace.slop("start", job.id).out
    assert "Changes requested" in started and "Quote it" in started


def test_a_request_that_crossed_with_a_new_review_stands_until_the_next(ada, grace):
    job = work(ada)
    grace.api().sync()
    grace.api(offline=True).approve(job.id, changes="Quote it")
    push_more(ada, job)
    ada.api().review(job.id)
    sync_all(grace, ada)
    lead = ada.api(actor="Lead")
    lead.approve(job.id)
    with pytest.raises(Refused, match="Grace asked for changes"):
        lead.land(job.id)
    ada.api().review(job.id, note="It is quoted")
    lead.approve(job.id)
    assert lead.land(job.id).ticket.state == "done"


def test_a_request_that_came_after_the_look_is_not_approved_away(ada, grace):
    job = work(ada)
    grace.api().sync()
    grace.api().series(job.id)
    ada.api(actor="Carol").approve(job.id, changes="Quote it")
    ada.api().start(job.id)
    ada.api().review(job.id)
    assert "Quote it" in grace.slop("approve", job.id, code=6).err
    assert "Quote it" in grace.slop("series", job.id).err
    grace.slop("approve", job.id)


def test_a_series_without_its_head_lets_nothing_land(ada, grace):
    job = work(ada, push=False)
    grace.api().sync()
    grace.api().series(job.id, patch=True)
    grace.api().approve(job.id)
    ada.git("push", "origin", job.branch)
    assert "wasn't shown" in grace.slop("land", job.id, code=6).err


def test_a_commit_that_was_withdrawn_does_not_land(ada, grace):
    job = work(ada)
    grace.git("fetch")
    grace.api().approve(job.id)
    ada.git("push", "--force", "origin", "login~:login")
    assert "no longer has" in grace.slop("land", job.id, code=6).err


def test_one_more_commit_without_a_remote(solo):
    solo.commit("Begin")
    job, head, lead = work(solo, push=False), solo.commit("More"), solo.api(actor="Grace")
    assert lead.series(job.id).head == lead.approve(job.id).head == lead.land(job.id).commit == head


def test_a_shallow_clone_gets_the_history_that_it_needs(world, remote, ada, forge):
    job = work(ada)
    forge.commit()
    slim = world.clone(remote, "slim", "--depth=1").named("Slim").api()
    assert [commit.sha for commit in slim.series(job.id).commits] == job.commits
    slim.approve(job.id)
    assert slim.land(job.id).ticket.state == "done"


class TestTheRequiredCheck:
    @pytest.fixture
    def job(self, ada):
        job = work(ada)
        ada.api(actor="Grace").approve(job.id)
        return job

    def test_no_other_command_makes_up_for_it(self, ada, grace, job):
        ada.git("config", "slop.check", "false")
        ada.api().check(job.id, "true")
        assert "no check by slop.check" in ada.slop("land", job.id, code=6).err
        ada.api().check(job.id)
        ada.api().check(job.id, "true")
        ada.api().sync()
        for clone in (ada, grace):
            assert "check failed" in clone.slop("land", job.id, code=6).err

    def test_a_pass_counts_where_the_command_is_the_same(self, ada, grace, remote, job):
        ada.git("config", "slop.check", "PASSWORD=hunter2 true")
        ada.api().check(job.id, "PASSWORD=hunter2 true")
        ada.api().sync()
        grace.git("config", "slop.check", "make test")
        grace.slop("land", job.id, code=6)
        grace.git("config", "slop.check", "PASSWORD=hunter2 true")
        grace.slop("land", job.id)
        assert "hunter2" not in remote.git("log", "-p", "refs/slop/main")


def test_a_request_for_changes_that_names_a_head_is_refused_once_that_has_moved(ada, grace):
    job = work(ada)
    grace.api().sync()
    with pytest.raises(Refused, match="moved on"):
        grace.api().approve(job.id, head=job.commits[0], changes="Rename it")
    assert grace.api().approve(job.id, head=job.head, changes="Rename it").ticket.state == "open"
