import json

from tests.tracker.bridge.issues.helpers import (
    assert_at_rest,
    exchanged,
    names,
    notes,
    said,
    ticket,
)


def import_dump(clone, site, *, repository=None, **replaced):
    """Import the issues as `gh issue list --json` prints them."""
    with site.client("owen") as forge:
        dump = [
            {
                "number": issue.number,
                "url": issue.url.replace(site.name, repository or site.name),
                "title": issue.title,
                "body": issue.body,
                "state": issue.state.upper(),
                "labels": [{"name": name} for name in issue.labels],
                "createdAt": issue.created_at.isoformat(),
                "comments": [
                    {"author": {"login": each.author}, "body": each.body}
                    for each in forge.comments(issue.number)
                ],
            }
            | replaced
            for issue in forge.changed_issues(None).items
        ]
    path = clone.path / "issues.json"
    path.write_text(json.dumps([{k: v for k, v in each.items() if v} for each in dump]))
    return clone.api().import_(path)


def test_imported_tickets_are_matched_and_each_side_keeps_its_later_changes(site):
    ada, number = site.clone(), site.open_issue("Old", "Body", labels=["a", "b"])
    site.comment(number, "Imported")
    import_dump(ada, site)
    ada.api().update("old", details="Our body", labels=["-a"])
    site.edit_issue(number, title="New", labels=["a"])
    site.comment(number, "Later")
    assert exchanged(ada) == [
        ("in", "matched an imported ticket, title, labels, 1 comment"),
        ("out", "body, labels"),
    ]
    assert (names(ada), ticket(ada, "old").conflicts) == (["New"], [])
    assert notes(ada, "old") == said(site, number) == ["Imported", "Later"]
    assert site.issue(number)[1:5] == ("New", "Our body", "open", [])


def test_a_list_without_addresses_is_matched_by_time(site):
    ada = site.clone()
    site.open_issue("Old")
    import_dump(ada, site, url=None)
    assert not ada.api().forge_publish("old").issues[0].created
    assert (names(ada), site.front.writes) == (["Old"], [])


def test_another_repositorys_import_is_left_alone(site):
    ada = site.clone()
    site.open_issue("Old")
    import_dump(ada, site, repository="other/project")
    ada.api().update("old", details="Private")
    assert exchanged(ada) == [("in", "new ticket")]
    assert site.front.writes == []


def test_a_later_import_and_a_rename_double_nothing(site):
    ada = site.clone()
    site.comment(site.open_issue("Old"), "Once")
    ada.api().new("Ours")
    ada.api().forge_publish("ours")
    assert import_dump(ada, site).created == 0
    assert notes(ada, "old") == ["Once"]
    site.rename(f"{site.name.partition('/')[2]}-renamed")
    (ada.path / ".git/slop/forge-issues.json").unlink()
    assert_at_rest(site, ada)
    assert names(ada) == ["Old", "Ours"]
