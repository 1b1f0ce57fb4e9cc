import os
import signal
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Protocol

from typer import Argument, Option

from gitslop.cli import rendering
from gitslop.cli.call import Call
from gitslop.cli.fleet_view import Screen
from gitslop.cli.options import WithLabels
from gitslop.cli.text import Page, Styled, counted
from gitslop.errors import BadInput
from gitslop.runner import experiments, fleet, providers, trials
from gitslop.runner import groom as grooming
from gitslop.runner.experiments import Experiment
from gitslop.runner.fleet import Ran
from gitslop.runner.groom import Groomed

Agents = Annotated[int, Option(metavar="N", min=1, max=64, help="How many agents run at once")]
ProviderName = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help=f"{', '.join(providers.BUILT_IN)}, or git config's slop.provider.NAME.command",
    ),
]
ModelName = Annotated[str | None, Option(metavar="M", help="The provider's model")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would start, and start nothing")]

_INTERRUPTED = 130


class _Stoppable(Protocol):
    stopping: str | None


def _begin(call: Call) -> Screen:
    call.needs_own_process()
    if sys.platform == "win32":
        raise BadInput("running agents needs process groups, which Windows lacks; use WSL")
    return Screen(sys.stderr if call.json else sys.stdout)


def _unattended(call: Call, work: _Stoppable) -> None:
    """Signals end the work in good order, and git has no terminal to prompt on."""

    def stop(_number: int, _frame: object) -> None:
        work.stopping = "The runner was interrupted."
        call.exit_code = _INTERRUPTED
        # A second Ctrl-C ends the runner at once, and its agents follow.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, stop)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def _render_plan(page: Page, ran: Ran) -> None:
    page.line(f"Would run {ran.provider}: ", Styled(ran.command, "dim"))
    page.table(([rendering.handle(e.ticket), e.ticket.name, e.branch] for e in ran.tickets), "  ")
    page.line(f"{counted(len(ran.tickets), 'ticket')} would start, and {ran.queued:,} would queue.")


def _render_run(page: Page, ran: Ran) -> None:
    last = {each.ticket.id: str(each.outcome).replace("_", " ") for each in ran.tickets}
    tally = ", ".join(f"{number:,} {outcome}" for outcome, number in Counter(last.values()).items())
    page.line(f"Worked on {counted(len(last), 'ticket')}", f": {tally}." if last else ".")
    if ran.awaiting_input:
        waiting = counted(ran.awaiting_input, "ticket")
        page.line(f"Questions are waiting on {waiting}; see `git slop questions`.")


def run(
    call: Call,
    agents: Agents = 1,
    provider: ProviderName = None,
    model: ModelName = None,
    labels: WithLabels = None,
    until_idle: Annotated[
        bool, Option("--until-idle", help="End when no agent is running and nothing is ready")
    ] = False,
    land: Annotated[
        bool, Option("--land", help="Land work that passes the check, without a person's review")
    ] = False,
    dry_run: DryRun = False,
) -> Ran:
    """Each lane claims a ready ticket and starts an agent on it, in a worktree of its own. New
    commits that pass git config's slop.check are pushed and go to review. Ctrl-C keeps the agents'
    work on their branches and hands the tickets back.
    """
    screen = _begin(call)
    chosen = providers.chosen(call.workspace.location.config, provider, model)
    runner = fleet.assemble(
        call.workspace, chosen, screen.say, agents, labels or [], until_idle=until_idle, land=land
    )
    if dry_run:
        return call.emit(runner.plan(), _render_plan)
    _unattended(call, runner.crew)
    with screen.live():
        ran = runner.run(lambda: screen.show(runner))
    return call.emit(ran, _render_run)


def _converse(
    call: Call, screen: Screen, name: str | None, model: str | None, prompt: str
) -> Groomed:
    lead = providers.chosen(call.workspace.location.config, name, model, "lead")
    groomed = grooming.converse(call.workspace, lead, prompt, screen.say, screen.stream.fileno())
    call.exit_code = int(groomed.exit_code != 0)
    return call.emit(groomed, lambda page, _: None)


def groom(call: Call, provider: ProviderName = None, model: ModelName = None) -> Groomed:
    """It is given the board and the open questions, and talks with you on this terminal."""
    screen = _begin(call)
    return _converse(call, screen, provider, model, grooming.backlog_prompt(call.workspace))


def _render_experiment(page: Page, experiment: Experiment) -> None:
    if experiment.folder is None:
        amount = counted(len(experiment.variants) * experiment.repeats, "trial")
        page.line(f"Would run {amount} of {experiment.ticket.slug} from {experiment.commit[:12]}:")
        page.table(([e.name, e.provider, e.model or ""] for e in experiment.variants), "  ")
    else:
        page.table(experiments.summary_table(experiment), clip=False)
        page.line(f"The report is in {Path(experiment.folder, 'report.md')}")


def eval_(
    call: Call,
    spec: Annotated[
        str,
        Argument(metavar="SPEC.toml|groom", help="The spec, or groom to write one with the lead"),
    ],
    agents: Agents = 1,
    provider: ProviderName = None,
    model: ModelName = None,
    out: Annotated[
        str | None,
        Option(metavar="PATH", help="The report's folder, or with groom the spec to write"),
    ] = None,
    dry_run: DryRun = False,
) -> Experiment | Groomed:
    """Each trial starts from the same commit in a work tree of its own, and is judged by git
    config's slop.check. The ticket stays as it was. --provider and --model apply to variants that
    name none.
    """
    screen = _begin(call)
    if spec == "groom":
        if dry_run:
            raise BadInput("--dry-run goes with a spec, not with groom")
        prompt = grooming.experiment_prompt(call.workspace, out or "eval.toml")
        return _converse(call, screen, provider, model, prompt)
    parsed = experiments.parsed(call.file(spec), spec)
    for variant in parsed.variant:
        variant.provider, variant.model = variant.provider or provider, variant.model or model
    laboratory = trials.Laboratory(call.workspace, parsed, screen.say)
    if dry_run:
        return call.emit(laboratory.result(None), _render_experiment)
    beside = "eval" if spec == "-" else Path(spec).with_suffix("")
    folder = trials.new_folder(Path(out or f"{beside}-report"))
    _unattended(call, laboratory)
    return call.emit(laboratory.run(folder, agents), _render_experiment)
