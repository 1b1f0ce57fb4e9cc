"""Sync between two clones: as a whole, and without the time that git's own transfer takes."""

import os
import statistics
import time
from unittest import mock

from harness import command, git_slop, timed

from gitslop import Tracker
from gitslop.git.remote import Remote
from gitslop.store import lock

CHANGED = 10


def pair(bench, size):
    one, folder = bench.tracker(size), bench.folder()
    command(folder, "git", "clone", "--quiet", "--mirror", one, "remote.git")
    command(folder, "git", "clone", "--quiet", "remote.git", "other")
    command(one, "git", "remote", "add", "origin", folder / "remote.git")
    trackers = [Tracker(path) for path in (one, folder / "other")]
    for tracker in trackers:
        tracker.init(remote="origin", install_hooks=False)
    os.sync()  # Or our writes would wait for the clones to reach the disk.
    return trackers


def own_seconds(tracker):
    real, in_git = Remote.call, []

    def timed_call(*arguments, **options):
        began = time.perf_counter()
        outcome = real(*arguments, **options)
        in_git.append(time.perf_counter() - began)
        return outcome

    with mock.patch.object(Remote, "call", timed_call):
        began = time.perf_counter()
        tracker.sync()
        return time.perf_counter() - began - sum(in_git)


def background(bench):
    """What the background sync costs a write, and how many pushes a burst makes."""
    ours = pair(bench, min(bench.sizes))[0]
    clone, remote = ours.location.cwd, ours.remote.push_urls()[0]
    command(remote, "git", "config", "core.logAllRefUpdates", "always")

    def wait_for_it(_=None):
        with lock.locked(ours.location.state_dir / "background.lock", 120):
            pass

    def pushes():
        return len(command(remote, "git", "reflog", "show", "refs/slop/main").splitlines())

    def write(run):
        return ["new", f"Urgent {os.urandom(4).hex()}"]

    without = bench.slop("new, background sync off", clone, write)
    command(clone, "git", "config", "slop.backgroundSync", "true")
    starting = bench.slop("new, which starts it", clone, write, before=wait_for_it, runs=5)
    bench.report("  over that", starting / without, "x", 1.15)
    bench.report("  until it has left", timed(wait_for_it), "s", 10)
    for label, env in (("with the helper", {}), ("without", {"SLOP_WARM": "0"})):
        before = pushes()
        for run in range(200):
            git_slop(clone, *write(run), env=env)
        wait_for_it()
        bench.report(f"pushes for 200 writes in a burst, {label}", pushes() - before, "", 3)


def carrying(bench, size, ours, theirs):
    here, there = ours.location.cwd, theirs.location.cwd
    command(there, "git", "switch", "--quiet", "--orphan", "hosted")
    command(there, "git", "commit", "--quiet", "--allow-empty", "-m", "Work")

    def write(run):
        for number in range(CHANGED):
            theirs.update(f"task-{number}", progress=f"Carried {run}")

    def carry(run):
        write(run)
        theirs.sync(in_branch=True)
        command(there, "git", "push", "--quiet", "origin", "hosted")
        command(here, "git", "fetch", "--quiet", "origin")

    what = f"{CHANGED} events, {size:,} tickets"
    bench.slop(f"sync --in-branch of {what}", there, ["sync", "--in-branch"], before=write)
    bench.slop(f"show after fetching a branch with {what}", here, ["show", "task-0"], before=carry)


def run(bench):
    background(bench)
    own = {}
    for size in bench.sizes:
        ours, theirs = pair(bench, size)

        def diverge(run, ours=ours, theirs=theirs):
            for number in range(CHANGED):
                ours.update(f"task-{number}", progress=f"Ours {run}")
                theirs.update(f"task-{CHANGED + number}", progress=f"Theirs {run}")
            theirs.sync()

        label = f"sync of {CHANGED} tickets each way, {size:,} tickets"
        bench.slop(label, ours.location.cwd, ["sync"], before=diverge)
        own[size] = statistics.median(diverge(n) or own_seconds(ours) for n in range(bench.runs))
        bench.report(f"  of which not git's transfer, {size:,} tickets", own[size] * 1e3, "ms")
        carrying(bench, size, ours, theirs)
    if len(own) > 1:
        small, large = min(own), max(own)
        bench.report(f"  that at {large:,} over {small:,}", own[large] / own[small], "x", 1.5)
