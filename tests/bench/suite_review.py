"""Opening a diff of 5,000 lines in Chromium, up to its first frame. Each run has a new diff."""

import argparse
import json
import shutil
import statistics
import subprocess
from pathlib import Path

from harness import command, git_slop, timed
from playwright.sync_api import sync_playwright
from suite_landing import clone_with_history

LINES = 5000
CODE = Path(argparse.__file__).read_text().splitlines(keepends=True) * 3
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def commit(clone, texts):
    for name, text in texts.items():
        (clone / name).write_text(text)
    command(clone, "git", "add", "--all")
    command(clone, "git", "commit", "--quiet", "--allow-empty", "-m", "Change")


def new_file(slug):
    return {}, {f"{slug}.py": "".join(CODE[:LINES])}


def scattered(slug):
    """100 files of 500 lines, each with 5 hunks of 10 lines."""
    old = {f"{slug}_{n}.py": CODE[n * 20 :][:500] for n in range(100)}
    new = {
        name: [
            f"{line[:-1]}  # {slug}\n" if at % 100 in (50, 51) else line
            for at, line in enumerate(lines)
        ]
        for name, lines in old.items()
    }
    return ({name: "".join(lines) for name, lines in side.items()} for side in (old, new))


def put_in_review(clone, slug, shape):
    before, after = shape(slug)
    commit(clone, before)
    command(clone, "git", "push", "--quiet", "origin", "main")
    command(clone, "git", "switch", "--quiet", "--create", slug)
    git_slop(clone, "new", slug)
    git_slop(clone, "start", slug)
    commit(clone, after)
    git_slop(clone, "review", slug)
    command(clone, "git", "switch", "--quiet", "main")


def measure(bench, clone, page, url):
    page.goto(url)
    for shape in (new_file, scattered):
        times = []
        for run in range(min(bench.runs, 5)):
            put_in_review(clone, slug := f"{shape.__name__.replace('_', '-')}-{run}", shape)
            address = f"{url.partition('/?')[0]}/review/{slug}"
            times.append(timed(lambda at=address: (page.goto(at), page.evaluate(PAINTED))))
            shown = page.locator(".hunk code").count()
            if shown < LINES * 0.99:
                raise SystemExit(f"{slug} shows only {shown} lines")
            page.goto("about:blank")
        label = f"a diff of {shown:,} lines in Chromium, {shape.__name__.replace('_', ' ')}"
        bench.report(label, statistics.median(times), "s", 1, f"the first {times[0]:.2f} s")


def run(bench):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        raise SystemExit("this suite needs chromium on PATH")
    clone, _ = clone_with_history(bench, 1000)
    serving = ["git-slop", "web", "--port", "0", "--json"]
    with (
        subprocess.Popen(serving, cwd=clone, stdout=subprocess.PIPE) as server,
        sync_playwright() as playwright,
    ):
        try:
            options = ["--disable-gpu", "--no-proxy-server"]
            page = playwright.chromium.launch(executable_path=program, args=options).new_page()
            measure(bench, clone, page, json.loads(server.stdout.readline())["url"])
        finally:
            server.terminate()
