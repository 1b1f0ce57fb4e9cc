from gitslop.tracker.views.needs import needs_a_person
from tests.support.looking import create, creation, hours_ago, record, slugs
from tests.support.world import sync_all


def listed(clone, actor=None, **options):
    found = needs_a_person(clone.api(actor=actor), **options)
    return [(need.kind, need.name.lower()) for need in found.needs]


def test_items_are_counted_and_not_tickets_and_keys_agree_between_clones(ada, grace):
    create(ada, one={})
    first = ada.api().ask("one", "Which?").question.id
    sync_all(ada, grace)
    for clone, word in ((ada, "This"), (grace, "That")):
        clone.api(offline=True).update("one", summary=word, details=word)
        clone.api(offline=True).ask("one", f"{word}?")
        clone.api(offline=True).answer(first, word)
    sync_all(ada, grace)
    found = needs_a_person(ada.api())
    assert {kind: n for kind, n in found.counts.items() if n} == {"question": 2, "conflict": 3}
    assert len({need.key for need in found.needs}) == 5
    assert needs_a_person(grace.api()) == found
    assert needs_a_person(ada.api(), limit=1).counts == found.counts
    assert "Needs you: 2 questions, 3 conflicts" in ada.slop("status").out
    # Whoever set a rival value is concerned, though the ticket is nobody's.
    assert listed(ada, "Grace", mine=True) == [("conflict", "one")] * 3
    assert listed(ada, "Kit", mine=True) == []

    assert "Undecided" in ada.api().context("one").text
    assert "Decided" not in ada.slop("questions", "--all").out


def test_work_that_waits_for_an_answer_is_not_stale(solo):
    long_ago = hours_ago(5)
    record(solo, [(name, creation(name, state="in_progress"), long_ago) for name in ("a", "b")])
    record(solo, [("a", {"question": {"text": "Which?"}}, hours_ago(4))])
    assert listed(solo) == [("stale", "b"), ("question", "a")]
    assert slugs(solo.api().status().stale) == ["b"]


def test_mine_is_what_names_me_or_names_nobody_on_my_tickets(solo):
    solo.new("Own", owner="Grace Hopper", due="2020-01-01")
    solo.new("Other", due="2020-01-02")
    api = solo.api()
    api.ask("own", "Anyone?")
    api.ask("own", "Ada?", to="me")
    api.ask("other", "Anyone else?")
    api.ask("other", "Grace?", to="@grace")
    api.answer(api.ask("other", "Answered?", to="human:Grace Hopper").question.id, "Yes")
    hers = solo.api(actor="Grace Hopper")

    def asked(groups):
        return [question.text for group in groups for question in group.questions]

    assert asked(hers.status(mine=True).awaiting_input) == ["Anyone?", "Grace?"]
    assert asked(hers.questions(mine=True).groups) == ["Anyone?", "Grace?"]
    assert asked(hers.questions(mine=True, all=True).groups) == ["Anyone?", "Grace?", "Answered?"]
    assert asked(api.questions(mine=True).groups) == ["Ada?"]
    assert slugs(hers.status(mine=True).overdue) == ["own"]
    assert slugs(api.status().overdue) == ["own", "other"]
    text = solo.slop("status", "--mine", "--as", "Grace Hopper").out
    assert "Needs you: 2 questions, 1 overdue ticket\n" in text
    assert "Ada to grace" in text
    assert "due 2020-01-01\n" in text


def test_a_failure_stands_until_the_work_moves_on_or_a_person_responds(solo):
    create(solo, job={})
    solo.commit()
    worker = solo.api(actor="agent:coder")
    worker.start("job")
    assert not worker.check("job", "false").passed  # Part of the work, while it is in progress.
    assert listed(solo) == []
    record(solo, [("job", {"failure": "the agent exited with code 1"})])
    (first,) = needs_a_person(solo.api()).needs
    assert (first.kind, first.text) == (
        "failure",
        "an attempt failed: the agent exited with code 1",
    )
    record(solo, [("job", {"failure": "the agent exited with code 1"})])
    (second,) = needs_a_person(solo.api()).needs
    assert second.key != first.key
    solo.api().comment("job", "Try the other library")
    assert listed(solo) == []

    solo.git("switch", "-c", "topic")
    solo.commit()
    worker.context("job")
    worker.review("job")
    solo.api().check("job", "false")
    assert listed(solo) == [("review", "job"), ("failure", "job")]
    assert "`false` failed with exit 1" in solo.slop("status").out
    solo.api().check("job", "true")
    assert listed(solo) == [("review", "job")]
