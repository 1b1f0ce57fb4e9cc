"""How long a runner waits for things, from git config's `slop.run.*`."""

from dataclasses import dataclass, fields
from typing import Self

from gitslop.errors import BadInput
from gitslop.git.location import Config
from gitslop.model import times


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    time_limit: float = 3600
    grace: float = 5
    backoff: float = 2
    pause: float = 30
    poll: float = 1

    @classmethod
    def configured(cls, config: Config) -> Self:
        given = {}
        for field in fields(cls):
            key = f"slop.run.{field.name.replace('_', '')}"
            if (text := config.get(key)) is not None:
                try:
                    duration = times.parse_duration(f"{text}s" if text.isdecimal() else text)
                except BadInput as error:
                    raise BadInput(f"git config {key}: {error}") from None
                given[field.name] = duration.total_seconds()
        return cls(**given)
