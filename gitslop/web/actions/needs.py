"""Dealing with what needs a person."""

from gitslop.tracker.admin import repair
from gitslop.tracker.bulk import seen
from gitslop.tracker.tickets import comments, editing, questions
from gitslop.web.outcomes import Done, Form
from gitslop.web.request import Visit


def answer(visit: Visit, form: Form) -> Done:
    """Words are the answer, or with an option the reason for it."""
    words, option = form.optional("text"), form.number("option")
    text, why = (words or "", None) if option is None else (None, words)
    asked = questions.answer(visit.workspace, form.text("question"), text, option=option, why=why)
    return Done(f"Answered the question on {asked.ticket.handle}.")


def comment(visit: Visit, form: Form) -> Done:
    made = comments.comment(visit.workspace, form.text("ref"), form.text("text"))
    return Done(f"Commented on {made.ticket.handle}.")


def hand_back(visit: Visit, form: Form) -> Done:
    row = seen.hand_back(visit.workspace, form.text("ref"), form.basis, form.optional("note"))
    return Done(f"Handed back {row.handle}.", can_undo=True)


def settle(visit: Visit, form: Form) -> Done:
    keep = form.number("keep") or 0
    seen.settle(visit.workspace, form.text("ref"), form.basis, form.text("field"), keep)
    return Done("Settled the conflict.")


def keep_slug(visit: Visit, form: Form) -> Done:
    others = seen.keep_slug(visit.workspace, form.text("ref"), form.text("slug"))
    return Done(" ".join(f"{row.handle} is now {row.slug}." for row in others))


def unlink(visit: Visit, form: Form) -> Done:
    """Take a ticket out of a cycle: away from a blocker, or else from its parent."""
    ref, _, blocker = form.text("link").partition(" ")
    if blocker:
        row = seen.update(visit.workspace, ref, form.basis, blocked_by=[f"-{blocker}"])
    else:
        row = seen.update(visit.workspace, ref, form.basis, clear_parent=True)
    return Done(f"Removed the link from {row.handle}.")


def reschedule(visit: Visit, form: Form) -> Done:
    due = "" if "clear" in form else form.required("due")
    row = seen.update(visit.workspace, form.text("ref"), form.basis, due=due)
    return Done(f"{row.handle} has {'a new' if row.due else 'no'} due date.", can_undo=True)


def decide_held(visit: Visit, form: Form) -> Done:
    """Accept or dismiss a text from the forge. One that was edited since has another id."""
    accept, dismiss = form.all("accept"), form.all("dismiss")
    row = editing.update(visit.workspace, form.text("ref"), accept=accept, dismiss=dismiss)
    return Done(f"{'Accepted' if accept else 'Dismissed'} the text on {row.handle}.")


def heal(visit: Visit, form: Form) -> Done:
    found = repair.reindex(visit.workspace, heal=True)
    lines = [f"{each.ticket}: {each.action}" for each in found.healed]
    return Done(
        "\n".join([*lines, *(f"Lost: {each}" for each in found.lost)]) or "Nothing to mend."
    )
