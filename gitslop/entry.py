"""The `git-slop` executable."""

import sys


def main() -> int:
    from gitslop.cli.app import run

    return run(sys.argv[1:])
