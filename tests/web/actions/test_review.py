import json

import pytest

from tests.support.helpers import eventually
from tests.support.landing import detail, work
from tests.web.conftest import Site
from tests.web.test_diffs import begin, by_name, lines, opened, submit, write


def offered(page):
    return [form["id"] for form in page.one("#steps").all("form")]


def again(site, page):
    """The same page, as a reload shows it."""
    return site.page(page.one("#views").all("a")[0]["href"])


def ended(site, page):
    eventually(lambda: not again(site, page).one("#job").all("progress"))
    return again(site, page)


def test_approving_checking_and_landing(ada, grace, forge, remote):
    job = work(grace, "job", 1)
    forge.commit()
    ada.git("config", "slop.check", r"printf '\033[31m<b>%s\n' $(cat job-1)")
    site, page = opened(ada)
    assert offered(page) == ["approve", "check"]
    page = site.submit(page.one("#approve"))
    assert offered(page) == ["check"]
    page = ended(site, site.submit(page.one("#check")))
    assert page.one(".log").raw_text == "<b>job\n<b>1"
    assert offered(page) == ["land", "check"]
    page = ended(site, site.submit(page.one("#land")))
    landed = remote.git("rev-parse", "main")
    assert page.one("#job-state").text == f"Landed {job.id[:8]} on main as {landed[:12]}."
    assert remote.git("rev-parse", "main^2") == job.head
    assert lines(site.page("/review/job"), "added") == ["job 1"]


def test_a_check_can_fail_or_be_stopped(ada, grace):
    work(grace, "job", 1)
    ada.git("config", "slop.check", "echo begun; sleep 600")
    site, page = opened(ada)
    site.submit(page.one("#check"))
    eventually(lambda: again(site, page).texts(".log") == ["begun"])
    assert offered(again(site, page)) == ["approve"]
    assert "still running" in site.submit(page.one("#check"), _version="other").one(".refusal").text
    site.submit(again(site, page).one("#stop-job"))
    assert "you stopped it" in ended(site, page).one("#job-state").text
    assert detail(ada, "job").checks == []
    ada.git("config", "slop.check", "exit 3")
    page = ended(site, site.submit(again(site, page).one("#check")))
    assert "exited with 3" in page.one("#job-state").text
    assert [check.exit_code for check in detail(ada, "job").checks] == [3]


def test_a_page_acts_only_on_the_head_that_it_showed(ada, grace, remote):
    work(grace, "job", 1)
    site, page = opened(ada)
    land = site.submit(page.one("#approve")).one("#land")
    grace.commit("More", {"unseen": "x\n"})
    grace.git("push", "--quiet", "origin", "job")
    grace.api().review("job")
    refused = site.submit(page.one("#approve"), _version="other")
    assert "has moved on" in refused.one(".refusal").text
    refused = site.submit(page.one("#request-changes"), changes="No")
    assert "has moved on" in refused.one(".refusal").text
    old = again(site, page)
    assert (list(by_name(old)), old.one("#verdict").all("form")) == (["job-1"], [])
    new = site.page(old.one("#outdated").one("a")["href"])
    assert list(by_name(new)) == ["unseen"]
    site.submit(new.one("#approve"))
    before = remote.git("rev-parse", "main")
    assert "has moved on" in ended(site, site.submit(land)).one("#job-state").text
    assert remote.git("rev-parse", "main") == before


def test_commits_that_the_base_has_lost_need_another_approval(ada, grace, remote):
    begin(grace, {"dropped": b"x\n"})
    write(grace, {"own": b"y\n"})
    submit(grace)
    site, page = opened(ada)
    remote.git("update-ref", "refs/heads/main", "main^")
    ada.git("fetch", "--quiet")
    assert "main has changed" in site.submit(page.one("#approve")).one("#outdated").text
    page = site.page("/review/job")
    assert (list(by_name(page)), offered(page)) == (["dropped", "own"], ["approve"])
    assert offered(site.submit(page.one("#approve"))) == ["land"]


def test_notes_reach_the_worker_with_the_lines_of_their_own_file(ada, grace, forge):
    middle = "".join(f"{n}\n" for n in range(9))
    begin(grace, {"f": f"{middle}old\n".encode()})
    write(grace, {"f": f"{middle}new\n".encode()})
    submit(grace)
    forge.commit(files={"f": f"one\ntwo\n{middle}old\n"})
    site, page = opened(ada)
    file = page.one(".file")
    assert page.one(".added").one("button")["data-new"] == "12"
    notes = [
        {"blob": file["data-new-blob"], "removed": False, "text": "Rename it"},
        {"blob": file["data-old-blob"], "removed": True, "text": "Keep this"},
    ]
    sent = json.dumps([note | {"path": "f", "line": 12} for note in notes])
    site.submit(page.one("#request-changes"), changes="Nearly", lines=sent)
    grace.api().sync()
    head = grace.git("rev-parse", "HEAD")[:12]
    assert detail(grace, "job").approval.text == (
        "Nearly\n\nf:10\n> new\n\nRename it\n\n"
        f"f:12 (a line that {head} no longer has, by its old number)\n> old\n\nKeep this"
    )
    assert "f:10" in grace.slop("context", "job").out


def test_own_work_and_a_missing_check_are_explained(ada):
    work(ada, "job", 1)
    page = opened(ada)[1]
    assert offered(page) == []
    assert "your own work" in page.one("#missing").text
    assert "No check is set" in page.one("#missing").text


def test_work_without_a_commit_is_marked_as_done(ada, grace):
    grace.api().start(grace.new("job"))
    grace.api().review("job")
    site, page = opened(ada)
    assert offered(page) == ["finish"]
    site.submit(page.one("#finish"))
    assert detail(ada, "job").state == "done"


@pytest.mark.parametrize("meanwhile", ["added work to it", "made it open"])
def test_work_that_seemed_empty_is_not_closed_once_it_has_changed(ada, grace, meanwhile):
    work(grace, "job", 0)
    ada.api().sync()
    site = Site(ada)
    form = site.page("/review/job").one("#finish")
    if meanwhile == "added work to it":
        grace.commit("The work", {"work": "1\n"})
        grace.git("push", "--quiet", "origin", "job")
        ada.git("fetch", "--quiet")
    else:
        grace.api().approve("job", changes="Nothing is here")
    assert meanwhile in site.submit(form).one(".refusal").text
    assert detail(ada, "job").state != "done"
