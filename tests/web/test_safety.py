import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitslop.model import ids
from gitslop.tracker.operation import writes
from gitslop.tracker.tickets import configuring, plans, questions
from gitslop.web.display import text
from tests.web.conftest import Site, _Parser
from tests.web.scene import record
from tests.web.test_pages import PAGES

MARKUP = "\"'><script>alert(1)</script><img src=x onerror=alert(1)>\u202e\x1b{{7*7}}"
MARKDOWN = f"""{MARKUP}

[a](javascript:alert(1)) [b](JaVaScRiPt&#58;alert(1)) <javascript:alert(1)> [c](data:text/html,x)
![d](https://images.example/d.png) [![e](//images.example/e.png)](vbscript:x) [f](//other.example)
[g][ref] &#x202e;

[ref]: javascript:alert(1)

```"><script>
code
```
"""


def assert_only_text(document):
    for element in document.all():
        assert not [name for name in element.attributes if name.startswith("on") or name == "style"]
        source = element.attributes.get("src", "/static/")
        assert source.startswith("/static/")
        assert element.tag != "script" or (source.endswith(".js") and not element.children)
        address = element.attributes.get("href", "/")
        assert address.startswith(("/", "?", "#", "http://", "https://", "mailto:")), address
        assert not address.startswith(("//", "/\\"))
    assert "\u202e" not in document.raw_text
    assert "\x1b" not in document.raw_text


def test_text_in_every_field_stays_text_on_every_page(solo, site):
    api = solo.api(actor=f"agent:{MARKUP}")
    solo.new("Blocker")
    solo.new("Job", blocked_by=["blocker"])
    api.start("job")
    plans.plan(api, "job", [MARKUP])
    asked = questions.ask(api, "job", MARKDOWN, options=[MARKUP])
    questions.answer(api, asked.question.id, MARKUP, why=MARKUP)
    questions.ask(api, "job", MARKDOWN, options=[MARKUP])
    values = dict.fromkeys(("name", "next_action", "branch", "head", "owner"), MARKUP) | {
        "details_md": MARKDOWN,
        "scratch": MARKDOWN,
        "acceptance": [MARKDOWN],
        "state": "review",
        "mr": "javascript:alert(1)//https://",
        "parent": f"jira:{MARKUP}",
        f"commit.{MARKUP}": MARKUP,
        f"meta.{MARKUP}": MARKUP,
    }
    record(api, "job", MARKUP, {"set": values, "add": {"labels": [MARKUP]}, "note": MARKDOWN})
    settings = {"setting.jira": "javascript:alert(1)//", "setting.project": MARKUP}
    writes(lambda writer: writer.record(ids.PROJECT, "set", {"set": settings}))(api)

    for address in (*PAGES, "/tickets/job", "/questions?all=1", "/tickets?q=script", "/jump"):
        page = site.page(address)
        assert "<script>alert(1)</script>" in page.text, address
        assert_only_text(page)
    reflected = {"q": MARKUP, "label": MARKUP, "owner": MARKUP}
    assert_only_text(site.page(str(site.build_request("GET", "/tickets", params=reflected).url)))
    assert_only_text(site.page("/tickets/<script>", 404))


PIECES = [*'[]()!<>`*|-:\n \\"&#', "javascript:x", "https://a.example/", "t-0123ab", "img", "&#58;"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_markdown_makes_more_than_text_and_web_links(source):
    parser = _Parser()
    parser.feed(text.markdown(source))
    assert_only_text(parser.open[0])
    assert not parser.open[0].all("img")


def test_addresses_handles_and_jira_keys_become_links(solo, site):
    configuring.config(solo.api(), "jira", "https://jira.example")
    other = solo.api().new("Other").handle
    details = f"See https://a.example/x?y=1&z=2, {other} and ![plot](https://b.example/p.png)."
    solo.new("Job", details=details, parent="jira:SHOP-1")
    page = site.page("/tickets/job")
    assert [link["href"] for link in page.one("#spec").all("a")] == [
        "https://a.example/x?y=1&z=2",
        f"/tickets/{other}",
        "https://b.example/p.png",
    ]
    assert "https://jira.example/browse/SHOP-1" in [a["href"] for a in page.one("#facts").all("a")]


def test_an_id_from_another_clone_is_one_word_of_a_command(solo, site):
    id, odd = solo.new("Job"), "e-1; touch 'pwned' $(x)"
    change = {"question": {"text": "Why?"}}
    writes(lambda writer: writer.record(id, "question.asked", change, id=odd))(solo.api())
    (command,) = Site(solo, read_only=True).page("/questions").commands()
    assert shlex.split(command) == ["git", "slop", "answer", odd]


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00.000000Z", "9999-12-31T23:59:59.000000Z"])
def test_a_clock_that_is_far_off_breaks_no_page(solo, site, at):
    id = solo.new("Job")

    def add(writer):
        change = {"question": {"text": "When?"}}
        writer.transaction.add(
            id, [writer.view.ticket(id).next_event("x", "agent:a", change, at=at)]
        )

    writes(add)(solo.api())
    for address in (*PAGES, "/tickets/job"):
        site.page(address)


ADDRESSES = ("/", "/api/status", "/healthz", "/static/console.js", "/nowhere")


@pytest.mark.parametrize("host", ["other.example", "127.0.0.1.other.example:4553", ""])
def test_another_host_name_is_refused(site, host):
    for address in ADDRESSES:
        assert site.get(address, headers={"Host": host}).status_code == 400
    assert site.get("/", headers={"Host": "localhost:8000"}).status_code == 200


def test_only_get_and_head_are_answered(site):
    for address in ADDRESSES:
        for method in ("POST", "PUT", "DELETE", "PATCH", "OPTIONS"):
            response = site.request(method, address)
            assert (response.status_code, response.headers["Allow"]) == (405, "GET, HEAD")
        assert site.head(address).status_code == site.get(address).status_code


def test_every_response_carries_the_policy(site):
    for response in (*map(site.get, ADDRESSES), site.post("/")):
        policy = response.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none';")
        assert not any(loose in policy for loose in ("unsafe", "*", "http", "data:"))
        assert response.headers["X-Content-Type-Options"] == "nosniff"


def test_looking_writes_nothing(shop, site):
    before = shop.tip()
    for address in (*PAGES, "/tickets/pdf", "/tickets/pdf?at=1h", "/tickets?q=pdf"):
        site.page(address)
    assert shop.tip() == before
