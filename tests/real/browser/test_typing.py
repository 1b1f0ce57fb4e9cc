"""What was typed and not sent outlasts Back and a reload."""

from playwright.sync_api import expect

from tests.real.browser.test_reading import violations
from tests.support.world import sync_all


def test_an_edit_outlasts_back_and_a_reload_and_still_overwrites_nothing(ada, grace, visit):
    job = ada.new("Job", details="First")
    sync_all(ada, grace)
    page = visit(f"/tickets/{job}")
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Details").fill("A long\nspec")
    page.get_by_role("link", name="Board").click()
    page.wait_for_url("**/board")
    grace.api().update(job, name="Grace's name")
    sync_all(grace, ada)
    page.go_back()
    expect(page.get_by_label("Details")).to_have_value("A long\nspec")
    page.reload()
    expect(page.get_by_label("Details")).to_have_value("A long\nspec")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#outcome")).to_contain_text("Saved")
    ticket = ada.api().show(job).ticket
    assert (ticket.name, ticket.spec.details_md) == ("Grace's name", "A long\nspec")
    assert ticket.conflicts == []


def test_what_was_sent_or_cancelled_does_not_come_back(ada, visit):
    page = visit("/new")
    page.get_by_label("Name").fill("Sent")
    page.get_by_label("Parent").fill("nowhere")
    page.get_by_role("button", name="Create", exact=True).click()
    expect(page.locator(".refusal")).to_contain_text("nowhere")
    assert violations(page) == []
    page.get_by_label("Parent").clear()
    page.get_by_role("button", name="Create", exact=True).click()
    expect(page.locator("#outcome")).to_contain_text("Created")
    page.go_back()
    expect(page.get_by_label("Name")).to_have_value("")
    page.get_by_label("Name").fill("Cancelled")
    page.get_by_role("link", name="Cancel").click()
    page.get_by_role("link", name="New ticket").first.click()
    expect(page.get_by_label("Name")).to_have_value("")
