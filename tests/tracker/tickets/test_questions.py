from gitslop.errors import Ambiguous, BadInput, NotFound, Refused
from gitslop.tracker import operation
from gitslop.tracker.tickets import questions


def test_a_question_holds_the_ticket_until_one_answer(ada, grace, refuses):
    ada.new("Task")
    asked = questions.ask(ada.api(), "task", "Which?", options=["A", "B"]).question
    assert ada.ready() == []
    decision = questions.answer(grace.api(), asked.id, "but later", option=2, why="Cheap")
    answer = decision.question.answer
    assert (answer.option, answer.why, answer.by.name) == (2, "Cheap", "Grace")
    assert "Grace has already answered" in ada.slop("answer", asked.id, "A", code=6).err
    assert ada.ready() == ["task"]
    assert ada.json("questions")["groups"] == []
    assert "B: but later\n      Why: Cheap" in ada.slop("questions", "--all").out


def test_bad_questions_and_answers_are_refused(solo, refuses):
    api, id = solo.api(), solo.new("Task")

    @operation.writes
    def ask_twins(writer):
        for twin in ("e-aaaa00000001", "e-aaaa00000002"):
            writer.record(id, "question.asked", {"question": {"text": "?"}}, id=twin)

    ask_twins(api)
    for error, words, call in (
        (BadInput, "question is empty", lambda: questions.ask(api, id, " ")),
        (BadInput, "should be a list", lambda: questions.ask(api, id, "?", options="AB")),
        (Ambiguous, "e-aaaa00000002", lambda: questions.answer(api, "e-aaaa", "Yes")),
        (NotFound, "no question", lambda: questions.answer(api, "e-a", "Yes")),
        (BadInput, "--option", lambda: questions.answer(api, "e-aaaa00000001")),
        (BadInput, "no option 0", lambda: questions.answer(api, "e-aaaa00000001", option=0)),
    ):
        with refuses(solo, error, words):
            call()
    api.drop(id, reason="No")
    assert questions.questions(api).total == 0
    with refuses(solo, Refused, "reopen"):
        questions.ask(api, id, "Why?")


def test_questions_take_the_filters(solo):
    api = solo.api()
    for name in ("Front", "Back"):
        api.new(name, labels=[name.lower()])
        api.ask(name.lower(), f"{name}?")
    found = solo.json("questions", "--label", "back")
    assert [group["questions"][0]["text"] for group in found["groups"]] == ["Back?"]
    assert found["total"] == 1
    assert api.questions(all=True, ticket="front", labels=["back"]).total == 0


def test_questions_are_paged_and_say_how_old_the_fetch_is(ada):
    for name in ("One", "Two", "Three"):
        questions.ask(ada.api(offline=True), ada.new(name), f"{name}?")
    page = ada.slop("questions", "--limit", "1", "--offset", "1")
    assert "Two?" in page.out and "One?" not in page.out
    assert "Last fetched" in page.out and "of 3" in page.err
    (group,) = ada.json("questions", "--ticket", "three")["groups"]
    assert group["questions"][0]["text"] == "Three?"


def test_a_ticket_stands_for_its_one_open_question(solo, refuses):
    solo.new("Login")
    api = solo.api()
    first, second = (api.ask("login", text).question.id for text in ("One?", "Two?"))
    with refuses(solo, Ambiguous, rf"{first}  One\?\n  {second}  Two"):
        api.answer("login", "Yes")
    api.answer(first, "Yes")
    assert api.answer("login", "No").question.id == second
    with refuses(solo, NotFound, "has no open question"):
        api.answer("login", "Maybe")
