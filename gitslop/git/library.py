"""Opening a repository with libgit2, whose settings are shared by the whole process."""

import threading
from pathlib import Path

import pygit2
from pygit2.enums import ConfigLevel, RepositoryOpenFlag

_CACHE_BYTES = 16 * 1024 * 1024
_OUTER_LEVELS = (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL)
_opening = threading.Lock()


def opened(git_dir: Path) -> pygit2.Repository:
    """What decides how a program's other repositories open is put back afterwards."""
    settings = pygit2.settings
    settings.enable_fsync_gitdir(True)
    settings.enable_strict_hash_verification(False)  # Nor does git, on reading.
    settings.cache_max_size(_CACHE_BYTES)
    with _opening:
        extensions, validating = settings.extensions, settings.owner_validation
        paths = {level: settings.search_path[level] for level in _OUTER_LEVELS}
        try:
            # Neither changes how objects are stored.
            settings.set_extensions(["refstorage", "partialclone"])
            # Git found this repository, and so has applied safe.directory from all its sources.
            settings.owner_validation = False
            # The configuration comes from git too. libgit2 would stop at a file it can't read.
            for level in paths:
                settings.search_path[level] = ""
            repository = pygit2.Repository(str(git_dir), RepositoryOpenFlag.NO_SEARCH)
            _ = repository.config  # Loaded now, and kept.
            return repository
        finally:
            settings.set_extensions(extensions)
            settings.owner_validation = validating
            for level, path in paths.items():
                settings.search_path[level] = path
