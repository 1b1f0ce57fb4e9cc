"""The helper. It holds code and never data, so it may be killed at any time.

One child stands ready, so that a command doesn't wait for the fork.
"""

import gc
import os
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from gitslop.cli import app
from gitslop.cli.command import load, names
from gitslop.cli.input import translating
from gitslop.model.base import Model
from gitslop.warm import command, wire
from gitslop.warm.rehearsal import Rehearsal

IDLE_SECONDS = 600
_CHECK_SECONDS = 1
_REQUEST_SECONDS = 30
_SHORT_COMMAND_SECONDS = 0.05


def preload() -> None:
    """Do all that a command would do before it looks at a repository."""
    for name in names():
        translating.forms_of(name)
        if not load(name).own_process:
            app.parser_of(name).make_context(name, [], resilient_parsing=True)
    for imported_late in ("gitslop.tracker.code.scan", "resource", "encodings.utf_8_sig"):
        import_module(imported_late)
    models = [Model]
    for model in models:
        models += model.__subclasses__()
        model.model_rebuild(raise_errors=False)


def _sources() -> list[str]:
    """Return the folders that an upgrade of any package changes, and in a checkout our files."""
    package, folders = Path(__file__).parents[1], list(filter(os.path.isdir, sys.path))
    if package.parent.name == "site-packages":
        return folders  # Looking at 400 files would add a twentieth to every command.
    ours = [module for name, module in sys.modules.items() if name.startswith("gitslop")]
    files = [file for module in ours if (file := getattr(module, "__file__", None))]
    return [*folders, *files, *map(str, package.glob("*/*/*.sql"))]


def _changed_since(sources: list[str], moment: int) -> bool:
    try:
        return any(os.stat(source).st_ctime_ns >= moment for source in sources)
    except OSError:
        return True


class Helper:
    def __init__(self, common_dir: Path, listener: socket.socket, lock: int) -> None:
        self.common_dir, self.listener, self.lock = common_dir, listener, lock
        self.address: str = listener.getsockname()
        # The socket was bound before this process began to read its code.
        self.bound = os.stat(self.address)
        self.rehearsal = Rehearsal(Path(f"{self.address}.rehearsal"))
        self.rehearsal.set_up()
        self.sources = _sources()

    def still_wanted(self) -> bool:
        try:
            return os.path.samestat(os.stat(self.address), self.bound) and self.common_dir.is_dir()
        except OSError:
            return False

    def serve(self) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        self.listener.listen(128)
        try:
            while self._stand_by():
                pass
        finally:
            self.rehearsal.remove()
            if self.still_wanted() or not self.common_dir.is_dir():
                for path in (self.address, f"{self.address}.lock"):
                    with suppress(OSError):
                        os.unlink(path)

    def _stand_by(self) -> bool:
        """Fork a child and wait until a caller has taken it. Returns whether to go on."""
        ours, theirs = socket.socketpair()
        if os.fork() == 0:
            try:
                ours.close()
                os.close(self.lock)
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                self._take_one(theirs)
            finally:
                os._exit(0)
        theirs.close()
        idle_until = time.time() + IDLE_SECONDS
        with ours:
            while time.time() < idle_until and self.still_wanted():
                if select.select([ours], [], [], _CHECK_SECONDS)[0]:
                    was_taken = bool(ours.recv(1))
                    # The next fork and rehearsal would slow this command. They wait for its end,
                    # unless it is a long one or another caller comes.
                    select.select([ours, self.listener], [], [], _SHORT_COMMAND_SECONDS)
                    return was_taken
        return False

    def _take_one(self, parent: socket.socket) -> None:
        """Wait for a caller and run its command, unless the parent leaves or the code changed."""
        awaited = [parent, self.listener]
        self.rehearsal.repeat(lambda: bool(select.select(awaited, [], [], 0)[0]))
        if parent in select.select(awaited, [], [])[0]:
            return
        connection, _ = self.listener.accept()
        self.listener.close()
        if _changed_since(self.sources, self.bound.st_mtime_ns):
            return  # The parent leaves when we end without a word.
        parent.sendall(b"+")
        connection.settimeout(_REQUEST_SECONDS)
        connection.sendall(wire.GREETING)
        request = wire.receive(connection)
        connection.settimeout(None)
        command.answer(connection, request, self.common_dir)


def _reset_signals() -> None:
    """The process that started us may have ignored or blocked some."""
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:  # Python's own two.
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def _refuse_program(*_: object, **__: object) -> None:
    raise RuntimeError("the warm helper runs no program; use gitslop.caller.programs")


def main() -> None:
    _reset_signals()
    common_dir, listener, lock = sys.argv[1:]
    preload()
    subprocess.Popen = _refuse_program  # type: ignore[assignment, misc]
    helper = Helper(Path(common_dir), socket.socket(fileno=int(listener)), int(lock))
    gc.unfreeze()  # What the rehearsed commands froze.
    gc.collect()
    # Collections would touch, and so copy, every page that a child shares with us.
    gc.freeze()
    helper.serve()


if __name__ == "__main__":
    main()
