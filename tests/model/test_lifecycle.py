"""The state machine, against a table written from the documentation and not from the code."""

import random

import pytest

from gitslop.errors import Refused

NO = None
COMMANDS = ("draft", "undraft", "start", "takeover", "stop", "review", "done", "drop", "reopen")
TABLE = {
    "draft": ("draft", "open", NO, NO, NO, NO, NO, "dropped", NO),
    "open": ("draft", "open", "in_progress", "in_progress", NO, NO, "done", "dropped", NO),
    "in_progress": (NO, NO, NO, "in_progress", "open", "review", "done", "dropped", NO),
    "review": (NO, NO, "in_progress", "in_progress", NO, NO, "done", "dropped", NO),
    "done": (NO, NO, NO, NO, NO, NO, NO, NO, "open"),
    "dropped": (NO, NO, NO, NO, NO, NO, NO, NO, "open"),
}


def perform(tracker, command, ticket):
    if command == "takeover":
        return tracker.start(ticket, takeover=True)
    if command == "drop":
        return tracker.drop(ticket, reason="Not needed")
    return getattr(tracker, command)(ticket)


@pytest.mark.parametrize("seed", [1, 2])
def test_random_commands_follow_the_table(solo, seed):
    chance, tracker = random.Random(seed), solo.api(warn=lambda _: None)
    untried = {(state, command) for state in TABLE for command in COMMANDS}
    ticket, state, sessions = solo.new("Walk"), "open", set()
    for _ in range(2000):
        if not untried:
            break
        fresh = [command for command in COMMANDS if (state, command) in untried]
        command = chance.choice(fresh or COMMANDS)
        untried.discard((state, command))
        expected, before = TABLE[state][COMMANDS.index(command)], tracker.store.tips()
        if expected is NO:
            with pytest.raises(Refused):
                perform(tracker, command, ticket)
            assert tracker.store.tips() == before
            continue
        perform(tracker, command, ticket)
        state, shown = expected, tracker.show(ticket).ticket
        assert (shown.state, shown.conflicts) == (state, [])
        assert (shown.active_session is not None) == (state in ("in_progress", "review"))
        if command in ("start", "takeover"):
            assert shown.active_session.id not in sessions
            sessions.add(shown.active_session.id)
    assert not untried
