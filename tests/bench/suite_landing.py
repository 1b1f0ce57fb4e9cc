"""The hooks, and the scan for landings."""

import subprocess
import time

from harness import command, git_slop, timed

from gitslop import Tracker

_EPOCH = 1_600_000_000


def commits(repository, count, *, parent=True, when=None, special=(), files=200):
    """Add commits to main, each of which changes one of that many files.

    The `special` ones, each a message, a path and its text, are spread among them.
    """
    stream, at_place = [], {count * at // len(special): each for at, each in enumerate(special)}
    for number in range(count):
        at = int(time.time()) if when is None else when + number
        message, path, text = at_place.get(number) or (
            f"Re-work part {number} (#{number + 1000})",
            f"src/{number % 20}/{number % (files // 10)}/{number % files}",
            f"{time.time_ns()} {number}",
        )
        stream.append(
            f"commit refs/heads/main\ncommitter A <a@example.com> {at} +0000\n"
            f"data <<END\n{message}\nEND\n"
            + "from refs/heads/main^0\n" * (parent and number == 0)
            + f"M 644 inline {path}\ndata <<END\n{text}\nEND\n"
        )
    command(repository, "git", "fast-import", "--quiet", input="".join(stream).encode())


def clone_with_history(bench, size):
    """A clone with hooks, and the remote, whose main has that many commits."""
    folder = bench.folder()
    remote, clone = folder / "remote.git", folder / "clone"
    command(folder, "git", "init", "--quiet", "--bare", remote)
    commits(remote, size, parent=False, when=_EPOCH)
    command(folder, "git", "clone", "--quiet", remote, clone)
    command(clone, "git", "slop", "init", "--yes")
    return clone, remote


def put_in_review(clone, slug):
    """Return the change, as `commits` takes it."""
    tracker = Tracker(clone, offline=True, warn=lambda _: None)
    command(clone, "git", "switch", "--quiet", "--create", slug, "main")
    tracker.start(tracker.new(slug).id)
    (clone / "jobs").mkdir(exist_ok=True)
    (clone / "jobs" / slug).write_text(f"{slug}\n")
    command(clone, "git", "add", "jobs")
    command(clone, "git", "commit", "--quiet", "--no-verify", "-m", slug)
    tracker.review(slug)
    command(clone, "git", "switch", "--quiet", "main")
    return "A squash", f"jobs/{slug}", slug


def hooks(bench):
    clone, _ = clone_with_history(bench, 100)
    message = clone / ".git/COMMIT_EDITMSG"

    def hook(label, name, *arguments, target=None, before=None):
        # As git runs it, from the hooks folder or from its configuration.
        script = next(clone.glob(f".git/*hooks/{name}"))
        bench.call(label, lambda _: command(clone, script, *arguments), target, before=before)

    def write_message(_):
        message.write_text("Change\n")

    hook("commit-msg, no ticket at hand", "commit-msg", message, target=2, before=write_message)
    hook("pre-push, nothing to publish", "pre-push", "origin", "url")
    hook("post-merge", "post-merge", "0")
    command(clone, "git", "slop", "new", "job")
    command(clone, "git", "slop", "start", "job")
    hook("commit-msg, adding the trailer", "commit-msg", message, before=write_message)

    def commit(_):
        command(clone, "git", "commit", "--allow-empty", "-m", "Change")

    for label, options in (("without hooks", ["--no-verify"]), ("recording and publishing", [])):
        push = ("git", "push", *options, "origin", "HEAD:job")
        bench.call(f"git push, {label}", lambda _, push=push: command(clone, *push), before=commit)


def scan(bench, size):
    clone, remote = clone_with_history(bench, size)
    for number in range(5):
        put_in_review(clone, f"job-{number}")

    def fetch_ten(_):
        commits(remote, 10)
        command(clone, "git", "fetch", "--quiet")

    notes = ["diff", f"main~{min(size - 1, 5000)}", "main", "--format", "markdown"]
    bench.slop(f"release notes, up to 5,000 commits of {size:,}", clone, notes, runs=3)
    label = f"status after fetching 10 commits onto {size:,}"
    return bench.slop(label, clone, ["status"], before=fetch_ten)


def with_keyword(clone, slug):
    return f"Mend\n\nFixes {Tracker(clone).new(slug).id}", "mended", slug


def big_pull(bench, label, closing, files=200):
    """The first command after 50,000 commits that close 200 tickets, and writes beside it."""
    clone, remote = clone_with_history(bench, 100)
    tracker, waits = Tracker(clone), []
    tracker.new("Bystander")
    special = [closing(clone, f"job-{number}") for number in range(200)]
    commits(remote, 50_000, when=int(time.time()), special=special, files=files)
    command(clone, "git", "fetch", "--quiet")

    def catch_up():
        with subprocess.Popen(["git", "slop", "status"], cwd=clone, stdout=-3) as status:
            while status.poll() is None:
                try:
                    status.wait(0.5)
                except subprocess.TimeoutExpired:
                    waits.append(timed(lambda: git_slop(clone, "comment", "bystander", "Hello")))

    seconds = timed(catch_up)
    assert tracker.list(states=["done"]).total == len(special)
    bench.report(f"status after 50,000 commits with 200 {label}", seconds, "s", 3)
    bench.report("  the slowest write meanwhile", max(waits, default=0), "s")


def run(bench):
    hooks(bench)
    big_pull(bench, "closing keywords", with_keyword)
    big_pull(bench, "squashes", put_in_review)
    big_pull(bench, "squashes, 25,000 files", put_in_review, 25_000)
    small, large = scan(bench, 100), scan(bench, 100_000)
    bench.report("that scan, 100,000 commits against 100", large / small, "x", 1.3)
