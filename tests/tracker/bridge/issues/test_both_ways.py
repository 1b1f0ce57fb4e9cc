import pytest

from gitslop.errors import Refused
from tests.tracker.bridge.issues.helpers import assert_at_rest, exchanged, notes, said, ticket


def test_changes_on_the_forge_come_in(site):
    ada = site.clone()
    number = site.open_issue("Fix login", "It\r\nfails", labels=["bug", "ui"])
    comment = site.comment(number, "On Fridays")
    tip = ada.tip()
    assert exchanged(ada, dry_run=True) == [("in", "new ticket, 1 comment")]
    assert ada.tip() == tip
    assert exchanged(ada) == [("in", "new ticket, 1 comment")]
    found = ticket(ada, f"#{number}")
    assert (found.slug, found.state, found.spec.details_md) == ("fix-login", "open", "It\nfails")
    ada.api().start("fix-login")

    site.edit_issue(number, title="Fix logout", body="", labels=["bug", "auth"], state="closed")
    site.edit_comment(comment, "On Mondays")
    assert exchanged(ada) == [("in", "title, body, state, labels, 1 comment")]
    found = ticket(ada, "fix-login")
    assert (found.name, found.spec.details_md, found.state) == ("Fix logout", "", "done")
    assert (found.labels, found.active_session) == (["auth", "bug"], None)
    assert notes(ada, "fix-login") == ["On Fridays", "(edited)\nOn Mondays"]
    site.edit_issue(number, state="open")
    exchanged(ada)
    assert ticket(ada, "fix-login").state == "open"

    site.front.requests.clear()
    tip = ada.tip()
    assert exchanged(ada) == []
    assert (ada.tip(), site.front.writes) == (tip, [])
    assert len(site.front.requests) <= 3


def test_only_what_was_chosen_goes_out(site):
    ada, grace = site.clone(), site.clone("grace")
    api = ada.api()
    api.new("Private plans", slug="private")
    api.new("Ask @owen", slug="ask", details="Fixes #1", labels=["bug"], blocked_by=["private"])
    api.comment("private", "Hush")
    api.comment("ask", "First")
    api.update("ask", progress="A trail", summary="Not mirrored")
    assert exchanged(ada) == []
    (published,) = ada.json("forge", "publish", "-", input="ask\n")["issues"]
    (issue,) = site.issues()
    assert published["url"].endswith(f"/issues/{issue.number}")
    assert (issue.title, issue.labels) == ("Ask @\u200bowen", ["bug"])
    assert issue.body.partition("\n")[2] == "Fixes\u200b #1"
    assert not api.forge_publish("ask").issues[0].created

    api.update("ask", name="Tell", details="New", labels=["-bug", "ui"])
    api.comment("ask", "Second")
    api.drop("ask", reason="See Private plans")
    words = "title, body, state, labels, 1 comment"
    assert exchanged(grace, dry_run=True) == [("out", words)]
    assert exchanged(grace) == [("out", "title, body, labels, 1 comment, state")]
    assert site.issues() == [
        issue._replace(title="Tell", body="New", labels=["ui"], state="closed")
    ]
    assert said(site, issue.number) == ["First", "Second"]
    assert_at_rest(site, ada, grace)
    assert notes(grace, "ask") == ["First", "A trail", "Second"]
    assert ticket(grace, "ask").state == "dropped"


def test_a_change_on_both_sides_is_a_conflict_and_overwrites_neither(site):
    ada, number = site.clone(), site.open_issue("Old")
    exchanged(ada)
    ada.api().update("old", name="Ours", labels=["ours"])
    site.edit_issue(number, title="Theirs", labels=["theirs"])
    exchanged(ada)
    (conflict,) = ticket(ada, "old").conflicts
    assert conflict.values == ["Theirs", "Ours"]
    assert site.issue(number)[1:5] == ("Theirs", "", "open", ["ours", "theirs"])
    ada.api().settle("old", "name", 2)
    assert exchanged(ada) == [("out", "title")]
    assert site.issue(number).title == "Ours"


def test_a_cut_text_never_replaces_ours(site):
    ada, name = site.clone(), "é" * 400
    ada.api().new(name, slug="long")
    ada.api().forge_publish("long")
    (issue,) = site.issues()
    assert len(issue.title) < 300
    assert_at_rest(site, ada)
    site.edit_issue(issue.number, title=f"A{issue.title[:100]}")
    assert exchanged(ada) == [("in", "1 held text")]
    assert ticket(ada, "long").name == name


def test_redacted_text_travels_in_neither_direction(site):
    ada, number = site.clone(), site.open_issue("Leak", "The word is swordfish")
    exchanged(ada)
    api = ada.api()
    api.redact(api.comment("leak", "Unsent secret").id)
    assert f"/issues/{number}" in ada.slop("redact", "--text", "swordfish").err
    site.edit_issue(number, body="The word is swordfish, still")
    assert_at_rest(site, ada)
    assert site.front.writes == []
    assert "swordfish" not in ada.git("grep", "-h", "word", "refs/slop/main")


def test_a_credential_from_the_forge_is_masked(site):
    ada, token = site.clone(), "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    site.comment(site.open_issue("Leak", token), token, user="ruth")
    exchanged(ada)
    assert token not in ada.git("grep", "-h", "", "refs/slop/main")
    assert ticket(ada, "leak").held[0].text.startswith("[masked ")


def test_the_scopes_label_stays_here(site):
    ada = site.clone()
    ada.git("config", "slop.scope", "shop")
    site.open_issue("Theirs")
    assert exchanged(ada) == [("in", "new ticket")]
    assert (ticket(ada, "theirs").labels, site.front.writes) == (["shop"], [])


def test_undo_closes_no_issue(site):
    ada, number = site.clone(), site.open_issue("Theirs")
    ada.api().new("Mine")
    exchanged(ada)
    with pytest.raises(Refused, match="has an issue on the forge"):
        ada.api().undo(ada.tip())
    assert [row.name for row in ada.api().undo().tickets] == ["Mine"]
    assert exchanged(ada) == []
    assert site.issue(number).state == "open"
