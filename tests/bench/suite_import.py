"""Importing beads files of 8 comments a ticket, our export and a checklist, once and again."""

import json
from datetime import datetime, timedelta, timezone

from harness import command, git_slop, peak_megabytes
from trackers import Maker

_TARGETS = {10_000: (500, 300), 100_000: (None, 1000)}  # F, and megabytes.
_GROWTH = 12
_ONCE = {"runs": 1, "warm_up": 0, "env": {"SLOP_WARM": "0"}}
_START = datetime(2025, 1, 1, tzinfo=timezone(timedelta(hours=-8)))


def _issue(maker, number):
    def at(minutes):
        return (_START + timedelta(minutes=number * 5 + minutes, microseconds=7)).isoformat()

    id, author = f"bd-{number}", f"worker-{number % 7}"
    edges = [("blocks", other) for other in maker.blockers(number)]
    edges += [("parent-child", number - number % 25)] * bool(number % 25)
    closed = {"status": "closed", "closed_at": at(60), "close_reason": maker.text(6)}
    return {
        "id": id,
        "title": maker.text(6).capitalize(),
        "description": maker.text(60),
        "priority": number % 5,
        "issue_type": "task",
        "labels": [f"area-{number % 9}"],
        "created_at": at(0),
        "created_by": author,
        "updated_at": at(60),
        **(closed if maker.fate(number) == "done" else {"status": "open"}),
        "dependencies": [
            {"issue_id": id, "depends_on_id": f"bd-{other}", "type": type, "created_at": at(1)}
            for type, other in edges
        ],
        "comments": [
            {"id": n, "issue_id": id, "author": author, "text": maker.text(15), "created_at": at(n)}
            for n in range(2, 10)
        ],
    }


def write_beads(path, size):
    maker = Maker(size, "mostly-closed")
    with path.open("w") as file:
        file.writelines(json.dumps(_issue(maker, number)) + "\n" for number in range(size))


def _measure(bench, label, path, size, targets):
    """The time in F, and the repository that now holds the tickets."""
    fresh, peaks = [], []

    def prepare(_):
        fresh.append(bench.folder())
        command(fresh[-1], "git", "init", "--quiet")
        git_slop(fresh[-1], "init", "--local", "--no-hooks", env={"SLOP_WARM": "0"})

    def once(_):
        arguments = ("git", "slop", "import", path)
        peaks.append(peak_megabytes(fresh[-1], *arguments, env={"SLOP_WARM": "0"}))

    runs = min(bench.runs, 3 if size <= 10_000 else 1)
    taken = bench.call(label, once, targets[0], runs=runs, warm_up=0, before=prepare)
    bench.report(f"{label}: memory", max(peaks), "MB", targets[1])
    loose = int(command(fresh[-1], "git", "count-objects").split()[0])
    bench.report(f"{label}: loose objects", loose, "", 200 if size in _TARGETS else None)
    return taken, fresh[-1]


def _checklist(bench, size):
    """Import a list, then one whose tasks are all renumbered, and every tenth reworded."""
    maker, path = Maker(size, "mostly-closed"), bench.folder() / "tasks.md"
    titles = [maker.text(8) for _ in range(size)]

    def save(titles):
        path.write_text("".join(f"- [ ] T{n:03} {title}\n" for n, title in enumerate(titles, 1)))

    save(titles)
    _, repository = _measure(bench, f"import, {size:,} checkboxes", path, size, (None, None))
    save(["Plan", *(title + " again" * (n % 10 == 0) for n, title in enumerate(titles))])
    bench.slop(f"import again, {size:,} renumbered", repository, ["import", path], **_ONCE)


def run(bench):
    _checklist(bench, min(bench.sizes))
    taken = {}
    for size in bench.sizes:
        path, targets = bench.folder() / "issues.jsonl", _TARGETS.get(size, (None, None))
        write_beads(path, size)
        taken[size], repository = _measure(bench, f"import, {size:,} tickets", path, size, targets)
        bench.slop(f"import again, {size:,} tickets", repository, ["import", path], **_ONCE)
        bench.slop(f"export, {size:,} tickets", repository, ["export"], **_ONCE)
        path.write_text(git_slop(repository, "export", env=_ONCE["env"]))
        _measure(bench, f"import of the export, {size:,} tickets", path, size, (None, targets[1]))
    if _TARGETS.keys() <= taken.keys():
        growth = taken[100_000] / taken[10_000]
        bench.report("import, 100,000 against 10,000 tickets", growth, "x", _GROWTH)
