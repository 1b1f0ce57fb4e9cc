import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.forge.github import GitHubSite
from tests.support.helpers import Helpers
from tests.support.landing import Forge
from tests.support.world import World

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# What a test may inherit. Everything else could carry the user's settings or an agent's markers.
INHERITED = ("PATH", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST", "TEST_NEW_GIT", "TEST_TOOLS")
GIT_CONFIG = """\
[user]
    name = Ada
    email = ada@example.com
[init]
    defaultBranch = main
[gc]
    autoDetach = false
[receive]
    autoGc = false
[maintenance]
    auto = false
    autoDetach = false
[slop]
    backgroundSync = false
[protocol "file"]
    allow = always
"""


@pytest.fixture(scope="session")
def outer_environment():
    """The environment that the suite was started in, for tests that install packages."""
    return dict(os.environ)


@pytest.fixture(autouse=True)
def isolated(outer_environment, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GIT_CONFIG)
    for name in os.environ.keys() - set(INHERITED):
        monkeypatch.delenv(name)
    variables = {
        "HOME": str(home),
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(tmp_path_factory.getbasetemp()),
        "GIT_EDITOR": "false",
        "SLOP_WARM": "0",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(home)


@pytest.fixture(scope="session")
def forkserver():
    script = Path(__file__).parent / "support" / "forkserver.py"
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-P", script], stdin=pipe, stdout=pipe, text=True
    ) as server:
        yield server


@pytest.fixture
def world(tmp_path, forkserver):
    return World(tmp_path, forkserver)


@pytest.fixture
def helpers(isolated, world, monkeypatch):
    """Turns the warm helper on, and leaves none behind."""
    # Not under tmp_path, which is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="slop-") as folder:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.delenv("SLOP_WARM")
        world.helpers = Helpers(Path(folder))
        yield world.helpers
        world.helpers.stop()


@pytest.fixture
def solo(world):
    """A repository with a local tracker, no hooks and no commit."""
    repository = world.repository()
    repository.api().init(local=True, install_hooks=False)
    return repository


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    """Most tests need two clones, and copying them is much quicker than making them."""
    return tmp_path_factory.mktemp("originals")


def copy_of(originals, world, name):
    if not (originals / "grace").exists():
        first = World(originals, world.forkserver)
        remote = first.remote()
        first.clone(remote, "ada")
        first.clone(remote, "grace").named("Grace")
    copy = shutil.copytree(
        originals / name, world.root / name, ignore=shutil.ignore_patterns("*.sample")
    )
    for config in copy.glob(".git/config"):
        config.write_text(config.read_text().replace(originals.as_uri(), world.root.as_uri()))
    return world.at(name)


@pytest.fixture
def remote(request, originals, world):
    if "ada" not in request.fixturenames:
        return world.remote()
    return copy_of(originals, world, "remote.git")


@pytest.fixture
def ada(originals, world, remote):
    """A clone that shares its tracker with `grace`. Neither has hooks."""
    return copy_of(originals, world, "ada")


@pytest.fixture
def grace(originals, world, ada):
    return copy_of(originals, world, "grace")


@pytest.fixture
def forge(world, remote):
    return Forge(world, remote)


@pytest.fixture
def gh(isolated, tmp_path, monkeypatch):
    """A scripted `gh` that is signed in nowhere. It hides the machine's own."""
    program = tmp_path / "gh-bin" / "gh"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    return program


@pytest.fixture
def github(world, gh):
    """A repository on a stand-in for GitHub."""
    stand_in = GitHubSite(world)
    with stand_in.front:
        yield stand_in


@pytest.fixture
def site(github):
    """A repository on a forge. In tests/real, a test that takes it runs on Gitea too."""
    return github


@pytest.fixture
def hooked(world, remote):
    """A clone with the hooks."""
    return world.clone(remote, "hooked", hooks=True)


@pytest.fixture
def refuses():
    """The block must fail with that error and those words, and write nothing."""

    @contextmanager
    def check(clone, error, words):
        tip = clone.api().store.tips()[0]
        with pytest.raises(error, match=words):
            yield
        assert clone.api().store.tips()[0] == tip

    return check
