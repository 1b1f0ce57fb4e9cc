"""Two repositories with their own code, and one tracker."""

import pytest

from gitslop.errors import NotFound, Refused
from tests.support.landing import detail, linked, state
from tests.support.looking import slugs
from tests.support.sources import bead, take_beads


@pytest.fixture
def pair(world):
    team, clones = world.at("team.git"), []
    world.at().git("init", "--quiet", "--bare", "team.git")
    for name in ("api", "web"):
        world.at().git("init", "--quiet", "--bare", f"{name}.git")
        clone = world.repository(name)
        clone.commit(f"Begin {name}", {"ci": "1\n"})
        clone.git("remote", "add", "origin", world.at(f"{name}.git").path)
        clone.git("push", "--quiet", "origin", "main")
        clone.git("remote", "add", "team", team.path)
        clone.git("config", "slop.scope", name)
        clone.api().init(remote="team", install_hooks=name == "web")
        clones.append(clone)
    return clones


def propose(clone, files):
    """Commit on the branch `fix`, and open request 1 for it."""
    clone.git("switch", "--quiet", "--create", "fix")
    head = clone.commit("Fix", files)
    clone.git("push", "--quiet", "origin", "fix", "fix:refs/pull/1/head")
    return head


@pytest.fixture
def job(pair):
    """A ticket in review in `api`."""
    api, web = pair
    ticket = api.new("Job")
    api.api().start(ticket)
    propose(api, {"ci": "2\n"})
    api.api().review(ticket)
    web.api().sync()
    return ticket


def test_each_repository_is_offered_its_own_work(pair, job):
    api, web = pair
    web.new("Page", labels=["ui"], blocked_by=[job])
    web.new("Endpoint", labels=["API"])
    web.api().sync()
    api.api().sync()
    assert [row.labels for row in api.api().list(states=["open"]).tickets] == [
        ["ui", "web"],
        ["API"],
    ]
    assert slugs(api.api().ready().ready) == ["endpoint"]
    with pytest.raises(NotFound, match="in the scope web"):
        web.api().start(next=True)

    reviewer = api.api(actor="Grace")
    reviewer.approve(job)
    reviewer.land(job)
    assert web.api().start(next=True).ticket.slug == "page"


@pytest.mark.parametrize("scoped", [True, False])
def test_the_same_branch_request_and_change_elsewhere_are_not_the_tickets(pair, job, scoped):
    api, web = pair
    if not scoped:
        web.git("config", "--unset", "slop.scope")
    before = detail(web, job).review
    propose(web, {"ci": "2\n"})
    web.api().sync()
    web.git("switch", "--quiet", "main")
    web.git("merge", "--quiet", "--no-ff", "fix", "-m", "Merge pull request #1 from web/fix")
    web.git("push", "--quiet", "origin", "main", ":fix")
    web.api().sync()
    assert (state(web, job), detail(web, job).review) == ("review", before)
    assert (linked(web, job), web.api().status().problems) == ([before.head], [])
    with pytest.raises(Refused, match="another repository"):
        web.api().land(job)

    keyword = web.commit(f"Fix\n\nCloses {job}")
    web.git("push", "--quiet", "origin", "main")
    web.api().sync()
    assert (state(web, job), linked(web, job)) == ("review", [before.head, keyword])

    api.git("push", "--quiet", "origin", "fix:main")
    api.api().sync()
    assert state(api, job) == "done"


def test_review_never_replaces_work_that_waits_in_another_repository(pair, job):
    _, web = pair
    web.api().start(job)
    propose(web, {"page": "1\n"})
    with pytest.raises(Refused, match="review it there"):
        web.api().review(job)


def test_plans_and_imports_get_the_label_and_keep_it(solo):
    def bring(label):
        take_beads(solo, bead("bd-1", labels=[label]))
        solo.api().apply([{"name": "Step", "labels": [label]}])
        return [row.labels for row in solo.api().ready().ready]

    solo.git("config", "slop.scope", "api")
    assert bring("x") == [["api", "x"]] * 2
    solo.git("config", "--unset", "slop.scope")
    assert bring("y") == [["api", "y"]] * 2
