"""What `review`, `approve` and `land` cost in connections, and that saving them is safe."""

import pytest

from gitslop.errors import Refused, RemoteFailed
from gitslop.tracker.review import approving, checks, landing
from tests.support.landing import state, verbs, work
from tests.support.syncing import (
    another_commit_on,
    connections,
    folded,
    just_before_the_push,
    script,
)

BOTH = ["fetch", "push"]


@pytest.fixture
def grace(grace):
    return grace.named("Grace")


@pytest.fixture
def job(ada):
    job = work(ada, commits=1)
    approving.approve(ada.api(actor="Grace"), job.id)
    return job


@pytest.fixture
def lands_once(ada, grace, remote, job):
    def check(clone=ada):
        landed = landing.land(clone.api(), job.id)
        assert (landed.ticket.state, landed.commit) == ("done", remote.git("rev-parse", "main"))
        assert clone.api().status().unpublished == 0
        grace.api().sync()
        assert verbs(grace, job.id).count("ticket.landed") == 1

    return check


def test_a_ticket_from_start_to_land(hooked, world, remote):
    ticket, reviewer = hooked.new("Job"), world.clone(remote, "reviewer").named("Grace")
    hooked.git("switch", "--quiet", "--create", "job")

    def cost(clone, *command):
        with connections(clone) as made:
            clone.git(*command)
        return made

    assert cost(hooked, "slop", "start", ticket) == ["push"]
    head = hooked.commit()
    assert cost(hooked, "push", "origin", "job") == ["push", "push"]  # Git's own, and the hook's.
    assert cost(hooked, "slop", "review", ticket) == BOTH
    assert cost(reviewer, "slop", "approve", ticket) == BOTH
    assert cost(hooked, "slop", "land", ticket) == BOTH

    assert remote.git("rev-parse", "main") == head
    assert remote.tip() == hooked.tip()
    assert state(hooked, ticket) == "done"


@pytest.mark.parametrize("version", ["0", "2"])
def test_one_fetch_finds_requests_and_brings_the_head(ada, grace, forge, remote, version):
    for clone in (ada, grace):
        clone.git("config", "protocol.version", version)
        clone.git("config", "slop.check", "true")
    job = work(ada, "größe", review=False)
    remote.git("update-ref", "refs/pull/7/head", job.head)
    checks.check(ada.api(), job.id)
    forge.commit()

    with connections(ada, grace) as made:
        ada.api().review(job.id)
        approving.approve(grace.api(), job.id)
        commit = landing.land(grace.api(), job.id).commit

    assert made == BOTH * 3
    assert folded(grace, job.id).get("request") == 7
    assert remote.git("rev-parse", "main", "main^2").split() == [commit, job.head]
    assert not grace.git("for-each-ref", "refs/pull", "refs/slop-none")


@pytest.mark.parametrize("trace", ["", "packet: git< {} refs/heads/main"])
def test_a_missing_or_foreign_trace_costs_connections(ada, remote, tmp_path, monkeypatch, trace):
    job = work(ada, review=False)
    remote.git("update-ref", "refs/pull/7/head", job.head)
    real = ada.run("sh", "-c", "command -v git").out.strip()
    said = f"[ -z \"$GIT_TRACE_PACKET\" ] || echo '{trace.format(job.head)}' >&2"
    script(tmp_path / "bin/git", f'{said}\nunset GIT_TRACE_PACKET\nexec {real} "$@"')
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")

    with connections(ada) as made:
        ada.api().review(job.id)

    assert made == ["fetch", *BOTH, *BOTH]  # The guard stops a push that it can't read.
    assert folded(ada, job.id).get("request") == 7


def test_the_users_own_trace_settings_change_nothing(ada, remote, tmp_path):
    job = work(ada, review=False)
    remote.git("update-ref", "refs/pull/7/head", job.head)
    env = {"GIT_TRACE": "1", "GIT_TRACE_PACKET": str(tmp_path / "trace"), "GIT_TRACE_BARE": "1"}

    assert "packet" not in ada.slop("review", job.id, env=env).err
    assert folded(ada, job.id).get("request") == 7


def test_a_fetch_that_breaks_off_shows_no_trace(ada, job):
    ada.git("config", "remote.origin.uploadpack", "printf '000eversion 2\\n'; echo Gone >&2; false")

    said = ada.slop("land", job.id, code=8).err
    assert "Gone" in said
    assert "packet:" not in said and "pkt-line" not in said


def test_a_remote_without_atomic_pushes_is_not_asked_again(ada, remote, lands_once):
    remote.git("config", "receive.advertiseAtomic", "false")
    lands_once()

    other = work(ada, "logout", on="origin/main")
    approving.approve(ada.api(actor="Grace"), other.id)
    with connections(ada) as made:
        landing.land(ada.api(), other.id)
    assert made == [*BOTH, "push"]


def test_a_protected_base_gets_no_record_of_a_landing(ada, grace, remote, job):
    script(remote.path / "hooks/update", '[ "$1" != refs/heads/main ]')
    with pytest.raises(landing.Declined):
        landing.land(ada.api(), job.id)
    for clone in (ada, grace):
        clone.api().sync()
        assert "ticket.landed" not in verbs(clone, job.id)


def test_a_remote_that_takes_only_the_code(ada, remote, job):
    script(remote.path / "hooks/update", '[ "$1" = refs/heads/main ]')
    assert ada.slop("land", job.id).err.count("not published") == 1
    assert (remote.git("rev-parse", "main"), state(ada, job.id)) == (job.head, "done")


@pytest.mark.parametrize("ours", [False, True])
def test_the_users_pre_push_hook_sees_only_the_code(ada, job, lands_once, ours):
    hook = script(ada.path / ".git/hooks/pre-push", "exit 1")
    with pytest.raises(RemoteFailed):
        landing.land(ada.api(), job.id)
    assert state(ada, job.id) == "review"

    script(hook, "cut -d' ' -f3 >> .git/seen")
    ada.api().init(yes=True, install_hooks=ours)
    lands_once()
    assert (ada.path / ".git/seen").read_text() == "refs/heads/main\n"


@pytest.mark.parametrize(
    ("hook", "when"), [("pre-receive", "true"), ("reference-transaction", '[ "$1" = committed ]')]
)
def test_a_push_without_an_answer(remote, lands_once, hook, when):
    path = script(remote.path / "hooks" / hook, f'if {when}; then rm "$0"; kill -9 $PPID; fi')
    lands_once()
    assert not path.exists()


@pytest.mark.parametrize("first", ["true", "git slop init --branch"])
def test_changes_requested_just_before_the_push_stop_it(ada, grace, remote, job, first):
    before = remote.git("rev-parse", "main")
    just_before_the_push(ada, grace, f"{first} && git slop approve {job.id} --changes Wait")
    with pytest.raises(Refused, match="is open"):
        landing.land(ada.api(), job.id)
    assert remote.git("rev-parse", "main") == before


@pytest.mark.parametrize(
    "command",
    [
        "git slop land login",
        "git slop new Other && git slop sync",
        "git commit --allow-empty -m Other && git push",
    ],
)
def test_another_push_just_before_ours(ada, grace, remote, job, lands_once, command):
    just_before_the_push(ada, grace, command)
    lands_once()
    assert (ada.world.root / "happened").exists()
    remote.git("merge-base", "--is-ancestor", job.head, "main")


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_base_that_moves_costs_one_more_fetch_and_push(ada, remote, job, when):
    move = another_commit_on(remote, "refs/heads/main")
    with connections(ada) as made:
        if when == "before":
            count = ada.git("config", "remote.origin.receivepack")
            once = f"mkdir '{remote.path}/moved' 2>/dev/null && {move}"
            ada.git("config", "remote.origin.receivepack", f"{once}\n{count}")
        else:
            outside = "unset GIT_QUARANTINE_PATH GIT_OBJECT_DIRECTORY"
            script(remote.path / "hooks/pre-receive", f'rm "$0"; {outside}; {move}')
        landed = landing.land(ada.api(), job.id)

    assert made == BOTH * 2
    assert (landed.commit, ada.tip()) == (remote.git("rev-parse", "main"), remote.tip())


def test_a_base_that_was_rewound_just_before_the_push_stays_so(ada, forge, remote, job):
    forge.commit()
    just_before_the_push(ada, forge.clone, "git push --force origin main~:main")
    landing.land(ada.api(), job.id)
    assert remote.git("rev-parse", "main") == job.head


def test_a_push_url_whose_fetch_url_lags(world, ada, remote, job):
    world.at().git("clone", "--quiet", "--mirror", remote.path, "copy.git")
    ada.git("remote", "set-url", "origin", world.root / "copy.git")
    ada.git("remote", "set-url", "--push", "origin", remote.path.as_uri())

    assert landing.land(ada.api(), job.id).commit == remote.git("rev-parse", "main")
    assert remote.tip() == ada.tip()


def test_a_tracker_on_another_remote_gets_no_code(world, ada, remote):
    private = world.repository("private.git", "--bare")
    ada.git("remote", "add", "private", private.path)
    ada.slop("init", "--yes", "--no-hooks", "--remote", "private")
    before, job = remote.tip(), work(ada)
    approving.approve(ada.api(actor="Grace"), job.id)

    assert landing.land(ada.api(), job.id).commit == remote.git("rev-parse", "main")
    assert (remote.tip(), private.tip()) == (before, ada.tip())
    assert not private.git("for-each-ref", "refs/heads")


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_a_clone_that_lacks_objects(world, remote, forge, lands_once, option):
    remote.git("config", "uploadpack.allowFilter", "true")
    forge.commit()
    lands_once(world.clone(remote, "thin", option))


def test_a_clone_that_is_set_to_push_only_submodules(ada, lands_once):
    ada.git("config", "push.recurseSubmodules", "only")
    lands_once()


@pytest.mark.parametrize("setting", ["check", "on-demand"])
def test_a_submodule_with_unpushed_commits_is_named(world, ada, remote, setting):
    job, library = work(ada, review=False), world.root / "library.git"
    ada.git("clone", "--quiet", "--bare", remote.path, library)
    ada.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    author = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com")
    ada.git("-C", "lib", *author, "commit", "--allow-empty", "-m", "More")
    ada.git("commit", "--all", "-m", "Use the library")
    ada.api().review(job.id)
    approving.approve(ada.api(actor="Grace"), job.id)
    ada.git("config", "push.recurseSubmodules", setting)

    assert "of the submodule lib; push them" in ada.slop("land", job.id, code=8).err
    assert state(ada, job.id) == "review"
