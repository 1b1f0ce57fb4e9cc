"""The hooks, and the scan for landings."""

import time

from harness import command

_EPOCH = 1_600_000_000


def commits(repository, count, *, parent=True, when=None):
    """Add commits to main, each of which changes one of 200 files."""
    stream = []
    for number in range(count):
        at = int(time.time()) if when is None else when + number
        text = f"{time.time_ns()} {number}"
        stream.append(
            f"commit refs/heads/main\ncommitter A <a@example.com> {at} +0000\n"
            f"data <<END\nRe-work part {number} (#{number + 1000})\nEND\n"
            + "from refs/heads/main^0\n" * (parent and number == 0)
            + f"M 644 inline src/{number % 20}/{number % 200}\ndata <<END\n{text}\nEND\n"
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
    command(clone, "git", "switch", "--quiet", "--create", slug, "main")
    command(clone, "git", "slop", "new", slug)
    command(clone, "git", "slop", "start", slug)
    (clone / slug).write_text(slug)
    command(clone, "git", "add", slug)
    command(clone, "git", "commit", "--quiet", "-m", slug)
    command(clone, "git", "slop", "review", slug)
    command(clone, "git", "switch", "--quiet", "main")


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


def run(bench):
    hooks(bench)
    small, large = scan(bench, 100), scan(bench, 100_000)
    bench.report("that scan, 100,000 commits against 100", large / small, "x", 1.3)
