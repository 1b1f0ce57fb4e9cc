from gitslop.cli.call import Call
from gitslop.cli.options import Budget, OptionalRef
from gitslop.tracker import context as packing
from gitslop.tracker.context import Pack


def context(call: Call, ref: OptionalRef = None, budget: Budget = None) -> Pack:
    """Without REF, for the ticket that this worktree is working on."""
    pack = packing.context(call.workspace, ref, budget=budget)
    return call.emit(pack, lambda page, pack: page.block(pack.text))
