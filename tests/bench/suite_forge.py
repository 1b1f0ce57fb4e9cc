"""The bridge, with 1,000 issues on a real Gitea. `--sizes` can only make that number smaller."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import command, git_slop, timed

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT))

from tests.real.gitea import serving  # noqa: E402
from tests.real.gitea_site import GiteaSite  # noqa: E402

ISSUES, CHANGED = 1000, 10


def connected_clone(bench, site):
    clone = bench.folder()
    command(clone, "git", "clone", "--quiet", *site.clone_arguments("ada"), ".")
    git_slop(clone, "init", "--yes")
    git_slop(clone, "forge", "connect", "--api", site.api)
    return clone


def measure(bench, site, size):
    def sync(label, clone, most_requests=None):
        site.front.requests.clear()
        bench.report(label, timed(lambda: git_slop(clone, "forge", "sync")), "s")
        about_issues = [each for each in site.front.requests if "/pulls" not in each.path]
        bench.report("  requests", len(about_issues), "", most_requests)

    numbers = site.seed(size)
    for number in numbers[::10]:
        site.comment(number, "It happens here too")
    clone = connected_clone(bench, site)
    sync(f"first forge sync, {size:,} issues", clone)
    sync("forge sync with no news", clone, 3)
    for number in numbers[:CHANGED]:
        site.edit_issue(number, title=f"Renamed {number}")
    for number in numbers[-CHANGED:]:
        git_slop(clone, "comment", f"#{number}", "Looking into it")
    sync(f"forge sync of {CHANGED} changes each way", clone)
    sync("first forge sync of a second clone", connected_clone(bench, site))


def run(bench):
    program = shutil.which("gitea", path=f"{ROOT}/build/gitea/bin{os.pathsep}{os.environ['PATH']}")
    if program is None:
        raise SystemExit("this suite needs Gitea; see docs/development.md")
    with serving(program, subprocess.DEVNULL) as gitea:
        site = GiteaSite(None, gitea.create("shop"))
        os.environ["GITEA_TOKEN"] = site.tokens["ada"]
        with site.front:
            measure(bench, site, min(ISSUES, max(bench.sizes)))
        del os.environ["GITEA_TOKEN"]
