"""A Gitea server on loopback, and the buttons of a repository on it."""

import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from base64 import b64encode
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

OWNER = "owen"
MEMBERS = {"ada": "write", "grace": "write", "ruth": "read"}
SETTINGS = """\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
GRACEFUL_HAMMER_TIME = 1s
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[log]
LEVEL = Warn
[queue]
TYPE = channel
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"""
# The server stops when its input closes, so it can't outlive a test run that was killed.
SERVE = "exec 3<&0; (read _ <&3; kill $$) & exec ./gitea web"

open_page = build_opener(ProxyHandler({})).open


def wait_for(what, happened):
    """Ask until the answer is true. Gitea does much of its work in background queues."""
    deadline = time.monotonic() + 120
    while not happened():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)


class Gitea:
    def __init__(self, folder, program):
        self.folder = folder
        self.tokens = {}
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.host = f"127.0.0.1:{port}"
        # A copy, since the server's user may be unable to reach the original.
        shutil.copy(program, folder / "gitea")
        (folder / "custom/conf").mkdir(parents=True)
        (folder / "custom/conf/app.ini").write_text(SETTINGS.format(port=port))
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        self.as_server = {"cwd": folder, "env": environment}
        if os.geteuid() == 0:  # Gitea refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.as_server |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (folder, *folder.rglob("*")):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)

    def run(self, *command):
        """Run a program as the server's user, and return its output."""
        done = subprocess.run(command, capture_output=True, text=True, **self.as_server)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def add_user(self, name):
        who = (f"--username={name}", f"--email={name}@example.com", "--random-password")
        options = ("--must-change-password=false", "--access-token")
        printed = self.run("./gitea", "admin", "user", "create", *who, *options)
        self.tokens[name] = printed.split()[-1]

    def answers(self):
        try:
            open_page(f"http://{self.host}/api/healthz", timeout=120).close()
        except URLError:
            return False
        return True

    def call(self, method, path, user=OWNER, **fields):
        """Call the API, and return its answer."""
        headers = {
            "Authorization": f"token {self.tokens[user]}",
            "Content-Type": "application/json",
        }
        url, body = f"http://{self.host}/api/v1/{path}", json.dumps(fields).encode()
        try:
            with open_page(Request(url, body, headers, method=method), timeout=120) as answer:
                return json.loads(answer.read() or "null")
        except HTTPError as refusal:
            refusal.msg = f"{method} {path}: {refusal.read().decode()}"
            raise

    def create(self, name):
        """A repository with one commit on main, shared with the MEMBERS."""
        self.call("POST", "user/repos", name=name, auto_init=True, readme="Default")
        repository = Repository(self, OWNER, name)
        for member, permission in MEMBERS.items():
            repository.call("PUT", f"/collaborators/{member}", permission=permission)
        return repository


@contextmanager
def serving(program, log=None):
    """A running server with its users. Nothing of it is left afterwards."""
    # Not under pytest's folder or TMPDIR, which the server's user may be unable to enter.
    with tempfile.TemporaryDirectory(prefix="slop-gitea-", dir="/tmp") as folder:
        gitea = Gitea(Path(folder), program)
        gitea.run("./gitea", "migrate")
        for name in (OWNER, *MEMBERS):
            gitea.add_user(name)
        with subprocess.Popen(
            ["sh", "-c", SERVE],
            stdin=subprocess.PIPE,
            stdout=log,
            start_new_session=True,
            **gitea.as_server,
        ) as server:
            wait_for("Gitea to start", lambda: server.poll() is not None or gitea.answers())
            assert server.poll() is None, "Gitea exited; its log is in the captured output"
            yield gitea


@dataclass
class Repository:
    gitea: Gitea
    owner: str
    name: str

    @property
    def address(self):
        return f"http://{self.gitea.host}/{self.owner}/{self.name}"

    def url(self, user):
        return self.address.replace("//", f"//{user}:{self.gitea.tokens[user]}@") + ".git"

    def call(self, method, path="", user=None, **fields):
        path = f"repos/{self.owner}/{self.name}{path}"
        return self.gitea.call(method, path, user or self.owner, **fields)

    def git(self, *arguments):
        """Run git in the server's own copy."""
        folder = f"data/gitea-repositories/{self.owner}/{self.name}.git"
        return self.gitea.run("git", "--git-dir", folder, *arguments)

    def tip(self, ref):
        return self.git("rev-parse", ref)

    def fork(self, user):
        self.call("POST", "/forks", user)
        return Repository(self.gitea, user, self.name)

    def rename(self, name):
        self.call("PATCH", name=name)
        self.name = name

    def edit(self, branch, path, text):
        """Commit a file in the web editor."""
        exists = self.git("ls-tree", branch, path)
        change = {"sha": self.tip(f"{branch}:{path}")} if exists else {}
        content = b64encode(text.encode()).decode()
        method = "PUT" if exists else "POST"
        self.call(method, f"/contents/{path}", branch=branch, content=content, **change)

    def delete(self, branch):
        self.call("DELETE", f"/branches/{branch}")

    def request(self, branch, base="main", source=None):
        """Open a merge request for a branch of this repository, or of the fork `source`."""
        source = source or self
        head = f"{source.owner}:{branch}"
        made = self.call("POST", "/pulls", source.owner, head=head, base=base, title="Some work")
        return MergeRequest(self, made["number"], source, branch)


@dataclass
class MergeRequest:
    repository: Repository
    number: int
    source: Repository
    branch: str

    @property
    def address(self):
        """What a ticket stores on a host whose name doesn't say which forge it is."""
        return f"{self.repository.address}/issues/{self.number}"

    def call(self, method, path="", **fields):
        return self.repository.call(method, f"/pulls/{self.number}{path}", **fields)

    def settle(self):
        """Wait until the forge has seen the branch's last commit, and found no conflict."""
        ref, head = f"refs/pull/{self.number}/head", self.source.tip(self.branch)
        wait_for(f"{ref} to follow its branch", lambda: self.repository.tip(ref) == head)
        patient_until = time.monotonic() + 20

        def is_mergeable():
            if time.monotonic() > patient_until:
                self._check_again()
            return self.call("GET")["mergeable"]

        wait_for(f"{ref} to be mergeable", is_mergeable)

    def _check_again(self):
        """Under load Gitea can lose its check for conflicts. A new base has it check at once."""
        base = self.call("GET")["base"]["ref"]
        self.repository.call("POST", "/branches", new_branch_name="detour", old_ref_name=base)
        for branch in ("detour", base):
            self.call("PATCH", base=branch)
        self.repository.delete("detour")

    def close(self):
        self.call("PATCH", state="closed")

    def edit(self, path, text):
        self.source.edit(self.branch, path, text)
        self.settle()

    def update(self, style):
        """Press "Update branch"."""
        self.call("POST", f"/update?style={style}")
        self.settle()

    def merge(self, style, delete=True):
        """Press "Merge", and return the new tip of the branch that was merged into."""

        def merged():
            try:
                self.call("POST", "/merge", Do=style, delete_branch_after_merge=delete)
            except HTTPError as refusal:
                if "try again later" not in refusal.msg:
                    raise
                return False
            return True

        self.settle()
        wait_for("the merge", merged)
        return self.call("GET")["merge_commit_sha"]
