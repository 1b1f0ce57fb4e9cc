"""Command lines from beads, gh, git-bug and git do what they do there, or say what to type."""

import re
import shlex

import pytest

from gitslop.cli import app
from gitslop.cli.command import names
from gitslop.cli.input import habits, words
from gitslop.errors import BadInput


def meaning(line):
    """The line as the parser gets it."""
    name, rest = app._split(shlex.split(line))
    parsed = words.checked(app.parser_of(name), rest).for_parser
    app.parser_of(name).make_context(name, list(parsed))
    return " ".join([name, *parsed]).replace(words.MASK, "")


MEANINGS = {
    "create Job -t bug -p1 -d Text": "new Job --type=bug --priority=1 --details=Text",
    "issue create -t Job -b Text -a @me": "new Job --details=Text --owner=@me",
    "create -t bug --title Job": "new Job --type=bug",
    "create --title=-x": "new -x",
    "bug new -t Job -m Text": "new Job --details=Text",
    "issue create -t Job -m v1": "new Job --blocks=v1",
    "add Job --deps a,b": "new Job --blocked-by=a --blocked-by=b",
    "create Job --deps discovered-from:a": "new Job --discovered-from=a",
    "create --summary --title -- --name": "new --summary=--title -- --name",
    "ls -s Closed -n 2 --all": "list --state=done --state=dropped --limit=2",
    "list -a -p high": "list --priority=1",
    "list -a lin": "list --owner=lin",
    "list --status=blocked": "list --blocked",
    "ls label:ui status:open": "list --label=ui --state=open",
    "--actor lin issue": "list --as=lin",
    "apply plan.toml -n": "apply plan.toml --dry-run",
    "log a -5": "events --limit=5 --ticket=a",
    "update a --status=In-Progress --json": "start a --json",
    "update a b -s closed --notes Text": "done a b --note=Text",
    "update a --progress --claim": "update a --progress=--claim",
    "update a --remove-label x,y --add-label z": "update a --label=-x,y --label=z",
    "edit a": "edit a",
    "issue edit a -t Name": "update a --name=Name",
    "dep add a b": "update a --blocked-by=b",
    "dep a --blocks b": "update a --blocks=b",
    "dep add a b -t parent-child": "update a --parent=b",
    "dep rm a b": "update a --blocked-by=-b",
    "label remove a x": "update a --label=-x",
    "note a -- -x": "update a --progress=-x --",
    "comment add Text": "comment add Text",
    "issue comment a --body Text": "comment a Text",
    "close a -r 'Duplicate rows are gone'": "done a --outcome=Duplicate rows are gone",
    "close a --reason 'Not planned'": "drop a --reason=Not planned",
    "close a -r wontfix -c 'Too slow'": "drop a --reason=wontfix: Too slow",
    "reopen a --reason Back": "reopen a --note=Back",
    "next": "ready --limit=1",
    "--no-daemon ls --long login --format json": "list login --json",
    "new Job --summary=--no-daemon": "new Job --summary=--no-daemon",
    "list --label-any ui --sort due --order DESC": "list --label=ui --sort=-due",
    "list --search 'login page'": "search login page",
    "search --json title": "search --json title",
    "list title --json": "list title --json",
    "update a -s in_progress -a @me": "start a",
    "update a --parent ''": "update a --clear-parent",
    "move a done": "done a",
    "supersede a --with b": "drop a --duplicate-of=b",
    "unblock a b": "update a --blocked-by=-b",
}
ADVICE = {
    "delete --force a b": "`git slop drop a b --reason TEXT`",
    "pull": "`git slop sync`",
    "push upstream": "`git slop sync`",
    "update a --claim -p 1": "`git slop start a`, and then `git slop update a -p 1`",
    "dep add a b --type tracks": "`git slop update REF --blocked-by=OTHER`",
    "create Job --deps blocks:a": "`git slop new Job --blocked-by a` or `--blocks a`",
    "edit a -m v1": "`git slop update a --progress v1` adds a note",
    "label add a b c": "`git slop update REF --label=+LABEL`",
    "issue list --json number": "`git slop list --json`",
    "close a -r wontfix docs": "it isn't clear what 'docs' means",
    "list --json number": "--json takes no list of fields",
    "issue list --search 'login is:open'": "filters are options",
    "list --label-any a,b": "for each",
    "create Job --silent": "`git slop new Job --json | jq -r .id`",
    "comments add a -f x.md": "`git slop comment a - < x.md`",
    "crate Job": "did you mean `create`",
}


def test_each_line_has_the_meaning_that_it_has_in_its_tool():
    assert {line: meaning(line) for line in MEANINGS} == MEANINGS


def test_a_line_without_a_sure_meaning_gets_the_command_to_type():
    for line, advice in ADVICE.items():
        with pytest.raises(BadInput, match=re.escape(advice)):
            meaning(line)


def test_the_table_names_only_commands_and_options_that_exist():
    options = {name: words.options_of(app.parser_of(name)) for name in names()}
    anywhere = {option for each in options.values() for option in each}
    assert {each for ours in habits.spellings().values() for each in ours} <= anywhere
    for form, text in habits.FORMS.items():
        for line in re.findall("`([a-z][^`]*)`", text) or [text] if text else ():
            verb = line.split()[0].replace("SAME", re.split("[| ]", form)[0])
            assert verb in (*options, *habits.verbs(), "VERB"), form
            for name in re.findall(r"--[a-z-]+", line) if verb in options.keys() - {"edit"} else ():
                assert words.option_for(name, options[verb]), form


def test_a_session_in_the_words_of_beads(solo):
    solo.slop("create", "First", "-l", "Bug,ui")
    solo.slop("create", "--title", "Second", "--assignee", "me")
    solo.slop("dep", "add", "second", "first")
    assert solo.ready() == ["first"]
    solo.slop("close", "first", "--reason", "Shipped")
    first, second = (each["result"] for each in solo.json("view", "first", "second")["results"])
    assert first == solo.json("show", "first")
    assert (first["ticket"]["resolution"], first["ticket"]["labels"]) == ("Shipped", ["Bug", "ui"])
    assert second["ticket"]["owner"] == {"name": "Ada", "kind": "human"}
    assert "Second" in solo.slop("show", "nothing", "second", code=4).out


def test_dates_and_states_in_the_words_of_other_tools(solo):
    solo.new("Late", due="2020-01-01")
    solo.new("Early", due="2999-01-01")
    assert [row["slug"] for row in solo.json("list", "--overdue")["tickets"]] == ["late"]
    assert solo.json("stale", "--days", "7")["total"] == 0
    assert "`git slop list --state open`" in solo.slop("list", "open").err


def test_help_keeps_them_on_a_page_of_their_own(world):
    assert "\n  create " not in world.at().slop("help").out
    assert "dep|deps|dependency add REF OTHER" in world.at().slop("help", "habits").out
    assert "git slop start" in world.at().slop("help", "claim").out
