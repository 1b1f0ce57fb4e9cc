import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitslop.errors import BadInput, NotFound, Refused
from gitslop.tracker.bulk.board import board
from gitslop.tracker.bulk.board_edits import apply_board
from tests.support.world import sync_all


def printed(clone):
    return board(clone.api()).text


def cut(text, name):
    """The board without that block, and the block."""
    block = re.search(f"(?ms)^### {name}\n.*?(?=^##)", text)[0]
    return text.replace(block, ""), block


def added(text, section, block):
    heading = f"## {section}\n"
    return (text if heading in text else text + heading).replace(heading, f"{heading}\n{block}\n")


def moved(text, name, section):
    text, block = cut(text, name)
    return added(text, section, block)


def ticket(clone, ref):
    return clone.api().show(ref).ticket


@pytest.fixture
def team(solo):
    """A ticket in each state, named after it."""
    api = solo.api()
    solo.new("Draft", draft=True)
    solo.new("Open", labels=["a"], details="First\n\nSecond", owner="Bo", acceptance=["Works"])
    for name in ("Working", "Reviewed", "Finished"):
        solo.api(actor="agent:bot").start(solo.new(name))
    api.review("reviewed")
    api.done("finished", outcome="Shipped")
    return solo


def test_the_board_has_a_section_for_each_state_and_a_lane_for_each_worker(team):
    team.api().start(team.new("Mine"))
    assert re.findall("(?m)^##+ (.*)", team.slop("board").out) == [
        *("Drafts", "Draft", "Backlog", "Open", "In progress: agent:bot", "Working"),
        *("In progress: Ada", "Mine", "Review", "Reviewed", "Recently done", "Finished", "Dropped"),
    ]


def test_a_long_backlog_is_cut_and_says_so(solo):
    solo.api().split(solo.new("Top"), ["A", "B"])
    result = solo.slop("board", "--limit", "1")
    assert "2 more" in result.out and "1 of 3" in result.err
    assert "Nothing was changed" in solo.slop("board", "--apply", "-", input=result.out).out
    apply_board(solo.api(), added(result.out, "Backlog", "### Above the remark"))
    assert ticket(solo, "above-the-remark").spec.details_md == ""


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: text.replace("\n\n", "\n").replace("\n- ", "\n* "),
    ],
    ids=["as printed", "from windows", "returns alone", "spaced out", "reformatted"],
)
def test_only_the_persons_changes_are_written(team, save):
    text = printed(team).replace("- labels: a", "- labels: b, c").replace("- owner: Bo\n", "")
    text, _ = cut(text.replace("> Second", "> Third"), "Working")
    team.api().update("open", priority=0, labels=["theirs"], acceptance=["Theirs"])
    team.api().undraft("draft")
    (team.path / "board.md").write_bytes(save(text).encode())
    applied = team.json("board", "--apply", "board.md")
    assert [[row["slug"] for row in rows] for rows in applied.values()] == [[], ["open"], []]
    now = ticket(team, "open")
    assert (now.labels, now.owner, now.priority) == (["b", "c", "theirs"], None, 0)
    assert (now.spec.details_md, now.spec.acceptance) == ("First\n\nThird", ["Theirs"])
    assert now.conflicts == []
    assert (ticket(team, "draft").state, ticket(team, "working").state) == ("open", "in_progress")


def test_new_blocks_name_each_other_and_are_created_once(team):
    blocks = (
        "### Ship it\n- Priority: P1\n- blocked by: test-it, open\n\nSome text\n\n"
        "```\n### Not a ticket\n- priority: 4\n```\n\n###Test it\n"
    )
    text = added(printed(team), "Backlog", blocks)
    ship, test = apply_board(team.api(), text).created
    made = ticket(team, "ship-it")
    assert (made.priority, set(made.blocked_by)) == (1, {test.id, ticket(team, "open").id})
    assert made.spec.details_md == "Some text\n\n```\n### Not a ticket\n- priority: 4\n```"
    team.api().update(ship.id, priority=0)
    tip = team.tip()
    apply_board(team.api(), text)
    assert team.tip() == tip


def test_one_board_can_be_edited_and_applied_again_and_again(team):
    text = printed(team)
    for priority in (1, 3, 2):
        apply_board(team.api(), text.replace("priority: 2", f"priority: {priority}"))
        assert (ticket(team, "open").priority, ticket(team, "open").conflicts) == (priority, [])
    for section, state in (("In progress", "in_progress"), ("Done", "done"), ("Backlog", "open")):
        for _ in range(2):
            apply_board(team.api(), moved(text, "Open", section))
        assert (ticket(team, "open").state, ticket(team, "open").labels) == (state, ["a"])


def test_a_field_that_both_changed_keeps_both_values(team):
    text = printed(team).replace("### Open", "### Mine")
    team.api().update("open", name="Theirs")
    assert "both values are kept" in team.slop("board", "--apply", "-", input=text).err
    assert ticket(team, "open").conflicts[0].values == ["Mine", "Theirs"]


def test_moves_follow_the_lifecycle(team, refuses):
    text = printed(team)
    for name, section in (
        *(("Open", "Review"), ("Draft", "Recently done"), ("Draft", "In progress: agent:bot")),
        *(("Working", "Drafts"), ("Working", "In progress: Grace"), ("Reviewed", "Backlog")),
        ("Finished", "Dropped"),
    ):
        with refuses(team, Refused, f"line \\d+ \\('{name}'\\)"):
            apply_board(team.api(), moved(text.replace("labels: a", "labels: z"), name, section))
    for name, section in (
        *(("Draft", "Dropped"), ("Open", "In progress: agent:other"), ("Working", "Review")),
        *(("Reviewed", "Recently done"), ("Finished", "Backlog")),
    ):
        text = moved(text, name, section)
    assert {row.name: row.state for row in apply_board(team.api(), text).moved} == {
        "Draft": "dropped",
        "Open": "in_progress",
        "Working": "review",
        "Reviewed": "done",
        "Finished": "open",
    }
    assert apply_board(team.api(), text).moved == []
    assert str(ticket(team, "open").active_session.actor) == "other (agent)"


def test_a_move_to_review_records_the_head(solo):
    solo.api().start(solo.new("Task"))
    head = solo.commit("Work")
    apply_board(solo.api(), moved(printed(solo), "Task", "Review"))
    assert ticket(solo, "task").review.head == head


def test_a_parent_closes_along_with_its_children(solo):
    solo.api().split(solo.new("Top"), ["Part"])
    apply_board(solo.api(), moved(moved(printed(solo), "Part", "Dropped"), "Top", "Recently done"))
    assert ticket(solo, "top").state == "done"


def test_a_move_into_ones_own_lane_is_a_claim_that_others_respect(ada, grace, refuses):
    ada.new("Task")
    sync_all(ada, grace)
    late = moved(printed(grace), "Task", "In progress")
    apply_board(ada.api(), moved(printed(ada), "Task", "In progress"))
    assert ada.api().context().ticket.slug == "task"
    assert ticket(ada, "task").active_session.confirmed
    with pytest.raises(Refused, match="someone else has moved"):
        apply_board(grace.api(), late)


def test_mistakes_are_named_with_their_line(team, refuses):
    text = printed(team)
    block = cut(text, "Open")[1]
    for error, words, edited in (
        (BadInput, "line 6: there is no section", text.replace("## Drafts", "## Ideas")),
        (BadInput, "no field 'lables'", text.replace("- labels", "- lables")),
        (BadInput, "in no ticket", added(text, "Backlog", "- Buy milk")),
        (BadInput, "the priority is", text.replace("priority: 2", "priority: soon")),
        (BadInput, "is the same ticket", added(text, "Drafts", block)),
        (BadInput, "id line", text.replace(block, re.sub("- id: .*\n", "", block))),
        (BadInput, "given twice", text.replace("### Open\n", "").replace("## Backlog\n", "")),
        (BadInput, "name is empty", added(text, "Backlog", "###")),
        (BadInput, "never closed", added(text, "Backlog", "### New\n```")),
        (BadInput, "exactly one", re.sub("<!-- board .*", "", text)),
        (BadInput, "lacks the state", re.sub("[0-9a-f]{40}", "1" * 40, text)),
        (NotFound, "'nothing'", text.replace("- labels: a", "- blocked by: nothing")),
    ):
        with refuses(team, error, words):
            apply_board(team.api(), edited)


def test_text_that_looks_like_markup_stays_text(solo):
    api, id = solo.api(), solo.new("Task")
    markup = (
        "\n",
        "\r\n",
        "## Review",
        "### New",
        "- priority: 0",
        "> ",
        "```",
        ", ",
        "&#10;",
        " ",
    )
    pieces = st.sampled_from([*markup, "<!-- board " + "1" * 40 + " p-1 -->"]) | st.text(max_size=2)

    @settings(max_examples=40)
    @given(st.lists(pieces, max_size=6).map("".join))
    def check(text):
        line, old = f"{text}x{text}"[:400], [f"-{each}" for each in ticket(solo, id).labels]
        new = "+" + line.replace(",", "\\,")
        api.update(id, name=line, details=f"x{text}x", acceptance=[line], labels=[*old, new])
        assert not any(dict(apply_board(api, printed(solo))).values())
        apply_board(api, printed(solo).replace("\n> x", "\n> y", 1))
        assert ticket(solo, id).spec.details_md == f"y{text}x"

    check()


def test_every_character_survives_the_terminal_safe_output(solo):
    everything = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x10000)]))
    solo.new("Task", details=f"x{everything}x")
    text = solo.slop("board").out
    assert "\x1b" not in text
    solo.slop("board", "--apply", "-", input=text.replace("\n> x", "\n> y", 1))
    assert ticket(solo, "task").spec.details_md == f"y{everything}x"


def test_a_new_block_in_review_is_told_where_it_may_go(team):
    text = printed(team).replace("## Review\n", "## Review\n\n### Already written\n")
    assert (
        "under Backlog or In progress" in team.slop("board", "--apply", "-", input=text, code=6).err
    )


def test_a_new_block_is_never_taken_for_an_older_namesake(solo):
    solo.new("Docs", details="Mine")
    printed, tip = solo.slop("board").out, solo.tip()
    for blocks, code, words in (
        ("### API pages\n- id: docs", 2, "is no id"),
        ("### Docs\n### Index\n- parent: docs", 5, "give the block a slug"),
    ):
        edited = printed.replace("## Drafts", f"## Drafts\n{blocks}")
        assert words in solo.slop("board", "--apply", "-", input=edited, code=code).err
    assert solo.tip() == tip


def test_a_board_is_sorted_within_its_sections_and_gives_ids(solo):
    first, second, draft = (solo.api().new(name, draft=name == "C").id for name in "ABC")
    assert re.findall("(?m)^### (.*)", solo.api().board(sort="-name").text) == ["C", "B", "A"]
    assert solo.slop("board", "--ids").out.split() == [draft, first, second]


def test_a_filtered_board_has_only_the_matching_tickets_and_applies(team):
    text = team.slop("board", "--label", "a").out
    assert re.findall("(?m)^### (.*)", text) == ["Open"]
    edited = text.replace("### Open", "### Renamed")
    assert "filter" in team.slop("board", "--apply", "-", "--label", "a", input=edited, code=2).err
    applied = apply_board(team.api(), edited)
    assert ([row.name for row in applied.updated], applied.moved) == (["Renamed"], [])
