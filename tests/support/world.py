"""Real repositories in a temporary folder, and the real commands run in them."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from gitslop import Tracker
from tests.support.helpers import Helpers


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


@dataclass
class Clone:
    world: "World"
    path: Path
    env: dict = field(default_factory=dict)

    def environment(self, extra=None):
        return {**os.environ, **self.env, **(extra or {})}

    def run(self, *command, code=0, input="", env=None):
        """Any program. `code=None` accepts every exit code."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.path,
            env=self.environment(env),
            input=as_bytes(input),
            capture_output=True,
            timeout=300,
        )
        return _checked(command, done.returncode, done.stdout, done.stderr, code)

    def git(self, *arguments, **options):
        """Git's output, stripped."""
        return self.run("git", *arguments, **options).out.strip()

    def slop(self, *arguments, code=0, input="", env=None):
        """One `git slop` command, in a process of its own. Not for use from several threads."""
        if self.environment(env).get("SLOP_WARM") != "0":
            if self.world.helpers:
                self.world.helpers.before_command(self)
            return self.run("git", "slop", *arguments, code=code, input=input, env=env)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "stdin").write_bytes(as_bytes(input))
            request = {
                "cwd": str(self.path),
                "env": self.environment(env),
                "arguments": list(map(str, arguments)),
                "streams": folder,
            }
            print(json.dumps(request), file=self.world.forkserver.stdin, flush=True)
            found = int(self.world.forkserver.stdout.readline())
            out, err = (Path(folder, name).read_bytes() for name in ("stdout", "stderr"))
        return _checked(arguments, found, out, err, code)

    def json(self, command, *arguments, **options):
        return self.slop(command, "--json", *arguments, **options).json

    def spawn(self, *arguments, env=None, **options):
        """Start the installed program and don't wait. `finished` collects it."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            ["git-slop", *map(str, arguments)],
            cwd=self.path,
            env=self.environment(env),
            **pipes | options,
        )

    def api(self, **options):
        """The Python API, which is the quickest way to set a scene."""
        return Tracker(self.path, **options)

    def new(self, name, **fields):
        """Create a ticket, and return its id."""
        return self.api().new(name, **fields).id

    def show(self, ref):
        return self.json("show", ref)["ticket"]

    def ready(self, *arguments):
        return [row["slug"] for row in self.json("ready", *arguments)["ready"]]

    def tip(self):
        return self.git("rev-parse", "refs/slop/main")

    def commit(self, message="Change", files=None, *options):
        """Commit the files, or one new file, and return the commit."""
        for name, text in (files or {f"file-{os.urandom(4).hex()}": message}).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
            self.git("add", name)
        self.git("commit", "--quiet", "-m", message, *options)
        return self.git("rev-parse", "HEAD")

    def worktree(self, name):
        """A linked worktree, on a new branch of that name."""
        self.git("worktree", "add", "--quiet", "-b", name, self.world.root / name)
        return Clone(self.world, self.world.root / name, dict(self.env))

    def named(self, user):
        self.git("config", "user.name", user)
        self.git("config", "user.email", f"{user.lower()}@example.com")
        return self


def finished(process, code=None):
    out, err = process.communicate(timeout=300)
    return _checked(process.args, process.returncode, out, err, code)


def _checked(command, found, out, err, expected):
    result = Result(found, (out or b"").decode(), (err or b"").decode(errors="replace"))
    assert expected in (None, found), f"{command} exited {found}:\n{result.out}{result.err}"
    assert "Traceback" not in result.err, result.err
    return result


@dataclass
class World:
    root: Path
    forkserver: subprocess.Popen
    helpers: Helpers | None = None

    def at(self, name=""):
        return Clone(self, self.root / name)

    def repository(self, name="solo", *options):
        """A repository with no commit and no tracker."""
        self.at().git("init", "--quiet", *options, name)
        return self.at(name)

    def remote(self, name="remote.git"):
        """A bare repository whose main has one commit."""
        remote = self.repository(name, "--bare")
        tree = remote.git("mktree")
        remote.git("update-ref", "refs/heads/main", remote.git("commit-tree", tree, "-m", "Begin"))
        return remote

    def clone(self, remote, name, *options, init=True, hooks=False):
        """A clone that has joined the remote's tracker, or started it."""
        self.at().git("clone", "--quiet", *options, remote.path.as_uri(), name)
        clone = self.at(name)
        if init:
            clone.api().init(yes=True, install_hooks=hooks)
        return clone


def sync_all(*clones):
    """Afterwards every clone holds every event."""
    for clone in (*clones, *clones[:-1]):
        clone.api().sync()
