from tests.support.world import sync_all
from tests.web.conftest import Site
from tests.web.scene import record

AWKWARD = {
    "name": "Two\nlines \u202e",
    "details_md": "\nWindows\r\nold Mac\rtab\t  \n</textarea> &amp; \x1b\n\n",
    "acceptance": ["One\n\nitem", "  indented", ""],
    "summary": " spaced ",
    "due": "2031-01-01T10:00:00.123456Z",
}


def ticket(clone, ref="job"):
    return clone.api().show(ref).ticket


def test_a_new_ticket_gets_its_fields_and_a_refusal_keeps_them(solo, site):
    epic, blocker = solo.new("Epic"), solo.new("Blocker")
    form = site.page("/new?parent=epic").one("#edit")
    typed = {"name": "Job", "labels": "a, b", "acceptance": "One\r\n  more\r\n\r\nTwo\r\n"}
    form = site.submit(form, **typed, priority="0", blocked_by="nothing").one("#edit")
    assert "no ticket is called 'nothing'" in form.one(".refusal").text
    assert site.submit(form, blocked_by="blocker", draft="1").one("h1").text == "Job"
    made = ticket(solo)
    assert (made.state, made.priority, made.labels) == ("draft", 0, ["a", "b"])
    assert (made.parent, made.blocked_by) == (epic, [blocker])
    assert made.spec.acceptance == ["One\nmore", "Two"]


def test_only_the_fields_that_were_touched_change(solo, site):
    solo.new("Job", owner="grace")
    record(solo.api(), "job", "ticket.updated", {"set": AWKWARD, "add": {"labels": ['a, "b"']}})
    before, form = ticket(solo), site.page("/edit/job").one("#edit")
    assert "Nothing was changed" in site.submit(form).one("#outcome").text
    site.submit(form, owner="", labels=form.fields()["labels"] + ", new", priority="1")
    after = ticket(solo)
    assert (after.owner, after.labels, after.priority) == (None, ['a, "b"', "new"], 1)
    assert (after.name, after.spec, after.due) == (before.name, before.spec, before.due)


def test_an_edit_made_meanwhile_is_kept_even_across_a_refusal(solo, site):
    solo.new("Job", details="First")
    form = site.page("/edit/job").one("#edit")
    solo.api(actor="Grace").update("job", details="Hers", priority=0, labels=["hers"])
    form = site.submit(form, details="Mine", due="no such day").one("#edit")
    page = site.submit(form, due="")
    assert "someone else changed" in page.one(".warning").text
    assert sorted(page.one("#conflicts").texts(".lines")) == ["Hers", "Mine"]
    assert (ticket(solo).priority, ticket(solo).labels) == (0, ["hers"])


def test_several_change_at_once_and_undo_takes_back_just_that(solo, site):
    ids = [solo.new(name) for name in "ABC"]
    form = site.page("/tickets").one("#several")
    solo.api(actor="Grace").update("c", priority=4)
    page = site.submit(form, ticket=ids, change="priority", value="P0")
    assert "Changed 2 tickets" in page.one("#outcome").text
    assert "Grace changed the priority meanwhile" in page.one(".warning").text
    assert [ticket(solo, id).priority for id in ids] == [0, 0, 4]
    solo.api().update("a", labels=["later"])
    site.submit(page.one("#undo"))
    assert [ticket(solo, id).priority for id in ids] == [2, 2, 4]
    assert ticket(solo, "a").labels == ["later"]


def test_a_refused_change_keeps_the_selection(solo, site):
    ids = [solo.new(name) for name in "AB"]
    form = site.page("/tickets").one("#several")
    page = site.submit(form, ticket=ids[1], change="parent", value="nothing")
    assert [box["value"] for box in page.all("input") if "checked" in box.attributes] == ids[1:]
    assert page.one("#several").fields()["value"] == "nothing"


def test_a_card_offers_the_moves_that_work(solo, site):
    solo.new("Job", draft=True)
    for state, offered in [
        ("open", ["Draft", "In progress", "Done", "Dropped"]),
        ("in_progress", ["Open", "Review", "Done", "Dropped"]),
        ("review", ["In progress", "Done", "Dropped"]),
        ("dropped", ["Open"]),
    ]:
        page = site.submit(site.page("/board").one("#move"), move=f"job {state}")
        assert page.one(f"#lane-{state}").texts("button") == offered


def test_a_card_that_another_clone_has_moved_stays_there(ada, grace):
    ada.new("Job")
    sync_all(ada, grace)
    site = Site(ada)
    form = site.page("/board").one("#move")
    grace.api().start("job")
    page = site.submit(form, move="job dropped")
    assert "Grace made it in progress meanwhile" in page.one(".refusal").text
    assert ticket(ada).state == "in_progress"


def test_an_attachment_comes_back_only_as_a_download(solo, site):
    solo.new("Job")
    content = b"<script>alert(1)</script>\r\n\xff"
    page = site.submit(site.page("/tickets/job").one("#attach"), {"file": ("é 1.html", content)})
    fetched = site.get(page.one("#attachments").one("a")["href"])
    assert fetched.content == content
    assert fetched.headers["Content-Type"] == "application/octet-stream"
    assert fetched.headers["Content-Disposition"].startswith("attachment;")
    page = site.submit(page.one("#attach"), {"file": ("big", bytes(6 << 20))})
    assert "limit of 5 MiB" in page.one(".refusal").text


def test_a_parent_closes_only_with_its_children(solo, site):
    parent = solo.new("Parent")
    child = solo.new("Child", parent=parent)
    assert "Done" not in site.page("/tickets/parent").one("#move").texts("button")
    page = site.submit(site.page("/tickets").one("#several"), ticket=[parent, child], change="done")
    assert "Moved 2 tickets to done" in page.one("#outcome").text


def test_an_edit_keeps_a_value_that_came_meanwhile_and_does_not_show(ada, grace):
    ada.new("Job")
    sync_all(ada, grace)
    grace.api().update("job", details="Hers")
    for details in ("First", "Second"):
        ada.api().update("job", details=details)
    site = Site(ada)
    form = site.page("/edit/job").one("#edit")
    sync_all(grace, ada)
    site.submit(form, details="Third")
    assert "Hers" in ticket(ada).conflicts[0].values


def test_the_terminal_says_how_to_go_on_with_a_claim_from_the_console(solo, site):
    solo.new("Job")
    site.submit(site.page("/tickets/job").one("#move"), move="job in_progress")
    assert "add --takeover to go on with it here" in solo.slop("start", "job", code=6).err
    assert solo.api().start("job", takeover=True).ticket.state == "in_progress"
