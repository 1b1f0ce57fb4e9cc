"""What one running console knows: its repositories, and how fetching each of them went."""

import logging
import threading
import time
from dataclasses import dataclass, field

from gitslop.errors import NotFound
from gitslop.tracker.bridge.syncing import Poller
from gitslop.tracker.code import fetching
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import publishing
from gitslop.web import repositories
from gitslop.web.jobs import Jobs
from gitslop.web.outcomes import Outcomes
from gitslop.web.repositories import KnownRepository

FETCH_SECONDS = 30


@dataclass
class Console:
    home: KnownRepository  # The one whose pages have no prefix.
    offline: bool = False
    read_only: bool = False
    outcomes: Outcomes = field(default_factory=Outcomes)
    jobs: Jobs = field(default_factory=Jobs)
    snapshot_at: str | None = None  # When its pages were written to files, if they are.
    started_elsewhere: bool = False  # The user's shell isn't in `home`.
    # Why a fetch failed, and the time of the last one that had worked.
    _failures: dict[KnownRepository, tuple[str, str | None]] = field(default_factory=dict)
    _locks: dict[object, threading.Lock] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._home_was_remembered = self.home in repositories.remembered()

    def repositories(self) -> list[KnownRepository]:
        known = repositories.remembered()
        is_forgotten = self._home_was_remembered and self.home not in known
        return known if is_forgotten else list(dict.fromkeys([self.home, *known]))

    def find(self, key: str | None) -> KnownRepository:
        for repository in self.repositories():
            # No other takes the place of a forgotten home, since its pages may still be open.
            if repository.key == (key or self.home.key):
                return repository
        raise NotFound("the console doesn't know that repository; run `git slop web` in it")

    def prefix(self, repository: KnownRepository) -> str:
        return "" if repository == self.home else f"/r/{repository.key}"

    def workspace(self, repository: KnownRepository) -> Workspace:
        # Only an action shows its warnings.
        workspace = Workspace(repository.location(), offline=self.offline, warn=lambda text: None)
        workspace.act_as_person()
        return workspace

    def lock(self, repository: KnownRepository, purpose: object = None) -> threading.Lock:
        """Similar requests wait on it while one builds an index, so that only one does."""
        return self._locks.setdefault((repository, purpose), threading.Lock())

    def fetch(self, repository: KnownRepository) -> None:
        """Fetch the tracker and the base branch. The next read closes the work that has landed."""
        workspace = None
        try:
            workspace = self.workspace(repository)
            fetching.fetch_all(workspace)
        except Exception as error:  # Whatever went wrong, the page says so and we try again.
            fetched_at = publishing.last_fetch_at(workspace) if workspace else None
            self._failures[repository] = str(error), fetched_at
        else:
            self._failures.pop(repository, None)

    def fetch_error(self, repository: KnownRepository, last_fetch_at: str | None) -> str | None:
        """Why the console's last fetch failed, unless any command has fetched since."""
        error, fetched_at = self._failures.get(repository, (None, None))
        return error if fetched_at == last_fetch_at else None

    def keep_fetching(self) -> None:
        """Fetch every repository for ever, each in a thread, so that a slow one delays no other."""
        threads: dict[KnownRepository, threading.Thread] = {}
        pollers: dict[KnownRepository, Poller] = {}
        while True:
            known = self.repositories()
            for forgotten in pollers.keys() - set(known):
                pollers.pop(forgotten).end()
            for repository in known:
                if repository not in pollers and not self.offline:
                    pollers[repository] = Poller(
                        repository.path, logging.getLogger("gitslop").warning
                    )
                if repository not in threads or not threads[repository].is_alive():
                    thread = threading.Thread(target=self.fetch, args=[repository], daemon=True)
                    threads[repository] = thread
                    thread.start()
            time.sleep(FETCH_SECONDS)
