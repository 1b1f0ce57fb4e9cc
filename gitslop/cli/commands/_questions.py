"""How `ask`, `answer` and `questions` show a question."""

from gitslop.cli import rendering
from gitslop.cli.text import Page, Styled
from gitslop.tracker.core.describe import age
from gitslop.tracker.core.rows import Question
from gitslop.tracker.tickets.questions import decided


def render_question(page: Page, question: Question) -> None:
    rendering.question(page, question)
    if question.contested:
        again = f"`git slop answer {question.id} TEXT` decides"
        page.line(Styled(f"    Answered in different ways at once; {again}", "red"))
    elif decision := question.answer:
        own = ", answering its own question" * decision.own
        page.line(Styled(f"    Decided by {decision.by}{own}, {age(decision.at)}:", "green"))
        choice, why, reason = decided(question).partition("\nWhy: ")
        page.block(choice, f"      {rendering.QUOTE}")
        if why:
            page.block(f"Why: {reason}".replace("\n", f"\n{rendering.QUOTE}"), "      ")
