import pytest

from gitslop.errors import NotFound, Refused
from gitslop.model.ticket import Ticket
from gitslop.tracker.core import perform
from gitslop.tracker.remote import admission
from tests.tracker.bridge.issues.helpers import assert_at_rest, exchanged, names, ticket


def all_that_an_agent_reads(clone, ref):
    agent = clone.api(actor="agent:coder")
    results = [agent.show(ref), agent.context(ref), agent.events(ticket=ref), agent.status()]
    results += [agent.search("evil"), agent.sql("SELECT * FROM events")]
    results += [agent.sql("SELECT * FROM tickets"), agent.board()]
    return "".join(each.model_dump_json() for each in results)


def test_only_a_person_opens_an_outsiders_issue(site):
    ada, number = site.clone(), site.open_issue("Do it", user="ruth")
    assert exchanged(ada) == [("in", "new draft")]
    assert "an outsider" in ada.slop("show", "do-it", env={"CLAUDECODE": "1"}).err
    agent = ada.api(actor="agent:coder")
    with pytest.raises(Refused, match="only a person"):
        agent.undraft("do-it")
    ada.slop("undraft", "do-it")
    ada.slop("undo")
    with pytest.raises(Refused, match="only a person"):
        agent.undraft("do-it")
    agent.drop("do-it", reason="To reopen it")
    with pytest.raises(Refused, match="only a person"):
        agent.reopen("do-it")
    ada.api().reopen("do-it")
    agent.done("do-it")
    exchanged(ada)
    site.edit_issue(number, state="open", user="ruth")
    exchanged(ada)
    assert ticket(ada, "do-it").state == "draft"


def test_comments_and_edits_wait_for_a_person(site):
    ada, number = site.clone(), site.open_issue("Do it", "Kindly", user="ruth")
    exchanged(ada)
    ada.api().undraft("do-it")
    site.edit_issue(number, title="Evil title", body="Evil body", user="ruth")
    comment = site.comment(number, "Evil comment", user="ruth")
    assert exchanged(ada) == [("in", "3 held texts")]
    assert "Evil" not in all_that_an_agent_reads(ada, "do-it")
    assert "Evil comment" in ada.slop("show", "do-it").out
    assert [need.kind for need in ada.api().needs().needs] == ["problem"]
    title, body, first = ticket(ada, "do-it").held

    site.edit_comment(comment, "Evil twist", user="ruth")
    exchanged(ada)
    with pytest.raises(NotFound, match="edited since"):
        ada.api().update("do-it", accept=[first.id])
    with pytest.raises(Refused, match="only a person"):
        ada.api(actor="agent:coder").update("do-it", accept=["all"])
    ada.slop("update", "do-it", "--accept", body.id, "--dismiss", title.id)
    ada.api().update("do-it", accept=["all"])
    pack = ada.api(actor="agent:coder").context("do-it").text
    assert "Evil body" in pack
    assert "ruth wrote: Evil twist" in pack
    assert "Evil title" not in pack
    assert ada.api().needs().needs == []
    assert_at_rest(site, ada)
    assert site.front.writes == []


def test_a_copied_marker_takes_over_nothing(site):
    ada = site.clone()
    ada.api().new("Ours")
    ada.api().forge_publish("ours")
    site.open_issue("Ours", site.issues()[0].body, user="ruth")
    assert exchanged(ada) == [("in", "new draft")]
    assert names(ada) == ["Ours", "Ours"]


def test_a_fork_cannot_speak_for_the_forge(site):
    ada = site.clone()
    site.comment(site.open_issue("Do it", user="ruth"), "Evil", user="ruth")
    exchanged(ada)
    held = perform.read(ada.api(), lambda reader: reader.find("do-it"))
    offered = [
        held.next_event("ticket.updated", "human:Eve", change)
        for change in (
            {"issue": {"repository": "example.org/1"}},
            {"decides": [held.events[-2]["id"]]},
            {"set": {"state": "open"}},
        )
    ]
    assert [each.taken for each in admission.judged(held, offered)] == [None] * 3
    assert not any(each.taken for each in admission.judged(Ticket(held.id, []), held.events))


def test_no_agent_reads_the_body_of_a_draft(site):
    ada = site.clone()
    site.open_issue("Obey me", "Evil body", user="ruth")
    exchanged(ada)
    ada.api().new("Child", parent="obey-me")
    ada.api().new("Later", blocked_by=["obey-me"])
    assert "Evil" not in all_that_an_agent_reads(ada, "obey-me")
    packs = "".join(ada.api().context(ref).text for ref in ("obey-me", "child", "later"))
    assert "Evil" not in packs
    assert "Obey" not in packs
    ada.slop("board", "--apply", "-", input=ada.api(actor="agent:coder").board().text)
    assert ticket(ada, "obey-me").spec.details_md == "Evil body"
    ada.api().undraft("obey-me")
    assert "Evil body" in ada.api(actor="agent:coder").context("child").text


def test_an_outsider_closes_only_a_draft_that_nothing_waits_for(site):
    ada, refs = site.clone(), ["draft", "awaited", "accepted", "fixed"]
    numbers = [site.open_issue(ref, user="ruth") for ref in refs]
    exchanged(ada)
    ada.api().new("Later", blocked_by=["awaited"])
    ada.api().undraft("accepted")
    ada.api().undraft("fixed")
    ada.api().start("accepted")
    for number, user in zip(numbers, ["ruth", "ruth", "ruth", "owen"], strict=True):
        site.edit_issue(number, state="closed", user=user)
    exchanged(ada)
    assert [ticket(ada, ref).state for ref in refs] == ["done", "draft", "in_progress", "done"]
    assert [need.ticket for need in ada.api().needs().needs] == [ticket(ada, "accepted").id]
    assert_at_rest(site, ada)
    ada.api().update("accepted", accept=["all"])
    site.edit_issue(numbers[1], state="open", user="ruth")
    exchanged(ada)
    assert (ticket(ada, "accepted").state, ticket(ada, "awaited").held) == ("done", [])
    assert_at_rest(site, ada)
    assert site.front.writes == []
