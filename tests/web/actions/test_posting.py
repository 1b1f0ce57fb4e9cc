import pytest
from starlette.testclient import TestClient

from gitslop.tracker.tickets.comments import unread
from gitslop.web import access
from tests.web.conftest import Site


def comments(clone, ref="job"):
    events = clone.api().events(ticket=ref).events
    return [each for each in events if each.verb == "ticket.commented"]


@pytest.fixture
def form(solo, site):
    solo.new("Job")
    return site.page("/tickets/job").one("#comment")


def test_a_form_sent_twice_acts_once(solo, site, form):
    for _ in range(2):
        page = site.submit(form, text="First line\r\nSecond line")
        assert "Commented on t-" in page.one("#outcome").text
    assert len(comments(solo)) == 1
    assert solo.api().show("job").ticket.latest_note == "First line\nSecond line"
    site.submit(page.one("#comment"), text="First line\r\nSecond line")
    assert len(comments(solo)) == 2


def test_a_refusal_says_why_and_keeps_what_was_typed(solo, site, form):
    typed = "\r\nUse </textarea> ghp_" + "a1B2c3" * 6
    again = site.submit(form, text=typed).one("#comment")
    assert "GitHub token" in again.one(".refusal").text
    assert again.fields()["text"] == typed
    assert comments(solo) == []
    site.submit(again, **{again.one(".refusal").one("input")["name"]: "on"})
    assert len(comments(solo)) == 1


def test_warnings_are_shown(solo, site, form):
    solo.api().done("job")
    assert "no worker gets this" in site.submit(form, text="Late").one(".warning").text


@pytest.mark.parametrize("origin", [None, "null", "http://127.0.0.1:8000", "http://other.example"])
def test_a_form_from_elsewhere_is_refused(solo, site, form, origin):
    headers = {"Origin": origin} if origin else {}
    sent = site.post(form["action"], data=form.fields() | {"text": "Hi"}, headers=headers)
    assert (sent.status_code, comments(solo)) == (403, [])


def test_the_browser_is_sent_nowhere_else(site, form):
    for back in ("//other.example/x", "https://other.example/x", "/\\other.example"):
        assert site.submit(form, text="Hi", _back=back).one("h1").text == "Overview"


def test_a_read_only_console_and_a_past_view_never_act(solo, site, form):
    looking = Site(solo, read_only=True)
    for page in (looking.page("/tickets/job"), site.page("/tickets/job?at=now")):
        assert [each for each in page.all("form") if "method" in each.attributes] == []
    headers = {"Origin": "http://127.0.0.1:4553"}
    sent = looking.post(form["action"], data=form.fields() | {"text": "Hi"}, headers=headers)
    assert (sent.status_code, comments(solo)) == (405, [])


def test_the_person_acts_though_an_agent_started_the_console(solo, site, form, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("SLOP_ACTOR", "bot")
    agent = solo.api()
    monkeypatch.setenv("SLOP_SESSION", agent.start("job").session.id)
    site.submit(form, text="Mind the gap")
    assert "Mind the gap" in unread(agent, "job")[0].text
    (made,) = comments(solo)
    assert (made.actor.kind, made.actor.name, made.session) == ("human", "Ada", None)


def test_a_form_without_the_token_is_refused(solo, site, form):
    guarded = TestClient(access.requiring("secret", site.app), base_url=site.base_url)
    sent = {"data": form.fields() | {"text": "Hi"}, "headers": {"Origin": "http://127.0.0.1:4553"}}
    assert (guarded.post(form["action"], **sent).status_code, comments(solo)) == (401, [])
    guarded.get("/healthz?token=secret")
    assert (guarded.post(form["action"], **sent).status_code, len(comments(solo))) == (200, 1)
