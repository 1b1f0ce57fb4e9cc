"""Task Master's tasks.json."""

from tests.support.sources import counts, ready, shown, take, write


def task(id, title, **fields):
    return {"id": id, "title": title, "status": "pending", "dependencies": [], **fields}


def take_tags(clone, **tags):
    write(clone.path / ".taskmaster/tasks/tasks.json", {k: {"tasks": v} for k, v in tags.items()})
    return take(clone, clone.path)


def test_tasks_subtasks_and_tags(solo):
    parts = [task(1, "Lexer"), task(2, "Tree", dependencies=[1]), task("x", "Errors")]
    done = take_tags(
        solo,
        master=[
            task(1, "Setup", status="done", subtasks=[task(1, "Left over")]),
            task("2", "Parser", priority="high", dependencies=["1"], subtasks=parts),
            task(3, "Docs", dependencies=["2.2"], description="S", details="D", testStrategy="T"),
            task(4, "Later", status="deferred", type="Chore", dueDate="2025-03-09"),
        ],
        web=[task(1, "Page", status="in-progress")],
    )
    assert (done.format, done.warnings, ready(solo)) == ("task-master", [], ["2.1", "2.x"])
    tree, docs, later = (shown(solo, ref) for ref in ("2.2", "3", "4"))
    assert (tree.blocked_by, tree.priority) == ([shown(solo, "2.1").id], 1)
    assert (docs.spec.summary, docs.spec.details_md, docs.spec.acceptance) == ("S", "D", ["T"])
    assert docs.blocked_by == [tree.id]
    assert (later.state, later.type, later.due[:10]) == ("draft", "chore", "2025-03-09")
    assert (shown(solo, "web:1").state, shown(solo, "web:1").labels) == ("in_progress", ["web"])


def test_a_moved_task_keeps_its_ticket(solo):
    take(solo, write(solo.path / "old.json", {"tasks": [task(1, "Lexer"), task(2, "Tree")]}))
    lexer = shown(solo, "1").id
    moved = [task(1, "Tree", subtasks=[task(1, "Lexer", status="done")])]
    assert counts(take_tags(solo, master=moved)) == (0, 2, 0)
    assert (shown(solo, "1.1").id, shown(solo, "1").name) == (lexer, "Tree")
    assert counts(take_tags(solo, master=moved)) == (0, 0, 2)


def test_tags_that_read_alike_stay_apart(solo):
    assert take_tags(solo, new_ui=[task(1, "Page")], New_UI=[task(1, "Menu")]).created == 2
    assert [shown(solo, ref).name for ref in ("new-ui:1", "new-ui-2:1")] == ["Page", "Menu"]
