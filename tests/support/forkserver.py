"""Runs each command in a process of its own, forked from one that has done the imports.

It spares the suite a quarter of a second a command. Requests and exit codes are lines of JSON.
"""

import json
import os
import sys
import traceback

from gitslop.cli import app
from gitslop.entry import main


def become(request):
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(os.open(f"{request['streams']}/{name}", os.O_RDWR | os.O_CREAT), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = ["git-slop", *request["arguments"]]
    try:
        return main()
    except BaseException:
        traceback.print_exc()
        return 70
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def serve():
    for name in ("init", "new", "update", "show", "list", "status", "ready", "start", "done"):
        app.command(name)
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            os._exit(become(json.loads(line)))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
