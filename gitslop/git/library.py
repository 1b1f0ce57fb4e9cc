"""What we ask of libgit2 itself: opening a repository, and which names are valid."""

import threading
from pathlib import Path

import pygit2
from pygit2.enums import ConfigLevel, RepositoryOpenFlag

_CACHE_BYTES = 16 * 1024 * 1024
_OUTER_LEVELS = (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL)
_opening = threading.Lock()


def opened(git_dir: Path) -> pygit2.Repository:
    """Open a repository. The settings are process-wide, so those for opening are put back."""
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
            # Codex's sandbox puts an empty `.git` in each folder that it opens, this one included.
            exactly_here = RepositoryOpenFlag.NO_SEARCH | RepositoryOpenFlag.NO_DOTGIT
            repository = pygit2.Repository(str(git_dir), exactly_here)
            _ = repository.config  # Loaded now, and kept.
            return repository
        finally:
            settings.set_extensions(extensions)
            settings.owner_validation = validating
            for level, path in paths.items():
                settings.search_path[level] = path


def is_ref_name(ref: str) -> bool:
    """Whether git allows this full name, such as refs/heads/main."""
    return "\0" not in ref and pygit2.reference_is_valid_name(ref)


def is_branch_name(name: str) -> bool:
    """Whether git allows this name for a branch, and it is safe to print and pass as argument."""
    return name.isprintable() and not name.startswith("-") and is_ref_name(f"refs/heads/{name}")
