import json

from gitslop.cli import rendering
from gitslop.cli.command import renders
from gitslop.cli.layout import branches, headline
from gitslop.cli.text import Page, Piece, Styled
from gitslop.model.times import local_time
from gitslop.tracker.core.describe import age, other_fields
from gitslop.tracker.operation import one_by_one
from gitslop.tracker.views import relations
from gitslop.tracker.views.show import LINKS_SHOWN, Detail, Landing, Shown, show
from gitslop.tracker.views.tree import Tree

_NOTE_CHARACTERS = 2000
_NOTE_LINES = 40


def _reversal(landing: Landing) -> str:
    if landing.reverted_by == landing.commit:
        return ", and force-pushed away"
    return f", reverted by {landing.reverted_by[:12]}" if landing.reverted_by else ""


def _facts(ticket: Detail) -> list[list[Piece]]:
    session, review, approval = ticket.active_session, ticket.review, ticket.approval
    check, landing = ticket.checks[-1] if ticket.checks else None, ticket.landing
    facts = {
        "id": f"{ticket.id}  {ticket.slug}",
        "held": ticket.obstacles
        and f"it {' and '.join(ticket.obstacles)}; see `git slop why {ticket.handle}`",
        "owner": ticket.owner,
        "labels": ", ".join(ticket.labels),
        "aliases": ", ".join(ticket.aliases),
        **{key: " ".join(text.split()) for key, text in other_fields(vars(ticket).get).items()},
        "session": session
        and f"{session.actor}, started {age(session.started_at)} ({session.id}"
        f"{'' if session.confirmed else ', provisional'})",
        "stage": ticket.stage and f"{ticket.stage}, cycle {ticket.cycle}",
        "review": review
        and " ".join(filter(None, (review.mr, review.branch, (review.head or "")[:12]))),
        "check": check
        and f"{'failed' if check.exit_code else 'passed'} on {check.commit[:12]}: {check.command}",
        "approval": approval
        and f"{'approved' if approval.approved else 'changes asked'} by {approval.by} "
        f"on {approval.head[:12]}",
        "landed": landing and f"{landing.commit[:12]} ({landing.how}){_reversal(landing)}",
        "usage": ticket.subtree_usage
        and f"{ticket.subtree_usage}{', with all below it' if ticket.children else ''}",
        "created": f"{age(ticket.created_at)}, last active {age(ticket.last_activity_at)}",
    }
    return [[Styled(label, "dim"), str(value)] for label, value in facts.items() if value]


def _render_spec(page: Page, ticket: Detail) -> None:
    spec = ticket.spec
    texts = {
        "Next": ticket.next_action,
        "Outcome": ticket.outcome,
        "Resolution": ticket.resolution,
        "Changes asked": ticket.approval and not ticket.approval.approved and ticket.approval.text,
        "Summary": spec.summary != ticket.name and spec.summary,
        "Details": spec.details_md,
    }
    for title, text in texts.items():
        if text:
            page.heading(title)
            page.block(text, "  ")
    meta = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in spec.meta.items()]
    for title, items in (
        ("Acceptance", spec.acceptance),
        ("Context", spec.context),
        ("Meta", meta),
    ):
        if items:
            page.heading(title)
            for item in items:
                page.block(f"- {item}".replace("\n", "\n  "), "  ")


def _render_links(page: Page, shown: Shown) -> None:
    ticket, rows = shown.ticket, {row.id: row for row in shown.linked}
    links = {"Parent": [ticket.parent] if ticket.parent else []}
    links |= {title: getattr(ticket, name) for name, title in relations.TITLES.items()}
    if shown.tree:
        del links[relations.TITLES["children"]]
    for title, linked in links.items():
        if linked:
            page.heading(title)
            first = linked[:LINKS_SHOWN]
            rendering.rows(page, (rows[id] for id in first if id in rows), "  ")
            for outside in (id for id in first if id not in rows):
                url = ticket.parent_url if outside == ticket.parent else None
                page.line(f"  {outside}", f"  {url}" if url else "")
            if len(linked) > len(first):
                page.line(Styled(f"  and {len(linked) - len(first):,} more", "dim"))


def _render_tree(page: Page, tree: Tree, focus: str) -> None:
    page.heading("Tree")
    for stem, node in zip(branches([node.depth for node in tree.nodes]), tree.nodes, strict=True):
        handle, state, priority, *_ = rendering.cells(node)
        name = Styled(f"{node.name}  ← this one", "bold") if node.id == focus else node.name
        page.line("  ", Styled(stem, "dim"), handle, "  ", state, "  ", priority, "  ", name)
    if more := tree.total - len(tree.nodes):
        page.line(Styled(f"  and {more:,} more; --limit 0 shows all", "dim"))


def _render_note(page: Page, shown: Shown, text: str) -> None:
    start = "\n".join(text[:_NOTE_CHARACTERS].split("\n")[:_NOTE_LINES])
    rest = 0 if shown.full else len(text.rstrip()) - len(start)
    page.block(start if rest > 0 else text, "    ")
    if rest > 0:
        command = f"git slop show {shown.ticket.handle} --full"
        page.line(Styled(f"    ({rest:,} more characters; `{command}` prints all)", "dim"))


def _render_attachments(page: Page, ticket: Detail) -> None:
    page.heading("Attachments")
    for file in ticket.attachments:
        size = "not in this clone" if file.size is None else f"{file.size:,} bytes"
        page.line(
            f"  {file.name}  ", Styled(f"{size}, {file.by}, {age(file.at)}, {file.id}", "dim")
        )
    page.line(Styled(f"  (`git slop attach {ticket.handle} --get NAME` prints one)", "dim"))


def _render_held(page: Page, shown: Shown) -> None:
    page.heading("From the forge, and hidden from agents")
    for held in shown.ticket.held:
        what = f"comment by {held.by}" if held.kind == "comment" else f"new {held.kind}"
        page.line(Styled(f"  {held.id}  {what}, {age(held.at)}", "dim"))
        _render_note(page, shown, held.text)
    command = f"git slop update {shown.ticket.handle} --accept ID"
    page.line(Styled(f"  (`{command}` takes one, and --dismiss ID sets it aside)", "dim"))


def _render_ticket(page: Page, shown: Shown) -> None:
    ticket = shown.ticket
    headline(page, ticket)
    if shown.awaiting_input.questions:
        page.heading("Waiting for an answer")
        for question in shown.awaiting_input.questions:
            rendering.question(page, question)
        page.line()
    page.table(_facts(ticket), "  ", clip=False)
    if ticket.conflicts:
        page.heading("Conflicts")
        rendering.conflicts(page, ticket.conflicts)
    _render_spec(page, ticket)
    _render_links(page, shown)
    if ticket.plan:
        rendering.plan(page, ticket.plan)
    if ticket.commits:
        page.heading("Commits")
        page.table(([Styled(c.sha[:12], "yellow"), c.subject] for c in ticket.commits), "  ")
    if ticket.attachments:
        _render_attachments(page, ticket)
    if ticket.notes:
        cut = len(ticket.notes) < ticket.note_count
        page.heading(f"Last {len(ticket.notes)} of {ticket.note_count} notes" if cut else "Notes")
        for note in ticket.notes:
            page.line(Styled(f"  {note.by}, {age(note.at)}", "dim"))
            _render_note(page, shown, note.text)
    if ticket.held:
        _render_held(page, shown)


@renders("Looking", show, each=one_by_one(show))
def show_(page: Page, shown: Shown) -> None:
    page.gap()
    if shown.at:
        page.line(Styled(f"As it was at {local_time(shown.at)}", "yellow"))
    if shown.context is None:
        _render_ticket(page, shown)
    else:
        page.block(shown.context.text)
    if shown.tree:
        _render_tree(page, shown.tree, shown.ticket.id)
