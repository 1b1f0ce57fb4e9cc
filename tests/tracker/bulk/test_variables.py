import pytest

from gitslop.errors import BadInput

CHECKLIST = """\
[[ticket]]
slug = "release"
name = "Release ${version}"
details = "Run $${HOME}/publish for $5"

[[ticket]]
slug = "tag"
name = "Tag it"
parent = "release"
labels = ["v${version}"]

[[ticket]]
name = "Announce"
parent = "release"
blocked_by = ["tag"]
"""


def test_a_checklist_makes_fresh_tickets_that_name_only_each_other(solo):
    seen = set()
    for version in ("1.2", "1.2", '2 "${x}" \\1=b'):
        run = solo.slop(
            "apply", "-", "--new", f"--var=version={version}", "--json", input=CHECKLIST
        )
        release, tag, announce = (solo.api().show(r["id"]).ticket for r in run.json["created"])
        assert run.err == ""
        assert release.name == f"Release {version}"
        assert release.spec.details_md == "Run ${HOME}/publish for $5"
        assert (tag.parent, tag.labels) == (release.id, [f"v{version}"])
        assert (announce.parent, announce.blocked_by) == (release.id, [tag.id])
        seen |= {release.slug, tag.slug, announce.slug}
    assert len(seen) == 9


def test_two_clones_that_repeat_a_checklist_each_get_their_own(ada, grace):
    made = [
        c.api(offline=True).apply([{"name": "a"}], new=True).created[0].id for c in (ada, grace)
    ]
    assert made[0] != made[1]


def test_a_variable_without_a_value_is_refused_but_a_plain_apply_keeps_the_text(solo, refuses):
    plan = [{"name": "Release ${version}"}]
    with refuses(solo, BadInput, r"entry 1 .* give --var version=VALUE"):
        solo.api().apply(plan, new=True, variables={"verison": "1"})
    assert "NAME=VALUE" in solo.slop("apply", "-", "--var", "1.2", input=CHECKLIST, code=2).err
    assert solo.api().apply(plan).created[0].name == "Release ${version}"
    with pytest.raises(BadInput, match="1 MiB"):
        solo.api().apply([{"name": "a", "details": "${x}" * 9999}], variables={"x": "y" * 9999})
