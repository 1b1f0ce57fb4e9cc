"""The results that several operations share."""

from typing import Any, Self

from pydantic import Field

from gitslop.model.base import Actor, Model
from gitslop.model.events import Event, State
from gitslop.model.ticket import Ticket


class Row(Model):
    id: str
    handle: str
    slug: str
    name: str
    state: State
    priority: int
    labels: list[str]
    owner: Actor | None
    parent: str | None
    # JSON leaves these out where they aren't set, which keeps long listings short.
    type: str | None = Field(exclude_if=lambda value: value is None)
    due: str | None = Field(exclude_if=lambda value: value is None)


class HarnessInfo(Model):
    kind: str
    session_id: str | None


class Session(Model):
    id: str
    actor: Actor
    harness: HarnessInfo | None
    confirmed: bool
    branch: str | None
    commit_at_start: str | None
    started_at: str
    ended_at: str | None
    note: str | None = Field(description="What was said when it ended")
    lost: bool = Field(description="Another claim, made at the same time, won")
    usage: dict[str, float]

    @classmethod
    def of(cls, ticket: Ticket, claim: Event) -> Self:
        id, details = claim["session"], claim["claim"]
        # `undo` can bring a session back after its end.
        ends = (event for event in reversed(ticket.events) if event.get("ends") == id)
        end = None if claim is ticket.active_claim else next(ends, None)
        if end is None and claim is not ticket.active_claim:
            successors = (c for c in ticket.claims if c["claim"].get("after") == id)
            end = next(successors, ticket.state_event)
        usage: dict[str, Any] = {}
        for event in ticket.events:
            if "usage" in event and event.get("session") == id:
                for key, amount in event["usage"].items():
                    if isinstance(amount, int | float):
                        usage[key] = usage.get(key, 0) + amount
        harness = details.get("harness")
        return cls(
            id=id,
            actor=Actor.of(claim["actor"]),
            harness=HarnessInfo(kind=harness, session_id=details.get("harness_session"))
            if harness
            else None,
            confirmed=details["confirmed"],
            branch=details.get("branch"),
            commit_at_start=details.get("commit"),
            started_at=claim["at"],
            ended_at=end["at"] if end else None,
            note=end.get("note") if end and end.get("ends") == id else None,
            lost=claim not in ticket.claim_chain,
            usage=usage,
        )

    @classmethod
    def active(cls, ticket: Ticket) -> Self | None:
        return cls.of(ticket, ticket.active_claim) if ticket.active_claim else None


class Decision(Model):
    text: str | None
    option: int | None
    why: str | None
    own: bool = Field(description="The agent that asked gave this answer itself")
    by: Actor
    at: str


class Question(Model):
    id: str
    text: str
    options: list[str]
    asked_by: Actor
    asked_at: str
    to: str | None = Field(description="The person whom it asks, if it names one")
    answer: Decision | None
    contested: bool = Field(description="Other clones answered otherwise, so nothing is decided")

    @classmethod
    def of(cls, ticket: Ticket, asked: Event) -> Self:
        heads = ticket.heads(f"answer.{asked['id']}")
        decision = None
        if heads and heads[-1].value is not None:
            event, value = heads[-1]
            answer = value if isinstance(value, dict) else {"text": str(value)}
            option = answer.get("option")
            decision = Decision(
                text=str(answer["text"]) if "text" in answer else None,
                option=option if isinstance(option, int) else None,
                why=str(answer["why"]) if "why" in answer else None,
                own=event["actor"] == asked["actor"] and Actor.of(event["actor"]).kind == "agent",
                by=Actor.of(event["actor"]),
                at=event["at"],
            )
        return cls(
            id=asked["id"],
            text=asked["question"]["text"],
            options=asked["question"].get("options", []),
            asked_by=Actor.of(asked["actor"]),
            asked_at=asked["at"],
            to=asked["question"].get("to"),
            answer=decision,
            contested=any(head.value != heads[-1].value for head in heads),
        )


class Step(Model):
    text: str
    checked: bool


class Plan(Model):
    version: int
    steps: list[Step]
    by: Actor
    at: str

    @classmethod
    def versions(cls, ticket: Ticket) -> list[Self]:
        """The ticket's plans, oldest first. A step's tick is stored as `tick.EVENT.NUMBER`."""
        return [
            cls(
                version=version,
                steps=[
                    Step(text=text, checked=bool(ticket.get(f"tick.{event['id']}.{number}")))
                    for number, text in enumerate(steps or [], 1)
                ],
                by=Actor.of(event["actor"]),
                at=event["at"],
            )
            for version, (event, steps) in enumerate(ticket.history("plan"), 1)
        ]

    @classmethod
    def current(cls, ticket: Ticket) -> Self | None:
        heads = ticket.heads("plan")
        return cls.versions(ticket)[ticket.history("plan").index(heads[-1])] if heads else None
