"""Tickets from people and agents who can't push the tracker."""

from tests.real.gitea import wait_for


def test_a_contributors_tickets_come_through_the_fork(world, team, forge):
    team.ada.new("login")
    team.ada.slop("sync")
    fork = forge.fork("ruth")
    world.at().git("clone", "--quiet", fork.url("ruth"), "ruth")
    ruth = world.at("ruth").named("Ruth")
    ruth.git("config", "slop.timeout", "120")
    ruth.git("remote", "add", "upstream", forge.url("ruth"))

    assert "init --remote upstream" in ruth.slop("init", "--yes", code=2).err
    ruth.slop("init", "--remote", "upstream")
    assert "init --remote FORK" in ruth.slop("start", "login", code=8).err
    ruth.slop("init", "--remote", "origin")
    ruth.git("switch", "--quiet", "--create", "login")
    ruth.slop("start", "login")
    ruth.commit("Log in", {"login": "works\n"})
    ruth.git("push", "--quiet", "origin", "login")
    ruth.slop("review", "login")
    request = forge.request("login", source=fork)

    taken = team.ada.slop("sync", "--from", fork.url("ada"), "--yes")
    assert forge.gitea.tokens["ada"] not in taken.out + taken.err
    assert team.progress("login")[:2] == ("review", request.address)
    request.merge("squash", delete=False)
    assert team.state("login") == "done"
    team.ada.slop("sync")
    ruth.slop("sync", "--from", "upstream", "--yes")
    assert ruth.show("login")["state"] == "done"


def test_carried_text_closes_no_issue_of_the_forge(team, forge):
    issue = forge.call("POST", "/issues", title="Stays open")["number"]
    witness = forge.call("POST", "/issues", title="Closes")["number"]
    team.ada.git("switch", "--quiet", "--create", "work")
    team.ada.commit(f"Work\n\nFixes #{witness}")
    team.ada.new("Found", details=f"Fixes #{issue}")
    team.ada.slop("sync", "--in-branch")
    team.ada.git("push", "--quiet", "--no-verify", "origin", "work")
    forge.request("work").merge("merge")

    def state(number):
        return forge.call("GET", f"/issues/{number}")["state"]

    wait_for("the keyword to close its issue", lambda: state(witness) == "closed")
    assert state(issue) == "open"
    team.grace.slop("sync")
    assert team.grace.show("found")["spec"]["details_md"] == f"Fixes #{issue}"
