"""Dealing with what needs a person."""

from gitslop.tracker.tickets import comments, questions
from gitslop.web.outcomes import Done, Form
from gitslop.web.request import Visit


def answer(visit: Visit, form: Form) -> Done:
    text, why, option = form.optional("text"), form.optional("why"), form.number("option")
    asked = questions.answer(visit.workspace, form.text("id"), text, option=option, why=why)
    return Done(f"Answered the question on {asked.ticket.handle}.")


def comment(visit: Visit, form: Form) -> Done:
    made = comments.comment(visit.workspace, form.text("ref"), form.text("text"))
    return Done(f"Commented on {made.ticket.handle}.")
