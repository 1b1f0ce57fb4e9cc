import pytest

from gitslop.store.tree import layout
from tests.support.syncing import edit_tree
from tests.support.world import sync_all
from tests.web.conftest import Site
from tests.web.scene import HEAD, ago, record


def need(site):
    return site.page("/").one("#needs").one("form")


def press(site, form, label, number=0, **typed):
    button = [each for each in form.all("button") if each.text == label][number]
    return site.submit(form, **{button["name"]: button["value"]}, **typed)


def is_clear(page):
    return "Nothing needs you" in page.one("#needs").text


def test_an_answer_that_comes_second_is_refused_and_its_words_are_shown(ada, grace):
    asked = ada.api().ask(ada.new("Job"), "Which?", options=["This", "That"]).question
    sync_all(ada, grace)
    site = Site(ada)
    form = need(site)
    grace.api().answer(asked.id, option=1)
    said = site.submit(form, text="Neither of them").one("#outcome").text
    assert "Grace has already answered" in said
    assert "Neither of them" in said


def test_conflicts_of_each_kind_are_put_in_words_and_settled(ada, grace):
    job, a, b = (ada.new(name) for name in ("Job", "First", "Second"))
    asked = ada.api().ask(job, "Which?", options=["This", "That"]).question
    sync_all(ada, grace)
    for number, (clone, parent, other) in enumerate([(ada, a, b), (grace, b, a)], 1):
        api = clone.api(offline=True)
        api.update(job, parent=parent, acceptance=["Fast", f"Way {number}"], meta={"n": number})
        api.update(parent, blocked_by=[other])
        api.answer(asked.id, option=number, why="Cheap")
        api.remember("db", f"Fact {number}")
        api.new(f"Twin {number}", slug="twin")
    sync_all(ada, grace)
    site = Site(ada)
    said = site.page(f"/tickets/{job}").one("#conflicts").text
    for words in ("“Which?” was answered", "That Why: Cheap", "• Fast • Way 2", "“Second” (t-"):
        assert words in said
    assert "answer." not in said

    said = ""
    for _ in range(7):
        form = site.page("/").one("#needs").all("form")[0]
        said += form.text
        page = press(site, form, form.all("button")[1].text, 1)
        assert not page.all(".refusal")
    assert is_clear(page)
    for words in ("Fact 2", "waits for “First”", "“Twin 1”"):
        assert words in said
    assert sorted(row.slug for row in ada.api().list(text="twin").tickets) == ["twin", "twin-2"]


def test_a_value_that_arrived_unseen_is_not_settled_away(ada, grace):
    job = ada.new("Job")
    sync_all(ada, grace)
    ada.api().update(job, name="Ada's")
    grace.api().update(job, name="Grace's")
    grace.api().sync()
    ada.api().sync()
    site = Site(ada)
    form = need(site)
    grace.api().update(job, name="Grace's better one")
    sync_all(grace, ada)
    form = press(site, form, "Keep this", 1).one("#needs").one("form")
    assert "Grace set another value meanwhile" in form.one(".refusal").text
    assert is_clear(press(site, form, "Keep this", form.texts(".lines")[1:].index("Ada's")))
    assert ada.api().show(job).ticket.name == "Ada's"


def test_a_state_that_cannot_be_kept_has_no_button(ada, grace):
    job = ada.new("Job")
    sync_all(ada, grace)
    ada.api().start(job)
    late = grace.api(offline=True)
    late.start(job)
    late.done(job)
    sync_all(ada, grace)
    site = Site(ada)
    assert need(site).texts("button") == ["Keep this"]
    assert is_clear(press(site, need(site), "Keep this"))


def test_stale_work_that_has_resumed_is_not_handed_back(solo, site):
    worker = solo.api(actor="agent:bot")
    with ago(days=3):
        worker.start(solo.new("Job"))
    form = need(site)
    worker.update("job", progress="Still here")
    assert "was active on it meanwhile" in site.submit(form).one(".refusal").text
    assert worker.show("job").ticket.state == "in_progress"


@pytest.mark.parametrize("typed", [{"due": "3d"}, {"clear": "1"}])
def test_an_overdue_ticket_gets_a_new_date_or_none(solo, site, typed):
    solo.new("Job", due="2020-01-01")
    assert is_clear(site.submit(need(site), **typed))
    assert bool(solo.api().show("job").ticket.due) == ("due" in typed)


def test_a_failure_is_cleared_by_advice(solo, site):
    api = solo.api(actor="agent:bot")
    api.start(solo.new("Job"))
    record(api, "job", "session.failed", {"failure": "exit 1"})
    assert is_clear(site.submit(need(site), text="Use the other port"))


def test_a_reverted_ticket_is_reopened(solo, site):
    solo.api().done(solo.new("Job"))
    record(solo.api(), "job", "ticket.reverted", {"set": {"reverted": HEAD}})
    assert is_clear(site.submit(need(site)))
    assert solo.api().show("job").ticket.state == "open"


def test_a_damaged_log_is_mended(solo, site):
    edit_tree(solo, {layout.log_path(solo.new("Job")): "not [ toml"})
    assert is_clear(site.submit(need(site)))
    assert solo.api().show("job").ticket.name == "Job"


def test_text_from_the_forge_is_accepted_or_dismissed(github):
    ada, number = github.clone(), github.open_issue("Do it", "Kindly", user="ruth")
    ada.api().forge_sync()
    ada.api().undraft("do-it")
    for text in ("Helpful", "Rude"):
        github.comment(number, text, user="ruth")
    ada.api().forge_sync()
    site = Site(ada)
    forms = {each.one(".value").text: each for each in site.page("/").one("#needs").all("form")}
    press(site, forms["Helpful"], "Accept")
    assert is_clear(press(site, forms["Rude"], "Dismiss"))
    pack = ada.api(actor="agent:bot").context("do-it").text
    assert ("Helpful" in pack, "Rude" in pack) == (True, False)


def test_long_texts_are_shown_where_they_differ(ada, grace):
    job = ada.new("Job")
    sync_all(ada, grace)
    for clone, end in ((ada, "this end"), (grace, "that end")):
        clone.api().update(job, details="The same. " * 500 + end)
    sync_all(ada, grace)
    assert sorted(text[-8:] for text in need(Site(ada)).texts(".lines")) == ["that end", "this end"]
