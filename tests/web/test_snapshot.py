import re
import socket

import pytest

from gitslop.errors import BadInput, Unwritable
from gitslop.tracker.tickets import questions
from gitslop.web import access, snapshot
from tests.web.conftest import _Parser


def export(clone, folder, **filters):
    snapshot.write(clone.api(), str(folder), filters)
    return {each.name: each.read_text() for each in folder.iterdir()}


def parsed(text):
    parser = _Parser()
    parser.feed(text)
    return parser.open[0]


def test_it_holds_the_chosen_tickets_and_nothing_of_the_others(world, solo):
    api, token = solo.api(), access.token()
    solo.new("Zebra epic", details="Zebra plans")
    solo.new("Zebra blocker")
    api.drop(solo.new("Zebra finished"), reason="Zebra")
    links = {"parent": "zebra-epic", "relates_to": ["zebra-finished"], "labels": ["public"]}
    held = solo.new("Held", blocked_by=["zebra-blocker"], meta={"epic": "Zebra epic"}, **links)
    free = solo.new("Free", blocked_by=["zebra-finished"], **links)
    solo.new("Zebra child", parent="held", blocked_by=["free"])
    questions.ask(api, "zebra-blocker", "Zebra?")
    api.remember("zebra", "Zebra is the code name")
    said = f"See {solo.path}/a.py, /var/home/eve/b.py and zebra-blocker on {socket.gethostname()}"
    api.comment("free", f"{said} at http://127.0.0.1:4553/?token={token}")
    api.comment("free", "It is on slop/t-123456-zebra-blocker, and was on zebra-blocker-2")
    api.comment("free", "Okapi")
    api.redact(api.events(ticket="free").events[-1].id)

    files = export(solo, world.root / "site", labels=["public"])
    everything = "\n".join([*files, *files.values()]).lower()
    for private in ("zebra", "okapi", str(world.root), "/home/eve", token, "git-slop-"):
        assert private.lower() not in everything.replace(snapshot.MANIFEST, "")
    assert (
        "See (local path), (local path) and (another ticket) on (hidden)" in files[f"{free}.html"]
    )
    assert {name for name in files if name.startswith("t-")} == {f"{held}.html", f"{free}.html"}
    assert parsed(files["index.html"]).one("#ready").texts(".name") == ["Free"]
    assert "1 ticket outside this snapshot" in parsed(files[f"{held}.html"]).one("#relations").text


def test_every_link_leads_to_one_of_its_files_and_nothing_needs_a_server(world, solo):
    first = solo.api().new("First <form>", details='href="/tickets" <script>x</script>')
    solo.new("Second", blocked_by=["first-form"], details=f"After {first.handle}, not t-zzzzzz")
    solo.api().split("second", [f"Part {number}" for number in range(50)])
    questions.ask(solo.api(), "second", "Which way?", options=["Left"])
    for number in range(35):
        solo.api().comment("second", f"Comment {number}")
    solo.api().attach("second", b"The log", name="run.log")
    files = export(solo, world.root / "site")
    linked = {snapshot.MANIFEST}
    for name, text in files.items():
        assert not re.search("<(form|script|button|dialog|textarea)", text), name
        linked.update(re.findall(r' (?:href|src)="([^"#]+)', text))
    assert linked == set(files)
    assert len([name for name in files if name.startswith("t-")]) == 52
    assert "The log" not in "".join(files.values())
    spec = parsed(files[f"{first.id}.html"]).one("#spec")
    assert spec.text == 'href="/tickets" <script>x</script>'


def test_it_replaces_an_earlier_export_and_no_other_folder(world, solo):
    folder = world.root / "deep" / "site"
    gone, kept = solo.new("Zebra"), solo.new("Kept", labels=["public"])
    assert solo.json("web", "--export", folder) == {"folder": str(folder), "tickets": 2}
    assert (folder / f"{gone}.html").exists()
    (folder / "CNAME").write_text("tickets.example")
    files = export(solo, folder, labels=["public"])
    assert (f"{gone}.html" in files, f"{kept}.html" in files) == (False, True)
    assert "Zebra" not in "".join(files.values())
    assert files["CNAME"] == "tickets.example"
    assert "No tickets yet" in export(solo, folder, states=["done"])["index.html"]

    with pytest.raises(BadInput, match="no earlier export"):
        export(solo, folder.parent)
    assert list(folder.parent.iterdir()) == [folder]
    with pytest.raises(Unwritable, match="Not a directory"):
        export(solo, folder / "CNAME")
    assert "--export" in solo.slop("web", "--label", "public", code=2).err


def test_local_paths_are_masked_however_they_are_written(world, solo):
    local = "~/eve ~eve/a $HOME/eve -I/home/eve ok\\n/home/eve C:/Users/eve vscode://file/home/eve"
    public = "~5/10 of src/home/a.py, https://example.org/home/a and https://example.org/~ada/b"
    job = solo.new("Job", details=f"{local} {public}")
    spec = parsed(export(solo, world.root / "site")[f"{job}.html"]).one("#spec").text
    assert ("eve" in spec, spec.count("(local path)"), spec.endswith(public)) == (False, 7, True)


def test_a_date_is_not_taken_for_the_slug_of_another_ticket(world, solo):
    solo.new("2030-05")
    job = solo.new("Job", labels=["public"], due="2030-05-17")
    assert "2030-05-17" in export(solo, world.root / "site", labels=["public"])[f"{job}.html"]
