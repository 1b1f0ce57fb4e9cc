"""Runs each command in a process of its own, forked from one that has done the imports.

It spares the suite a quarter of a second a command. Requests and exit codes are lines of JSON.
"""

import json
import os
import sys
import traceback

from gitslop.entry import main
from gitslop.warm.server import preload


def become(request):
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(os.open(f"{request['streams']}/{name}", os.O_RDWR | os.O_CREAT), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = ["git-slop", *request["arguments"]]
    try:
        main()
    except BaseException:
        traceback.print_exc()
    os._exit(70)


def serve():
    preload()
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            become(json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
