"""Catching up after a pull of many commits, beside other writers."""

import fcntl
import threading

import pytest

from gitslop.tracker.code import scan
from tests.support.landing import state, verbs, work


@pytest.fixture
def meanwhile(monkeypatch):
    """Three commits make a long scan, and the functions in this list run in the middle of it."""
    steps, run = [], scan.Scan.run

    def interrupted(*arguments):
        position = run(*arguments)
        while steps:
            steps.pop(0)()
        return position

    monkeypatch.setattr(scan, "_LONG_FROM", 3)
    monkeypatch.setattr(scan.Scan, "run", interrupted)
    return steps


def pull(clone, forge, *messages):
    for message in messages:
        forge.commit(message)
    clone.git("fetch", "--quiet")


def test_a_long_scan_keeps_no_writer_waiting_and_loses_nothing_of_theirs(ada, forge, meanwhile):
    job, fixed = work(ada), ada.new("Fixed")
    ada.new("After", blocked_by=[fixed])
    forge.squash(job.head)
    pull(ada, forge, f"Fixes {fixed}", "Other")
    meanwhile.append(lambda: ada.api().update(fixed, progress="Meanwhile"))

    assert state(ada, fixed) == "done"
    assert not meanwhile
    assert (state(ada, job.id), ada.ready()) == ("done", ["after"])
    assert "Meanwhile" in ada.slop("show", fixed).out
    assert verbs(ada, fixed).count("ticket.landed") == 1


def test_a_long_scan_does_not_close_what_was_restarted_meanwhile(ada, forge, meanwhile):
    job = work(ada)
    forge.squash(job.head)
    pull(ada, forge, "One", "Two")
    meanwhile.append(lambda: ada.api().start(job.id))

    assert state(ada, job.id) == "in_progress"
    assert not meanwhile


def test_a_long_scan_outwaits_a_writer_that_has_the_lock_at_its_end(ada, forge, meanwhile):
    fixed = ada.new("Fixed")
    pull(ada, forge, f"Fixes {fixed}", "One", "Two")
    with open(ada.path / ".git/slop/write.lock") as lock:
        release = threading.Timer(0.2, fcntl.flock, [lock, fcntl.LOCK_UN])
        meanwhile += [lambda: fcntl.flock(lock, fcntl.LOCK_EX), release.start]
        assert state(ada, fixed) == "done"
        release.join()


def test_a_base_branch_chosen_during_a_long_scan_is_scanned_next(ada, forge, meanwhile):
    fixed = ada.new("Fixed")
    ada.git("switch", "--quiet", "-c", "next")
    ada.git("commit", "--quiet", "--allow-empty", "-m", f"Fixes {fixed}")
    ada.git("push", "--quiet", "origin", "next")
    assert state(ada, fixed) == "open"
    pull(ada, forge, "One", "Two", "Three")
    meanwhile.append(lambda: ada.api().config("base_branch", "next"))

    ada.api().status()
    assert not meanwhile
    assert state(ada, fixed) == "done"


def test_a_long_scan_fetches_no_missing_trees(world, remote, ada, forge, meanwhile):
    remote.git("config", "uploadpack.allowFilter", "true")
    work(ada)
    slim = world.clone(remote, "slim", "--filter=blob:none")
    fixed = slim.new("Fixed")
    for message in (f"Fixes {fixed}", "One", "Two"):
        forge.commit(message)
    slim.git("fetch", "--quiet", "--filter=tree:0")
    packs = set(slim.path.glob(".git/objects/pack/*"))

    assert state(slim, fixed) == "done"
    assert set(slim.path.glob(".git/objects/pack/*")) == packs
