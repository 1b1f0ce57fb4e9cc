"""Full disks, other programs' locks, damaged caches, and a .git that can't be written."""

import os
import resource
import shutil
import tempfile
import threading
from pathlib import Path

import pytest
from pygit2 import Oid, Signature

from gitslop.errors import SlopError
from gitslop.store import lock, store
from gitslop.store.tree import refs
from gitslop.tracker.core import perform
from tests.support.helpers import eventually
from tests.support.processes import Forked, command
from tests.support.syncing import REF, folded, names, shared
from tests.support.world import Clone

NOBODY = 65534


def briefly_waiting(monkeypatch):
    monkeypatch.setattr(refs, "LOCK_WAIT", 0.1)


def forked(clone, *arguments, before=lambda: None):
    return Forked(clone, command(*arguments, before=before)).result()


def test_a_full_disk_refuses_a_write_whole_and_spares_reads(solo):
    kept = [solo.api().new("Kept").name]
    codes = set()
    for room in (400, 4_000, 40_000, 60_000, 100_000, 4_000_000):

        def fill_up(room=room):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        details = os.urandom(70_000).hex()
        result = forked(solo, "new", f"Room {room}", "--details", details, before=fill_up)
        codes.add(result.code)
        if result.code:
            assert "the disk is full" in result.err
        else:
            kept.append(f"Room {room}")
        assert "Kept" in forked(solo, "list", before=fill_up).out
        assert names(solo) == kept
    assert codes == {0, 7}
    solo.git("fsck", "--strict", "--no-dangling")


@pytest.mark.parametrize("ref", [REF, "refs/slop-remote/main"])
def test_another_programs_ref_lock_is_named_and_left_alone(ada, grace, ref, monkeypatch):
    briefly_waiting(monkeypatch)
    grace.new("News")
    grace.api().sync()
    left = ada.path / ".git" / f"{ref}.lock"
    left.touch()
    os.utime(left, (0, 0))

    refused = forked(ada, "sync")
    assert (refused.code, str(left) in refused.err) == (7, True)
    assert forked(ada, "list").code == 0
    assert str(left) in ada.slop("doctor", code=1).out
    left.unlink()
    ada.slop("sync")
    assert names(ada) == ["News"]


def test_a_write_outwaits_a_short_ref_lock(solo):
    held = solo.path / ".git" / f"{REF}.lock"
    held.touch()
    release = threading.Timer(0.2, held.unlink)
    release.start()
    solo.new("Patient")
    release.join()

    assert names(solo) == ["Patient"]


def test_a_claim_that_the_remote_took_stands_although_the_ref_is_locked(ada, grace, monkeypatch):
    briefly_waiting(monkeypatch)
    ticket = shared(ada, grace)
    held = ada.path / ".git" / f"{REF}.lock"
    held.touch()

    assert forked(ada, "start", ticket).code == 0
    held.unlink()
    assert "not of this worktree" not in ada.slop("stop", ticket).err


def test_a_reader_answers_while_a_writer_holds_every_lock(ada, grace):
    ada.new("Mine")
    grace.new("Fetched")
    grace.api().sync()
    ada.git("fetch", "--quiet")
    tip, state = ada.tip(), ada.path / ".git/slop"

    with lock.locked(state / "write.lock", 0), lock.locked(state / "network.lock", 0):
        assert ada.ready() == ["mine", "fetched"]
        (state / "index.sqlite").unlink()
        assert ada.ready() == ["mine", "fetched"]
    assert ada.tip() == tip


def test_a_write_starts_over_when_another_program_moves_the_ref(solo):
    ticket, before = solo.new("Job"), solo.tip()
    solo.new("Theirs")
    theirs = solo.tip()
    solo.git("update-ref", REF, before)

    def racing(writer):
        solo.git("update-ref", REF, theirs)
        writer.record(ticket, "test.set", {"set": {"name": "Ours"}})

    perform.write(solo.api(), racing)
    assert names(solo) == ["Ours", "Theirs"]


@pytest.mark.parametrize("count", [30, pytest.param(1500, marks=pytest.mark.stress)])
def test_gc_and_pack_refs_alongside_lose_nothing(solo, count):
    tracker, stop = solo.api(), solo.path / "stop"

    def tidy():
        while not stop.exists():
            solo.git("pack-refs", "--all", code=None)
            solo.git("gc", "--quiet", code=None)

    tidying = Forked(solo, tidy)
    try:
        for number in range(count):
            ticket = tracker.new(f"Job {number}").id
            assert folded(solo, ticket).name == f"Job {number}"
        eventually(lambda: list(solo.path.glob(".git/objects/pack/*.pack")))
    finally:
        stop.touch()
        tidying.result()
    assert len(names(solo)) == count
    solo.git("fsck", "--strict", "--no-dangling")


@pytest.mark.parametrize("allowed", [True, False])
def test_loose_objects_get_packed_unless_the_user_forbids_it(solo, monkeypatch, allowed):
    monkeypatch.setattr(store, "_WRITES_BETWEEN_MAINTENANCE", 3)
    solo.git("config", "gc.auto", "1")
    solo.git("config", "maintenance.auto", allowed)
    # Git estimates the number of loose objects from those whose id begins with 17.
    for text in ("263", "410"):
        assert solo.git("hash-object", "-w", "--stdin", input=f"{text}\n").startswith("17")
    for number in range(4):
        solo.new(f"Job {number}")

    assert bool(list(solo.path.glob(".git/objects/pack/*.pack"))) == allowed


def overwrite(start):
    def damage(path):
        data = path.read_bytes()
        path.write_bytes(data[:start] + b"\xa5" * (len(data) - start))

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: shutil.rmtree(path.parent),
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, 9000),
        overwrite(0),
        overwrite(200),
        overwrite(8192),
    ],
    ids=["deleted", "folder deleted", "empty", "cut", "no header", "no schema", "no rows"],
)
def test_a_damaged_index_is_rebuilt(solo, damage):
    blocker = solo.new("Blocker")
    solo.new("Blocked", blocked_by=[blocker])
    index = solo.path / ".git/slop/index.sqlite"

    damage(index)
    assert [row.slug for row in solo.api().ready().ready] == ["blocker"]
    damage(index)
    assert solo.api().drop(blocker, reason="No").unblocked


@pytest.fixture
def guest(ada):
    """Runs commands as an ordinary user, in a copy of the clone with a read-only .git."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Clone(ada.world, Path(folder, "clone"), {"HOME": folder})

        def become_guest():
            if os.geteuid() == 0:
                os.setgroups([])
                os.setgid(NOBODY)
                os.setuid(NOBODY)

        def run(*arguments, read_only=".git"):
            shutil.copytree(ada.named("Ada").path, copy.path)
            if os.geteuid() == 0:
                copy.run("chown", "-R", NOBODY, folder)
            copy.run("chmod", "-R", "a-w", read_only)
            try:
                return forked(copy, *arguments, before=become_guest)
            finally:
                copy.run("chmod", "-R", "u+w", ".git")
                shutil.rmtree(copy.path)

        yield run


@pytest.mark.parametrize("index", ["current", "behind", "missing"])
def test_reads_are_right_in_a_read_only_repository(ada, grace, guest, index):
    blocker = shared(ada, grace, "Blocker")
    ada.new("Mine")
    grace.new("Fetched", blocks=[blocker])
    grace.api().sync()
    ada.git("fetch", "--quiet")
    if index == "current":
        ada.api().status()
    elif index == "missing":
        shutil.rmtree(ada.path / ".git/slop")

    result = guest("ready", "--json")
    assert (result.code, result.err) == (0, "")
    assert [row["slug"] for row in result.json["ready"]] == ["mine", "fetched"]
    for arguments in (["search", "fetched"], ["events"], ["events", "--poll"]):
        assert "Fetched" in guest(*arguments).out
    assert "4" in guest("sql", "SELECT count(*) FROM events").out


@pytest.mark.parametrize("part", [".git", ".git/objects", ".git/refs"])
def test_writes_to_a_read_only_repository_blame_permissions(ada, guest, part):
    ada.new("Job")
    for arguments in (
        ["new", "Other"],
        ["start", "job", "--offline"],
        ["drop", "job", "--reason=x"],
    ):
        result = guest(*arguments, read_only=part)
        assert result.code == 7, result.err
        assert "permissions or a sandbox" in result.err
        assert "lock" not in result.err


def test_a_commit_that_could_not_be_stored_is_never_taken_for_written(world, solo):
    by, twin = Signature("Ada", "ada@example.com", 0, 0), world.repository("twin")
    twin.api().init(local=True, install_hooks=False)

    def commit(clone, message):
        repository = clone.api().store.repository
        return repository.commit_tree(Oid(hex="1" * 40), [], by, by, message)

    folders = ((n, solo.path / ".git/objects" / str(commit(twin, f"{n}"))[:2]) for n in range(99))
    number, folder = next((n, folder) for n, folder in folders if not folder.exists())
    folder.touch()
    with pytest.raises((OSError, SlopError)):
        commit(solo, f"{number}")
