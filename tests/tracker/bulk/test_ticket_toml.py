import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from gitslop.errors import BadInput
from gitslop.tracker.bulk import ticket_toml
from tests.support.terminal import on_terminal


def edit(clone, ref, script, code=0):
    """Run `edit` with a shell script as the editor."""
    (clone.path / "an editor").write_text(script)
    env = {"GIT_EDITOR": "sh 'an editor'", "NO_COLOR": "1"}
    return on_terminal(clone, "edit", ref, env=env, code=code)


def replacing(old, new):
    return f'sed \'s/{old}/{new}/\' "$1" > edited && mv edited "$1"\n'


def saved(clone, ref, *replacements, meanwhile=lambda: None):
    opened = ticket_toml.opened(clone.api(), ref)
    text = opened.text
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    meanwhile()
    ticket_toml.save(clone.api(), ref, text, opened.basis)
    return clone.api().show(opened.ticket.id).ticket


def test_a_change_that_arrives_while_the_editor_is_open_stands(solo):
    solo.new("Task", labels=["a"], details="Old text")
    teammate = "git slop update task --priority 0 --label b --as Grace\n"
    assert "Updated" in edit(solo, "task", teammate + replacing("Old text", "New text"))
    task = solo.api().show("task").ticket
    assert (task.priority, task.labels, task.spec.details_md) == (0, ["a", "b"], "New text")
    assert task.conflicts == []
    assert list((solo.path / ".git").glob("SLOP_EDIT*")) == []


def test_invalid_text_is_kept_for_another_try(solo):
    solo.new("Task", details="Old text")
    tip = solo.tip()
    typo = replacing("Old text", "Much typing") + replacing("priority = 2", "priority = = 1")
    assert "is kept" in edit(solo, "task", typo, code=2)
    assert solo.tip() == tip
    solo.api().update("task", name="Renamed meanwhile")
    edit(solo, "task", replacing("= =", "="))
    task = solo.api().show("task").ticket
    assert (task.priority, task.spec.details_md) == (1, "Much typing")
    assert task.name == "Renamed meanwhile"


def test_nothing_is_written_without_a_terminal_or_when_the_user_gives_up(solo):
    solo.new("Task")
    tip = solo.tip()
    assert "needs a terminal" in solo.slop("edit", "task", code=2).err
    assert "No change" in edit(solo, "task", ': > "$1"')
    assert "exited with 1" in edit(solo, "task", "exit 1", code=2)
    assert solo.tip() == tip


def test_two_changes_to_one_field_are_both_kept(solo):
    solo.new("Task", details="Old")
    task = saved(
        solo, "task", ("Old", "Mine"), meanwhile=lambda: solo.api().update("task", details="Theirs")
    )
    assert [(c.field, c.values) for c in task.conflicts] == [("details_md", ["Mine", "Theirs"])]


def test_every_kind_of_field_can_be_changed_or_cleared(solo):
    one, two = solo.new("One"), solo.new("Two")
    meta = {"keep": None, "drop": 1, "flag": 1}
    solo.new("Task", blocked_by=[one], owner="agent:bot", labels=["+-odd"], meta=meta, defer="2d")
    task = saved(
        solo,
        "task",
        ('["one"]', '["two"]'),
        ('owner = "agent:bot"\n', ""),
        ('["-odd"]', '["new"]'),
        ("acceptance = []", 'acceptance = ["Works"]'),
        ("drop = 1\nflag = 1", "flag = true"),
        ("defer = ", "defer = 2999-01-02 # "),
        meanwhile=lambda: solo.api().update(one, slug="renamed"),
    )
    assert (task.blocked_by, task.owner, task.labels) == ([two], None, ["new"])
    assert (task.spec.acceptance, task.defer_until[:10]) == (["Works"], "2999-01-02")
    assert task.spec.meta == {"keep": None, "flag": True} and task.spec.meta["flag"] is True


def test_wrong_fields_are_named(solo, refuses):
    solo.new("Task")
    for old, new, words in (
        ('name = "Task"', 'name = ""', "name is empty"),
        ("priority = 2", 'priority = "soon"', "the priority is"),
        ("labels = []", 'labels = "bug"', "labels should be"),
        ("priority = 2", 'state = "done"', "state can't be edited"),
    ):
        with refuses(solo, BadInput, words):
            saved(solo, "task", (old, new))


def test_any_text_is_shown_exactly_and_left_alone(solo):
    api, id = solo.api(), solo.new("Task")
    awkward = st.sampled_from(['"""', "'''", "\\", "\r\n", "\n", "\x1b", "\x7f", '"', " "])
    texts = st.lists(awkward | st.text(max_size=3), max_size=8).map("".join)

    @settings(max_examples=40)
    @given(texts)
    def check(text):
        api.update(id, details=text, acceptance=[text], meta={"k": {text: [text]}})
        opened = ticket_toml.opened(api, id)
        assert "\r" not in opened.text
        shown = tomllib.loads(opened.text)
        assert (shown["details"], shown["acceptance"]) == (text, [text])
        assert not ticket_toml.save(api, id, opened.text, opened.basis).changed

    check()
