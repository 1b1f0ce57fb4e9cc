"""The commands that agents call all day."""


def run(bench):
    for size in bench.sizes:
        repository = bench.tracker(size)
        for arguments in (["status"], ["ready"], ["list"], ["show", "task-7"]):
            bench.slop(f"{arguments[0]}, {size:,} tickets", repository, arguments, 3)
        bench.slop(f"new, {size:,} tickets", repository, lambda run: ["new", f"Job {run}"], 4)
