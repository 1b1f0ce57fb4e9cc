"""`eval`: running an experiment's trials, none of which can touch the real tracker."""

import shutil
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from gitslop.errors import BadInput
from gitslop.git import forge_tokens, run
from gitslop.git.location import Location
from gitslop.git.remote import REF
from gitslop.machine import processes
from gitslop.machine.program import Program, shell
from gitslop.model import ids
from gitslop.model.text import slugs
from gitslop.runner import worktrees
from gitslop.runner.agents import prompts, providers
from gitslop.runner.agents.agent import Agent, actor, variables
from gitslop.runner.evals import experiments
from gitslop.runner.evals.experiments import ExperimentSpec, Variant
from gitslop.runner.results import Experiment, Trial
from gitslop.runner.timing import Timing
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.views.agents import context, instructions

_IN_A_TRIAL = """\
# This session

Nobody is watching, and no question will be answered. Work on the ticket below alone, in this
folder, whatever its state says. Commit your work and exit. Where this differs from the loop above,
it holds: don't push, and don't claim, review or close any ticket.
"""
_BORROWED_SETTINGS = ("user.name", "user.email", "slop.check")


class _Interrupted(Exception):
    pass


@dataclass
class TrialRunner:
    workspace: Workspace
    spec: ExperimentSpec
    say: Callable[[str], None]
    stopping: str | None = None
    trials: list[Trial] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Check the spec and the providers before any agent is started."""
        self.location, config = self.workspace.location, self.workspace.location.config
        self.pack = context.context(self.workspace, self.spec.ticket)
        self.role = instructions.instructions(self.workspace, "dev", memory=False).text
        self.actor = actor(self.workspace)
        self.tracker = str(self.workspace.store.tips()[0])
        self.check = self.location.check_command
        self.limit = Timing.configured(config).time_limit
        revision = ("--verify", "--end-of-options", f"{self.spec.commit}^{{commit}}")
        found = run.attempt(self.location, "rev-parse", *revision)
        if found.code:
            raise BadInput(
                f"there is no commit {self.spec.commit!r} here; fetch it or name another"
            )
        self.commit = found.text
        self.providers: dict[str, providers.Provider] = {}
        self.variants = [self._completed(variant) for variant in self.spec.variant]
        self._reporting = threading.Lock()

    def _completed(self, variant: Variant) -> Variant:
        """The variant with its name, provider and model filled in."""
        provider = providers.chosen(self.location.config, variant.provider, variant.model)
        provider.require_installed()
        if variant.name in self.providers:
            raise BadInput(f"two variants are named {variant.name!r}; rename one")
        derived = "-".join(filter(None, (provider.name, provider.model)))
        taken = {*self.providers, *(other.name for other in self.spec.variant)}
        name = variant.name or slugs.first_free(derived, taken)
        self.providers[name] = provider
        return Variant.model_construct(
            name=name, provider=provider.name, model=provider.model, prompt=variant.prompt
        )

    def result(self, folder: Path | None) -> Experiment:
        order = [variant.name for variant in self.variants]
        trials = sorted(self.trials, key=lambda trial: (order.index(trial.variant), trial.repeat))
        return Experiment(
            ticket=self.pack.ticket,
            commit=self.commit,
            check=self.check,
            repeats=self.spec.repeats,
            folder=str(folder) if folder else None,
            variants=[experiments.summary(variant, trials) for variant in self.variants],
            trials=trials,
        )

    def run(self, folder: Path, agents: int) -> Experiment:
        """Variants take turns, so that a slow hour or a usage limit doesn't fall on one alone."""
        self._write_report(folder)
        with ThreadPoolExecutor(agents) as threads:
            futures = [
                threads.submit(self._trial, number, variant, repeat, folder)
                for repeat in range(1, self.spec.repeats + 1)
                for number, variant in enumerate(self.variants, 1)
            ]
        for future in futures:
            future.result()
        return self.result(folder)

    def _write_report(self, folder: Path) -> None:
        with self._reporting:
            experiment = self.result(folder)
            (folder / "report.json").write_text(experiment.model_dump_json(indent=2), "utf-8")
            (folder / "report.md").write_text(experiments.markdown(experiment), "utf-8")

    def _watch(self) -> None:
        if self.stopping:
            raise _Interrupted

    def _trial(self, number: int, variant: Variant, repeat: int, folder: Path) -> None:
        if self.stopping:
            return
        self.say(f"{variant.name} #{repeat} is running")
        provider = self.providers[variant.name]
        stem = f"{number}-{slugs.from_name(variant.name)}-{repeat}"
        root = worktrees.root(self.location)
        root.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix="eval-", dir=root))
        branch = provider.branch.replace("{handle}", self.pack.ticket.handle)
        copy = self._copy(scratch / "work", branch.replace("{slug}", "trial"))
        agent, marker = Agent(provider, copy, folder.resolve() / f"{stem}.log"), scratch / "pid"
        prompt = prompts.joined(self.role, _IN_A_TRIAL, variant.prompt, self.pack.text)
        env = variables(self.pack.ticket.id, ids.random_id("s"), self.actor)
        with suppress(_Interrupted):
            agent.run(prompt, env, marker, self.limit, self._watch)
        ended = self._ending(agent)
        changes = self._save_patch(copy, folder / f"{stem}.patch")
        passed = None
        if self.check and ended in ("exited", "time limit"):
            with suppress(_Interrupted):
                command = Program(shell(self.check), forge_tokens.blanked(self.location) | env)
                log = folder / f"{stem}-check.log"
                code = processes.supervise(command, copy.cwd, log, marker, self.limit, self._watch)
                passed = code == 0 and bool(changes)
        # Only now that the patch holds the work.
        shutil.rmtree(scratch, ignore_errors=True)
        usage = agent.usage
        trial = Trial(
            variant=variant.name,
            provider=provider.name,
            model=provider.model,
            repeat=repeat,
            ended=ended,
            exit_code=agent.exit_code,
            passed=passed,
            seconds=agent.seconds,
            input_tokens=usage.get("input_tokens"),
            output_tokens=usage.get("output_tokens"),
            cost_usd=usage.get("cost_usd"),
            files_changed=len(changes),
            insertions=sum(int(added) for added, _ in changes if added != "-"),
            deletions=sum(int(removed) for _, removed in changes if removed != "-"),
            patch=f"{stem}.patch",
            log=f"{stem}.log",
        )
        self.trials.append(trial)
        self._write_report(folder)
        verdict = {True: ", and passed", False: ", and failed the check", None: ""}[passed]
        self.say(f"{variant.name} #{repeat}: {ended} after {agent.seconds:.0f} s{verdict}")

    def _ending(self, agent: Agent) -> str:
        if agent.exit_code is None and not agent.report.stuck:
            return "interrupted" if self.stopping else "time limit"
        return "usage limit" if agent.exit_code != 0 and agent.fault == "limit" else "exited"

    def _copy(self, path: Path, branch: str) -> Location:
        """A worktree of a new repository with our objects, a copy of the tracker and no remote.

        One of our own would share the tracker's ref, and let an agent change the ticket. It is a
        linked one, as in a lane, because Codex's sandbox can't commit in any other.
        """
        git_dir, ours = path.with_suffix(".git"), self.location.common_dir
        git_dir.mkdir()
        bare = replace(self.location, git_dir=git_dir, common_dir=git_dir, work_tree=None)
        run.git(bare, "init", "--quiet", "--bare", "--object-format=sha1")
        (git_dir / "objects" / "info" / "alternates").write_bytes(bytes(ours / "objects"))
        with suppress(FileNotFoundError):
            shutil.copy(ours / "shallow", git_dir)
        for key in _BORROWED_SETTINGS:
            if value := self.location.config.get(key):
                run.git(bare, "config", "--", key, value)
        run.git(bare, "update-ref", REF, self.tracker)
        run.git(bare, "worktree", "add", "--no-checkout", "-b", branch, str(path), self.commit)
        copy = replace(bare, cwd=path, git_dir=git_dir / "worktrees" / path.name, work_tree=path)
        # Checked out by the real repository, which can fetch missing blobs and large files.
        run.git(
            replace(self.location, work_tree=path),
            *("read-tree", "--reset", "-u", "--no-sparse-checkout", self.commit),
            env={"GIT_INDEX_FILE": str(git_dir / "checkout")},
        )
        run.git(copy, "reset", "--quiet")
        (git_dir / "checkout").unlink()
        copy.state_dir.mkdir()
        return copy

    def _save_patch(self, copy: Location, path: Path) -> list[list[str]]:
        """Save all changes, committed or not. Returns the lines added and removed in each file."""
        (copy.git_dir / "index.lock").unlink(missing_ok=True)
        run.git(copy, "add", "--all")
        diff = ("diff-index", "--cached", "--find-renames")
        run.git(copy, *diff, "--binary", f"--output={path.resolve()}", self.commit)
        counted = run.git(copy, *diff, "--numstat", self.commit)
        return [line.split("\t")[:2] for line in counted.splitlines()]


def new_folder(wanted: Path) -> Path:
    """Make the report's folder. If one of that name is in use, the name gets a number."""
    for number in count(1):
        folder = wanted if number == 1 else wanted.with_name(f"{wanted.name}-{number}")
        try:
            if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
                folder.mkdir(parents=True, exist_ok=True)
                break
        except OSError as error:
            raise BadInput(f"can't make {folder}: {error.strerror}; choose with --out") from None
    return folder
