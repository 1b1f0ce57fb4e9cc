"""Real coding agents, cut off from the network, the machine's own agents and anyone's settings."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.real import model

INSTALLED = Path(__file__).parents[2] / "build/agents/node_modules/.bin"
URL = f"http://127.0.0.1:{model.PORT}"
# All that is on PATH, beside the agents under test.
PROGRAMS = (
    *("git", "git-slop", "node", "ip", "sh", "bash", "env", "uname", "dirname", "basename", "sed"),
    *("ls", "grep", "cat", "head", "tail", "wc", "mkdir", "touch", "tr", "ps", "pgrep", "id"),
)
VARIABLES = {
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": "dummy",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "OPENAI_API_KEY": "dummy",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "GOOGLE_GEMINI_BASE_URL": URL,
    "GEMINI_API_KEY": "dummy",
}
# The sandbox opens /tmp by default. The repositories are there, so that would hide its refusals.
CODEX_SETTINGS = f"""\
model_provider = "scripted"
sandbox_workspace_write.exclude_slash_tmp = true
[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""
OPENCODE_SETTINGS = {
    "model": "anthropic/claude-sonnet-4-5",
    "provider": {"anthropic": {"options": {"baseURL": f"{URL}/v1"}}},
}
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}
SETTINGS = {
    ".codex/config.toml": CODEX_SETTINGS,
    ".config/opencode/opencode.json": json.dumps(OPENCODE_SETTINGS),
    ".gemini/settings.json": json.dumps(GEMINI_SETTINGS),
}


def shell(command):
    """A step of a script, as each agent's model would write it."""
    return {
        "claude": ("Bash", {"command": command}),
        "codex": _in_codex(
            "exec_command", {"cmd": command, "login": False, "yield_time_ms": 30000}
        ),
        "opencode": ("bash", {"command": command, "description": "A step"}),
        "gemini": ("run_shell_command", {"command": command, "description": "From / > to .."}),
    }


def write(path, line):
    patch = f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch"
    return {
        "claude": ("Write", {"file_path": path, "content": f"{line}\n"}),
        "codex": _in_codex("apply_patch", patch),
        "opencode": ("write", {"filePath": path, "content": f"{line}\n"}),
        "gemini": ("write_file", {"file_path": path, "content": f"{line}\n"}),
    }


def tool(name, **arguments):
    return {
        "claude": (f"mcp__slop__{name}", arguments),
        "codex": _in_codex(f"mcp__slop__{name}", arguments),
        "opencode": (f"slop_{name}", arguments),
        "gemini": (f"mcp_slop_{name}", arguments),
    }


def _in_codex(name, argument):
    pragma = '// @exec: {"yield_time_ms": 60000}'
    return "exec", f"{pragma}\ntext(await tools.{name}({json.dumps(argument)}))"


class RealAgent:
    def __init__(self, name, folder):
        assert (INSTALLED / name).exists(), "Install the agents with: make build/agents"
        self.name, self.folder, self.home = name, folder, Path(os.environ["HOME"])
        self.process = None
        for made in ("bin", "tmp"):
            (folder / made).mkdir(parents=True)
        (folder / "bin" / name).symlink_to(INSTALLED / name)
        for program in PROGRAMS:
            found = shutil.which(program) or shutil.which(program, path="/usr/sbin:/sbin")
            (folder / "bin" / program).symlink_to(found)
        for path, text in SETTINGS.items():
            (self.home / path).parent.mkdir(parents=True, exist_ok=True)
            (self.home / path).write_text(text)

    def start(self, clone, command, scripts=None, error=None):
        """Start the command in a new network namespace, beside a model that follows the scripts."""
        calls = {words: [s[self.name] for s in steps] for words, steps in (scripts or {}).items()}
        script = {"error": error} if error else {"scripts": calls}
        (self.folder / "script.json").write_text(json.dumps(script))
        (self.folder / "requests.jsonl").write_text("")
        environment = VARIABLES | {
            "HOME": str(self.home),
            "PATH": str(self.folder / "bin"),
            "TMPDIR": str(self.folder / "tmp"),
            "SHELL": str(self.folder / "bin/bash"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "XDG_RUNTIME_DIR": os.environ["XDG_RUNTIME_DIR"],
        }
        apart = [shutil.which("unshare"), "--net", *(["--map-root-user"] if os.geteuid() else [])]
        self.process = subprocess.Popen(
            [*apart, sys.executable, model.__file__, self.folder, *command],
            cwd=clone.path,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        return self.process

    def run(self, clone, command, scripts=None, error=None, code=0):
        self.start(clone, command, scripts, error)
        output = self.process.communicate(timeout=300)[0]
        assert self.process.returncode == code, output
        return output

    def stop(self):
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGTERM)
            self.process.communicate()

    def results(self, script):
        """What the model was told of each of its calls, as text."""
        return [json.dumps(result) for result in self.requests(script)[-1]["results"]]

    def requests(self, script):
        lines = (self.folder / "requests.jsonl").read_text().splitlines()
        return [request for request in map(json.loads, lines) if request["script"] == script]
