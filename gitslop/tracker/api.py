"""The table of operations. It is the Python API, and says what MCP and the JSON API offer."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from gitslop.tracker.admin import copies, health, repair, setup, sync, watching
from gitslop.tracker.bridge import connecting, syncing
from gitslop.tracker.bridge.issues import publishing
from gitslop.tracker.bridge.requests import opening
from gitslop.tracker.bulk import apply, board, board_edits, undo
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.review import approving, checks, landing, links, series
from gitslop.tracker.tickets import (
    attaching,
    claiming,
    closing,
    comments,
    configuring,
    editing,
    memory,
    plans,
    questions,
    redacting,
    settling,
)
from gitslop.tracker.transfer import exporting, importing
from gitslop.tracker.views import graph, listing, needs, search, show, sql, status, why
from gitslop.tracker.views.agents import context, instructions
from gitslop.tracker.views.history import diff, events

F = TypeVar("F", bound=Callable[..., Any])


class Offer(NamedTuple):
    operation: Callable[..., Any]
    # What an agent is told. The server is outside its sandbox, so no tool takes a command or path.
    tool: str | None
    read_only: bool
    route: str | None  # In the console's JSON API, which only reads.


_offered: dict[object, Offer] = {}


def _offer(
    operation: F, *, tool: str | None = None, read_only: bool = False, route: str | None = None
) -> F:
    _offered[operation] = Offer(operation, tool, read_only, route)
    return operation


def offers() -> dict[str, Offer]:
    """The operations that are tools or routes too, by name."""
    methods = {name: each for name, each in vars(Tracker).items() if callable(each)}
    return {name: _offered[each] for name, each in methods.items() if each in _offered}


class Tracker(Workspace):
    """A repository's tracker. Methods are named after commands, and return their JSON as models.

    A failure raises a subclass of `gitslop.errors.SlopError`. Use one `Tracker` in each thread.
    """

    init = setup.init
    deinit = setup.deinit
    sync = _offer(
        sync.sync,
        tool="Exchange tickets with the remote. Pushes no code. in_branch commits them instead.",
    )
    sync_from = copies.sync_from
    doctor = health.doctor
    reindex = repair.reindex
    config = configuring.config
    instructions = _offer(
        instructions.instructions,
        tool="The loop, the house rules and the project's memory. Read it once before working on"
        " tickets. role: dev, lead or reviewer.",
        read_only=True,
    )

    new = _offer(
        editing.new,
        tool="File a ticket. details is Markdown; acceptance lists checkable criteria; context "
        "lists files and links; priority is 0 (urgent) to 4. parent, blocks, blocked_by, "
        "relates_to and discovered_from take refs. defer is a date or a duration such as "
        "2d.",
    )
    update = _offer(
        editing.update,
        tool="Record progress (appends a note) and the next action, or change the fields of "
        '`new`. In labels and links "x" adds and "-x" removes; acceptance and context '
        "replace their list. clear empties fields. state: draft or open.",
    )
    split = _offer(editing.split, tool="Break a ticket into children, one for each name.")
    draft = editing.draft
    undraft = editing.undraft
    reopen = closing.reopen
    apply = _offer(
        apply.apply,
        tool="Create or update a whole graph of tickets, all or none. Entries have the fields of"
        " `new` and name each other by slug. Repeating it makes no duplicates. A namesake "
        "of a ticket that this plan didn't make is refused: give it its own slug, or set "
        "adopt.",
    )
    board = board.board
    apply_board = board_edits.apply_board
    undo = _offer(undo.undo, tool="Take back your last write, as far as nobody has built on it.")
    attach = attaching.attach
    attachment = attaching.attachment
    settle = settling.settle
    redact = redacting.redact

    ready = _offer(
        listing.ready,
        route="/api/ready",
        tool="Tickets that can be started now, most urgent first. resumable adds stale work.",
        read_only=True,
    )
    start = _offer(
        claiming.start,
        tool="Claim a ticket by ref, or with next the best ready one, and get its context. "
        "Refused if another session holds it. Use takeover only when asked to.",
    )
    context = _offer(
        context.context,
        tool="All that is needed to carry on with a ticket: spec, decisions, plan, notes, "
        "hand-offs. Without ref, your current ticket. budget is in characters.",
        read_only=True,
    )
    plan = _offer(
        plans.plan, tool="Set a new plan with steps, or tick steps with check, counting from 1."
    )
    scratch = _offer(
        memory.scratch,
        tool="A ticket's working notes. text replaces them, unless append; without text, read "
        "them.",
    )
    comment = _offer(comments.comment, tool="Send a message to whoever works on a ticket.")
    ask = _offer(
        questions.ask,
        tool="Ask a person instead of guessing. The ticket isn't ready until it is answered.",
    )
    answer = _offer(
        questions.answer,
        tool="Answer the question with this id, in text or by option, counting from 1.",
    )
    remember = _offer(memory.remember, tool="Keep a fact for all later sessions on this project.")
    forget = memory.forget
    memories = _offer(
        memory.memories,
        route="/api/memories",
        tool="The project's facts in full: all, or the one with this key.",
        read_only=True,
    )
    stop = _offer(
        closing.stop,
        tool="Hand a ticket back unfinished. In note say what is done, what is left, and where "
        "to look.",
    )
    review = _offer(
        opening.review,
        tool="Put verified work up for review. mr is the merge request's URL, if any. note is "
        "for the reviewer; outcome tells later tickets what it delivered.",
    )
    done = _offer(
        closing.done,
        tool="Close a ticket whose work is verified. outcome tells later tickets what it "
        "delivered.",
    )
    drop = _offer(closing.drop, tool="Close a ticket that won't be done.")

    link = links.link
    series = _offer(
        series.series,
        tool="The commits under review; patch adds their diffs. Read every page.",
        read_only=True,
    )
    which = links.which
    check = checks.check
    approve = _offer(
        approving.approve,
        tool="Approve the commit that `series` showed you, or with changes send the work back.",
    )
    land = landing.land

    show = _offer(
        show.show,
        route="/api/tickets/{ref:path}",
        tool="One ticket with all its fields. A ref is a ticket's handle, slug or id.",
        read_only=True,
    )
    list = _offer(
        listing.list_tickets,
        route="/api/tickets",
        tool="Tickets in any state. text matches names and slugs; parent and subtree take a ref;"
        " at is a past time.",
        read_only=True,
    )
    status = _offer(
        status.status,
        route="/api/status",
        tool="Counts, open questions, conflicts, and who is working on what.",
        read_only=True,
    )
    search = _offer(
        search.search,
        route="/api/search",
        tool="Find every word anywhere in tickets and their notes. Do so before `new`.",
        read_only=True,
    )
    questions = _offer(
        questions.questions,
        route="/api/questions",
        tool="Unanswered questions by ticket; all adds the answered ones.",
        read_only=True,
    )
    needs = needs.needs_a_person
    watch = watching.watch
    poll = events.poll
    follow = events.follow
    events = _offer(events.events, route="/api/events")
    diff = _offer(diff.diff, route="/api/diff")
    why = _offer(why.why, route="/api/why/{ref:path}")
    graph = _offer(graph.graph, route="/api/graph")
    sql = sql.sql

    forge_connect = connecting.forge_connect
    forge_disconnect = connecting.forge_disconnect
    forge_publish = publishing.forge_publish
    forge_sync = syncing.forge_sync

    import_ = importing.import_
    export = exporting.export
