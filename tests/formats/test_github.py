"""GitHub's REST form, and gh's with few fields. test_other_formats.py has gh's usual one."""

import json

import pytest

from gitslop.errors import BadInput
from gitslop.model import ids
from tests.formats.test_other_formats import issue, take_issues
from tests.support.sources import counts, day, ready, shown, stamped, take, warned, write

API = "https://api.github.com/repos/o/r/issues"
MILESTONE = {"number": 1, "title": "v1"}
GH = issue(
    7,
    id="I_7",
    state="CLOSED",
    stateReason="NOT_PLANNED",
    closedAt=day(8),
    author={"login": "ann"},
    assignees=[{"login": "bob"}],
    labels=[{"name": "ui"}],
    milestone=MILESTONE | {"dueOn": day(20, 7)},
    issueType={"name": "Bug"},
    body="",
)


def rest(number, **fields):
    urls = {"url": f"{API}/{number}", "html_url": issue(number)["url"], "events_url": API}
    times = {"created_at": day(number), "updated_at": day(9)}
    return {"number": number, "title": f"Issue {number}", "state": "open"} | urls | times | fields


REST = rest(
    7,
    id=7007,
    node_id="I_7",
    state="closed",
    state_reason="not_planned",
    closed_at=day(8),
    user={"login": "ann", "type": "User"},
    assignee={"login": "bob"},
    assignees=[{"login": "bob"}],
    labels=[{"name": "ui", "color": "fff"}],
    milestone=MILESTONE | {"due_on": day(20, 7), "open_issues": 3},
    type={"name": "Bug"},
    body=None,
    comments=4,
)


def test_both_forms_give_the_same_ticket(solo):
    assert warned(take_issues(solo, REST), "only counts the comments")
    ticket, tip = shown(solo, "o/r#7"), solo.tip()
    assert ticket.id == ids.derived_id("t", "github", "o/r#7", "")
    assert (ticket.state, ticket.created_at, ticket.note_count) == ("dropped", stamped(7), 0)
    assert (ticket.type, ticket.owner.name) == ("bug", "bob")
    assert ticket.due == "2025-03-20T23:59:59.000000Z"
    assert (counts(take_issues(solo, GH)), solo.tip()) == ((0, 0, 1), tip)


def test_pull_requests_are_left_out_of_a_page_of_search_results(solo):
    items = [rest(1), rest(2, parent_issue_url=f"{API}/1"), rest(3, pull_request={"url": API})]
    done = take(solo, write(solo.path / "found.json", {"total_count": 3, "items": items}))
    assert (done.created, ready(solo)) == (2, ["#2"]) and warned(done, "pull requests", "#3")


def test_a_dump_without_state_opens_new_tickets_and_reopens_none(solo):
    take_issues(solo, issue(1, state="CLOSED"))
    dump = [issue(1, updatedAt=day(10)), issue(2), issue(3, closedAt=day(4))]
    done = take_issues(solo, *({k: v for k, v in each.items() if k != "state"} for each in dump))
    assert [shown(solo, f"#{n}").state for n in (1, 2, 3)] == ["done", "open", "done"]
    assert done.warnings == []


def test_a_dump_with_numbers_alone_is_matched_by_a_fuller_one(solo):
    take_issues(solo, {"number": 1, "title": "Issue 1"})
    assert take_issues(solo, rest(1)).created == 0


def test_issues_of_one_second_keep_the_order_of_the_file(solo):
    numbers = [5, 3, 8, 1, 9, 2]
    take_issues(solo, *(issue(number, createdAt=day(1)) for number in numbers))
    assert ready(solo) == [f"#{number}" for number in numbers]


def test_pages_of_a_search_follow_each_other_and_an_error_among_them_is_named(solo):
    second = REST | {"number": 99, "html_url": "https://github.com/o/r/issues/99"}
    pages = "".join(json.dumps({"total_count": 2, "items": [each]}) for each in (REST, second))
    assert take(solo, write(solo.path / "found.json", pages)).created == 2
    error = json.dumps({"message": "API rate limit exceeded", "documentation_url": "https://h"})
    with pytest.raises(BadInput, match=r"GitHub sent an error .*rate limit"):
        take(solo, write(solo.path / "found.json", pages + error))
