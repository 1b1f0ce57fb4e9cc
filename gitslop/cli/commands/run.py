from collections import Counter
from typing import Annotated, Unpack

from gitslop.cli import rendering
from gitslop.cli.call import Call
from gitslop.cli.command import runs
from gitslop.cli.commands._fleet import Agents, DryRun, ModelName, ProviderName, begin, unattended
from gitslop.cli.text import Page, Styled
from gitslop.model.arguments import Arg
from gitslop.runner.agents import providers
from gitslop.runner.results import Ran
from gitslop.tracker.core.describe import counted
from gitslop.tracker.core.listing.filters import Filters


def _render_plan(page: Page, ran: Ran) -> None:
    page.line(f"Would run {ran.provider}: ", Styled(ran.command, "dim"))
    if ran.reviewer:
        page.line(f"{ran.reviewer} would review the work.")
    page.table(([rendering.handle(e.ticket), e.ticket.name, e.branch] for e in ran.tickets), "  ")
    page.line(f"{counted(len(ran.tickets), 'ticket')} would start, and {ran.queued:,} would queue.")


def _render_run(page: Page, ran: Ran) -> None:
    last = {each.ticket.id: str(each.outcome).replace("_", " ") for each in ran.tickets}
    tally = ", ".join(f"{number:,} {outcome}" for outcome, number in Counter(last.values()).items())
    page.line(f"Worked on {counted(len(last), 'ticket')}", f": {tally}." if last else ".")
    if ran.usage:
        page.line(f"Agents used {ran.usage}.")
    if ran.reached_max_cost:
        page.line(f"That reached --max-cost, with {counted(ran.queued, 'ticket')} still ready.")
    if ran.awaiting_input:
        waiting = counted(ran.awaiting_input, "ticket")
        page.line(f"Questions are waiting on {waiting}; see `git slop questions`.")


@runs("Fleets", own_process=True)
def run(
    call: Call,
    *,
    agents: Agents = 1,
    provider: ProviderName = None,
    model: ModelName = None,
    until_idle: Annotated[bool, Arg("End when no agent is running and nothing is ready")] = False,
    land: Annotated[
        bool, Arg("Land work that passes the check, without a person's review")
    ] = False,
    reviewer: Annotated[
        str | None, Arg("A second agent, which approves the work or sends it back", "PROVIDER")
    ] = None,
    max_cost: Annotated[
        float | None, Arg("End once the agents have reported this cost", "USD")
    ] = None,
    dry_run: DryRun = False,
    **filters: Unpack[Filters],
) -> Ran:
    """Have coding agents work the graph.

    Each lane claims a ready ticket and starts an agent on it, in a worktree of its own. New commits
    that pass git config's slop.check are pushed and go to review. With --reviewer and --land, only
    the reviewer's approval lands them. Ctrl-C keeps the agents' work on their branches and hands
    the tickets back. A fault of the set-up does the same, and exits 1.
    """
    screen = begin(call)
    from gitslop.runner.fleet import loop

    config = call.workspace.location.config
    chosen = providers.chosen(config, provider, model)
    second = None if reviewer is None else providers.chosen(config, reviewer, None, "reviewer")
    runner = loop.prepare(
        call.workspace,
        chosen,
        screen.say,
        agents,
        filters,
        until_idle=until_idle,
        land=land,
        reviewer=second and second.as_reviewer(),
        max_cost=max_cost,
    )
    if dry_run:
        return call.emit(runner.plan(), _render_plan)
    unattended(call, runner.context)
    with screen.live():
        ran = runner.run(lambda: screen.show(runner))
    return call.emit(ran, _render_run)
