import pytest

from gitslop.errors import NotFound

FILLER = "This is what we found when we looked into it, and what must not be done again. " * 9


def test_a_large_memory_comes_as_an_index_with_the_relevant_facts_in_full(solo):
    api = solo.api()
    id = solo.new("Migrate the invoices table", labels=["postgres"])
    facts = {f"topic-{n}": f"{FILLER} Only about subject{n}." for n in range(30)}
    facts["migrations"] = f"{FILLER} Postgres locks a table meanwhile."
    facts["history"] = f"{FILLER} See {api.show(id).ticket.handle}."
    facts["tests"] = "Run make test"
    for key, text in facts.items():
        api.remember(key, text)
    pack = api.context(id).text
    assert [key for key, text in facts.items() if text in pack] == [
        "migrations",
        "history",
        "tests",
    ]
    assert "30 of 33 left out" in pack and all(key in pack for key in facts)
    assert len(api.context(solo.new("Fix a typo")).text) < 700
    assert FILLER not in api.instructions().text and "topic-7" in api.instructions().text
    assert [each.text for each in api.memories("topic-7").memories] == [facts["topic-7"]]
    with pytest.raises(NotFound):
        api.memories("topic")
