"""When a clone exchanges with its forge, and what a forge in trouble does to the tracker."""

import signal
import sys
from datetime import timedelta

import pytest

from gitslop.errors import RemoteFailed
from gitslop.forge.errors import Forbidden, Moved
from gitslop.model import times
from gitslop.tracker.bridge import connection, halves, pace, syncing
from gitslop.tracker.bridge.changes import Change
from tests.support.forge import front
from tests.support.helpers import eventually
from tests.support.world import finished


def exchanges(site):
    """Each begins by reading the repository."""
    return sum(each.path.endswith(site.name) for each in site.front.requests)


@pytest.fixture
def clone(site):
    made = site.clone()
    site.front.requests.clear()
    return made


@pytest.fixture
def later(monkeypatch):
    def advance(seconds):
        then = times.clock() + timedelta(seconds=seconds)
        monkeypatch.setattr(times, "clock", lambda: then)

    return advance


def test_sync_includes_the_forge_unless_offline(site, clone):
    assert clone.slop("sync").out.endswith("From the forge 0 changes, to it 0.\n")
    assert exchanges(site) == 1
    with pytest.raises(RemoteFailed, match="needs the network"):
        clone.api(offline=True).forge_sync()
    assert exchanges(site) == 1


@pytest.mark.parametrize("fault", [front.answer(401), front.lose_request])
def test_a_forge_that_fails_never_stops_the_tracker(site, clone, fault):
    clone.new("Login")
    site.front.inject("", fault, times=0)
    assert "issues and merge requests may be out of date" in clone.slop("sync").err
    assert site.git("rev-parse", "refs/slop/main") == clone.tip()
    clone.slop("forge", "sync", code=8)
    site.front.heal()
    assert clone.api().sync().forge is not None


def test_a_rate_limit_holds_every_process_back_until_it_ends(site, clone, later):
    site.front.inject("", front.rate_limit(600))
    assert "try again in 10 min" in clone.slop("forge", "sync", code=8).err
    assert "the forge is left alone" in clone.slop("sync").err
    assert len(site.front.requests) == 1
    later(601)
    assert clone.api().sync().forge is not None


def test_sync_in_a_loop_is_slowed_and_polling_keeps_an_interval(site, clone, later):
    tracker = clone.api()
    assert pace.wait_left(tracker, polling=True) == 0
    later(0)
    for _ in range(19):
        pace.note_start(tracker)
    assert pace.wait_left(tracker, polling=True) == 60
    pace.note_cost(tracker, 45)
    assert pace.wait_left(tracker, polling=True) == 90
    assert tracker.sync().forge is not None
    assert tracker.sync().forge is None
    assert exchanges(site) == 1
    later(600)
    assert tracker.sync().forge is not None


def test_sync_doesnt_wait_for_another_exchange(site, clone):
    with connection.turn(clone.api()):
        assert "is exchanging with the forge" in clone.slop("sync").err
    assert site.front.requests == []


def test_another_repository_of_the_same_name_is_refused(github):
    clone = github.clone()
    github.id += 1
    with pytest.raises(Moved, match="now another repository"):
        clone.api().forge_sync()


def test_a_half_that_is_refused_doesnt_stop_the_other(clone, monkeypatch):
    def refused(workspace, forge, dry_run):
        raise Forbidden("no access to issues")

    def files_a_ticket(workspace, forge, dry_run):
        yield Change(direction="in", ticket=clone.new("Login"), url=None, what="new ticket")

    monkeypatch.setattr(halves, "HALVES", [refused, files_a_ticket])
    with pytest.raises(Forbidden):
        clone.api().forge_sync()
    assert clone.ready() == ["login"]
    assert clone.git("ls-remote", "origin", "refs/slop/main").startswith(clone.tip())


def test_deinit_disconnects(clone):
    clone.api().deinit()
    assert connection.address(clone.api()) is None


def test_two_pollers_make_one_exchange(site, clone):
    warnings = []
    for _ in range(2):
        with syncing.alongside(clone.api(), warnings.append, wait=60):
            assert exchanges(site) == 1
    assert warnings == []


def test_watch_goes_on_while_the_forge_hangs(site, clone, monkeypatch):
    monkeypatch.setattr(syncing, "_LAST_WAIT", 0)
    site.front.inject("", site.front.hang)
    clone.new("Login")
    clone.api().ask("login", "First?")
    watching = clone.api().watch()
    assert next(watching).text == "Ada asks: First?"
    eventually(lambda: site.front.requests)
    clone.api().ask("login", "Second?")
    assert next(watching).text == "Ada asks: Second?"
    watching.close()


def test_the_console_polls(site, clone):
    console = clone.spawn("web", "--port", "0")
    try:
        eventually(lambda: exchanges(site))
    finally:
        console.send_signal(signal.SIGINT)
        finished(console)


def test_no_http_client_is_imported_until_it_is_needed(clone):
    script = "import sys, gitslop; gitslop.Tracker().status(); print('httpx2' in sys.modules)"
    assert clone.run(sys.executable, "-c", script).out == "False\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["conect"], "the actions are connect"),
        (["sync", "--api", "x"], "--api goes with `forge connect`"),
        (["connect"], "has no remote"),
    ],
)
def test_bad_input_names_its_cause(solo, words, message):
    assert message in solo.slop("forge", *words, code=2).err
