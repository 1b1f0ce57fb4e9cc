"""What only a browser can tell of the pages: their layout, history, and accessibility."""

import functools
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gitslop.tracker.tickets import questions
from gitslop.web.pages.routes import ROUTES
from tests.support.world import sync_all
from tests.web import scene

AXE = Path(__file__).parents[3] / "build/axe/node_modules/axe-core/axe.min.js"
# With `preload`, axe would fetch the style sheets again, which a page in a file may not.
_VIOLATIONS = """async () => (await axe.run({preload: false})).violations.map(
    (found) => `${found.id}: ${found.nodes[0].html.slice(0, 160)} ${found.nodes[0].failureSummary}`
)"""
_TOP = "each => each.getBoundingClientRect().top"


def violations(page):
    """What axe-core finds in either theme."""
    page.evaluate(AXE.read_text())
    found = []
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        found += [f"{page.url}, {theme}: {each}" for each in page.evaluate(_VIOLATIONS)]
    return found


def disagree(ada, grace):
    """Leaves a ticket with two conflicts, and a question that was answered in two ways."""
    asked = questions.ask(ada.api(), ada.new("Contested"), "Which way?").question.id
    sync_all(ada, grace)
    for clone, word, priority in ((ada, "Left", 0), (grace, "Right", 4)):
        clone.api().update("contested", name=word, priority=priority)
        questions.answer(clone.api(offline=True), asked, word)
    sync_all(ada, grace)


def test_axe_finds_nothing_on_any_page(ada, grace, visit):
    scene.build(ada.path)
    disagree(ada, grace)
    details = "# Title\n\n- [x] Parse\n- [ ] Print\n\n```\n" + "wide " * 80 + "\n```"
    with scene.ago(days=3):
        ada.new("Late", type="bug", due="1d", details=details, parent="disputes", defer="9d")
    ada.api().comment("late", "See https://example.com")
    ada.api().start(ada.new("Change", acceptance=["It prints"]))
    ada.git("switch", "-c", "change")
    ada.commit("Print", {"a.py": "# Greets.\ndef greet():\n    print('hello', 1)\n"})
    ada.git("push", "origin", "change")
    ada.api().review("change")

    # Those left out are no pages: a part of one, and files.
    routes = [path for path in ROUTES if not re.search("jump|attachment|notices", path)]
    addresses = [re.sub("{.*?}", "change", path) for path in routes]
    addresses += [f"/tickets/{ref}" for ref in ("idempotency", "late", "contested", "export")]
    addresses += ["/tickets/pdf?at=1d", "/tickets?label=apy&type=bug", "/tickets?q=webhook"]
    addresses += ["/questions?all=1", "/graph?focus=refunds", "/tree?root=payments"]
    found, errors = [], []
    for address in addresses:
        found += violations(page := visit(address))
        errors += [address] * page.get_by_role("link", name="Browse the tickets").count()
    assert errors == ["/change"]
    page = visit()
    page.keyboard.press("Control+k")
    expect(page.locator("#suggestions a").first).to_be_visible()
    found += violations(page)
    assert not found, "\n".join(found)


def test_needs_you_counts_items_and_lists_each_once(ada, grace, visit):
    disagree(ada, grace)
    with scene.ago(hours=5):
        coder = ada.api(actor="agent:coder")
        coder.start(ada.new("Waits"))
        questions.ask(coder, "waits", "May I?")
    page = visit()
    kinds = page.locator("#needs > ol > li .state > b").all_text_contents()
    assert sorted(kinds) == ["Conflict", "Conflict", "Conflict", "Question"]
    expect(page.locator("#needs > header .count")).to_have_text("4")
    expect(page).to_have_title(re.compile(r"^\(4\)"))
    expect(visit("/tickets/contested").locator("#decisions")).to_have_count(0)
    assert "decided by" not in visit("/questions?all=1").content()


def test_after_back_the_filters_agree_with_the_results(ada, visit):
    ada.new("Job", labels=["api"])
    page = visit("/tickets?label=api")
    filters = page.locator("form.filters")
    filters.get_by_label("Label", exact=True).fill("docs")
    filters.get_by_label("Priority").select_option("0")
    filters.get_by_label("Search").fill("zebra")
    page.keyboard.press("Enter")
    expect(page.locator("#tickets")).to_contain_text("No ticket matches")
    page.go_back()
    expect(page.locator("#tickets")).to_contain_text("Job")
    for label, value in (("Label", "api"), ("Priority", ""), ("Search", "")):
        expect(filters.get_by_label(label, exact=True)).to_have_value(value)


def test_show_all_keeps_the_place_and_a_phone_has_the_facts_first(ada, visit):
    ada.new("Job", details="A line of the spec, which goes on.\n\n" * 900)
    ada.api().comment("job", "A line of the comment.\n\n" * 120 + "The end")
    page = visit("/tickets/job")
    link, line = page.locator("#comments .show-all"), page.locator("#comments .prose p").nth(80)
    link.scroll_into_view_if_needed()
    top = line.evaluate(_TOP)
    link.click()
    expect(page.locator("#comments")).to_contain_text("The end")
    assert line.evaluate(_TOP) == pytest.approx(top, abs=2)

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.locator("#facts").evaluate(_TOP) < page.locator("#spec").evaluate(_TOP)


def test_the_graph_fits_the_window_until_asked_for_its_actual_size(ada, visit):
    chain = []
    for number in range(9):
        chain.append(ada.new(f"Step {number}", blocked_by=chain[-1:]))
    page = visit("/graph")
    overflow = "each => each.scrollWidth - each.clientWidth"
    assert page.locator(".canvas").evaluate(overflow) == 0
    expect(page.get_by_role("link", name="Step 8")).to_be_in_viewport(ratio=1)
    page.get_by_label("Actual size").check()
    assert page.locator(".canvas").evaluate(overflow) > 1000


def test_a_snapshot_opens_from_a_file_and_below_a_path(world, shop, browser):
    folder = world.root / "host" / "team" / "tickets"
    shop.slop("web", "--export", folder, "--subtree", "payments")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=world.root / "host")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host, browser.new_page() as page:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        failed = []
        page.on("requestfailed", failed.append)
        page.on("response", lambda response: response.status >= 400 and failed.append(response))
        hosted = f"http://127.0.0.1:{host.server_port}/team/tickets/"
        for start in (hosted, (folder / "index.html").as_uri()):
            page.goto(start)
            expect(page.locator(".side")).to_have_css("position", "sticky")
            assert violations(page) == []
            page.get_by_role("link", name="Graph").click()
            page.get_by_role("link", name="Partial refunds").click()
            expect(page.locator("#relations")).to_contain_text("Handle disputed charges")
            assert violations(page) == []
        host.shutdown()
    assert failed == []
