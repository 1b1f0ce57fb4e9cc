"""What a runner adds to an agent's own time. The stress tests time whole fleets."""

from harness import command

AGENT = 'echo done > "$SLOP_TICKET" && git add . && git commit -qm Work'


def run(bench):
    for size in bench.sizes:
        repository = bench.tracker(size)
        command(repository, "git", "commit", "--allow-empty", "-m", "Begin")
        command(repository, "git", "config", "slop.provider.instant.command", AGENT)

        def add(run, repository=repository):
            command(repository, "git", "slop", "new", f"Errand {run}", "--label", "errand")

        bench.slop(f"run --dry-run, {size:,} tickets", repository, ["run", "--dry-run"], runs=5)
        bench.slop(
            f"run, one ticket from claim to landing, {size:,} tickets",
            repository,
            ["run", "--label", "errand", "--land", "--until-idle"],
            runs=5,
            before=add,
        )
