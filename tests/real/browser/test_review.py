"""Ada reviews, in her console, what Grace did in another clone."""

from playwright.sync_api import expect

from tests.support.landing import detail, work


def test_approving_checking_and_landing_outlast_reloads(ada, grace, remote, visit, tmp_path):
    job, go = work(grace, "job", 1), tmp_path / "go"
    ada.commit("Other work")
    ada.git("push", "--quiet")
    ada.api().sync()
    wait = f"echo begun; until [ -e {go} ]; do sleep 0.1; done; rm {go}; echo '<b>ended</b>'"
    ada.git("config", "slop.check", wait)
    page = visit("/")
    page.locator("main").get_by_role("link", name=f"Review {job.id[:8]}").click()
    expect(page.locator(".added code")).to_have_text(["job 1"])
    page.get_by_role("button", name=f"Approve {job.head[:8]}").dblclick()
    expect(page.locator("#outcome")).to_contain_text("Approved")
    for button, result in (("Run the check", "The check passed"), ("Land on main", "Landed")):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#job-state")).to_contain_text("Running echo begun")
        page.reload()
        expect(page.locator("#job .log")).to_have_text("begun")
        go.touch()
        expect(page.locator("#job-state")).to_contain_text(result)
        expect(page.locator("#job .log")).to_have_text("begun <b>ended</b>")
        expect(page.locator(".added code")).to_have_text(["job 1"])
    assert remote.git("rev-parse", "main^2") == job.head
    grace.api().sync()
    assert detail(grace, "job").state == "done"


def test_notes_outlast_updates_a_refusal_and_a_new_head_and_reach_the_worker(ada, grace, visit):
    work(grace, "job", 2)
    ada.api().sync()
    page = visit("/review/job")
    page.locator("#file-1 button").click()
    page.keyboard.type("just kidding / rename it")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.type("ghp_" + "a1B2c3" * 6)
    page.get_by_label("What must change", exact=True).fill("Nearly there")
    page.get_by_role("button", name="Ask for changes").click()
    expect(page.locator(".refusal")).to_contain_text("GitHub token")
    page.locator("#file-2 textarea").fill("And this")

    grace.commit("More", {"job-1": "first\njob 1\n"})
    grace.git("push", "--quiet", "origin", "job")
    grace.api().review("job")
    ada.api().sync()
    expect(page.locator("#outdated")).to_contain_text("moved on")
    expect(page.locator(".added code")).to_have_text(["job 1", "job 2"])
    expect(page.locator("#file-2 textarea")).to_have_value("And this")
    expect(page.locator("#approve")).to_have_count(0)
    page.get_by_role("link", name="Read what is new").click()
    expect(page.locator(".added code")).to_have_text(["first"])
    expect(page.locator("#line-notes code")).to_have_text(["job-1:1", "job-2:1"])
    page.get_by_role("button", name="Ask for changes").click()
    expect(page.locator("#outcome")).to_contain_text("back, with your request")
    assert page.evaluate("sessionStorage.length") == 0
    grace.api().sync()
    assert detail(grace, "job").approval.text == (
        "Nearly there\n\njob-1:2\n> job 1\n\njust kidding / rename it\n\n"
        "job-2:1\n> job 2\n\nAnd this"
    )


def test_a_long_diff_gets_the_rest_of_its_colours_after_it_opens(ada, grace, visit):
    work(grace, "job", 0, push=False, review=False)
    grace.commit("Long", {"long.py": "import something_long\n" * 5000})
    grace.git("push", "--quiet", "origin", "job")
    grace.api().review("job")
    ada.api().sync()
    expect(visit("/review/job").locator(".hunk .keyword")).to_have_count(5000)


def test_a_check_is_stopped(ada, grace, visit):
    work(grace, "job", 1)
    ada.git("config", "slop.check", "sleep 600")
    ada.api().sync()
    page = visit("/review/job")
    page.get_by_role("button", name="Run the check").click()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#job-state")).to_contain_text("you stopped it")


def test_a_review_needs_no_script(ada, grace, visit, new_page):
    work(grace, "job", 1)
    ada.api().sync()
    page = visit("/review/job", new_page(java_script_enabled=False))
    page.get_by_label("What must change").fill("job-1:1 is wrong")
    page.get_by_role("button", name="Ask for changes").click()
    expect(page.locator("#request")).to_contain_text("job-1:1 is wrong")
    grace.api().sync()
    assert detail(grace, "job").approval.text == "job-1:1 is wrong"
