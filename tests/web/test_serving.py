import json
import shlex
import shutil
import signal
import socket
import sys
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from gitslop.git.location import Location
from gitslop.model import times
from gitslop.web import repositories
from gitslop.web.repositories import KnownRepository
from tests.support.helpers import eventually, is_held
from tests.support.world import finished
from tests.web.conftest import Site, beside


def fetched(url):
    with build_opener(ProxyHandler({})).open(url) as response:
        return json.load(response)


def another(world, name):
    clone = world.repository(name)
    clone.api().init(local=True, install_hooks=False)
    clone.new(f"Job in {name}")
    repositories.remember(KnownRepository.at(Location.find(clone.path)))
    return clone


def test_it_serves_on_loopback_fetches_by_itself_and_stops_on_ctrl_c(ada, grace, serve):
    grace.new("From Grace")
    grace.api().sync()
    url = serve(ada)
    assert urlsplit(url).hostname == "127.0.0.1"
    assert fetched(beside(url, "/healthz")) == {"ok": True}
    eventually(lambda: fetched(beside(url, "/api/tickets"))["total"] == 1)
    process = serve.processes.pop()
    process.send_signal(signal.SIGINT)
    assert finished(process, 130).err == ""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_stopping_it_ends_a_fetch_that_hangs(world, ada, serve, ending):
    sign = world.root / "fetching"
    hang = f"import fcntl, time; fcntl.flock(f := open('{sign}', 'w'), 2); time.sleep(90)"
    ada.git("config", "remote.origin.uploadpack", shlex.join([sys.executable, "-c", hang]))
    ada.git("config", "slop.timeout", "90")
    fetched(beside(serve(ada), "/healthz"))
    eventually(lambda: is_held(sign))
    process = serve.processes.pop()
    process.send_signal(ending)
    assert finished(process, 130).err == ""
    eventually(lambda: not is_held(sign))


def test_offline_it_does_not_fetch_and_says_so(ada, grace):
    grace.new("From Grace")
    grace.api().sync()
    site = Site(ada, offline=True)
    site.console.fetch(site.console.home)
    assert site.get("/api/tickets").json()["total"] == 0
    assert "offline" in site.page("/").one("#fetched").text


def test_a_failed_fetch_shows_until_one_succeeds(ada, remote):
    site = Site(ada)
    away = remote.path.rename(remote.path.with_name("away"))
    site.console.fetch(site.console.home)
    page = site.page("/")
    assert "can't reach the remote origin" in page.one("#fetch-error").text
    assert page.one("#fetched").text.startswith("Fetched origin")
    away.rename(remote.path)
    site.console.fetch(site.console.home)
    assert not site.page("/").all("#fetch-error")


def test_a_page_is_sent_again_only_when_it_may_have_changed(ada, grace, monkeypatch):
    moment = times.clock()
    monkeypatch.setattr(times, "clock", lambda: moment)
    ada.new("First")
    ada.api().sync()
    site = Site(ada)

    def changed_by(action):
        version = site.page("/tickets").one("#page")["data-version"]
        action()
        return site.get("/tickets", headers={"If-None-Match": version}).status_code == 200

    assert not changed_by(lambda: None)
    assert changed_by(lambda: ada.api().update("first", progress="A note"))
    grace.new("Second")
    grace.api().sync()
    assert changed_by(lambda: ada.git("fetch"))


def test_a_port_in_use_gets_a_clear_message(solo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = solo.slop("web", "--port", port, code=2).err
    assert f"port {port} is in use" in error
    assert "--port" in error
    assert [each.path for each in repositories.remembered()] == [solo.path]


def test_without_a_tracker_it_says_so_and_remembers_nothing(world):
    assert "git slop init" in world.repository().slop("web", "--port", 0, code=4).err
    assert "git repository" in world.at().slop("web", "--port", 0, code=4).err
    assert repositories.remembered() == []


def test_a_worktree_stands_for_its_repository_and_is_served_from_anywhere(world, solo, serve):
    solo.commit()
    solo.new("Job")
    serve(solo.worktree("side"))
    assert [each.path for each in repositories.remembered()] == [solo.path]
    solo.git("worktree", "remove", "../side")
    assert fetched(beside(serve(world.at()), "/api/tickets"))["total"] == 1


def test_links_and_commands_stay_in_the_repository_that_is_shown(world, site):
    other = another(world, "it's other")
    prefix = site.page("/").one("#switcher").all("a")[1]["href"]
    page = site.page(f"{prefix}tickets")
    assert page.texts(".name") == ["Job in it's other"]
    assert all(link["href"].startswith((prefix, "?")) for link in page.one("main").all("a"))
    assert site.get(f"{prefix}api/tickets").json()["total"] == 1
    assert site.get("/api/tickets").json()["total"] == 0
    start = site.page(page.one(".name")["href"]).one("#facts").commands()[0]
    world.at().run("sh", "-c", start)
    assert other.json("status")["counts"]["in_progress"] == 1


def test_a_repository_that_has_gone_breaks_nothing_and_can_be_forgotten(world, solo, site):
    # Inside another, which git would find in its place.
    inner = another(world, "solo/inner")
    prefix = site.page("/").one("#switcher").all("a")[1]["href"]
    site.page(prefix)
    shutil.rmtree(inner.path / ".git")
    for repository in site.console.repositories():
        site.console.fetch(repository)
    assert "gone" in site.page("/").one("#switcher").text
    assert site.get(f"{prefix}api/status").status_code == 404
    page = site.page(prefix, 404)
    assert page.one("h1").text == "This repository has gone"
    solo.slop(*shlex.split(page.commands()[0])[2:])
    assert len(site.page("/").one("#switcher").all("a")) == 1


def test_forget_removes_this_repository_alone(world):
    one, two = another(world, "one"), another(world, "two")
    assert one.json("web", "--forget")["repositories"] == [str(two.path)]
    assert str(two.path) in one.slop("web", "--forget", code=4).err
    assert "no-such" in two.slop("web", "--forget", "no-such", code=4).err
    assert len(repositories.remembered()) == 1


def test_it_answers_only_to_the_users_token(solo, serve):
    solo.new("Private")
    root, _, token = serve(solo).partition("?token=")
    for address in ("", "tickets", "api/tickets", "api/tickets?token=", "api/tickets?token=%C3%A9"):
        with pytest.raises(HTTPError) as refused:
            fetched(root + address)
        with refused.value as response:
            assert (response.code, b"Private" in response.read()) == (401, False)
    assert fetched(f"{root}healthz") == {"ok": True}
    bearer = {"Authorization": f"Bearer {token}"}
    assert fetched(Request(f"{root}api/tickets", headers=bearer))["total"] == 1
    assert serve(solo).endswith(f"?token={token}")
    assert (repositories.state_folder() / "token").stat().st_mode & 0o777 == 0o600


def test_the_failure_banner_goes_when_any_command_has_fetched(ada, remote):
    site = Site(ada)
    away = remote.path.rename(remote.path.with_name("away"))
    site.console.fetch(site.console.home)
    assert site.page("/").all("#fetch-error")
    away.rename(remote.path)
    ada.api().sync()
    assert not site.page("/").all("#fetch-error")


def test_work_merged_elsewhere_stops_needing_you(ada, grace):
    ada.api().start(ada.new("Job"))
    ada.git("switch", "-c", "job")
    ada.commit("The work", {"job.py": "pass\n"})
    ada.git("push", "origin", "job")
    ada.api().review("job")
    site = Site(ada)
    assert site.page("/").one("#needs").texts(".name") == ["Job"]
    grace.git("fetch")
    grace.git("merge", "--no-ff", "--no-edit", "origin/job")
    grace.git("push", "origin", "HEAD")
    site.console.fetch(site.console.home)
    assert "Nothing needs you" in site.page("/").text
    assert ada.show("job")["state"] == "done"


def test_commands_name_the_repository_unless_the_shell_is_in_it(world, solo, serve, monkeypatch):
    def page_from(shell, process, *arguments):
        monkeypatch.setenv("PWD", str(shell.path))
        with build_opener(ProxyHandler({})).open(serve(process, "--read-only", *arguments)) as page:
            return page.read().decode()

    other = another(world, "other")
    assert "<code>git slop new" in page_from(solo, solo)
    assert f"<code>git -C {solo.path} slop new" in page_from(other, other, solo.path)
    # As after `git -C`.
    assert f"<code>git -C {solo.path} slop new" in page_from(other, solo)


def test_a_running_console_drops_its_own_repository_when_that_is_forgotten(world):
    one, _ = another(world, "one"), another(world, "two")
    site = Site(one)
    one.slop("web", "--forget")
    page = site.page("/", 404)
    assert page.one("#switcher").texts("b") == ["two"]
    assert "Job in two" in site.page(page.one("main").one("a")["href"]).text
