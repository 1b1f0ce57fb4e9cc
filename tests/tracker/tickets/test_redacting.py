"""`redact` leaves no copy of the text, and no clone stuck."""

from unittest import mock

import pytest

from gitslop.store.tree import layout, rewriting
from gitslop.tracker.core import perform
from gitslop.tracker.tickets import memory, questions, redacting
from tests.support.syncing import (
    REF,
    converge,
    edit_tree,
    folded,
    history,
    log_text,
    script,
    shared,
)

SECRET = "hunter2hunter2"


def protect(remote):
    """Refuse any push with the secret in a new object, as a host's push protection does."""
    script(
        remote.path / "hooks/pre-receive",
        f"""read old new ref
        git rev-list --objects $new --not --all | cut -c-40 | git cat-file --batch |
        grep -aq {SECRET} && {{ echo A secret was found; exit 1; }}; exit 0""",
    )


def leak(clone, ticket):
    clone.api().update(ticket, progress=f"The key is {SECRET}")
    return folded(clone, ticket).events[-1]["id"]


def traces(clone):
    """Where the secret still shows, short of history."""
    files = (path for path in clone.path.glob(".git/slop/**/*") if path.is_file())
    places = {path.name: path.read_bytes() for path in files}
    places["reflog"] = (clone.path / ".git/logs" / REF).read_bytes()
    places["tree"] = clone.git("grep", SECRET, REF, code=None).encode()
    for arguments in (["export"], ["events", "--json"], ["search", "key", "--json"]):
        places[arguments[0]] = clone.slop(*arguments).out.encode()
    return [place for place, data in places.items() if SECRET.encode() in data]


def test_a_secret_that_the_host_refuses_stops_blocking_the_clone(remote, ada, grace):
    ticket = shared(ada, grace)
    protect(remote)
    event = leak(ada, ticket)
    ada.api().update(ticket, progress="Later work")
    grace.api().update(ticket, progress="Meanwhile")
    grace.api().sync()
    assert "A secret was found" in ada.slop("sync", code=8).err
    subjects = ada.git("log", "--format=%an %at %s", REF).splitlines()

    done = ada.slop("redact", event[:8], "--json")
    assert (done.json["event"], done.json["was_published"], done.err) == (event, False, "")
    assert remote.tip() == ada.tip()
    assert SECRET not in history(remote)
    assert sorted(ada.git("log", "--format=%an %at %s", f"{REF}~").splitlines()) == sorted(subjects)
    notes = {each["note"] for each in folded(ada, ticket).notes()}
    assert notes == {"[redacted]", "Later work", "Meanwhile"}


def test_a_stale_clone_drops_the_text_and_does_not_bring_it_back(remote, ada, grace):
    ticket = ada.new("Job")
    event = leak(ada, ticket)
    converge(ada, grace)
    protect(remote)
    grace.api().update(ticket, progress="Written beside the secret")
    grace.slop("search", "key")
    assert "tree" in traces(grace)

    assert "must still be changed" in ada.slop("redact", event).out
    grace.slop("sync")
    converge(grace, ada)
    assert traces(ada) == traces(grace) == []
    assert "Written beside the secret" in log_text(remote, ticket)


def test_a_redacted_name_leaves_no_slug_summary_subject_or_cache(ada, grace):
    blocker = ada.new("Blocker")
    grace.new(f"Key {SECRET}")
    grace.api().sync()
    ada.git("config", "remote.origin.slop", "false")
    fields = {"labels": [SECRET], "meta": {SECRET: SECRET}, "owner": SECRET, "details": SECRET}
    ticket = ada.new(f"Key {SECRET}", priority=0, blocked_by=[blocker], **fields)
    ada.api().update(ticket, slug=f"key-{SECRET}-2")
    ada.api().update(ticket, progress="Harmless")
    ada.slop("search", "key")

    done = ada.json("redact", folded(ada, ticket).events[0]["id"])
    assert len(done["redacted"]) == 2
    assert traces(ada) == []
    assert SECRET not in history(ada)
    shown = ada.show(ticket)
    assert (shown["name"], shown["priority"], shown["blocked_by"]) == ("[redacted]", 0, [blocker])
    assert ada.api().update(ticket, name="Key", slug="key").slug == "key"
    assert ada.show(ticket)["conflicts"] == []


def test_every_kind_of_text_goes_and_the_ticket_keeps_its_course(solo):
    tracker = solo.api()
    ticket = tracker.new("Job", summary="Old summary", meta={"key": "old"}).id
    tracker.update(ticket, summary=SECRET, meta={"key": SECRET}, acceptance=[SECRET], next=SECRET)
    tracker.start(ticket, harness=SECRET)
    tracker.plan(ticket, [SECRET, "Second"], check=[2])
    memory.scratch(tracker, ticket, SECRET)
    asked = questions.ask(tracker, ticket, SECRET, options=[SECRET, "Other"]).question.id
    questions.answer(tracker, asked, option=1, why="Safer")
    assert len(redacting.redact(tracker, asked).redacted) == 2
    tracker.review(ticket, mr=f"https://forge.example/{SECRET}")
    tracker.done(ticket, note=SECRET, outcome=SECRET)
    memory.remember(tracker, SECRET, SECRET)

    events = [*folded(solo, ticket).events, *folded(solo, "project").events]
    for event in (each["id"] for each in events if SECRET in str(each)):
        redacting.redact(tracker, event)
    assert traces(solo) == []
    assert SECRET not in history(solo)
    shown = solo.json("show", ticket)
    assert (shown["ticket"]["state"], shown["awaiting_input"]["open"]) == ("done", False)
    assert shown["ticket"]["spec"]["summary"] == "[redacted]"
    assert (shown["ticket"]["spec"]["meta"], shown["ticket"]["conflicts"]) == ({}, [])
    assert [step["checked"] for step in shown["ticket"]["plan"]["steps"]] == [False, True]
    solo.slop("context", ticket)
    solo.slop("doctor")


def test_other_events_with_the_same_text_are_pointed_out(solo):
    ticket = solo.new("Job")
    first, second = leak(solo, ticket), leak(solo, ticket)

    assert second in solo.slop("redact", first).err
    assert solo.slop("redact", second).err == ""
    tip = solo.tip()
    solo.slop("redact", second)
    assert solo.tip() == tip


def test_a_label_or_key_goes_with_the_last_event_that_holds_it(ada, grace):
    ticket = ada.new("Job")
    ada.api().update(ticket, labels=[f"+{SECRET}"], meta={SECRET: 1})
    ada.api().update(ticket, labels=[f"-{SECRET}"], meta={SECRET: 2})
    ada.api().update(ticket, labels=[f"+{SECRET}"])
    *earlier, last = (each["id"] for each in folded(ada, ticket).events if SECRET in str(each))
    for event in reversed(earlier):
        assert "a label or key" in ada.slop("redact", event).err
    converge(ada, grace)
    grace.api().update(ticket, progress="Written beside the stubs")

    assert ada.slop("redact", last).err == ""
    converge(grace, ada)
    assert traces(ada) == traces(grace) == []


def test_a_damaged_copy_that_holds_the_text_is_emptied(remote, ada):
    ticket = ada.new("Job")
    event = leak(ada, ticket)
    ada.api().sync()
    edit_tree(remote, {layout.log_path(ticket): log_text(remote, ticket) + "<<<<"})
    ada.api().sync()

    ada.slop("redact", event)
    assert traces(ada) == []


@pytest.mark.parametrize("event", ["e-", "e-uuuuuu", "job"])
def test_an_unknown_event_is_not_found(solo, event):
    solo.new("Job")

    assert "git slop events" in solo.slop("redact", event, code=4).err


def test_an_event_without_text_and_an_ambiguous_prefix_are_refused(solo):
    tracker = solo.api()
    ticket = tracker.new("Job").id
    for id in ("e-twin1", "e-twin2"):
        change = {"set": {"priority": 0}}
        perform.write(tracker, lambda w, id=id, c=change: w.record(ticket, "test.set", c, id=id))

    assert "e-twin2" in solo.slop("redact", "e-twin", code=5).err
    assert "no text" in solo.slop("redact", "e-twin1", code=2).err


@pytest.mark.parametrize("secret", [SECRET, "swordfish", "a1-b2-c3"])
def test_nothing_is_published_until_the_last_copy_is_gone(remote, ada, secret):
    tracker, one, other = ada.api(), ada.new("One"), ada.new("Other")
    tracker.sync()
    published = remote.tip()
    tracker.update(one, progress=f"Use {secret}.")
    tracker.update(other, details=f"pw={secret} is it")
    tracker.update(one, progress="Unrelated")
    first, unrelated = (each["id"] for each in folded(ada, one).events[1:])
    copy = folded(ada, other).events[-1]["id"]

    for event in (first, first, unrelated):
        done = ada.slop("redact", event, "--json")
        assert (done.json["held_for"], remote.tip()) == ([copy], published)
        assert "nothing is published yet" in done.err and secret not in done.err
    ada.slop("redact", copy)
    assert remote.tip() == ada.tip() and secret not in history(remote)


def test_only_sync_publishes_a_possible_copy(world, remote):
    ada = world.clone(remote, "ada", hooks=True)
    tracker, one, other = ada.api(), ada.new("One"), ada.new("Other")
    tracker.sync()
    published = remote.tip()
    tracker.update(one, progress="Use hunter2xyz")
    tracker.update(other, progress="It is hunter2xyz")
    copy = folded(ada, other).events[-1]["id"]
    tracker.redact(folded(ada, one).events[-1]["id"])

    assert copy in ada.slop("start", one, code=8).err
    assert copy in ada.slop("drop", one, "--reason", "No").err
    assert copy in ada.run("git", "push", "origin", "HEAD:refs/heads/work").err
    assert remote.tip() == published
    ada.slop("sync")
    ada.slop("start", other)
    assert remote.tip() == ada.tip()


def test_several_events_go_at_once_or_not_at_all(remote, ada):
    events = [leak(ada, ada.new(name)) for name in ("One", "Other")]
    tip = ada.tip()
    assert SECRET not in ada.slop("redact", *events, SECRET, code=4).err
    assert ada.tip() == tip

    assert ada.json("redact", *events)["redacted"] == events
    assert remote.tip() == ada.tip() and SECRET not in history(remote)


def test_publication_is_reported_of_a_copy_and_after_a_second_redact(ada):
    ticket = ada.new("Job")
    published = leak(ada, ticket)
    ada.api().sync()
    other = ada.new("Other", details=f"Sign in with {SECRET}, please")

    done = ada.api().redact(folded(ada, other).events[0]["id"])
    assert (done.was_published, done.still_in) == (True, [published])
    assert [ada.api().redact(published).was_published for _ in range(2)] == [True, True]
    unpublished = leak(ada, ticket)
    assert ada.api().redact(unpublished).was_published


def test_an_event_that_was_published_only_as_a_stub_counts_as_unpublished(ada):
    event = leak(ada, ada.new("Job"))

    for _ in range(2):
        done = ada.api().redact(event)
        assert (done.was_published, done.checked) == (False, True)


def test_without_the_remote_nothing_is_claimed_about_it(remote, ada):
    event = leak(ada, ada.new("Job"))

    assert "can't tell" in ada.slop("redact", event, "--offline").out
    remote.path.rename(remote.path.with_name("gone"))
    assert "can't tell" in ada.slop("redact", event).out


def test_a_failure_halfway_leaves_no_stub_on_top_of_the_text(ada):
    event = leak(ada, ada.new("Job"))
    tip = ada.tip()
    failing = mock.patch.object(rewriting, "without_text", side_effect=KeyboardInterrupt)
    with failing, pytest.raises(KeyboardInterrupt):
        ada.api().redact(event)

    assert ada.tip() == tip
