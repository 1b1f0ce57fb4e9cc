"""Nearly every test here needs two clones, and copying them is much quicker than making them."""

import shutil

import pytest

from tests.support.world import World


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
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
    return copy_of(originals, world, "ada")


@pytest.fixture
def grace(originals, world, ada):
    return copy_of(originals, world, "grace")
