"""What goes wrong between us and a forge, and where a token may go."""

import ssl
import subprocess
import time

import pytest

from gitslop.errors import BadInput
from gitslop.forge import errors, opening, paging, tokens
from gitslop.forge.address import Address
from tests.support.forge import front
from tests.support.forge.front import Front, Reply
from tests.support.forge.github import GitHubSite


@pytest.fixture
def client(github):
    with github.client() as opened:
        github.open_issue("One")
        yield opened


@pytest.fixture
def bystander():
    """Another host."""
    with Front(lambda request: Reply(403, {"message": "Not for you"})) as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr("gitslop.forge.client.time.sleep", slept.append)
    return slept


def primary_limit(forward):
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1800}
    headers["Date"] = "Thu, 01 Jan 1970 00:00:00 GMT"
    return Reply(403, {"message": "API rate limit exceeded"}, headers)


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        (primary_limit, 1800),
        (front.rate_limit(90), 90),
        (front.answer(403, "You have exceeded a secondary rate limit"), 60),
        (front.answer(429), 60),
    ],
)
def test_a_rate_limit_says_how_long_to_wait(github, client, fault, seconds):
    github.front.inject("POST", fault)
    with pytest.raises(errors.RateLimited) as raised:
        client.add_comment(1, "Hello")
    assert raised.value.seconds == pytest.approx(seconds, abs=5)
    assert len(github.front.writes) == 1


def test_a_short_limit_is_waited_out(github, client, waits):
    github.front.inject("POST", front.rate_limit(2))
    client.add_comment(1, "Hello")
    assert (waits, len(github.comments(1))) == ([2], 1)


def test_writes_to_another_machine_are_spaced_after_a_burst(client, waits, monkeypatch):
    monkeypatch.setattr("gitslop.forge.github.is_loopback", lambda url: False)
    for _ in range(18):
        client.add_comment(1, "Hello")
    assert sum(waits) == 3


@pytest.mark.parametrize(
    "fault",
    [front.lose_request, front.answer(502), lambda forward: Reply(200, b"<html>Sign in</html>")],
)
def test_a_failed_read_is_unreachable_and_a_failed_write_uncertain(github, client, waits, fault):
    github.front.inject("", fault, times=0)
    with pytest.raises(errors.Unreachable):
        client.issue(1)
    with pytest.raises(errors.Uncertain):
        client.add_comment(1, "Hello")
    assert len(github.front.writes) == 1


def test_a_read_is_tried_again(github, client, waits):
    github.front.inject("GET", front.answer(503), times=2)
    assert client.issue(1).title == "One"


def test_a_silent_forge_times_out_and_a_dead_one_took_no_write(github, waits):
    github.world.at().git("config", "--global", "slop.timeout", "0.2")
    github.front.inject("", github.front.hang, times=2)
    with github.client() as client:
        with pytest.raises(errors.TimedOut, match=r"within 0\.2 s"):
            client.repository()
        with pytest.raises(errors.Uncertain):
            client.create_issue("One", "")
        github.front.__exit__()
        with pytest.raises(errors.Unreachable):
            client.create_issue("One", "")


def test_lost_access_isnt_taken_for_a_deletion(github, client):
    client.repository()
    github.name = "owen/hidden"
    with pytest.raises(errors.Unavailable, match="has no repository owen/shop"):
        client.issue(1)


def test_many_changes_in_one_second_are_all_listed(github, client, monkeypatch):
    github.clock_ahead = -3600
    monkeypatch.setattr(github, "_now", lambda: "2021-01-01T00:00:00Z")
    for number in range(2, 251):
        github.open_issue(f"Issue {number}")
    github.front.inject(r"issues\?", front.after(lambda: github.edit_issue(3, title="x")), skip=1)
    github.front.inject(r"page=2", front.before(lambda: github.delete_issue(2)))
    listed = {each.number for each in client.changed_issues(None).items}
    assert listed == set(range(1, 251))


def test_a_change_that_shows_late_is_found_whatever_our_clock_says(github, client):
    github.clock_ahead = -86_400
    cursor = client.changed_issues(None).cursor
    github.clock_ahead -= 30
    github.open_issue("Late")
    assert "Late" in [each.title for each in client.changed_issues(cursor).items]
    assert paging.Cursor.read(cursor).since.timestamp() < time.time() - 86_400


def test_redirects_and_links_take_the_token_nowhere_else(github, client, bystander):
    github.seed(101)

    def link_elsewhere(forward):
        reply = forward()
        reply.headers["Link"] = f'<{bystander.url}/issues?per_page=100&page=2>; rel="next"'
        return reply

    github.front.inject("/pulls", link_elsewhere)
    assert client.open_merge_requests() == []
    assert github.front.requests[-1].query["page"] == "2"
    github.front.inject("", front.answer(301, headers={"Location": bystander.url}), times=0)
    with pytest.raises(errors.Moved, match="gets no token"):
        client.issue(1)
    assert bystander.requests == []


def test_a_token_that_the_forge_repeats_is_not_shown(github, client):
    github.front.inject("", front.answer(401, f"no such token: \x1b[2J{github.tokens['ada']}"))
    with pytest.raises(errors.BadToken, match=r"no such token: \[2J\*\*\*"):
        client.issue(1)


@pytest.mark.parametrize(
    ("api", "words"),
    [
        ("http://forge.invalid/api/v1", "plain http"),
        ("https://ada:secret@forge.invalid/api/v1", "leave out its credentials"),
        ("forge.invalid/api/v1", "isn't an API's address"),
        ("https://forge.invalid:port/api/v1", "isn't an API's address"),
    ],
)
def test_an_unsafe_address_is_refused(solo, api, words):
    with pytest.raises(BadInput, match=words) as raised:
        opening.find_api(solo.api().location, api, given=True)
    assert "secret" not in str(raised.value)


PUBLIC = Address("github", "https://api.github.com", "owen/shop")
ENTERPRISE = Address("github", "https://git.invalid/api/v3", "owen/shop")
LOCAL = Address("github", "http://127.0.0.1:1/api/v3", "owen/shop")
GITEA = Address("gitea", "https://git.invalid/api/v1", "owen/shop")
ELSEWHERE = {"GITHUB_SERVER_URL": "https://git.invalid"}


@pytest.mark.parametrize(
    ("address", "names", "more", "chosen"),
    [
        (PUBLIC, tokens.VARIABLES, {}, "GH_TOKEN"),
        (PUBLIC, ["GITHUB_TOKEN"], {}, "GITHUB_TOKEN"),
        (PUBLIC, ["GITHUB_TOKEN"], ELSEWHERE, "gh for github.com"),
        (PUBLIC, ["GH_ENTERPRISE_TOKEN", "GITEA_TOKEN"], {}, "gh for github.com"),
        (ENTERPRISE, tokens.VARIABLES, {}, "GH_ENTERPRISE_TOKEN"),
        (ENTERPRISE, tokens.VARIABLES, {"GH_HOST": "other.invalid"}, "gh for git.invalid"),
        (ENTERPRISE, ["GH_TOKEN", "GITHUB_TOKEN"], {}, "gh for git.invalid"),
        (ENTERPRISE, ["GITHUB_TOKEN"], ELSEWHERE, "GITHUB_TOKEN"),
        (ENTERPRISE, ["GH_TOKEN"], {"GH_HOST": "git.invalid"}, "GH_TOKEN"),
        (LOCAL, ["GH_TOKEN"], {}, "GH_TOKEN"),
        (LOCAL, tokens.VARIABLES, {}, "GH_ENTERPRISE_TOKEN"),
        (GITEA, tokens.VARIABLES, {}, "GITEA_TOKEN"),
        (GITEA, ["GH_TOKEN", "GITHUB_TOKEN"], {}, "helper for git.invalid"),
    ],
)
def test_each_host_gets_only_its_own_token(solo, gh, monkeypatch, address, names, more, chosen):
    """Finding a token uses no network."""
    gh.write_text('#!/bin/sh\necho "${GH_TOKEN:-${GITHUB_TOKEN:-gh-for-$4}}"\n')
    helper = "!f() { echo username=ada; sed -n 's/^host=/password=helper-for-/p'; }; f"
    solo.git("config", "credential.helper", helper)
    for name, value in ({name: f" {name}\n" for name in names} | more).items():
        monkeypatch.setenv(name, value)
    found = tokens.find(solo.api().location, address)
    assert found.secret == chosen.replace(" ", "-")
    assert "secret" not in repr(found)


def test_without_a_usable_token_nothing_prompts(solo, gh, monkeypatch):
    monkeypatch.setenv("GIT_ASKPASS", "echo")
    with pytest.raises(errors.BadToken, match="set GH_ENTERPRISE_TOKEN, or run `gh auth login"):
        tokens.find(solo.api().location, ENTERPRISE)
    monkeypatch.setenv("GH_TOKEN", "public")
    monkeypatch.setenv("GH_HOST", "other.invalid")
    with pytest.raises(errors.BadToken, match=r"GH_TOKEN is taken .* set GH_HOST=git\.invalid and"):
        tokens.find(solo.api().location, ENTERPRISE)
    monkeypatch.setenv("GITEA_TOKEN", "one\ntwo")
    with pytest.raises(errors.BadToken, match="from GITEA_TOKEN has spaces"):
        tokens.find(solo.api().location, GITEA)


def test_plain_http_never_passes_a_proxy(github, bystander, monkeypatch):
    monkeypatch.setenv("http_proxy", bystander.url)
    with github.client() as client:
        assert client.user() == "ada"
    assert bystander.requests == []


def test_gits_certificates_and_proxy_apply(world, gh, bystander, waits, monkeypatch):
    certificate, key = world.root / "certificate.pem", world.root / "key.pem"
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=forge "
        f"-addext subjectAltName=IP:127.0.0.1 -out {certificate} -keyout {key}".split(),
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    site = GitHubSite(world, tls=tls)

    def user(key=None, value=None):
        if key:
            world.at().git("config", "--global", key, value)
        with site.client() as client:
            return client.user()

    with site.front:
        with pytest.raises(errors.Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
            user()
        with pytest.raises(errors.Unreachable, match=r"certificates .* are unusable"):
            user("http.sslCAInfo", "missing.pem")
        assert user(f"http.{site.front.url}.sslCAInfo", certificate) == "ada"
        monkeypatch.setenv("HTTPS_PROXY", bystander.url)
        with pytest.raises(errors.Unreachable, match="403"):
            user()
        assert user("http.proxy", "") == "ada"
        monkeypatch.delenv("HTTPS_PROXY")
        with pytest.raises(errors.Unreachable, match="403"):
            user("http.proxy", bystander.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert user() == "ada"
    assert {(each.method, each.headers.get("authorization")) for each in bystander.requests} == {
        ("CONNECT", None)
    }


def test_a_change_that_is_taken_back_within_the_second_is_listed(github, client):
    def at_one_time(step, *arguments, **options):
        github.clock_ahead = moment - time.time()
        return step(*arguments, **options)

    moment = int(time.time()) + 0.01
    number = at_one_time(github.open_issue, "Flips")
    cursor = at_one_time(client.changed_issues, None).cursor
    at_one_time(client.edit_issue, number, state="closed")
    at_one_time(github.edit_issue, number, state="open")
    listed = client.changed_issues(cursor).items
    assert [each.state for each in listed if each.number == number] == ["open"]
