"""A word that could belong to an option is never taken for a ticket, a step or an answer."""

import shlex

import pytest


@pytest.fixture
def job(solo):
    solo.new("Job", labels=["x"])
    solo.new("Docs", labels=["y"])
    solo.api().plan("job", ["read", "write", "test"])
    return solo


def ticks(job, line):
    steps = job.json("plan", *shlex.split(line))["plan"]["steps"]
    assert [step["text"] for step in steps] == ["read", "write", "test"]
    return [number for number, step in enumerate(steps, 1) if step["checked"]]


def test_several_steps_are_ticked_at_once(job):
    assert ticks(job, "job --check 1 2") == [1, 2]
    assert ticks(job, "job --uncheck 1,2 --check=3") == [3]
    assert ticks(job, "--check 1, 2 job") == [1, 2, 3]
    assert ticks(job, "job --uncheck=1 3") == [2]


def test_what_can_be_read_in_two_ways_is_refused(job):
    question = job.api().ask("job", "Which?", options=["a", "b"]).question.id
    tip = job.tip()
    for line, words in (
        ("update job --label z docs", "Repeat --label"),
        ("update job --label=z --json docs", "Repeat --label"),
        ("update job --clear-parent docs", "takes no value"),
        ("update job --priority 1 2", "takes one value"),
        ("done job --note fixed docs", "quote"),
        ("drop --reason see the docs job", "no ticket is called 'the'"),
        ("done --note fixed docs job", "goes on from `--note fixed`"),
        ("list --json number,title", "no list of fields"),
        ("new Thing -d -p 1", "needs a value"),
        ("drop job - --reason no", "either"),
        ("plan job --check 1 and 2", "'and'"),
        ("plan job --check 1-2", "valid integer"),
        ("plan job --diff two", "takes no value"),
        ("plan job check 2", "--check 2"),
        ("scratch job --as Ada Lovelace", "'Lovelace'"),
        ("ask job --option yes no", "Repeat --option"),
        ("new Thing --label a b", "Repeat --label"),
        (f"answer {question} --option 1 2", "takes one value"),
        (f"answer {question} --option 1 --why too slow", "'slow'"),
        ("list --state open review", "Repeat --state"),
        ("list --label x y", "is a label too"),
        ("update job --progress one --progress two", "given twice"),
        ("new Thing --summary --draft", "--summary=--draft"),
        ("drop job --reason --json", "needs a value"),
    ):
        assert words in job.slop(*shlex.split(line), code=2).err, line
    assert job.tip() == tip


def test_options_and_arguments_still_mix_where_that_is_clear(job):
    for line in (
        *("--label z job docs", "job --priority 1 docs", "job --owner Lin -- docs"),
        *("--progress=fixed docs job", "--progress fixed -- docs job", "job docs --label -a"),
    ):
        assert job.slop("update", "--json", *line.split()).json["succeeded"] == 2
    assert job.json("new", "--label", "a", "Thing", "--summary=--draft")["state"] == "open"
    assert job.json("list", "--label", "x", "jo")["total"] == 1
    asked = job.json("ask", "job", "--option", "a", "--option", "b", "Which?")["question"]
    answered = job.json("answer", asked["id"], "--option", "2", "later")["question"]["answer"]
    assert (answered["option"], answered["text"]) == (2, "later")
    steps = job.json("plan", "job", "--check", "1", "Read it", "Write it")["plan"]["steps"]
    assert [tuple(step.values()) for step in steps] == [("Read it", True), ("Write it", False)]
