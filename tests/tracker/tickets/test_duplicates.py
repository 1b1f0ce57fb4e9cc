from gitslop.errors import Refused


def detail(clone, ref):
    return clone.api().show(ref).ticket


def test_dependants_children_and_the_parent_wait_for_the_ticket_that_stays(solo):
    epic, bug = solo.new("epic"), solo.new("bug")
    twin = solo.new("twin", parent="epic", blocks=["bug"])
    solo.new("child", parent="twin")
    solo.new("release", blocked_by=["twin"])
    assert solo.json("drop", "twin", "--duplicate-of", "bug")["unblocked"] == [bug]
    assert (detail(solo, "release").blocked_by, detail(solo, "child").parent) == ([bug], bug)
    kept = detail(solo, "bug")
    assert (kept.parent, kept.blocked_by, kept.relates_to) == (epic, [], [twin])
    assert detail(solo, "twin").resolution == f"Duplicate of {kept.handle}."
    assert solo.ready() == ["child"]
    solo.api().undo()
    assert (detail(solo, "release").blocked_by, detail(solo, "bug").parent) == ([twin], None)


def test_a_parent_that_would_be_released_waits_for_a_ticket_under_another(solo):
    for parent, child in (("one", "bug"), ("two", "twin")):
        solo.new(child, parent=solo.new(parent))
    solo.api().drop("twin", duplicate_of="bug")
    assert solo.ready() == ["bug"]
    assert detail(solo, "bug").parent == detail(solo, "one").id


def test_a_child_can_stay_in_its_parents_place(solo):
    solo.new("twin")
    bug = solo.new("bug", parent="twin")
    solo.new("other", parent="twin")
    solo.api().drop("twin", duplicate_of="bug")
    assert (detail(solo, "bug").parent, detail(solo, "other").parent) == (None, bug)


def test_a_ticket_that_cannot_stay_changes_nothing(solo, refuses):
    tracker = solo.api()
    tracker.drop(solo.new("gone"), reason="No")
    solo.new("twin")
    solo.new("step", blocked_by=["twin"])
    solo.new("bug", blocked_by=["step"])
    for kept, words in (("twin", "itself"), ("gone", "dropped too"), ("bug", "for ever")):
        with refuses(solo, Refused, words):
            tracker.drop("twin", duplicate_of=kept)
