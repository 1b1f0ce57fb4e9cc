"""Markdown task lists: what they become, their order, and importing an edited one."""

import pytest

from gitslop.errors import BadInput
from tests.support.sources import counts, shown, take, warned, write
from tests.support.world import sync_all

SPEC_KIT = """# Tasks: Export
- [P] tasks can run together

## Phase 1: Setup
**Purpose**: Get ready

- [x] T001 Add the module
- [ ] T002 [P] [US1] Write the encoder in src/encode.py
- [ ] **T002b** [P] Write the decoder in src/decode.py
  - [ ] Mind the quotes
- [ ] T003 [P] Speed up `src/encode.py`
- [ ] T004 [P] Document it (depends on T003)

## Phase 2: Polish
- [ ] T005 [P] Tidy up due:2025-03-09
- [X] T006 Name the release
- [ ] T007 Publish

```
- [ ] T099 An example
```
## Validation
- [ ] Every story has tests
"""
KIRO = """# Plan
- [ ] 1. Storage
- [x] 1.1 Add the table
- [ ] 1.2 Fill the table
  from the log
  - In batches
  - _Requirements: 1.1_
- [ ] 2. Charts
  - [ ]* 2.1 Draw the chart
  - [-] 2.2 Colour it
"""


def take_list(clone, text, name="export", **options):
    return take(clone, write(clone.path / "specs" / name / "tasks.md", text), **options)


def numbered(*titles):
    return "".join(f"- [ ] T{n:03} {title}\n" for n, title in enumerate(titles, 1))


def waves(clone):
    """Finish whatever is ready, again and again. Returns the first word or id of each wave."""
    found = []
    while rows := clone.api().ready().ready:
        found.append([min(shown(clone, row.id).aliases, key=len) for row in rows])
        for row in rows:
            clone.api().done(row.id)
    return found


def test_spec_kit_tasks_follow_each_other_unless_they_can_run_together(solo):
    write(solo.path / "specs/export/plan.md", "")
    done = take_list(solo, SPEC_KIT)
    assert (done.format, done.created) == ("checklist", 9) and warned(done, "in code", "line 19")
    encoder = shown(solo, "export:T002")
    assert (encoder.name, encoder.labels) == (
        "Write the encoder in src/encode.py",
        ["export", "us1"],
    )
    assert encoder.spec.context[:2] == ["specs/export/tasks.md", "specs/export/plan.md"]
    assert encoder.spec.context[-1] == "Phase 1: Setup\n\n**Purpose**: Get ready"
    assert shown(solo, "T002b").spec.details_md == "- [ ] Mind the quotes"
    assert shown(solo, "T005").due == "2025-03-09T23:59:59.000000Z"
    assert shown(solo, "every-story-has-tests").state == "draft"
    assert waves(solo) == [["T002", "T002b"], ["T003"], ["T004"], ["T005"], ["T007"]]


def test_kiro_numbers_give_the_hierarchy(solo):
    write(solo.path / ".kiro/specs/charts/tasks.md", KIRO.replace("\n", "\r\n").encode("utf-16"))
    assert take(solo, solo.path).created == 6
    fill, draw, colour = (shown(solo, ref) for ref in ("1.2", "2.1", "2.2"))
    assert (fill.name, fill.parent) == ("Fill the table from the log", shown(solo, "1").id)
    assert fill.spec.details_md == "- In batches\n- _Requirements: 1.1_"
    assert (draw.blocked_by, draw.labels) == ([fill.id], ["charts", "optional"])
    assert (colour.state, colour.parent) == ("in_progress", shown(solo, "2").id)


def test_a_plain_list_has_no_order_but_its_phases(solo):
    text = "* [ ] 2.5 GB limit\n\t* [x] Measure\n* [ ] Logo\n## Step 1\n- [ ] A\n## Step 2\n- [ ] B"
    take(solo, write(solo.path / "TODO.md", text))
    assert [row.name for row in solo.api().ready().ready] == ["2.5 GB limit", "Logo", "A"]
    assert shown(solo, "measure").parent == shown(solo, "todo:2-5-gb-limit").id


def test_an_edited_list_updates_the_right_tickets(solo):
    take_list(solo, numbered("Parse the input", "Test", "Old idea", "Write the file", "Test"))
    parse, first_test, old, save, second_test = (shown(solo, f"T00{n}").id for n in range(1, 6))
    solo.api().done(parse)
    edited = numbered(
        "Plan", "Research", "Write the output file", "Parse the input", "Test", "Test"
    )
    edited = edited.replace("[ ] T005", "[x] T005")
    done = take_list(solo, edited)
    assert done.created == 2 and warned(done, "no longer in their list", "old-idea")
    assert [shown(solo, f"T00{n}").id for n in range(3, 7)] == [
        save,
        parse,
        first_test,
        second_test,
    ]
    states = [shown(solo, id).state for id in (parse, first_test, second_test, old)]
    assert states == ["done", "done", "open", "dropped"]
    tip = solo.tip()
    assert (counts(take_list(solo, edited)), solo.tip()) == ((0, 0, 6), tip)
    assert waves(solo) == [["T001"], ["T002"], ["T003"], ["T006"]]


def test_an_older_list_undoes_nothing_and_a_task_can_come_back(solo):
    take_list(solo, numbered("One", "Two"))
    two = shown(solo, "T002").id
    take_list(solo, numbered("One"))
    assert warned(take_list(solo, numbered("One", "Two")), "--newest")
    assert shown(solo, two).state == "dropped"
    take_list(solo, numbered("One", "Two", "Three"))
    assert (shown(solo, "T002").id, shown(solo, two).state) == (two, "open")


def test_a_rewritten_task_keeps_its_ticket_unless_that_is_closed(solo):
    take_list(solo, numbered("Keep", "Alpha", "Beta"))
    alpha, beta = shown(solo, "T002").id, shown(solo, "T003").id
    solo.api().done(beta)
    take_list(solo, numbered("Keep", "Gamma", "Delta"))
    assert (shown(solo, alpha).name, shown(solo, beta).name) == ("Gamma", "Beta")
    assert shown(solo, "T003").state == "open"


def test_specs_stay_apart_and_another_list_of_the_same_name_is_refused(solo):
    take_list(solo, numbered("One", "Two"))
    assert counts(take_list(solo, numbered("One", "Two"), "login")) == (2, 0, 0)
    with pytest.raises(BadInput, match="--source NAME"):
        take_list(solo, numbered("Red", "Green"))


def test_two_clones_import_one_list_as_one(ada, grace):
    for clone in (ada, grace):
        write(clone.path / "tasks.md", KIRO)
        take(clone, clone.path)
    sync_all(ada, grace)
    assert (ada.api().status().counts["total"], ada.api().status().conflicts) == (6, [])


@pytest.mark.parametrize(
    "text",
    [
        "1. Setup\n   - [ ] One\n2. Build\n   - [ ] Two",
        "## 1. Setup\n- [ ] One\n## Milestone 2\n- [ ] Two",
        "### T001 Setup\n- [ ] One\n### T002 Build\n- [ ] Two",
        "- [ ] **Step 1: One**\n- [ ] **Step 2: Two**",
        "- [ ] Task 1: One\n- [ ] Task 2: Two",
        "- [ ] TASK-001 One\n- [ ] TASK-002 Two",
        "### [ ] T001 One\n- [ ] A step of it\n### - [ ] T002 Two",
        "- [ ] T001 [P] One in `README.md`\n- [ ] T002 [P] Two in README.md",
        "- [ ] T001 [P] Two (depends on T002)\n- [ ] T002 [P] One",
    ],
)
def test_each_way_to_state_an_order_holds_the_second_task(solo, text):
    assert take_list(solo, text).created == 2
    assert ["One" in row.name for row in solo.api().ready().ready] == [True]


def test_a_parents_own_work_comes_before_the_next_task(solo):
    take_list(solo, "- [ ] 1. Set up\n  - Make folders\n- [ ] 1.1 Test it\n- [ ] 2. Build")
    assert waves(solo) == [["1.1"], ["1"], ["2"]]


def test_optional_tasks_can_be_skipped_or_dropped_but_a_marked_task_holds(solo):
    text = "- [x] 1. A\n- [ ]* 1.1 B\n- [ ] 2. C\n- [ ]* 3. D\n- [ ] 4. E\n- [!] 5. F\n- [ ] 6. G"
    take_list(solo, text)
    solo.api().drop("3", reason="Optional")
    assert (shown(solo, "1.1").state, waves(solo)) == ("draft", [["2"], ["4"]])


def test_checkboxes_in_a_table_are_reported(solo):
    assert warned(take_list(solo, "- [ ] A\n\n| Done | Task |\n|-|-|\n| [ ] | B |"), "line 3")


def test_new_work_takes_over_no_ticket_that_is_finished_or_under_way(solo):
    take_list(solo, numbered("Add the User model in models", "Parse it", "Keep", "Keep too"))
    user, parse = shown(solo, "T001").id, shown(solo, "T002").id
    solo.api().done(user)
    solo.api().start(parse)
    done = take_list(solo, numbered("Add the Order model in models", "Draw", "Keep", "Keep too"))
    assert done.created == 2 and warned(done, "stay", "parse-it") and not warned(done, "dropped")
    assert (shown(solo, parse).name, shown(solo, parse).state) == ("Parse it", "in_progress")
    assert (shown(solo, user).state, shown(solo, "T001").state) == ("done", "open")


def test_a_list_that_was_moved_is_not_doubled(solo):
    text = numbered("One", "Two", "Three")
    take_list(solo, text)
    solo.api().done("T001")
    with pytest.raises(BadInput, match="imported before, as the list export"):
        take_list(solo, text, "002-export")
    assert take_list(solo, text, "002-export", source="").created == 3
    assert counts(take(solo, solo.path)) == (0, 0, 6)


def test_a_task_removed_in_one_clone_stays_with_its_worker_in_another(ada, grace):
    for clone in (ada, grace):
        take_list(clone, numbered("One", "Two", "Three"))
    one = grace.api().start("T001").ticket.id
    take_list(ada, numbered("Two", "Three", "Four"))
    sync_all(ada, grace)
    assert (shown(ada, one).state, shown(ada, "T001").name) == ("in_progress", "Two")
    assert ada.api().status().counts["total"] == 4
