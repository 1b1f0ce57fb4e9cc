"""Many writers in one clone, and many clones on one remote. The long runs print their figures."""

import statistics
import time

import pytest

from gitslop.git.remote import Remote
from gitslop.store import lock
from tests.support.processes import at_once, command
from tests.support.syncing import converge, copies, folded, names


def sizes(quick, long):
    return [quick, pytest.param(*long, marks=pytest.mark.stress)]


@pytest.mark.parametrize(("writers", "writes"), sizes((8, 1), (64, 5)))
def test_parallel_writers_all_succeed_and_readers_never_wait(solo, writers, writes):
    ticket = solo.new("Shared")

    def writer(number):
        steps = [
            command(*arguments)
            for turn in range(writes)
            for arguments in (
                ["new", f"Job {number}.{turn}"],
                ["update", ticket, f"--progress={number}.{turn}"],
            )
        ]
        return lambda: max(step() for step in steps)

    def reader():
        def without_waiting(total, *_):
            assert total == 0
            yield

        lock.pauses = without_waiting
        tracker, seen = solo.api(), 0
        while seen <= writers * writes and time.monotonic() - began < 600:
            asked = time.monotonic()
            total = tracker.list(limit=1).total
            print(time.monotonic() - asked)
            assert total >= seen
            seen = total
            time.sleep(0.02)

    began = time.monotonic()
    *written, read = at_once([*((solo, writer(n)) for n in range(writers)), (solo, reader)])
    took, reads = time.monotonic() - began, [float(line) * 1e3 for line in read.out.split()]

    print(
        f"\n{writers} writers, {2 * writers * writes} writes: {took:.1f} s. {len(reads)} reads "
        f"meanwhile: median {statistics.median(reads):.0f} ms, longest {max(reads):.0f} ms"
    )
    assert [result.err for result in written if result.code] == []
    assert len(set(names(solo))) == writers * writes + 1
    assert len({note["note"] for note in folded(solo, ticket).notes()}) == writers * writes


@pytest.mark.parametrize(("count", "syncs"), sizes((4, 2), (32, 10)))
def test_clones_that_write_and_sync_at_once_converge(ada, count, syncs, monkeypatch):
    ticket = ada.new("Shared")
    ada.api().sync()
    clones, real_push = copies(ada, count), Remote.push

    def counted_push(*arguments, **options):
        push = real_push(*arguments, **options)
        print(f"push {push.status}")
        return push

    def work(number):
        steps = [
            command(*arguments)
            for turn in range(syncs)
            for arguments in (["update", ticket, f"--progress={number}.{turn}"], ["sync"])
        ]
        return lambda: max(step() for step in steps)

    monkeypatch.setattr(Remote, "push", counted_push)
    began = time.monotonic()
    results = at_once([(clone, work(number)) for number, clone in enumerate(clones)])
    took, output = time.monotonic() - began, "".join(result.out for result in results)
    monkeypatch.setattr(Remote, "push", real_push)

    ratio = output.count("push ") / output.count("push accepted")
    print(
        f"\n{count} clones, {syncs} syncs each: {took:.1f} s, {ratio:.2f} pushes per accepted push"
    )
    assert [result.err for result in results if result.code] == []
    converge(*clones)
    assert len(folded(clones[0], ticket).notes()) == count * syncs
    if count > 4:
        assert ratio < 4
