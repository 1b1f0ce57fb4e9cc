import base64
import gzip
import io
import subprocess
import zipfile

import pytest

from gitslop.errors import BadInput, NotFound
from gitslop.model import attachments
from tests.support.world import sync_all

PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
TOKEN = "ghp_" + "aB3dE5gH7jK9" * 3


def history(clone):
    """The content of every object that a push of the tracker would send."""
    listed = clone.git("rev-list", "--objects", "--no-object-names", "refs/slop/main").encode()
    command = ["git", "cat-file", "--batch"]
    return subprocess.run(command, cwd=clone.path, input=listed, capture_output=True).stdout


def test_a_file_reaches_other_clones_and_an_export_byte_for_byte(ada, grace, solo):
    ada.new("bug")
    (ada.path / "my shot.png").write_bytes(PICTURE)
    assert "Attached my_shot.png (264 bytes)" in ada.slop("attach", "bug", "my shot.png").out
    sync_all(ada, grace)
    assert "my_shot.png  264 bytes, Ada" in grace.slop("show", "bug").out
    assert "--get my_shot.png" in grace.api().context("bug").text
    assert grace.spawn("attach", "bug", "--get", "my shot.png").communicate()[0] == PICTURE
    solo.slop("import", "-", input=grace.slop("export").out)
    encoded = solo.json("attach", "bug", "--get", "my_shot.png")["content"]
    assert base64.urlsafe_b64decode(encoded) == PICTURE


def test_a_name_means_the_newest_file_and_an_id_any(solo):
    tracker = solo.api()
    tracker.new("bug")
    made = [tracker.attach("bug", text, name="log").attachment.id for text in (b"1", b"2", b"2")]
    assert [each.id for each in tracker.show("bug").ticket.attachments] == made[:2]
    assert [tracker.attachment("bug", name).content for name in ("log", made[0])] == [b"2", b"1"]
    with pytest.raises(NotFound, match="it has log"):
        tracker.attachment("bug", "other")


def test_names_are_made_safe():
    given = ["../../.git/config", "C:\\logs\\a.txt", "..", "-rf", 'a\r\n"$(b)".txt', "é\u202e.png"]
    safe = ["config", "a.txt", "file", "rf", "a_b_.txt", "é_.png"]
    assert list(map(attachments.safe_name, given)) == safe


def test_too_much_nothing_and_credentials_are_refused(solo, refuses):
    tracker = solo.api()
    tracker.new("bug")
    log = f"token={TOKEN}\n"
    forms = (log.encode(), log.encode("utf-16"), log.encode("utf-16-le"), PICTURE + log.encode())
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("shot.png", PICTURE)
        archive.writestr("network.log", log * 9)
    assert tracker.attach("bug", zipped.getvalue()[:60], name="cut.zip").attachment.size == 60
    packed = gzip.compress(log.encode()), zipped.getvalue()
    cases = [(each, "GitHub token") for each in (*forms, *packed)]
    for content, words in (*cases, (b"", "empty"), (bytes(attachments.LARGEST + 1), "5 MiB")):
        with refuses(solo, BadInput, words):
            tracker.attach("bug", content, name="log")
    assert tracker.attach("bug", b"x" * attachments.LARGEST, name="log").attachment.size == 5 << 20
    solo.api(allow_secret=True).attach("bug", log.encode("utf-16"), name="log")
    (solo.path / "export.jsonl").write_text("\n".join(tracker.export()))
    with pytest.raises(BadInput, match="can't be masked"):
        tracker.import_(solo.path / "export.jsonl")


@pytest.mark.parametrize("by", ["event", "text"])
def test_redact_takes_a_file_out_of_unpublished_history(ada, grace, by):
    tracker = ada.api()
    tracker.new("bug")
    event = tracker.attach("bug", b"the hunter2 password", name="secret.log").attachment.id
    tracker.attach("bug", PICTURE, name="shot.png")
    tracker.update("bug", priority=0)
    result = tracker.redact(event) if by == "event" else tracker.redact(text="Hunter2")
    assert (result.redacted, result.was_published, result.still_in) == ([event], False, [])
    grace.api().sync()
    for clone in (ada, grace):
        assert b"hunter2" not in history(clone)
        assert [each.name for each in clone.api().show("bug").ticket.attachments] == ["shot.png"]
        assert clone.api().attachment("bug", "shot.png").content == PICTURE


def test_a_published_file_goes_from_other_clones_and_from_trackers_that_import(ada, grace, solo):
    def exported(clone):
        return "\n".join(clone.api().export())

    ada.new("bug")
    secret = "the hunter2 password".encode("utf-16")
    ada.api().attach("bug", secret, name="log")
    sync_all(ada, grace)
    before = exported(ada)
    grace.api().update("bug", priority=0)
    assert ada.api().redact(text="hunter2").was_published
    grace.api().sync()
    for text in (before, exported(ada), before):
        (solo.path / "export.jsonl").write_text(text)
        solo.api().import_(solo.path / "export.jsonl")
    assert base64.b64encode(secret).decode() in before
    for clone in (grace, solo):
        assert base64.b64encode(secret).decode() not in exported(clone)


def test_an_unpublished_copy_of_a_redacted_file_holds_publishing_back(ada):
    made = [ada.api().attach(ada.new(name), PICTURE, name=name).attachment.id for name in "ab"]
    assert ada.api().redact(made[0]).held_for == made[1:]


def test_show_cuts_a_long_note_and_says_how_to_read_it(solo):
    solo.api().update(solo.new("bug"), progress="line\n" * 1000 + "the end")
    cut = solo.slop("show", "bug").out
    assert (cut.count("line"), "the end" in cut) == (40, False)
    assert "the end" in solo.slop(*cut.split("`git slop ")[-1].partition("`")[0].split()).out
    assert solo.show("bug")["latest_note"].endswith("the end")
