import json
import signal

import pytest

from gitslop.errors import BadInput, Refused
from tests.support.world import finished


def test_each_item_is_told_once_across_restarts(ada, grace):
    grace.new("Login")
    grace.api().ask("login", "First?")
    watching = ada.api().watch(fetch_every=0.01)
    assert next(watching).text == "Grace asks: First?"
    with pytest.raises(Refused, match="already runs"):
        next(ada.api().watch())
    grace.api().ask("login", "Second?")
    assert next(watching).text == "Grace asks: Second?"
    watching.close()  # Before the second was dealt with.

    grace.api().start("login")
    grace.api().review("login")
    watching = ada.api().watch(fetch_every=0.01)
    assert next(watching).text == "Grace asks: Second?"
    assert next(watching).kind == "review"
    ada.api().approve("login", changes="More")
    grace.api().start("login")
    grace.api().review("login")
    assert next(watching).kind == "review"


def test_what_is_nobodys_is_told_to_all_who_watch_their_own(solo):
    solo.new("Owned", owner="Grace")
    solo.new("Free")
    agent = solo.api(actor="agent:coder")
    agent.ask("owned", "For its owner")
    agent.ask("free", "For Grace", to="Grace")
    agent.ask("free", "For anyone")
    agent.ask("owned", "For Ada", to="Ada")
    watching = solo.api().watch(mine=True, fetch_every=0.01)
    assert [next(watching).detail.text for _ in range(2)] == ["For anyone", "For Ada"]
    solo.new("Work")
    agent.start("work")
    agent.review("work")
    assert next(watching).kind == "review"


def test_a_notifier_gets_data_and_loses_nothing_when_it_fails(solo, tmp_path):
    solo.new("Login")
    text = f"$(touch {tmp_path}/ran) '\"; `id`"
    for question in (text, "Plain?"):
        solo.api().ask("login", question)
    out, mended, warnings = tmp_path / "out", tmp_path / "mended", []
    # It fails on the first question, until it is mended.
    command = f'read -r x; case "$x" in *touch*) test -e {mended} || exit 3;; esac; '
    command += f'printf "%s\\n" "$x" >> {out}'
    watching = solo.api(warn=warnings.append).watch(exec=command, fetch_every=0.01)
    assert next(watching).detail.text == "Plain?"
    assert "exited with 3" in warnings[0]
    mended.touch()
    assert next(watching).detail.text == text
    watching.close()

    solo.api().ask("login", "Later?")
    next(solo.api().watch(exec=f"cat >> {out}"))
    told = [json.loads(line)["detail"]["text"] for line in out.read_text().splitlines()]
    assert (told, (tmp_path / "ran").exists()) == (["Plain?", text, "Later?"], False)
    with pytest.raises(BadInput, match="empty"):
        next(solo.api().watch(exec=" "))


def test_the_command_prints_a_line_for_each_of_mine_until_interrupted(solo):
    handle = solo.api().new("Login").handle
    solo.api().ask("login", "Not hers", to="Grace")
    id = solo.api().ask("login", "Two\nlines\x1b[2J", to="Ada").question.id
    watcher = solo.spawn("watch", "--mine")
    try:
        assert watcher.stdout.readline().decode() == (
            f"{handle}  question  Login: Ada asks Ada: Two lines\\x1b[2J  "
            f"(git slop answer {id} TEXT)\n"
        )
    finally:
        watcher.send_signal(signal.SIGINT)
    assert finished(watcher, 130).err == ""
