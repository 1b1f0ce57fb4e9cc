"""Backlog.md beside git slop, where its `backlog` program is on PATH."""

import shutil

from harness import command
from suite_everyday import time_all
from trackers import RARE, Maker


def backlog_repository(bench, size):
    repository = bench.folder()
    command(repository, "git", "init", "--quiet")
    options = ("--defaults", "--integration-mode", "none", "--check-branches", "false")
    command(repository, "backlog", "init", "Bench", *options, "--include-remote", "false")
    maker = Maker(size, "mostly-closed")
    for number in range(1, size + 1):
        ticket = maker.ticket(number - 1)
        notes = "\n\n".join(event["note"] for event in ticket.notes())
        (repository / f"backlog/tasks/task-{number} - Task.md").write_text(
            f"---\nid: TASK-{number}\ntitle: {ticket.name}\n"
            f"status: {'To Do' if ticket.live else 'Done'}\nassignee: []\n"
            f"created_date: '{ticket.created_at[:10]}'\nlabels: []\ndependencies: []\n---\n\n"
            f"## Description\n\n{ticket.get('details_md')}\n\n## Implementation Notes\n\n{notes}\n"
        )
    return repository


def run(bench):
    if not shutil.which("backlog"):
        print("Backlog.md isn't installed (npm install --global backlog.md); nothing to compare")
        return
    print("Backlog.md", command(None, "backlog", "--version").strip())
    theirs = {
        "list": ["task", "list", "--plain"],
        "show": ["task", "view", "7", "--plain"],
        "search": ["search", RARE, "--plain"],
        "new": ["task", "create", "Job", "--plain"],
        "update": ["task", "edit", "7", "--append-notes", "Note", "--plain"],
    }
    for size in (100, 1000):
        ours = time_all(bench, bench.tracker(size), f"{size:,} tickets")
        repository = backlog_repository(bench, size)
        for label, arguments in theirs.items():
            taken = bench.call(
                f"{label}, {size:,} tickets, Backlog.md",
                lambda _, cwd=repository, given=arguments: command(cwd, "backlog", *given),
                runs=5,
            )
            bench.report("  ours, as a share of theirs", ours[label] / taken, "x", 0.33)
