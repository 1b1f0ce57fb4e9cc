"""Finding the file, untidy files and damaged ones."""

import io
import json
import os
import subprocess

import pytest

from gitslop.errors import BadInput
from gitslop.formats import normalize
from gitslop.model.text.limits import MIB
from gitslop.tracker.transfer import importing
from tests.support.sources import bead, counts, day, lines, shown, take, take_beads, warned, write
from tests.support.terminal import on_terminal

A, B, C = bead("a", title="Café ☕"), bead("b"), bead("c")
LIST = json.dumps([A, B, C], indent=2)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + lines(A, B, C).replace("\n", "\r\n\r\n  "),
        lines(A, B, C).replace("\n", "\r").rstrip(),
        lines(A) + "\ufeff" + lines(B, C),
        lines(A, B, C).replace('"open"', '" OPEN."').replace(day(1), "1 March 2025"),
        "\ufeff" + LIST.replace("\n", "\r\n"),
        json.dumps([A], ensure_ascii=False) + json.dumps([B, C]),
        "\n".join(json.dumps(record, indent=2) for record in (A, B, C)),
        LIST.replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["bom-crlf-blank", "cr", "joined", "spellings", "list", "pages", "pretty", "utf-16"],
)
def test_an_untidy_file_is_the_same_file(solo, content):
    take_beads(solo, A, B, C)
    tip = solo.tip()
    done = take(solo, write(solo.path / "other.txt", content))
    assert (counts(done), done.warnings, solo.tip()) == ((0, 0, 3), [], tip)


@pytest.mark.parametrize(
    "text",
    [
        *("2025-03-14T15:04:05Z", "2025-03-14 07:04:05 -0800 PST", "2025-03-14t15:04:05z"),
        *("2025/03/14 15:04:05", "14.03.2025 15:04:05", "3/14/2025 3:04:05 PM", 1741964645000),
        *("Fri, 14 Mar 2025 15:04:05 GMT", "March 14, 2025 15:04:05 UTC", "1741964645"),
    ],
)
def test_spellings_of_a_time(text):
    assert normalize.time(text) == "2025-03-14T15:04:05.000000Z"


@pytest.mark.parametrize(
    "content, place, cause",
    [
        (f"{lines(A)}=======\n{lines(C)}", 2, "merge conflict marker"),
        (f"{lines(A)}{lines(B)[:40]}\n{lines(C)}", 2, "cut short"),
        (lines(A, C) + lines(B)[:-2], 3, "cut short"),
        (lines(A, {"title": "No id"}, C), 2, "no id"),
        (lines(A, 7, C), 2, "JSON object"),
        (lines(A, B | {"created_at": "01/02/2025"}, C), 2, "two different days"),
        (lines(A, B | {"updated_at": "soon"}, C), 2, "in updated_at, 'soon' is not a time"),
        (lines(A, B | {"title": "x" * 501}, C), 2, "limit of 500"),
        (lines(A, B | {"description": "x" * 2**20 + "x"}, C), 2, "limit of 1 MiB"),
        (lines(A, B | {"description": "x" * 2**24}, C), 2, "limit of 16 MiB"),
        (lines(A, B | {"m": json.loads("[" * 40 + "]" * 40)}, C), 2, "deeper"),
        (f'{lines(A)}{{"m":{"[" * 9999}\n{lines(C)}', 2, "nested too deeply"),
        (lines(A, B, C).encode().replace(b"of b", b"\xe9"), 2, "not UTF-8"),
        (LIST.replace('    "id": "b"', '<<<<<<< HEAD\n    "id": "b"'), 12, "merge conflict marker"),
        (json.dumps([A, C, B])[:-30], 1, "cut short"),
        (json.dumps([A, C])[:-1], 1, "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_damage_is_refused_by_line_and_cause_and_can_be_skipped(solo, content, place, cause):
    path, tip = write(solo.path / "issues.jsonl", content), solo.tip()
    with pytest.raises(BadInput, match=f"issues.jsonl, line {place}: .*{cause}.*--skip-bad"):
        take(solo, path)
    assert solo.tip() == tip
    done = take(solo, path, skip_bad=True)
    assert (done.created, done.skipped) == (2, 1) and warned(done, f"line {place}", cause)


def test_of_repeated_ids_the_newest_wins_wherever_it_stands(solo):
    newest = bead("a", title="Newest", updated_at="2025-03-01T20:00:00-08:00")
    done = take_beads(solo, A, newest, bead("a", updated_at=day(2)))
    assert (done.created, shown(solo, "a").name) == (1, "Newest") and warned(done, "repeated", "a")


def test_a_record_without_a_title_is_named_by_its_id(solo):
    assert warned(take_beads(solo, bead("a", title=" ")), "without a title")
    assert shown(solo, "a").name == "a"


def test_half_a_character_is_replaced_and_reported(solo):
    done = take_beads(solo, bead("a", title="Cut \ud83d", description="Whole 😀"))
    assert (shown(solo, "a").name, shown(solo, "a").spec.details_md) == ("Cut \ufffd", "Whole 😀")
    assert warned(done, "U+FFFD")


def test_a_list_is_read_across_chunks(solo):
    records = [bead(f"n-{n}", description='é"' * 9000 * n, pinned=False) for n in range(9)]
    assert take(solo, write(solo.path / "list.json", records)).created == 9
    assert shown(solo, "n-8").spec.details_md == records[8]["description"]


@pytest.mark.parametrize(
    "files, path, message",
    [
        ({}, "nothing", "can't read"),
        ({}, ".", "found no tracker"),
        ({".beads/config.yaml": ""}, ".", "bd export --include-memories"),
        ({"a.json": '{"name": "x"}'}, "a.json", "none of these formats"),
        ({"a.json": LIST.encode("utf-16")[:-1]}, "a.json", "damaged UTF-16"),
        ({"README.md": "# Hello"}, "README.md", "none of these formats"),
        ({".beads/bd.jsonl": "", ".beads_mock/beads.json": ""}, ".", "choose one with --from"),
    ],
)
def test_what_is_no_source_is_explained(solo, files, path, message):
    for name, content in files.items():
        write(solo.path / name, content)
    assert message in solo.slop("import", path, code=2).err


def test_a_large_import_shows_progress_and_goes_into_packs(solo):
    chain = (bead(f"n-{n}", blocked_by=[f"n-{n - 1}"] * bool(n)) for n in range(2000))
    write(solo.path / "issues.jsonl", lines(*chain))
    screen = on_terminal(solo, "import", ".")
    assert "Importing" in screen and "2,000 created" in screen and "1 ready" in screen
    assert int(solo.git("count-objects").split()[0]) < 20
    solo.git("fsck", "--strict")
    assert shown(solo, "n-1999").blocked_by == [shown(solo, "n-1998").id]


def test_an_endless_stream_is_stopped(solo, monkeypatch):
    monkeypatch.setattr(importing, "_STREAM_BYTES", 2 * MIB)
    with subprocess.Popen(["yes", "{}"], stdout=subprocess.PIPE) as endless:
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(endless.stdout))
        for path in ("-", f"/dev/fd/{endless.stdout.fileno()}", "/dev/zero"):
            with pytest.raises(BadInput, match="limit of 2 MiB"):
                take(solo, path)


def test_a_pipe_within_a_folder_is_not_waited_for(solo):
    write(solo.path / "work/20250301-job/state.json", {"title": "Job"})
    os.mkfifo(solo.path / "work/20250301-job/task.md")
    with pytest.raises(BadInput, match=r"task\.md.*not a plain file"):
        take(solo, solo.path)
