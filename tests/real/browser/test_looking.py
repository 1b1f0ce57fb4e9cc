"""The main flows in a real Chromium, against the real command."""

import re

import pytest
from playwright.sync_api import expect

from gitslop.tracker.tickets import questions
from tests.support.world import finished
from tests.web.conftest import beside
from tests.web.test_pages import PAGES
from tests.web.test_safety import MARKDOWN, MARKUP


def test_a_page_updates_by_itself_and_keeps_scroll_focus_and_typing(ada, grace, serve, page):
    ada.api().split(ada.new("Parent"), [f"Part {number}" for number in range(40)])
    page.goto(beside(serve(ada, "--offline"), "/tickets"))
    page.get_by_label("Search").fill("half typed")
    link = page.get_by_role("link", name="Part 30", exact=True)
    link.focus()
    height = link.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0

    ada.new("Written here", priority=0)
    expect(page.get_by_role("link", name="Written here")).to_be_attached()
    grace.new("Fetched from Grace", priority=0)
    grace.api().sync()
    ada.git("fetch")
    expect(page.get_by_role("link", name="Fetched from Grace")).to_be_attached()
    expect(link).to_be_focused()
    assert link.bounding_box()["y"] == pytest.approx(height, abs=2)
    expect(page.get_by_label("Search")).to_have_value("half typed")

    page.get_by_role("link", name="Board").click()
    card = page.get_by_role("link", name="Written here")
    card.focus()
    ada.api().start("written-here")
    expect(page.locator("#lane-in_progress")).to_contain_text("Written here")
    expect(card).to_be_focused()

    serve.processes[0].kill()
    finished(serve.processes.pop())
    expect(page.get_by_role("alert")).to_contain_text("isn't answering")


def test_a_lead_finds_a_ticket_by_keyboard_and_answers_its_question(shop, serve, page):
    page.goto(serve(shop, "--read-only"))
    expect(page).to_have_title(re.compile(r"^\(3\) Overview"))
    page.keyboard.press("Control+k")
    page.keyboard.type("ledger csv")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Export the ledger as CSV")

    page.get_by_role("button", name="--option 2").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Copied")
    shop.run("sh", "-c", page.evaluate("navigator.clipboard.readText()"))
    expect(page.locator("#decisions")).to_contain_text("Formatted, such as 12.50")
    expect(page).to_have_title(re.compile(r"^\(2\)"))

    page.keyboard.press("Control+k")
    page.keyboard.type("webhook")
    expect(page.locator("#suggestions")).to_contain_text("Search all text for “webhook”")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Retry failed webhooks with back-off")

    page.get_by_role("link", name="Tickets", exact=True).click()
    page.wait_for_url("**/tickets")
    page.keyboard.press("/")
    page.keyboard.type("refunds")
    page.keyboard.press("Enter")
    page.wait_for_url("**/tickets?q=refunds")
    page.keyboard.press("j")
    expect(page.locator("main a.name").first).to_be_focused()


def test_every_page_fits_a_phone_and_follows_the_theme(shop, serve, page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    shop.new("W" * 300, slug="wide", details=MARKDOWN + "x" * 400, labels=["y" * 90])
    questions.ask(shop.api(), "wide", MARKDOWN, options=[MARKUP])
    url = serve(shop)
    page.set_viewport_size({"width": 360, "height": 740})
    for address in (
        *PAGES,
        "/tickets/idempotency",
        "/tickets/webhooks",
        "/tickets/wide",
        "/edit/wide",
    ):
        page.goto(beside(url, address))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address

    light = background()
    page.emulate_media(color_scheme="dark")
    dark = background()
    assert dark != light
    page.get_by_role("button", name="Light or dark").click()
    page.reload()
    assert background() == light
