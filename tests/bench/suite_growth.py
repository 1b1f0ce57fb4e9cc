"""What grows with a tracker: a fresh clone's first commands, the disk and the helper."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from harness import git_slop, peak_megabytes
from suite_everyday import time_all

from gitslop import Tracker

COLD = {"SLOP_WARM": "0"}
WRITES = 10_000


def fresh_clone(bench):
    taken = {}
    for size in (size for size in bench.sizes if size >= 10_000):
        repository = bench.tracker(size, helper=False)

        def without_caches(_=None, repository=repository):
            shutil.rmtree(repository / ".git/slop")

        def without_search(_=None, repository=repository):
            without_caches()
            git_slop(repository, "status", env=COLD)

        for arguments, before in ((["status"], without_caches), (["search", "x"], without_search)):
            label = f"first {arguments[0]} in a fresh clone, {size:,} tickets"
            smaller = taken.get((arguments[0], size // 10))
            target = 160 if size == 10_000 else smaller and round(12 * smaller)
            options = {"env": COLD, "before": before, "runs": 3, "warm_up": 0}
            taken[arguments[0], size] = bench.slop(label, repository, arguments, target, **options)
            before()
            peak = peak_megabytes(repository, "git", "slop", *arguments, env=COLD)
            bench.report(
                "  memory of its largest process", peak, "MB", 200 if size == 10_000 else 400
            )


def disk_megabytes(folder):
    total = 0
    for parent, _, names in os.walk(folder):
        for name in (".", *names):
            with suppress(FileNotFoundError):
                total += os.stat(Path(parent, name)).st_blocks * 512
    return total / 1e6


def many_writes(bench):
    repository = bench.tracker(100, helper=False)
    tracker, peak = Tracker(repository, warn=lambda _: None), 0
    for number in range(WRITES):
        if number % 9 == 0:
            ticket = tracker.new(
                f"Ticket {number}", details="What is to be done, and why. " * 10
            ).id
        else:
            tracker.update(ticket, progress=f"Step {number} is done; the next one follows.")
        if number % 100 == 99:
            peak = max(peak, disk_megabytes(repository / ".git"))
    bench.report(
        f"disk after {WRITES:,} single writes", disk_megabytes(repository / ".git"), "MB", 50
    )
    bench.report("  the most on the way", peak, "MB")
    while (repository / ".git/gc.pid").exists():
        time.sleep(0.2)
    bench.warm(repository)
    time_all(bench, repository, f"a history of {WRITES:,} commits")


def idle_helper(bench):
    helper = bench.warm(bench.tracker(bench.sizes[-1]))
    time.sleep(1)
    family = [helper, *Path(f"/proc/{helper}/task/{helper}/children").read_text().split()]

    def megabytes(process, *kinds):
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
        return sum(int(line.split()[1]) for line in lines if line.startswith(kinds)) / 1e3

    own = sum(megabytes(child, "Private_") for child in family[1:])
    bench.report(
        "the idle helper, with its waiting child", megabytes(helper, "Rss") + own, "MB", 80
    )


def run(bench):
    fresh_clone(bench)
    many_writes(bench)
    if Path("/proc/self/smaps_rollup").exists():
        idle_helper(bench)
