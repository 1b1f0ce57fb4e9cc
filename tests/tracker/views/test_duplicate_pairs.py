from gitslop.model.text import similarity


def test_likely_pairs_are_listed_once_and_only_the_newer_is_piped_on(solo):
    tracker = solo.api()
    names = [
        *(
            "Fix the login crash",
            "Crash on login: fix",
            "Export to CSV loses accents in long names",
        ),
        *("CSV export loses accents in long file names sometimes", "Step 1 of the move"),
        *("Step 2 of the move", "Old report layout", "Old report layout"),
        *(f"Check the sign-up page layout in {each}" for each in ("Safari", "Edge", "Chrome")),
    ]
    made = [tracker.new(name).id for name in names]
    tracker.drop(made[6], reason="No")
    for parent in made[4:6]:
        tracker.new("Write the tests", parent=parent)
    found = tracker.list(duplicates=True).tickets
    assert [(row.id, row.like.id) for row in found] == [(made[1], made[0]), (made[3], made[2])]
    assert solo.json("list", "csv", "--duplicates")["tickets"][0]["like"]["id"] == made[2]
    listing = solo.slop("list", "--duplicates").out
    assert f"like {found[0].like.handle}" in listing
    changed = solo.json("update", "-", "--label", "twin", input=listing)
    assert changed["succeeded"] == 2
    assert [row.id for row in tracker.list(labels=["twin"]).tickets] == [made[1], made[3]]


def test_many_equal_names_are_not_all_compared_with_each_other():
    found = list(similarity.pairs(["crash login"] * 2000))
    assert {newer for newer, older, _ in found if older == 0} == set(range(1, 2000))
    assert len(found) < 2000 * 10
