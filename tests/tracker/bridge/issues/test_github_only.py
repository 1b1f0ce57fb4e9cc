from tests.tracker.bridge.issues.helpers import assert_at_rest, exchanged, ticket


def test_a_transferred_issue_is_no_longer_written_to(github):
    ada, number = github.clone(), github.open_issue("Old")
    exchanged(ada)
    github.transfer_issue(number)
    ada.api().update("old", name="New")
    assert exchanged(ada) == [("in", "issue transferred")]
    assert_at_rest(github, ada)
    assert (ticket(ada, "old").name, github.front.writes) == ("New", [])


def test_dropped_is_closed_as_not_planned(github):
    ada = github.clone()
    github.open_issue("Old")
    exchanged(ada)
    ada.api().drop("old", reason="Private")
    exchanged(ada)
    assert github.front.writes[-1].body == {"state": "closed", "state_reason": "not_planned"}
