"""Pages with `at`."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from gitslop.tracker.tickets import questions
from tests.web.scene import ago


@pytest.fixture
def changed(solo):
    with ago(days=3):
        solo.new("Epic")
        first = solo.api().new("First", parent="epic", labels=["api"], owner="Ada")
        solo.new("Second", parent="epic", blocked_by=["first"], details=f"After {first.handle}")
        asked = questions.ask(solo.api(), "first", "Which way?")
    questions.answer(solo.api(), asked.question.id, "Left")
    solo.api().update("first", name="Renamed")
    solo.new("Later", parent="epic", blocked_by=["second"])


def test_every_link_and_form_of_the_past_stays_in_the_past(changed, site):
    unvisited, kinds = ["/tickets/second?at=2d", "/tickets?q=zebra&at=2d"], set()
    for address in unvisited:
        page, path = site.page(address), urlsplit(address).path
        assert "Later" not in page.text, address
        assert "Renamed" not in page.text or path == "/timeline", address
        assert "at=" not in page.one("#past").one("a")["href"]
        for form in page.all("form"):
            assert "method" not in form.attributes
            assert [each["value"] for each in form.all("input") if each["name"] == "at"] == ["2d"]
        ways_out = [*page.one("#past").all("a"), *page.one("#switcher").all("a"), page.one(".skip")]
        for link in (each for each in page.all("a") if each not in ways_out):
            to = urlsplit(link["href"])
            (at,) = parse_qs(to.query)["at"]
            if at == "2d" and to.path and to.path not in kinds:
                kinds.add(to.path)
                unvisited.append(link["href"])
    assert kinds >= {"/tickets", "/board", "/tree", "/graph", "/questions", "/timeline"}
    assert "Which way?" in site.page("/questions?at=2d").text
    assert site.page("/jump?q=epic&at=2d").all("a")[0]["href"].endswith("?at=2d")
    assert not site.page("/?at=2d").all("#past")


def test_the_past_of_an_imported_ticket_says_that_its_spec_is_unknown(world, solo, site):
    times = {"created_at": "2024-01-01T00:00:00Z", "updated_at": "2024-03-01T00:00:00Z"}
    issue = {"id": "bd-1", "title": "Old", "description": "The spec", "status": "open", **times}
    source = world.root / "issues.jsonl"
    source.write_text(json.dumps(issue | {"issue_type": "task", "priority": 2}))
    solo.slop("import", source)
    before = site.page("/tickets/bd-1?at=2024-02-01")
    assert before.one("#spec").text == "What the spec said then isn't known."
    assert "It was imported" in before.one("#past").text
    after = site.page("/tickets/bd-1?at=2024-04-01")
    assert after.one("#spec").text == "The spec"
    assert "imported" not in after.one("#past").text
