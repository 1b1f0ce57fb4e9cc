"""Backlog.md's folder of tasks."""

import pytest

from gitslop.errors import BadInput
from tests.support.sources import counts, ready, shown, stamped, take, warned, write

BODY = """
## Description
<!-- SECTION:DESCRIPTION:BEGIN -->
Parse it.
```
## Not a heading
```
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 Quick
- [ ] #2 Right
<!-- AC:END -->

## Comments
<!-- COMMENTS:BEGIN -->
author: @eve
created: 2025-03-02 00:00
---
Mind the tabs
---
<!-- COMMENTS:END -->
"""


def task(clone, id, title, more="", status="To Do", folder="tasks", body=""):
    fields = f"id: {id}\ntitle: {title}\nstatus: {status}\ncreated_date: '2025-03-01'\n{more}"
    path = clone.path / "backlog" / folder / f"{id.lower()} - {title[-4:]}.md"
    return write(path, f"---\n{fields}\n---\n{body}")


def test_fields_sections_folders_and_columns(solo):
    write(solo.path / "backlog/config.yml", "statuses: [Inbox, In Progress, Shipped]")
    more = "assignee: [@ada, @bob]\nlabels: [no]\ntype: Bug\ndue_date: 2025-03-09\npriority: high"
    task(solo, "BACK-1", ">-\n  A folded\n  title", more, "In Progress", body=BODY)
    task(solo, "BACK-1.10", "Part", "parent_task_id: task-1\ndependencies: [task-002]", "Inbox")
    task(solo, "BACK-2", "Base", status="Shipped")
    task(solo, "BACK-3", "Gone", folder="archive/tasks")
    task(solo, "DRAFT-1", "Idea", folder="drafts")
    done = take(solo, solo.path)
    assert (done.format, done.warnings, ready(solo)) == ("backlog-md", [], ["BACK-1.10"])
    one, part, base = (shown(solo, f"back-{n}") for n in ("1", "1.10", "2"))
    assert (one.name, one.owner.name, one.labels) == ("A folded title", "ada", ["no"])
    assert (one.type, one.due[:10], one.priority) == ("bug", "2025-03-09", 1)
    assert one.spec.details_md == "Parse it.\n```\n## Not a heading\n```"
    assert one.spec.acceptance == ["Quick", "Right"]
    assert [(n.by.name, n.at, n.text) for n in one.notes] == [("eve", stamped(2), "Mind the tabs")]
    assert (part.parent, part.blocked_by, base.state) == (one.id, [base.id], "done")
    assert [shown(solo, ref).state for ref in ("back-3", "draft-1")] == ["dropped", "draft"]


def test_tasks_may_share_an_id_and_be_renumbered(solo):
    task(solo, "task-1", "Left")
    right = task(solo, "task-1", "Right")
    assert warned(take(solo, solo.path), "share an id")
    right.unlink()
    task(solo, "task-2", "Right", "updated_date: 2025-03-02")
    assert counts(take(solo, solo.path)) == (0, 1, 1)
    assert [shown(solo, ref).name for ref in ("task-1", "task-2")] == ["Left", "Right"]


@pytest.mark.parametrize(
    "more, cause",
    [("note: a: b", "on line 6, not valid YAML"), ("a: &a [1]\nb: *a", "aliases")],
)
def test_damaged_yaml_is_refused_and_can_be_skipped(solo, more, cause):
    task(solo, "task-1", "Good")
    task(solo, "task-2", "Poor", more)
    with pytest.raises(BadInput, match=f"Poor.md: .*{cause}"):
        take(solo, solo.path)
    assert take(solo, solo.path, skip_bad=True).created == 1


def test_a_task_counts_whatever_its_file_is_called(solo):
    path = task(solo, "task-1", "Login")
    path.rename(path.with_name("login.md"))
    write(path.with_name("readme.md"), "# Tasks")
    assert take(solo, solo.path).created == 1
