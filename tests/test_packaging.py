"""Each way of installing gives a program that works outside the checkout, hooks included."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.world import Clone

CHECKOUT = Path(__file__).parents[1]


@pytest.fixture
def source(world):
    """A repository that holds the checkout's files as they are now."""
    copy = world.repository("source")
    listing = ["git", "-c", "safe.directory=*", "ls-files", "-z", "-co", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0")[:-1]:
        if (CHECKOUT / name).is_file():
            (copy.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy.path / name)
    copy.git("add", ".")
    copy.git("commit", "--quiet", "-m", "Source")
    return copy


def installed(world, requirement):
    """A new environment with the package. It borrows the dependencies, to need no network."""
    home = world.root / "environment"
    world.at().run(sys.executable, "-m", "venv", "--without-pip", home)
    (site_packages,) = home.glob("lib/*/site-packages")
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ("--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed")
    world.at().run(home / "bin/python", "-m", "pip", "install", *options, requirement)
    return home


def check_it_works(world, home):
    shutil.rmtree(world.root / "source")
    git_folder = Path(shutil.which("git")).parent
    user = Clone(world, world.repository("user").path, {"PATH": f"{home}/bin:{git_folder}:/bin"})
    where = user.run("python", "-c", "import gitslop; print(gitslop.__file__)").out
    assert where.startswith(str(home))
    user.git("slop", "init", "--local")
    user.git("slop", "new", "Try it")
    user.git("slop", "start", "try-it")
    user.commit("Work")
    assert f"Slop-Ticket: {user.show('try-it')['id']}" in user.git("log", "-1")
    assert (home / "share/man/man1/git-slop.1").is_file()
    (package,) = home.glob("lib/*/site-packages/gitslop")
    assert os.access(package / "git/guard/pre-push", os.X_OK)
    assert b"\r" not in (package / "git/guard/pre-push").read_bytes()
    data = {p.name for p in (CHECKOUT / "gitslop").rglob("*.*") if p.suffix != ".pyc"}
    assert data <= {path.name for path in package.rglob("*")}


def test_a_wheel_built_from_the_source_archive(world, source):
    source.run(sys.executable, "-m", "build", "--no-isolation", "--outdir", world.root / "dist")
    check_it_works(world, installed(world, next((world.root / "dist").glob("*.whl"))))


def test_installing_from_a_git_url(world, source):
    source.git("config", "--global", "core.autocrlf", "true")
    check_it_works(world, installed(world, f"git+{source.path.as_uri()}"))
