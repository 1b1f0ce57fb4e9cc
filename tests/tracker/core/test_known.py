"""Values as people type them, through the operations that every front calls."""

import json

import pytest

from gitslop.errors import BadInput, NotFound


def slugs(found):
    return [row.slug for row in found.tickets]


def test_priorities_states_and_lists_in_the_usual_spellings(solo):
    api = solo.api()
    assert [api.new(p, priority=p).priority for p in ("P1", "Urgent", "low", "4")] == [1, 0, 3, 4]
    api.new("Last", blocked_by=["p1, low"], draft=True)
    assert len(api.show("last").ticket.blocked_by) == 2
    api.start("p1")
    api.done("urgent")
    api.drop("low", reason="No")
    assert slugs(api.list(states=["In-Progress"], priority="HIGH")) == ["p1"]
    assert slugs(api.list(states=["closed,Draft"])) == ["last", "urgent", "low"]
    assert api.list(states=["all"]).total == 5
    assert api.update("last", state="Open", stage="Check").state == "open"
    with pytest.raises(BadInput, match="P0 to P4"):
        api.new("Soon", priority="P5")


def test_labels_split_at_commas_and_match_in_any_case(solo):
    api = solo.api()
    assert api.new("Job", labels=["Bug, ui", "BUG"]).labels == ["Bug", "ui"]
    assert api.update("job", labels=["bug"]).labels == ["Bug", "ui"]
    assert api.update("job", labels=["+UI", "-ui"]).labels == ["Bug", "UI"]
    assert api.update("job", labels=["-bug,ui,+new"]).labels == ["new"]


def test_a_label_that_was_stored_with_a_comma_stays_one(solo):
    issue = {"id": "bd-1", "title": "Old", "status": "open", "labels": ["Red, green"]}
    (solo.path / "old.jsonl").write_text(json.dumps(issue))
    solo.slop("import", "old.jsonl", "--from", "beads")
    api = solo.api()
    assert api.split("bd-1", ["Part"]).children[0].labels == ["Red, green"]
    assert api.list(labels=["red, green"]).total == 2
    assert api.update("part", labels=["-red, green"]).labels == []


def test_a_filter_takes_me_and_suggests_near_labels_and_owners(solo):
    api, said = solo.api(), []
    api.new("Mine", owner="me", labels=["Backend", "ui"])
    api.new("Theirs", owner="@Grace", labels=["ui"])
    api.warn = said.append
    assert slugs(api.list(owner="@me")) == slugs(api.list(labels=["backend,UI"])) == ["mine"]
    assert (slugs(api.list(owner="grace")), said) == (["theirs"], [])
    assert api.list(labels=["bakend"], owner="grase").total == 0
    assert said == [
        "no ticket has the label 'bakend'; did you mean 'backend'?",
        "no ticket has the owner 'grase'; did you mean 'Grace'?",
    ]


def test_a_slip_in_a_type_or_in_whom_to_ask_gets_the_near_ones(solo):
    said = []
    api = solo.api(warn=said.append)
    api.new("Job", type="bug", owner="Grace Hopper")
    assert slugs(api.list(types=["Bug"])) == ["job"]
    for name in ("grace", "Grace Hopper", "me", "Linus", "grcae"):
        api.ask("job", "Which?", to=name)
    api.list(types=["bugs"])
    assert said == [
        "no ticket has the owner or worker 'grcae'; did you mean 'Grace'?",
        "no ticket has the type 'bugs'; did you mean 'bug'?",
    ]


def test_a_plan_with_such_values_can_be_applied_twice(solo):
    api = solo.api()
    plan = [{"name": "Job", "priority": "high", "labels": ["a,B"], "owner": "@me"}]
    (row,) = api.apply(plan).created
    assert (row.priority, row.labels, row.owner.name) == (1, ["B", "a"], "Ada")
    plan[0]["labels"] = ["A,b"]
    assert api.apply(plan).unchanged == [row]


def test_search_puts_the_ticket_that_the_words_name_first(solo):
    issue = {"id": "bd-7", "title": "Old", "status": "closed"}
    (solo.path / "old.jsonl").write_text(json.dumps(issue))
    solo.slop("import", "old.jsonl", "--from", "beads")
    api = solo.api()
    old = api.show("bd-7").ticket
    later = api.new(f"Follow up on bd-7, {old.handle}")
    for words in ("BD-7", old.handle):
        found = api.search(words)
        assert ([hit.id for hit in found.results], found.total) == ([old.id, later.id], 2)
        assert [hit.id for hit in api.search(words, offset=1).results] == [later.id]
        assert [hit.id for hit in api.search(words, states=["open"]).results] == [later.id]


def test_the_start_of_a_slug_gets_the_whole_one_as_advice(solo):
    solo.new("Alpha thing")
    with pytest.raises(NotFound, match="`git slop show alpha-thing`"):
        solo.api().done("alpha")
