"""Each action in Ada's browser, and what Grace's clone sees of it."""

import pytest
from playwright.sync_api import expect

from gitslop.store.tree import layout
from tests.support.syncing import edit_tree
from tests.support.world import sync_all
from tests.web.actions.test_tickets import AWKWARD
from tests.web.scene import ago, record


@pytest.fixture
def at_graces(ada, grace):
    def ticket(ref="job"):
        sync_all(ada, grace)
        return grace.api().show(ref).ticket

    return ticket


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def said(page, words):
    expect(page.locator("#outcome")).to_contain_text(words)


@pytest.mark.parametrize("scripted", [True, False])
def test_the_lead_clears_what_needs_them(ada, grace, visit, new_page, at_graces, scripted):
    job, agent = grace.new("Job"), grace.api(actor="agent:bot")
    agent.ask(job, "Which format?", options=["CSV", "JSON"])
    agent.ask(job, "By when?")
    with ago(days=3):
        agent.start(grace.new("Left behind"))
    sync_all(grace, ada)
    ada.api().update(job, name="Ada's name")
    grace.api().update(job, name="Grace's name")
    sync_all(grace, ada)

    page = visit("/", new_page(java_script_enabled=scripted))
    press(page, "Choose option 2")
    expect(page.locator("#needs")).not_to_contain_text("Which format?")
    page.get_by_label("Answer").fill("By Friday")
    press(page, "Answer")
    expect(page.locator("#needs")).not_to_contain_text("By when?")
    press(page.locator(".sides li", has_text="Grace's name"), "Keep this")
    said(page, "Settled")
    page.get_by_label("A note for the next worker").fill("Start again")
    press(page, "Hand back")
    expect(page.locator("#needs")).to_contain_text("Nothing needs you")

    assert at_graces().name == "Grace's name"
    assert at_graces("left-behind").state == "open"
    (group,) = grace.api().questions(all=True).groups
    assert [each.answer.text for each in group.questions] == ["JSON", "By Friday"]


def test_typed_text_outlives_updates_other_actions_and_its_question(ada, grace, visit):
    job = grace.new("Job")
    first, _, _ = (grace.api().ask(job, f"Question {n}?").question.id for n in range(3))
    sync_all(grace, ada)
    page = visit("/")
    boxes = page.get_by_label("Answer")
    boxes.nth(2).fill("Third")
    boxes.nth(1).fill("Second")
    boxes.nth(1).press("Control+Enter")
    expect(boxes).to_have_count(2)
    expect(boxes.nth(1)).to_have_value("Third")

    boxes.nth(0).fill("Half an ans")
    grace.api().answer(first, "Hers")
    ada.git("fetch")
    expect(page.locator(".outdated")).to_contain_text("Question 0?")
    page.keyboard.type("wer")
    press(page.locator(".outdated"), "Answer")
    said(page, "Grace has already answered")
    expect(boxes.nth(0)).to_have_value("Half an answer")
    boxes.nth(0).fill("")
    expect(boxes).to_have_count(1)


def test_a_refused_comment_is_kept_and_a_double_click_makes_one(ada, grace, visit, at_graces):
    ada.new("Job")
    page = visit("/tickets/job")
    box, secret = page.get_by_label("Comment"), "Use ghp_" + "a1B2c3" * 6
    box.fill(secret)
    press(page, "Comment")
    expect(page.locator("#comment .refusal")).to_contain_text("GitHub token")
    ada.api().update("job", name="Renamed")
    expect(page.locator("h1")).to_have_text("Renamed")
    expect(box).to_have_value(secret)

    box.fill("Two\nlines")
    page.get_by_role("button", name="Comment").dblclick()
    said(page, "Commented")
    expect(box).to_have_value("")
    expect(page.locator(".refusal")).to_have_count(0)
    assert at_graces().latest_note == "Two\nlines"
    assert [e.verb for e in grace.api().events().events].count("ticket.commented") == 1


@pytest.mark.parametrize("scripted", [True, False])
def test_a_ticket_is_made_edited_and_given_a_file(ada, grace, visit, new_page, at_graces, scripted):
    page = visit("/new", new_page(java_script_enabled=scripted))
    page.get_by_label("Name").fill("Job")
    page.get_by_label("Parent").fill("nothing")
    press(page, "Create")
    expect(page.locator(".refusal")).to_contain_text("no ticket is called")
    page.get_by_label("Parent").fill("")
    press(page, "Create")
    said(page, "Created")

    record(ada.api(), "job", "ticket.updated", {"set": AWKWARD})
    before = at_graces()
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Labels").fill("mine")
    page.get_by_label("Owner").fill("ada")
    grace.api().update("job", owner="grace", priority=0)
    grace.api().ask("job", "Does the page update?")
    ada.git("fetch")
    if scripted:
        expect(page.locator(".count.urgent")).to_be_visible()
    press(page, "Save")
    said(page, "someone else changed owner")
    after = at_graces()
    assert (after.name, after.spec, after.due) == (before.name, before.spec, before.due)
    assert (after.labels, after.priority) == (["mine"], 0)
    assert sorted(after.conflicts[0].values) == ["human:ada", "human:grace"]

    content = b"<script>alert(1)</script>"
    file = {"name": "page.html", "mimeType": "text/html", "buffer": content}
    page.get_by_label("File").set_input_files(file)
    press(page, "Attach")
    with page.expect_download() as download:
        page.locator("#attachments a").click()
    assert download.value.path().read_bytes() == content
    assert download.value.suggested_filename == at_graces().attachments[0].name == "page.html"


def test_a_selection_outlives_updates_and_its_change_can_be_undone(ada, grace, visit, at_graces):
    ids = [ada.new(name) for name in ("One", "Two", "Three")]
    page = visit("/tickets")
    for id in ids[:2]:
        page.locator(f"#{id} input").check()
    ada.api().update("two", priority=0)
    ada.new("Newcomer", priority=0)
    expect(page.locator("#rows")).to_contain_text("Newcomer")
    page.get_by_label("Change", exact=True).select_option("Add labels")
    page.get_by_label("Value").fill("soon, ui")
    press(page, "Apply")
    said(page, "Changed 2 tickets")
    expect(page.locator("#rows :checked")).to_have_count(0)
    assert [at_graces(id).labels for id in ids] == [["soon", "ui"], ["soon", "ui"], []]
    press(page, "Undo")
    said(page, "Took back")
    assert at_graces("one").labels == []

    page.get_by_label("All", exact=True).check()
    page.get_by_label("Change", exact=True).select_option("Move to done")
    press(page, "Apply")
    said(page, "Moved 4 tickets to done")


def test_a_card_moves_by_dragging_and_by_keyboard(ada, visit, at_graces):
    id = ada.new("Job")
    page = visit("/board")
    page.locator(f"#{id}").drag_to(page.locator("#lane-done"), source_position={"x": 8, "y": 8})
    link = page.get_by_role("link", name="Job")
    expect(page.locator("#lane-done")).to_contain_text("Job")
    assert at_graces().state == "done"

    link.press("Shift+ArrowLeft")
    expect(page.locator("#lane-open")).to_contain_text("Job")
    expect(link).to_be_focused()
    page.keyboard.press("m")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#lane-in_progress")).to_contain_text("Job")
    assert at_graces().active_session.actor.name == "Ada"


def test_pages_open_while_a_hand_off_waits_for_the_remote(ada, remote, visit, new_page, tmp_path):
    ada.api().ask(ada.new("Job"), "Which?", options=["This"])
    hook, arrived, go = remote.path / "hooks" / "pre-receive", tmp_path / "arrived", tmp_path / "go"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ntouch {arrived}\nuntil [ -e {go} ]; do sleep 0.1; done\n")
    hook.chmod(0o755)
    page = visit("/")
    try:
        press(page, "Choose option 1")
        while not arrived.exists():
            expect(page.locator("form[aria-busy]")).to_be_attached()
        other = visit("/tickets/job", new_page())
        other.get_by_label("Comment").fill("Meanwhile")
        press(other, "Comment")
        said(other, "Commented")
    finally:
        go.touch()
    said(page, "Answered")


def test_a_field_that_was_typed_in_and_put_back_follows_others_changes(ada, visit):
    ada.new("Job", details="First")
    page = visit("/edit/job")
    details = page.get_by_label("Details")
    details.press("x")
    details.press("Backspace")
    ada.api(actor="Grace").update("job", details="Hers")
    expect(details).to_have_value("Hers")


def test_a_cycle_a_shared_slug_a_due_date_and_damage_are_cleared(ada, grace, visit, at_graces):
    a, b, damaged = ada.new("First", due="2020-01-01"), ada.new("Second"), ada.new("Damaged")
    sync_all(ada, grace)
    for clone, waiting, blocker in ((ada, a, b), (grace, b, a)):
        clone.api().update(waiting, blocked_by=[blocker])
        clone.new(f"Twin of {clone.path.name}", slug="twin")
    sync_all(ada, grace)
    edit_tree(ada, {layout.log_path(damaged): "not [ toml"})

    page = visit("/")
    press(page.locator(".sides li", has_text="waits for “Second”"), "Remove this link")
    said(page, "Removed the link")
    press(page.locator(".sides li", has_text="Twin of grace"), "This one keeps it")
    said(page, "is now twin-2")
    page.get_by_label("A new date").fill("2040-05-17")
    press(page, "Postpone")
    said(page, "has a new due date")
    press(page, "Mend the tracker")
    expect(page.locator("#needs")).to_contain_text("Nothing needs you")

    first = at_graces(a)
    assert (first.blocked_by, first.due[:10]) == ([], "2040-05-17")
    assert at_graces("twin").name == "Twin of grace"
