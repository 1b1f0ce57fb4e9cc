"""Signing what is published, where `commit.gpgsign` asks for it.

Local commits stay unsigned, so that writes are quick. A push sends one signed commit with the same
files in their place. Once the remote has it, the next merge finds nothing missing there, and moves
the tracker to it.
"""

import shlex

from pygit2 import Commit, Oid
from pygit2.enums import SortMode

from gitslop.errors import RemoteFailed
from gitslop.git import permissions, run
from gitslop.git.location import Config, Location
from gitslop.git.remote import network_deadline
from gitslop.store.tree.repository import Repository

_SECONDS_TO_TYPE = 120.0
_SUBJECTS_KEPT = 1000
_GNUPG = {"openpgp": "gpg", "x509": "gpgsm"}


def _format(config: Config) -> str:
    return config.get("gpg.format") or "openpgp"


def is_wanted(config: Config) -> bool:
    return config.flag("commit.gpgsign")


def may_prompt_regardless(config: Config) -> bool:
    """Say whether commits are signed by a program that we can't tell not to prompt."""
    keys = [f"gpg.{_format(config)}.program", *["gpg.program"] * (_format(config) == "openpgp")]
    programs = {program.rpartition("/")[2] for key in keys for program in config.all(key)}
    return is_wanted(config) and bool(programs - {"gpg", "gpg2", "gpgsm", "ssh-keygen"})


def _without_pinentry(location: Location) -> list[str]:
    """Return git's options for a GnuPG that fails instead of asking. Only a flag can say that."""
    config, format = location.config, _format(location.config)
    if format not in _GNUPG:
        return []
    general = config.get("gpg.program") if format == "openpgp" else None
    program = config.get(f"gpg.{format}.program") or general or _GNUPG[format]
    wrapper = location.state_dir / "sign-silently"
    text = f'#!/bin/sh\nexec {shlex.quote(program)} --pinentry-mode error "$@"\n'
    permissions.write(wrapper, text.encode())
    wrapper.chmod(0o700)
    return ["-c", f"gpg.{format}.program={wrapper}"]


def _message(commits: list[Commit]) -> bytes:
    """Return the one commit's message, or a list of their subjects."""
    writes = [commit for commit in commits if len(commit.parent_ids) < 2] or commits[-1:]
    if len(writes) == 1:
        return writes[0].raw_message
    subjects = [commit.raw_message.partition(b"\n")[0] for commit in writes]
    heading = b"%s and %d earlier" % (subjects[-1], len(subjects) - 1)
    return b"\n".join([heading, b"", *subjects[-_SUBJECTS_KEPT:], b""])


def sign(location: Location, tree: Oid, parents: list[Oid], text: bytes, silent: bool) -> Oid:
    """Write one signed commit. No ref moves."""
    options, env, deadline = [], {}, network_deadline(location)
    if silent:
        options = _without_pinentry(location)
        env = {"SSH_ASKPASS_REQUIRE": "force", "SSH_ASKPASS": "false"}
    elif run.attended():
        deadline = max(deadline, _SECONDS_TO_TYPE)
    else:
        env = {"GPG_TTY": "/dev/null"}  # Nobody is reading the terminal that it names.
    outcome = run.attempt(
        location,
        *("-c", "core.fsync=loose-object", "-c", "i18n.commitEncoding=UTF-8", *options),
        *("commit-tree", "-S", *(part for id in parents for part in ("-p", str(id))), str(tree)),
        input=text,
        env=env,
        deadline=deadline,
    )
    if outcome.code != 0:
        raise RemoteFailed(f"can't sign, which commit.gpgsign asks for: {outcome.stderr}")
    return Oid(hex=outcome.text)


def signed(repository: Repository, tip: Oid, published: Oid | None, *, silent: bool) -> Oid:
    """Return a commit with the files of `tip`, whose whole history since `published` is signed.

    It takes one signature at most. If `silent`, it fails where that would need a prompt.
    """
    if not is_wanted(repository.location.config):
        return tip
    walk = repository.git.walk(tip, SortMode.TOPOLOGICAL | SortMode.REVERSE)
    if published:
        walk.hide(published)
    replaced: dict[Oid, Commit] = {}
    # Signed history stays as it is. A remote that lost it, or a new one, gets it too.
    kept: list[Oid] = []
    for commit in walk:
        if commit.gpg_signature[0] and replaced.keys().isdisjoint(commit.parent_ids):
            kept = [*(id for id in kept if id not in commit.parent_ids), commit.id]
        else:
            replaced[commit.id] = commit
    if not replaced:
        return tip
    parents = [*kept, *filter(None, [published])]
    if published and any(repository.contains(id, published) for id in kept):
        parents.pop()
    message = _message(list(replaced.values()))
    return sign(repository.location, repository.tree_of(tip), parents, message, silent)
