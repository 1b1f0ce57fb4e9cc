"""The `Forge` interface. tests/real runs these on Gitea too."""

import time

import pytest

from gitslop.forge import errors
from tests.support.forge import front


@pytest.fixture
def client(site):
    with site.client() as opened:
        yield opened


def titles(changes):
    return [each.title for each in changes.items]


def assert_no_news_costs_one_request_each(site, client, issues, comments):
    time.sleep(2)  # What changed in the second of a listing comes once more.
    issues, comments = (
        client.changed_issues(issues.cursor),
        client.changed_comments(comments.cursor),
    )
    site.front.requests.clear()
    assert client.changed_issues(issues.cursor).items == []
    assert client.changed_comments(comments.cursor).items == []
    assert len(site.front.requests) == 2


def push_branch(site, name):
    ada = site.clone(connect=False)
    ada.git("switch", "--quiet", "--create", name)
    head = ada.commit("Log in", {"login.py": "one\ntwo\n"})
    ada.git("push", "--quiet", "origin", name)
    return head


def test_the_repository_and_its_people(site, client):
    found = client.repository()
    assert (found.name, found.url) == (site.name, site.address)
    assert (found.private, found.has_issues, found.writable) == (False, True, True)
    assert client.user() == "ada"
    people = ("owen", "ada", "grace", "ruth", "nobody", "ghost", "a[bot]")
    assert list(filter(client.has_write_access, people)) == ["owen", "ada", "grace"]
    with site.client("owen") as owner:
        assert list(filter(owner.has_write_access, people)) == ["owen", "ada", "grace"]
    with site.client("ruth") as outsider:
        assert not outsider.repository().writable
        assert not outsider.has_write_access("ruth")


def test_issues_are_made_and_edited(site, client):
    made = client.create_issue("Größe", "a\r\nb <!-- mark -->")
    assert (made.title, made.body, made.author) == ("Größe", "a\r\nb <!-- mark -->", "ada")
    assert (made.state, made.closed_at, made.url) == ("open", None, f"{site.address}/issues/1")
    closed = client.edit_issue(1, body="", state="closed")
    assert (closed.title, closed.body, closed.state) == ("Größe", "", "closed")
    assert closed.closed_at >= made.created_at
    assert client.edit_issue(1, title="Size", state="open") == client.issue(1)
    unplanned = client.edit_issue(1, state="not_planned").state
    assert unplanned == {"github": "not_planned", "gitea": "closed"}[site.kind]
    said = client.add_comment(1, "Hello")
    assert client.comments(1) == [said]
    assert site.comments(1) == [(said.id, "ada", "Hello")]


def test_labels_are_created_and_changes_can_be_repeated(site, client):
    site.open_issue("One", labels=["Bug", "old/a b?"])
    for _ in range(2):
        labels = client.change_labels(1, add=["bug", "42", ".."], remove=["OLD/a b?"])
        assert sorted(labels) == site.issue(1).labels == ["..", "42", "Bug"]
    assert client.change_labels(1, remove=["..", "42", "never"]) == ("Bug",)


def test_each_change_is_listed_once_and_no_news_costs_one_request(site, client):
    site.seed(3)
    remark = site.comment(1, "First", user="ruth")
    issues, comments = client.changed_issues(None), client.changed_comments(None)
    assert titles(issues) == ["Issue 1", "Issue 2", "Issue 3"]
    assert [(each.issue, each.author, each.body) for each in comments.items] == [
        (1, "ruth", "First")
    ]

    site.edit_issue(2, labels=["bug"])
    site.edit_issue(3, state="closed")
    site.edit_comment(remark, "Edited", user="ruth")
    issues, comments = (
        client.changed_issues(issues.cursor),
        client.changed_comments(comments.cursor),
    )
    assert [each.number for each in issues.items if each.number > 1] == [2, 3]
    assert [each.body for each in comments.items] == ["Edited"]

    assert_no_news_costs_one_request_each(site, client, issues, comments)
    assert len(client.changed_issues("damaged").items) == 3


def test_paging_loses_nothing_while_issues_change(site, client):
    count = {"github": 250, "gitea": 55}[site.kind]
    site.seed(count)
    for number in range(1, 53):
        site.comment(count // 2, f"Comment {number}")

    def meanwhile():
        for number in (2, count - 1):  # One of them is on the first page.
            site.delete_issue(number)
        site.edit_issue(3, title="Edited")

    site.front.inject(r"GET .*/issues\?", front.after(meanwhile))
    counts = []
    first = client.changed_issues(None, counts.append)
    assert {each.number for each in first.items} >= {each.number for each in site.issues()}
    assert "Edited" in titles(first)
    assert counts == sorted(counts) and counts[0] < counts[-1] == len(first.items)

    oldest = site.comments(count // 2)[0].id
    site.front.inject(r"GET .*/comments\?", front.after(lambda: site.delete_comment(oldest)))
    comments = client.changed_comments(None)
    assert [each.body for each in comments.items] == [f"Comment {n}" for n in range(1, 53)]

    assert_no_news_costs_one_request_each(site, client, first, comments)


def test_a_deleted_issue_is_told_from_a_renamed_repository(site, client):
    site.seed(2)
    site.delete_issue(2)
    site.rename(f"{site.name.partition('/')[2]}-new")
    assert client.add_comment(1, "Still here").body == "Still here"
    assert len(site.comments(1)) == 1
    assert client.repository().name == site.name
    for attempt in (
        lambda: client.issue(2),
        lambda: client.edit_issue(2, title="Gone"),
        lambda: client.add_comment(2, "Gone"),
        lambda: client.comments(2),
        lambda: client.change_labels(2, remove=["bug"]),
    ):
        with pytest.raises(errors.Deleted, match="was deleted"):
            attempt()


def test_an_outsider_is_forbidden_and_a_wrong_token_is_named(site):
    site.open_issue("One")
    with site.client("ruth") as outsider, pytest.raises(errors.Forbidden):
        outsider.edit_issue(1, title="Mine")
    with site.client() as client:
        client.client._http.headers["Authorization"] = "Bearer revoked"
        with pytest.raises(errors.BadToken, match="refuses the token from git's credential helper"):
            client.issue(1)


def test_a_merge_request_with_its_reviews_and_jobs(site, client):
    head = push_branch(site, "work/login")
    made = client.create_merge_request("work/login", "main", "Log in", "Why")
    assert (made.title, made.body, made.author, made.state) == ("Log in", "Why", "ada", "open")
    assert (made.branch, made.base, made.head) == ("work/login", "main", head)
    assert (made.fork_owner, made.merge_commit, made.url) == (None, None, site.requests()[0].url)
    with pytest.raises(errors.Rejected, match="already exists"):
        client.create_merge_request("work/login", "main", "Again", "")
    assert [each.number for each in client.open_merge_requests()] == [made.number]

    site.comment(made.number, "On the request")
    assert [each.body for each in client.comments(made.number)] == ["On the request"]
    assert client.changed_issues(None).items == client.changed_comments(None).items == []

    site.review(made.number, "changes_requested", "No", lines=[("login.py", 2, "Rename")])
    site.review(made.number, "approved", "Yes", user="grace")
    reviews = client.reviews(made.number)
    assert [(each.author, each.verdict, each.body, each.commit) for each in reviews] == [
        ("owen", "changes_requested", "No", head),
        ("grace", "approved", "Yes", head),
    ]
    [line] = client.line_comments(made.number, reviews[0].id)
    assert (line.author, line.path, line.line, line.body) == ("owen", "login.py", 2, "Rename")
    assert client.line_comments(made.number, reviews[1].id) == []

    assert client.jobs(head) == []
    for job, state in (("lint", "failure"), ("lint", "success"), ("e2e", "pending")):
        site.report(head, job, state)
    site.report(head, "unit", "failure", "2 failed")
    assert sorted((each.name, each.state, each.summary) for each in client.jobs(head)) == [
        ("e2e", "pending", ""),
        ("lint", "passed", ""),
        ("unit", "failed", "2 failed"),
    ]

    commit = site.merge(made.number, "squash")
    merged = client.merge_request(made.number)
    assert (merged.state, merged.merge_commit) == ("merged", commit)
    assert (merged.branch, merged.head) == ("work/login", head)
    assert client.open_merge_requests() == []


def test_a_merge_request_closed_unmerged(site, client):
    push_branch(site, "login")
    number = site.open_request("login")
    site.close_request(number)
    closed = client.merge_request(number)
    assert (closed.state, closed.merge_commit) == ("closed", None)
    with pytest.raises(errors.Missing, match="is a merge request"):
        client.issue(number)


def test_a_write_whose_reply_is_lost_is_not_repeated(site, client):
    site.front.inject("POST", front.lose_reply)
    with pytest.raises(errors.Uncertain):
        client.create_issue("Once", "")
    assert [each.title for each in site.issues()] == ["Once"]
    assert len(site.front.writes) == 1


def test_github_has_statuses_and_checks_and_a_token_may_see_only_actions(github):
    commit = github.git("rev-parse", "main")
    github.report(commit, "unit", "failure")
    github.report(commit, "deploy", "cancelled")
    github.report(commit, "jenkins", "error", as_status=True)
    github.front.inject("check-runs", front.answer(403, "Resource not accessible"), skip=1)
    with github.client() as client:
        for _ in range(2):
            found = [(each.name, each.state) for each in client.jobs(commit)]
            assert found == [("unit", "failed"), ("deploy", "skipped"), ("jenkins", "failed")]
    assert any("/actions/runs" in each.path for each in github.front.requests)


def test_github_rejects_with_a_reason_and_a_transferred_issue_isnt_written_to(github):
    github.open_issue("One")
    with github.client() as client:
        with pytest.raises(errors.Rejected, match="title is too long"):
            client.edit_issue(1, title="x" * (client.title_limit + 1))
        page = github.transfer_issue(1)
        for attempt in (lambda: client.issue(1), lambda: client.add_comment(1, "Hello")):
            with pytest.raises(errors.Transferred) as raised:
                attempt()
            assert raised.value.url == page
    assert all("/repos/owen/shop/" in each.path for each in github.front.writes)
