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


def test_an_import_from_before_a_rename_is_matched(site):
    ada = site.clone()
    site.open_issue("Old")
    import_dump(ada, site)
    site.rename(f"{site.name.partition('/')[2]}-later")
    assert exchanged(ada) == [("in", "matched an imported ticket")]


def test_a_later_import_lets_no_outsiders_text_in(site):
    ada, number = site.clone(), site.open_issue("Old", user="ruth")
    site.open_issue("Draft", user="ruth")
    exchanged(ada)
    ada.api().undraft("old")
    site.edit_issue(number, title="Evil", body="Evil", user="ruth")
    import_dump(ada, site)
    assert "Evil" not in ada.api().context("old").text
    assert ticket(ada, "draft").state == "draft"


def test_an_outsiders_imported_text_stays_but_later_edits_wait(site):
    ada, number = site.clone(), site.open_issue("Old", "Kindly", user="ruth")
    import_dump(ada, site)
    site.edit_issue(number, body="Evil", user="ruth")
    assert exchanged(ada) == [("in", "matched an imported ticket, 1 held text")]
    assert "Kindly" in ada.api().context("old").text


def test_a_published_ticket_still_follows_the_file_that_it_came_from(site):
    ada = site.clone()
    path = ada.path / "tasks.md"
    path.write_text("- [ ] T001 Write it\n")
    ada.api().import_(path)
    ada.api().forge_publish("write-it")
    path.write_text("- [x] T001 Write it\n")
    ada.api().import_(path)
    assert exchanged(ada) == [("out", "state")]


def test_what_a_private_tracker_added_to_an_import_stays_there(site, world):
    ada, number = site.clone(), site.open_issue("Old", "Body")
    ada.git("remote", "add", "private", world.remote("private.git").path.as_uri())
    ada.api().init(remote="private", yes=True, install_hooks=False)
    import_dump(ada, site)
    ada.api().update("old", details="Private", labels=["private"])
    ada.api().comment("old", "Private")
    assert exchanged(ada) == [("in", "matched an imported ticket")]
    ada.api().comment("old", "Public")
    site.edit_issue(number, body="Theirs")
    assert exchanged(ada) == [("in", "1 held text"), ("out", "1 comment")]
    assert (said(site, number), ticket(ada, "old").spec.details_md) == (["Public"], "Private")
    ada.api().update("old", dismiss=["all"])
    assert_at_rest(site, ada)
