"""Sync works wherever `git push` does, sends tickets to one remote, and leaks nothing."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gitslop.git import listing
from gitslop.git.remote import Remote
from tests.support.landing import work
from tests.support.syncing import REF, history, names, script, shared, use_new_git, works_with

PASSWORD = "correct-horse-battery"


class Backend(BaseHTTPRequestHandler):
    """`git http-backend` behind a password."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        expected = base64.b64encode(f"ada:{PASSWORD}".encode()).decode()
        if self.headers.get("Authorization") != f"Basic {expected}":
            self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
            return
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "ada",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        answer = subprocess.check_output(
            ["git", "http-backend"], input=body, env=os.environ | variables
        )
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def host(world):
    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        server.root = world.root
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_smart_http_with_a_credential_helper(ada, grace, host):
    ada.git("remote", "set-url", "origin", f"http://{host}/remote.git")
    helper = script(ada.path / "helper", f"echo username=ada; echo password={PASSWORD}")
    ada.git("config", "credential.helper", helper)

    works_with(ada, grace)


@pytest.fixture(params=["http", "ssh", "file", "new git"])
def each_way(request, ada, remote, host, monkeypatch):
    way = request.param
    if way == "ssh":
        ssh = script(ada.path / ".git/ssh", 'for last; do :; done; exec sh -c "git ${last#git-}"')
        ada.git("config", "core.sshCommand", ssh)
        ada.git("remote", "set-url", "origin", f"git@host.invalid:{remote.path}")
    elif way == "http":
        ada.git("remote", "set-url", "origin", f"http://ada:{PASSWORD}@{host}/remote.git")
    elif way == "new git":
        use_new_git(monkeypatch)


def test_a_guess_runs_no_hook_of_the_users_and_sees_a_move_to_a_branch(ada, grace, each_way):
    first, second = ada.new("First"), ada.new("Second")
    ada.api().sync()
    script(ada.path / ".git/hooks/pre-push", "exit 1")
    ada.git("config", "hook.tests.event", "pre-push")
    ada.git("config", "hook.tests.command", "false")
    ada.git("config", "push.negotiate", "true")
    trace = ada.world.root / "trace"

    ada.slop("start", first, env={"GIT_TRACE": str(trace)})
    assert "git push" in trace.read_text() and "git fetch" not in trace.read_text()

    grace.api().init(branch=True, install_hooks=False)
    grace.api().start(second)
    ada.slop("start", second, code=6)


@pytest.mark.parametrize("version", ["0", "2"])
def test_a_fetch_lists_the_refs_and_a_push_lands(ada, remote, each_way, version):
    ada.git("config", "protocol.version", version)
    job = work(ada, "größe", commits=1)
    remote.git("update-ref", "refs/pull/7/head", job.head)
    origin = Remote(ada.api().location, "origin")

    assert origin.fetch(*listing.EVERY_REF) == origin.listed()

    ada.api(actor="Grace").approve(job.id)
    assert ada.api().land(job.id).commit == remote.git("rev-parse", "main")
    assert remote.tip() == ada.tip()


def test_a_remote_that_wants_a_password_fails_without_a_terminal(ada, host):
    ticket = ada.new("Job")
    ada.git("remote", "set-url", "origin", f"http://{host}/remote.git")

    assert "terminal prompts disabled" in ada.slop("sync", code=8).err
    assert "not published" in ada.slop("drop", ticket, "--reason", "No").err


def test_no_credential_path_or_environment_value_reaches_the_tracker(world, remote, ada, host):
    ada.git("remote", "set-url", "origin", f"http://ada:{PASSWORD}@{host}/remote.git")
    ada.env |= {"API_TOKEN": "token-in-the-environment", "CLAUDECODE": "1"}
    steps = (
        ["init", "--remote", "origin", "--no-hooks"],
        ["new", "Job"],
        ["start", "job"],
        ["review", "job", "--mr", f"http://ada:{PASSWORD}@{host}/remote/pull/1"],
        ["done", "job"],
        ["sync"],
    )
    results = [ada.slop(*step) for step in steps]
    ada.git("remote", "set-url", "origin", f"http://ada:not-{PASSWORD}@{host}/remote.git")
    results += [ada.slop("sync", code=8), ada.slop("doctor", code=1)]

    assert all(PASSWORD not in result.out + result.err for result in results)
    published = history(remote)
    assert "ticket.done" in published
    for private in (PASSWORD, "token-in-the-environment", str(world.root), os.environ["HOME"]):
        assert private not in published


def test_an_ssh_command(remote, ada, grace):
    ssh = script(ada.path / "ssh", 'for last; do :; done; exec sh -c "git ${last#git-}"')
    ada.git("config", "core.sshCommand", ssh)
    ada.git("remote", "set-url", "origin", f"git@host.invalid:{remote.path}")

    works_with(ada, grace)


def test_instead_of(world, ada, grace):
    ada.git("config", f"url.{world.root}/.insteadOf", f"{world.root}/elsewhere/")
    ada.git("remote", "set-url", "origin", f"{world.root}/elsewhere/remote.git")

    works_with(ada, grace)


def test_a_separate_push_url_even_if_the_other_lags(world, remote, ada, grace):
    ticket = shared(ada, grace)
    copy = world.clone(remote, "copy.git", "--mirror", init=False)
    ada.git("remote", "set-url", "origin", copy.path)
    ada.git("remote", "set-url", "--push", "origin", remote.path)
    grace.api().start(ticket)

    assert "Grace" in ada.slop("start", ticket, code=6).err
    shared(ada, grace, "Mine")
    assert names(grace) == ["Job", "Mine"]


def test_a_private_tracker_beside_a_public_origin(world, remote):
    private, fork = world.repository("private.git", "--bare"), world.remote("fork.git")
    clones = [world.clone(remote, name, init=False) for name in ("ada", "grace")]
    for clone in clones:
        clone.git("remote", "add", "team", private.path)
        clone.slop("init", "--remote", "team")
    ada, grace = clones
    works_with(ada, grace)

    ada.git("remote", "add", "fork", fork.path)
    ada.new("Unpublished")
    for destination in ("origin", "fork", fork.path, remote.path.as_uri()):
        ada.commit()
        ada.git("push", "--quiet", destination, "HEAD:refs/heads/feature")
    for public in (remote, fork):
        assert "slop" not in public.git("for-each-ref")
    assert private.git("for-each-ref", "--format=%(refname)") == REF
