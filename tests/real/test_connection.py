"""Talking to a forge: the same tests on Gitea, and on the stand-in with its JSON checked."""

from tests.forge.test_clients import *  # noqa: F403
from tests.real.gitea import Repository
from tests.real.gitea_site import GiteaSite
from tests.tracker.bridge.test_connecting import *  # noqa: F403


def test_in_an_organization_only_teams_that_may_push_count(world, gitea):
    gitea.call("POST", "orgs", username="acme")
    gitea.call("POST", "orgs/acme/repos", name="shop", auto_init=True, readme="Default")
    gitea.call("POST", "orgs/acme/labels", name="shared", color="#cccccc")
    for name, access, members in (("dev", "write", ["ada", "grace"]), ("qa", "read", ["ruth"])):
        units = dict.fromkeys(("repo.code", "repo.issues", "repo.pulls"), access)
        team = gitea.call("POST", "orgs/acme/teams", name=name, permission="read", units_map=units)
        for path in ("repos/acme/shop", *(f"members/{member}" for member in members)):
            gitea.call("PUT", f"teams/{team['id']}/{path}")
    site = GiteaSite(world, Repository(gitea, "acme", "shop"))
    with site.front:
        for user in ("owen", "ada"):
            with site.client(user) as client:
                writers = filter(client.has_write_access, ("owen", "ada", "grace", "ruth"))
                assert list(writers) == ["owen", "ada", "grace"]
                number = client.create_issue("One", "").number
                assert client.change_labels(number, add=["Shared"]) == ("shared",)
