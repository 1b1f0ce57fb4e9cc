import pytest

from gitslop.errors import Refused
from gitslop.tracker.tickets import memory
from tests.support.sources import (
    bead,
    counts,
    day,
    edges,
    exported,
    lines,
    ready,
    shown,
    stamped,
    take,
    take_beads,
    warned,
    write,
)


def test_text_people_times_comments_and_labels_carry_over(solo):
    take_beads(
        solo,
        bead(
            "Web_App-a1.2",
            title="Two\nlines \x1b[31m",
            description="Body \0 end",
            design="A queue",
            notes="Half done",
            acceptance_criteria="- fast\n- [ ] small",
            status="closed",
            close_reason="Shipped",
            closed_at="2025-03-04T16:00:00.123456789-08:00",
            updated_at=day(6),
            assignee="grace",
            created_by="ada",
            labels=["ui", "bug"],
            estimated_minutes=30,
            metadata={"k": [None]},
            comment_count=2,
            comments=[
                {"id": 2, "author": "bob", "text": "+1", "created_at": day(3)},
                {"id": 1, "author": "bob", "text": "+1", "created_at": day(2)},
            ],
        ),
    )
    ticket = shown(solo, "web_app-A1.2")
    assert ticket.name == "Two\nlines \x1b[31m"
    assert ticket.spec.details_md == "Body \0 end\n\n## Design\n\nA queue\n\n## Notes\n\nHalf done"
    assert ticket.spec.acceptance == ["fast", "small"]
    assert ticket.spec.meta == {
        "estimated_minutes": 30,
        "issue_type": "task",
        "metadata": {"k": [None]},
    }
    assert (ticket.state, ticket.resolution, ticket.owner.name) == ("done", "Shipped", "grace")
    assert (ticket.labels, ticket.created_at, ticket.updated_at) == (
        ["bug", "ui"],
        stamped(1),
        stamped(6),
    )
    assert [(n.text, n.by.name, n.at) for n in ticket.notes] == [
        ("+1", "bob", stamped(2)),
        ("+1", "bob", stamped(3)),
    ]
    history = exported(solo)[1]
    assert '"verb":"ticket.done","at":"2025-03-05T00:00:00.123456Z"' in history
    assert f'"verb":"ticket.created","at":"{stamped(1)}","actor":"human:ada"' in history


def test_an_edge_is_stored_on_the_issue_that_waits(solo):
    links = edges(blocks="first", parent_child="epic", discovered_from="old", supersedes="new")
    done = take_beads(
        solo, bead("it", dependencies=links), *map(bead, ("first", "epic", "old", "new"))
    )
    it, first, epic, old, new = (shown(solo, id) for id in ("it", "first", "epic", "old", "new"))
    assert (it.blocked_by, it.parent) == ([first.id], epic.id)
    assert (it.discovered_from, it.relates_to) == ([old.id], [new.id])
    assert it.spec.meta["dependencies"] == [{"type": "supersedes", "id": "new"}]
    assert (sorted(ready(solo)), done.ready) == (["first", "new", "old"], 3)


def test_links_to_nothing_are_reported_and_kept_until_their_target_comes(solo):
    waiting = bead("a", dependencies=edges(blocks="b", related="", tracks="external:x:y"))
    done = take_beads(solo, waiting)
    assert warned(done, "missing", "a blocked by b")
    assert {"type": "blocked_by", "id": "b"} in shown(solo, "a").spec.meta["missing_links"]
    assert ready(solo) == ["a"]
    assert counts(take_beads(solo, waiting, bead("b"))) == (1, 1, 0)
    assert ready(solo) == ["b"]
    assert counts(take_beads(solo, waiting)) == (0, 0, 1)


def test_of_several_parents_the_one_in_the_id_is_kept(solo):
    both = edges(parent_child="other") + edges(parent_child="epic")
    done = take_beads(
        solo, bead("epic.1", dependencies=both), bead("epic.2"), bead("epic"), bead("other")
    )
    child = shown(solo, "epic.1")
    assert (child.parent, child.relates_to) == (shown(solo, "epic").id, [shown(solo, "other").id])
    assert warned(done, "further parents", "other of epic.1")
    assert shown(solo, "epic.2").parent is None


@pytest.mark.parametrize("gate, is_ready", [("{}", False), ('{"gate":"any-children"}', True)])
def test_waits_for_waits_for_the_children(solo, gate, is_ready):
    child = edges(parent_child="fan")
    wait = [{"depends_on_id": "fan", "type": "waits-for", "metadata": gate}]
    children = bead("x", dependencies=child, status="closed"), bead("y", dependencies=child)
    take_beads(solo, bead("fan", status="closed"), *children, bead("join", dependencies=wait))
    assert ("join" in ready(solo)) == is_ready


def test_what_beads_would_not_offer_is_not_ready(solo):
    held = [
        *({"status": status} for status in ("blocked", "Deferred", "pinned", "hooked", "triage")),
        *({"issue_type": type} for type in ("message", "merge-request", "gate", "event")),
        *({flag: True} for flag in ("pinned", "is_template", "ephemeral", "wisp")),
        {"defer_until": "2999-01-01T00:00:00Z"},
        {"dependencies": edges(conditional_blocks="work")},
    ]
    offered = bead("work", defer_until=day(2), pinned=False)
    done = take_beads(solo, offered, *(bead(f"h-{n}", **fields) for n, fields in enumerate(held)))
    assert (ready(solo), done.ready) == (["work"], 1)
    assert warned(done, "unknown states", "triage")
    assert shown(solo, "h-0").spec.meta["status"] == "blocked"


def test_deleted_records_become_dropped_tickets(solo):
    folder = solo.path / ".beads"
    write(folder / "issues.jsonl", lines(bead("gone", description="Kept")))
    take(solo, solo.path)
    buried = bead("buried", status="tombstone", delete_reason="Duplicate", deleted_at=day(2))
    write(folder / "issues.jsonl", lines(buried, bead("free", dependencies=edges(blocks="buried"))))
    deletions = ({"id": id, "ts": day(3), "by": "ada", "reason": "Old"} for id in ("gone", "never"))
    write(folder / "deletions.jsonl", lines(*deletions))
    assert counts(take(solo, folder)) == (3, 1, 0)
    gone = shown(solo, "gone")
    assert (gone.state, gone.resolution, gone.spec.details_md) == ("dropped", "Old", "Kept")
    assert (shown(solo, "buried").resolution, shown(solo, "never").state) == (
        "Duplicate",
        "dropped",
    )
    assert ready(solo) == ["free"]


def test_memories_become_project_memory_and_projects_keep_their_own(solo):
    def remembering(text):
        return {"_schema": "1"}, {"_type": "memory", "key": "build", "value": text}

    assert take_beads(solo, *remembering("Use make"), bead("a")).memories == 1
    for _ in range(2):
        take_beads(solo, *remembering("Use just"), bead("b"), source="api")
        assert take_beads(solo, *remembering("Use make"), bead("a")).memories == 0
    found = memory.memories(solo.api()).memories
    assert {m.key: m.text for m in found} == {"build": "Use make", "api:build": "Use just"}


def test_an_absent_priority_is_the_highest_and_words_are_understood(solo):
    absent = {"id": "a", "title": "A"}
    by_hand = {"id": "b", "title": "B", "priority": "High", "type": "bug", "blocked_by": ["a"]}
    done = take_beads(solo, absent, by_hand, bead("c", priority=9))
    assert [shown(solo, id).priority for id in "abc"] == [0, 1, 2]
    assert shown(solo, "b").blocked_by == [shown(solo, "a").id]
    assert warned(done, "priorities", "c has 9") and shown(solo, "c").spec.meta["priority"] == 9


def test_a_cycle_is_kept_and_reported(solo):
    done = take_beads(
        solo, bead("a", dependencies=edges(blocks="b")), bead("b", dependencies=edges(blocks="a"))
    )
    assert warned(done, "wait for each other") and done.ready == 0
    assert [conflict.field for conflict in solo.api().status().conflicts] == ["cycle"]


def test_the_mock_list_keeps_its_order(solo):
    statuses = {"z": "active", "y": "in_progress", "x": "closed", "w": "blocked", "v": "Active"}
    records = [
        {"id": id, "title": id * 3, "description": "", "status": s} for id, s in statuses.items()
    ]
    write(solo.path / ".beads_mock" / "beads.json", records)
    assert take(solo, solo.path).format == "beads-mock"
    assert [shown(solo, id).state for id in statuses] == [
        "open",
        "in_progress",
        "done",
        "draft",
        "open",
    ]
    assert (ready(solo), shown(solo, "z").priority) == (["z", "v"], 2)


def test_slugs_are_unique_and_never_hide_an_old_id(solo):
    solo.new("Same")
    take_beads(solo, bead("a-1", title="Same"), bead("a-2", title="Same"), bead("a-3", title="A 1"))
    assert [shown(solo, f"a-{n}").slug for n in (1, 2, 3)] == ["same-2", "same-3", "a-1-2"]


def test_type_and_due_are_filled_and_a_bad_date_loses_nothing(solo):
    dues = {"a": "2031-03-01T09:00:00+01:00", "b": "2031-03-01", "c": "soon"}
    take_beads(solo, *(bead(id, issue_type="Bug", due_at=due) for id, due in dues.items()))
    found = [solo.api().show(id).ticket for id in dues]
    assert [(ticket.type, ticket.due) for ticket in found] == [
        ("bug", "2031-03-01T08:00:00.000000Z"),
        ("bug", "2031-03-01T23:59:59.000000Z"),
        ("bug", None),
    ]
    assert found[2].spec.meta["due_at"] == "soon"


def test_a_closed_ticket_is_no_part_of_a_cycle_and_reopening_it_is_refused(solo):
    done = take_beads(
        solo,
        bead("epic", dependencies=edges(blocks="build")),
        bead("build", dependencies=edges(blocks="audit")),
        bead("audit", status="closed", dependencies=edges(blocks="epic")),
    )
    assert (done.warnings, ready(solo), solo.api().status().conflicts) == ([], ["build"], [])
    with pytest.raises(Refused, match=r"wait for each other .* First run `git slop "):
        solo.api().reopen("audit")
    assert (shown(solo, "audit").state, solo.api().status().conflicts) == ("done", [])
