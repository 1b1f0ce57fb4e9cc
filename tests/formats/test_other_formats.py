"""SlopBoss, work-pdca-loop and GitHub."""

import pytest

from gitslop.errors import BadInput
from gitslop.tracker.tickets import memory
from tests.support.sources import (
    counts,
    day,
    exported,
    lines,
    ready,
    shown,
    stamped,
    take,
    warned,
    write,
)

BACKLOG = r"""# Backlog

## Decisions
No new dependencies.

## Backlog
<!--
### Example
Task ID: X-0
-->
### Needs a person
Task ID: X-1
Category: HITL
Dependencies: X-5 (merged); none

### Autonomous
Blocking tasks: X-1
Task ID: X-2
Category: AFK
Owner: (unassigned)

## Objective
Be quick.\n\nAcceptance Criteria:\n- Prints `a\n`\n- Small
```
### Not a task
```

### Waits
Task ID: X-3
Dependencies: X-2, X-4

### Waits for a stranger
Task ID: X-6
Dependencies: the new API

## Icebox
### Without an id
"""
TASKS = """## Dev Agent 1
### Running
Task ID: X-4
Owner: Dev Agent 1
Branch: agent/1/x-4
Status: in progress
## Blocked Tasks
### Stuck
Task ID: X-7
Status: Blocked
Blocked by: an outage
"""
ARCHIVE = "## Done\n### Finished\nTask ID: X-5\nStatus: Done\nCompleted: 2025-03-02\n"


@pytest.fixture
def board(solo):
    for name, text in (("BACKLOG", BACKLOG), ("TASKS", TASKS), ("ARCHIVE", ARCHIVE)):
        write(solo.path / "slopboss" / f"{name}.md", "\ufeff" + text.replace("\n", "\r\n"))
    return solo.path / "slopboss"


def test_a_board_offers_what_slopboss_would(solo, board):
    done = take(solo, solo.path)
    assert (done.format, done.created, ready(solo)) == ("slopboss", 8, ["X-2", "X-1"])
    states = [shown(solo, ref).state for ref in ("X-4", "X-5", "X-6", "X-7", "without-an-id")]
    assert states == ["in_progress", "done", "draft", "draft", "draft"]
    assert warned(done, "X-6 blocked by the new API")
    quick, running = shown(solo, "X-2"), shown(solo, "X-4")
    assert set(shown(solo, "X-3").blocked_by) == {quick.id, running.id}
    assert (quick.owner, quick.labels, running.owner.name) == (None, ["afk"], "Dev Agent 1")
    assert quick.spec.acceptance == [r"Prints `a\n`", "Small"]
    assert "### Not a task" in quick.spec.details_md
    assert quick.spec.meta == {"blocking_tasks": "X-1"}
    assert [m.text for m in memory.memories(solo.api()).memories] == ["No new dependencies."]
    assert counts(take(solo, board / "TASKS.md")) == (0, 0, 8)


def test_a_task_that_moves_to_the_archive_is_done(solo, board):
    take(solo, board)
    write(board / "ARCHIVE.md", ARCHIVE + "### Running\nTask ID: X-4\nStatus: In Progress\n")
    done = take(solo, board)
    assert (counts(done), shown(solo, "X-4").state) == ((0, 1, 7), "done")
    write(board / "TASKS.md", "<<<<<<< HEAD\n" + TASKS)
    with pytest.raises(BadInput, match=r"TASKS\.md, line 1: a merge conflict marker"):
        take(solo, board)


def pdca_state(number, chosen=None):
    options = [{"id": "a", "label": "Direct"}, {"id": "b", "label": "Split", "criteria": "Broad"}]
    decision = {"id": "D1", "question": "Which route?", "options": options}
    decision |= {"selected_option_id": chosen, "rationale": chosen and "Too big"}
    phases = [
        {"id": "P0", "name": "frame", "status": "completed"},
        {"id": "D1", "name": "choose", "status": "completed" if chosen else "in_progress"},
    ]
    return {
        "schema_version": "work-pdca-loop.v1",
        "title": "桥接",
        "objective": "Fix it",
        "status": "in_progress",
        "owner": "codex",
        "created_at": day(1),
        "updated_at": day(number),
        "next_action": f"Step {number}",
        "phases": phases,
        "decision_points": [decision],
        "tags": ["ui"],
        "risks": ["Slow"],
        "pdca": {"cycle": 2, "stage": "Act" if chosen else "check"},
    }


def test_pdca_brings_stage_next_action_plan_and_decisions(solo):
    folder = solo.path / "work" / "20250301-bridge"
    write(folder / "state.json", pdca_state(1))
    write(folder / "task.md", "# T\n\n## Acceptance\n\n- [ ] Works\n\n## Links\n- none\n")
    write(folder / "decisions.md", "Undecided")
    (folder / "outside.md").symlink_to(write(solo.path / "private.txt", "hunter2"))
    write(folder / "history/events.jsonl", lines({"ts": day(1, 3), "type": "framed", "note": "Hi"}))
    assert warned(take(solo, solo.path), "outside.md") and "hunter2" not in str(exported(solo))
    found = solo.api().show("20250301-bridge")
    ticket = found.ticket
    assert (ticket.stage, ticket.cycle, ticket.next_action) == ("check", 2, "Step 1")
    assert (ticket.spec.summary, ticket.spec.acceptance, ticket.labels) == (
        "Fix it",
        ["Works"],
        ["ui"],
    )
    assert (ticket.spec.meta["risks"], ticket.spec.meta["decisions.md"]) == (["Slow"], "Undecided")
    assert [(note.text, note.at) for note in ticket.notes] == [("framed: Hi", stamped(1, 3))]
    assert found.awaiting_input.questions[0].options == ["Direct", "Split"]

    assert counts(take(solo, write(folder / "state.json", pdca_state(2, "b")))) == (0, 1, 0)
    found = solo.api().show("20250301-bridge")
    assert (found.ticket.stage, found.awaiting_input.open, found.ticket.note_count) == ("act", 0, 1)
    assert [step.checked for step in found.ticket.plan.steps] == [True, True]
    assert '{"option":2,"text":"Split","why":"Too big"}' in exported(solo)[1]


def issue(number, repository="o/r", **fields):
    url = f"https://github.com/{repository}/issues/{number}"
    plain = {"number": number, "url": url, "title": f"Issue {number}", "state": "OPEN"}
    return plain | {"createdAt": day(number), "updatedAt": day(9)} | fields


def take_issues(clone, *issues):
    return take(clone, write(clone.path / "issues.json", list(issues)))


def test_github_issues_with_their_links(solo):
    def nodes(*numbers):
        return {"nodes": [issue(number) for number in numbers], "totalCount": len(numbers)}

    done = take_issues(
        solo,
        issue(
            1, subIssues=nodes(2), body="Body", labels=[{"name": "bug"}], milestone={"title": "v1"}
        ),
        issue(2, blockedBy=nodes(3), assignees=[{"login": "ada"}, {"login": "bob"}]),
        issue(3, comments=[{"author": {"login": "eve"}, "body": "Hi", "createdAt": day(4)}]),
        issue(4, state="CLOSED", stateReason="NOT_PLANNED", blocking=nodes(3)),
        issue(5, state="closed", stateReason="COMPLETED", closedAt=day(6)),
    )
    one, two, three, four = (shown(solo, ref) for ref in ("#1", "gh-2", "o/r#3", issue(4)["url"]))
    assert (done.format, ready(solo)) == ("github", ["#3"])
    assert (two.parent, two.blocked_by, three.blocked_by) == (one.id, [three.id], [four.id])
    assert (one.spec.details_md, one.labels, one.spec.meta["milestone"]) == (
        "Body",
        ["bug"],
        {"title": "v1"},
    )
    assert (two.owner.name, two.spec.meta["assignees"]) == ("ada", ["ada", "bob"])
    assert (three.notes[0].by.name, four.state, shown(solo, "#5").state) == (
        "eve",
        "dropped",
        "done",
    )


def test_fields_that_gh_was_not_asked_for_stay(solo):
    take_issues(solo, issue(1, url=None, body="Body", labels=[{"name": "bug"}]))
    assert counts(take_issues(solo, issue(1, title="New", labels=[], updatedAt=day(10)))) == (
        0,
        1,
        0,
    )
    ticket = shown(solo, "o/r#1")
    assert (ticket.name, ticket.spec.details_md, ticket.labels) == ("New", "Body", [])


def test_two_repositories_stay_apart(solo):
    take_issues(solo, issue(1))
    assert counts(take_issues(solo, issue(1, "o/other", title="Other"))) == (1, 0, 0)
    assert (shown(solo, "o/r#1").name, shown(solo, "o/other#1").name) == ("Issue 1", "Other")


def test_github_gives_the_issues_type_and_its_milestones_day(solo):
    milestone = {"title": "v1", "dueOn": "2031-03-01T08:00:00Z"}
    take_issues(solo, issue(1, issueType={"name": "Bug"}, milestone=milestone))
    ticket = shown(solo, "#1")
    assert (ticket.type, ticket.due) == ("bug", "2031-03-01T23:59:59.000000Z")
    take_issues(solo, issue(1, milestone=None, updatedAt=day(10)))
    assert (shown(solo, "#1").type, shown(solo, "#1").due) == ("bug", None)


def test_how_a_file_system_stores_accents_does_not_double_a_plan(solo):
    for copy, name in enumerate(("20250301-cafe\u0301", "20250301-caf\xe9")):
        state = write(solo.path / str(copy) / "work" / name / "state.json", pdca_state(1))
        assert counts(take(solo, state)) == (1 - copy, 0, copy)
