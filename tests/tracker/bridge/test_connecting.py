"""`forge connect`, `forge disconnect`, and `doctor`. tests/real runs these on Gitea too."""

import pytest

from gitslop.errors import BadInput
from tests.support.forge import front
from tests.support.forge.github import GitHubSite


def test_connect_says_what_will_travel_and_stores_no_token(site, monkeypatch):
    ada = site.clone(connect=False)
    ada.git("config", "--unset", "credential.helper")
    variable = {"github": "GH_ENTERPRISE_TOKEN", "gitea": "GITEA_TOKEN"}[site.kind]
    monkeypatch.setenv(variable, site.tokens["grace"])
    said = ada.slop("forge", "connect", "--api", site.api + "/").out
    assert f"Connected to {site.address} as grace. Token: {variable}." in said
    assert "Out: to the public, the name, details" in said
    assert "more private" not in said
    assert ada.slop("forge", "sync").out == "Received 0 changes, sent 0.\n"
    assert site.front.writes == []
    files = (path for path in ada.path.rglob("*") if path.is_file())
    assert not any(site.tokens["grace"].encode() in path.read_bytes() for path in files)

    assert ada.json("forge", "disconnect") == {"repository": site.name}
    site.front.requests.clear()
    assert "forge" not in ada.json("sync")
    assert "forge connect" in ada.slop("forge", "sync", code=6).err
    assert site.front.requests == []


def test_the_forge_is_found_from_the_remote_before_any_token_is_sent(site):
    ada = site.clone(connect=False)
    ada.git("remote", "add", "code", f"{site.front.url}/{site.name}.git")
    ada.git("config", "slop.codeRemote", "code")
    with pytest.raises(BadInput, match="doesn't answer as GitHub, Gitea or Forgejo"):
        ada.api().forge_connect(api=f"{site.front.url}/{site.name}")
    assert not any("authorization" in each.headers for each in site.front.requests)
    found = ada.api().forge_connect()
    assert (found.kind, found.api, found.repository) == (site.kind, site.api, site.name)
    probes = [each for each in site.front.requests if each.path.endswith(("/meta", "/version"))]
    assert probes and not any("authorization" in each.headers for each in probes)


def test_connect_warns_of_tickets_that_are_kept_apart(site, world):
    ada = site.clone(connect=False)
    ada.git("remote", "add", "private", world.repository("private.git", "--bare").path)
    ada.api().init(remote="private", yes=True, install_hooks=False)
    assert "may be more private" in ada.slop("forge", "connect", "--api", site.api).out


def test_a_relay_to_github_gets_its_token(world, gh, monkeypatch):
    relay = GitHubSite(world, prefix="")
    monkeypatch.setenv("GH_TOKEN", relay.tokens["grace"])
    with relay.front:
        found = relay.clone(connect=False).api().forge_connect(api=relay.api)
    assert (found.kind, found.user, found.token_source) == ("github", "grace", "GH_TOKEN")


def test_a_rename_is_followed_and_kept(site):
    ada = site.clone()
    site.rename(f"{site.name.partition('/')[2]}-new")
    ada.api().forge_sync()
    assert ada.api().forge_disconnect().repository == site.name


def test_doctor_checks_the_connection(site):
    ada = site.clone()
    assert ada.api().doctor().findings == []
    site.front.inject("/issues", front.answer(403, "Lacks a scope"))
    [finding] = ada.api().doctor().findings
    assert "can't read issues" in finding.problem
    site.sign_in(ada, "ruth")
    [finding] = ada.api().doctor().findings
    assert f"can't write to {site.name}" in finding.problem
    site.front.inject("GET", front.answer(401, "Bad credentials"))
    [finding] = ada.api().doctor().findings
    assert "refuses the token" in finding.problem
    assert finding.fix == "replace it"
    assert ada.api(offline=True).doctor().findings == []


def test_checks_and_set_up_commands_get_no_token(site, monkeypatch):
    ada = site.clone()
    ada.api().new("Login")
    monkeypatch.setenv("GITEA_TOKEN", "private")
    for key in ("slop.check", "slop.run.setup"):
        ada.git("config", key, 'test -z "$GITEA_TOKEN"')
    assert ada.api().check("login", scratch=True).passed
    ada.api().forge_disconnect()
    assert not ada.api().check("login").passed
