import pytest
from markdown_it import MarkdownIt

from gitslop.errors import BadInput
from tests.support.landing import work


def tagged(clone, name):
    clone.git("fetch", "--quiet")
    clone.git("tag", "--annotate", "-m", name, name, "origin/main")


def listed(clone, *ends):
    return [(entry.section, entry.slug) for entry in clone.api().diff(*ends).tickets]


def test_notes_hold_what_landed_however_it_was_merged(ada, forge, world, remote):
    tracker = ada.api()
    jobs = {name: work(ada, name) for name in ("early", "merged", "rebased", "waiting")}
    squashed = work(ada, "squashed", mr="https://example.com/a/b/pull/7", outcome="It is quick")
    tracker.update("squashed", type="feature")
    tracker.update("merged", type="bug")
    forge.git("fetch", "--quiet")
    forge.merge(jobs["early"].head)
    tagged(ada, "v1")
    forge.merge(jobs["merged"].head)
    forge.squash(squashed.head)
    forge.pick(*jobs["rebased"].commits)
    forge.commit(f"Follow up on {jobs['early'].id}, and prepare {jobs['waiting'].id}")
    tagged(ada, "v2")
    forge.merge(jobs["waiting"].head)
    tagged(ada, "v3")
    handle = {row.slug: row.handle for row in tracker.list().tickets}
    assert ada.slop("diff", "v1", "v2", "--format", "markdown", "--limit", "1").out == (
        "# Changes from v1 to v2\n\n## Features\n\n"
        f"- squashed ({handle['squashed']}, [#7](https://example.com/a/b/pull/7)): It is quick\n\n"
        f"## Bug fixes\n\n- merged ({handle['merged']})\n\n"
        f"## Other\n\n- rebased ({handle['rebased']})\n"
    )
    assert listed(ada, "v2..v3") == [("Other", "waiting")]
    assert f"{handle['waiting']}  waiting" in ada.slop("diff", "v2", "v3").out
    behind = tracker.which("v1..v2").tickets
    assert {row.slug for row in behind} == set(handle)
    assert "1 ticket in 3 commits, 0 of them without" in ada.slop("which", "v2..v3").out
    for ends, words in (
        (("v2", "v1"), "earlier"),
        (("v1", "v9"), "tag or"),
        (("1d", "v1"), "each"),
    ):
        with pytest.raises(BadInput, match=words):
            tracker.diff(*ends)
    tracker.sync()
    shallow = world.clone(remote, "shallow", "--depth", "1", "--no-single-branch")
    with pytest.raises(BadInput, match="unshallow"):
        shallow.api().diff("origin/early", "origin/main")


def test_a_revert_cancels_a_landing_or_is_listed_and_a_reapply_is_new(ada, forge):
    job = work(ada)
    forge.git("fetch", "--quiet")
    tagged(ada, "v1")
    merge = forge.merge(job.head)
    tagged(ada, "v2")
    revert = forge.revert(merge, "-m", "1")
    tagged(ada, "v3")
    forge.revert(revert)
    tagged(ada, "v4")
    landed = [("Other", "login")]
    assert listed(ada, "v1", "v2") == listed(ada, "v3", "v4") == listed(ada, "v1", "v4") == landed
    assert listed(ada, "v1", "v3") == listed(ada, "v2", "v4") == []
    assert listed(ada, "v2", "v3") == [("Reverted", "login")]


def test_a_backport_is_in_its_patch_release_and_not_new_after_it(ada, forge):
    fix, feature = work(ada, "fix"), work(ada, "feature")
    forge.git("fetch", "--quiet")
    tagged(ada, "v1.2")
    forge.commit()
    squash = forge.squash(fix.head)
    forge.squash(feature.head, "Another")
    tagged(ada, "v1.3")
    ada.git("switch", "--quiet", "--create", "release", "v1.2")
    ada.git("cherry-pick", squash)
    assert listed(ada, "v1.2") == [("Other", "fix")]
    assert listed(ada, "release", "v1.3") == [("Other", "feature")]
    assert listed(ada, "v1.2", "v1.3") == [("Other", "fix"), ("Other", "feature")]


def test_work_that_was_closed_by_hand_counts_with_its_last_commit(solo):
    tracker, start = solo.api(), solo.commit()
    ticket = solo.new("a")
    tracker.start(ticket)
    middle, end = (solo.commit(f"Part {n} of {ticket}") for n in (1, 2))
    tracker.done(ticket)
    assert (listed(solo, start, middle), listed(solo, middle, end)) == ([], [("Other", "a")])


def test_names_and_outcomes_stay_text(solo):
    tracker = solo.api()
    names = ["# <b>a</b> &amp; `b`", "1. ![x](http://example.com) *c* _d_ snake_case", "- ~~e~~ \\"]
    for name in names:
        tracker.start(ticket := solo.new(name))
        tracker.done(ticket, outcome="One\n\n## Two")
    text = tracker.diff("1h", format="markdown").markdown
    parsed = MarkdownIt().enable("strikethrough").parse(text)
    lines = [token.children for token in parsed if token.type == "inline"][2:]
    assert {part.type for line in lines for part in line} == {"text"}
    assert [line[0].content.rpartition(" (t-")[0] for line in lines] == names
    assert all(line[0].content.endswith("): One ## Two") for line in lines)
