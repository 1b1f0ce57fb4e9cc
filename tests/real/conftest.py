import itertools
import os
import shutil
from pathlib import Path

import pytest

from tests.real import openapi
from tests.real.gitea import serving
from tests.real.gitea_site import GiteaSite
from tests.real.team import Team

BUILD = Path(__file__).parents[2] / "build"
NUMBERS = itertools.count(1)


@pytest.fixture(scope="session")
def gitea():
    program = shutil.which("gitea", path=f"{BUILD}/gitea/bin{os.pathsep}{os.environ['PATH']}")
    if program is None:
        install = f"micromamba create -y -p {BUILD}/gitea -c conda-forge gitea"
        pytest.exit(f"These tests need gitea. Put it on PATH, or run: {install}", returncode=1)
    with serving(program) as server:
        yield server


@pytest.fixture
def forge(gitea):
    """A new repository on the server."""
    return gitea.create(f"shop-{next(NUMBERS)}")


@pytest.fixture
def team(world, forge):
    return Team(world, forge)


@pytest.fixture
def github(github):
    """The stand-in. All that it was asked and answered must fit GitHub's description."""
    path = BUILD / "openapi/node_modules/@octokit/openapi/generated/api.github.com.json"
    if not path.exists():
        pytest.exit("These tests need GitHub's API description: make build/openapi", returncode=1)
    yield github
    for call, reply in github.calls:
        openapi.load(path).check(call, reply)


@pytest.fixture
def gitea_site(world, forge):
    made = GiteaSite(world, forge)
    with made.front:
        yield made


@pytest.fixture(params=["github", "gitea_site"])
def site(request):
    return request.getfixturevalue(request.param)
