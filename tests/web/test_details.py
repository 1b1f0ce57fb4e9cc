"""What the pages say of blocks, filters, events and the newer fields."""

import re

from gitslop.model import fields
from gitslop.model.verbs import VERBS
from gitslop.tracker.tickets import questions
from gitslop.tracker.views.history.events import EventView
from gitslop.web.display import text, timeline
from tests.web.scene import HEAD, ago, record


def names(element):
    return element.texts(".name")


def test_the_graph_marks_questions_deferrals_and_inherited_blocks(solo, site):
    questions.ask(solo.api(), solo.new("Asks"), "Which way?")
    solo.new("Sleeps", defer="30d")
    solo.new("Epic", blocked_by=["asks", "sleeps"])
    solo.new("Part", parent="epic")
    marks = {box.one(".name").text: box.texts(".tag") for box in site.page("/graph").all(".node")}
    assert marks == {
        "Asks": ["question"],
        "Sleeps": ["deferred"],
        "Epic": [],
        "Part": ["parent blocked"],
    }


def test_a_live_blocker_comes_first_and_the_rest_are_a_link_away(solo, site):
    api = solo.api()
    api.split(solo.new("Others"), [f"Blocker {number}" for number in range(15)])
    *closed, live = sorted(api.list(parent="others").tickets, key=lambda row: row.id)
    solo.new("Job", blocked_by=[row.id for row in (*closed, live)])
    for row in closed:
        api.drop(row.id, reason="No")
    listed = site.page("/tickets/job").one("#relations")
    assert names(listed)[0] == live.name
    assert listed.one(".rest").text == "and 3 more"
    assert (
        len(names(site.page("/tickets/job" + listed.one(".rest")["href"]).one("#relations"))) == 15
    )


def test_an_inherited_wait_names_its_cause(solo, site):
    solo.new("Epic", blocked_by=[solo.new("Contract")])
    solo.new("Feature", parent="epic", defer="30d")
    solo.new("Part", parent="feature")
    listed = site.page("/tickets/part").one("#relations")
    assert listed.texts("h3") == ["Blocked by, through Epic", "Deferred along with"]
    assert [names(each) for each in listed.all("ul")] == [["Contract"], ["Feature"]]


def test_no_event_shows_a_stored_key():
    def said(verb, **payload):
        event = {"id": "e-1", "verb": verb, "actor": "human:Ada", "at": "", **payload}
        sentence = timeline.sentence(EventView.of(event, None))
        return f"{sentence.verb.action}: {sentence.detail}"

    tables = {*fields.TABLES, "newer"} - {"meta", "memory", "setting"}
    keys = [f"{table}.{HEAD}.1" for table in tables] + ["request", "scope", "newer_field"]
    texts = {key: "x" for key, field in fields.VALUES.items() if field.kind.type is str}
    usage = {"input_tokens": 1200, "cost_usd": 0.5}
    for verb in (*VERBS, "later.verb_name"):
        for words in (
            said(verb, set=dict.fromkeys(keys, "x") | texts, usage=usage),
            said(verb, unset=[*keys, *fields.VALUES], add={"blocked_by": ["x"], "newer": ["x"]}),
        ):
            assert not re.search(rf"[a-z][._]\w|{HEAD}|newer", words), words
    values = {"next_action": "Test", f"work.{HEAD}": {"fork": HEAD}, f"found.{HEAD}": "main"}
    assert said("ticket.updated", set=values, usage=usage, remove={"blocked_by": ["x"]}) == (
        "updated: next action: Test; no longer blocked by: x; 1,200 tokens, $0.50"
    )


def test_a_switch_that_is_0_is_off(solo, site):
    solo.new("Second", blocked_by=[solo.new("First")])
    questions.answer(solo.api(), questions.ask(solo.api(), "first", "Why?").question.id, "So")
    page = site.page("/tickets?ready=0&blocked=false")
    assert names(page.one("#tickets")) == ["First", "Second"]
    assert not [each for each in page.one(".chips").all("a") if "aria-current" in each.attributes]
    assert "Why?" not in site.page("/questions?all=0").text
    assert "Ready can't be 'perhaps'" in site.page("/tickets?ready=perhaps", 400).text


def test_a_page_past_the_end_says_so(solo, site):
    solo.new("Part", parent=solo.new("Epic"))
    questions.ask(solo.api(), "part", "Why?")
    solo.api().start(solo.new("Job"))
    solo.api().review("job")
    for path in ("/tickets", "/tickets/part", "/tree", "/questions", "/review", "/timeline"):
        page = site.page(f"{path}?page=9")
        assert page.one(".empty").one("strong").text == "This page is past the end", path
        assert page.one("#previous")["href"] == "?page=1"


def test_the_jump_puts_live_work_first(solo, site):
    api = solo.api()
    for number in range(9):
        api.drop(solo.new(f"Login {number}"), reason="No")
    solo.new("Login that works")
    solo.new("Faster login")
    suggested = [link.all("span")[1].text for link in site.page("/jump?q=login").all("a")[:2]]
    assert suggested == ["Login that works", "Faster login"]


def test_task_lists_are_drawn_and_the_source_can_be_read(solo, site):
    source = "- [x] Parse **all**\n- [ ] Print\n- \\[x] Not one\n\n[x] Nor this"
    solo.new("Job", details=source)
    page = site.page("/tickets/job")
    tasks = [(each.one("svg")["aria-label"], each.text) for each in page.all(".task")]
    assert tasks == [("Done", "Parse all"), ("To do", "Print")]
    assert page.one("#source").one("pre").raw_text == source
    assert "task" not in text.markdown("- [x](https://example.com) is a link")


def test_lists_narrow_to_an_epic_or_a_worker_and_suggest_near_names(solo, site):
    solo.new("Part", parent=solo.new("Epic"), labels=["backend"])
    solo.new("Loose", owner="Grace")
    solo.api(actor="agent:coder").start("part")
    to_board = next(
        a for a in site.page("/tickets/epic").one("#relations").all("a") if a.text == "Board"
    )
    assert sorted(names(site.page(to_board["href"]).one("#board"))) == ["Epic", "Part"]
    for path in ("/board", "/tickets"):
        page = site.page(f"{path}?owner=coder")
        assert (names(page.one("main")), page.all(".advice")) == (["Part"], [])
        assert names(site.page(f"{path}?owner=grace").one("main")) == ["Loose"]
        assert "did you mean 'backend'?" in site.page(f"{path}?label=backnd").one(".advice").text
        assert "did you mean 'Grace'?" in site.page(f"{path}?owner=grase").one(".advice").text


def test_type_due_comments_and_cost_are_shown(solo, site):
    solo.new("Epic", due="2099-05-01")
    with ago(days=5):
        solo.new("Late", parent="epic", type="bug", due="1d")
    solo.api().comment("late", "Mind the **cache**")
    record(solo.api(), "late", "session.used", {"usage": {"input_tokens": 900, "cost_usd": 2.5}})
    late, epic = site.page("/tickets?sort=due").one("#tickets").all(".row")
    assert (late.texts(".tag"), late.texts(".type")) == (["overdue"], ["bug"])
    assert (epic.texts(".tag"), epic.texts(".due")) == ([], ["due 2099-05-01"])
    assert names(site.page("/board?type=bug").one("#board")) == ["Late"]
    page = site.page("/tickets/late")
    assert page.one("#heading").texts(".tag") == ["overdue"]
    assert page.one("#comments").texts("strong") == ["cache"]
    assert page.one("#cost").text == "900 tokens, $2.50"
    assert site.page("/tickets/epic").one("#cost-with-parts").text == "900 tokens, $2.50"
