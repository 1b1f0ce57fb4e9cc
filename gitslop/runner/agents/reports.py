"""Reading an agent's output: what it is doing, what it used, and why it ended."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

from gitslop.model.events import Usage
from gitslop.model.text import limits
from gitslop.runner.agents import faults

_LONGEST_LINE = 8 * limits.MIB
_LARGEST_AMOUNT = 1e12
_SHOWN = 300

_SAID = (
    "message.content.*.text message.content.*.name item.text item.command part.text part.tool "
    "content tool_name result response error.message error.data.message error message"
)
_ERROR = "error.data.message error.message message result error"


class Meter(NamedTuple):
    """Where usage is reported: in JSON objects of this `type`, as the sum of these paths."""

    type: str | None
    input_tokens: str
    output_tokens: str
    cost_usd: str = ""


def _at(value: Any, path: list[str]) -> Iterator[Any]:
    if not path:
        yield value
    elif path[0] == "*" and isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _at(item, path[1:])
    elif isinstance(value, dict) and path[0] in value:
        yield from _at(value[path[0]], path[1:])


def _values(event: dict[str, Any], paths: str) -> list[Any]:
    return [value for path in paths.split() for value in _at(event, path.split("."))]


def _amounts(event: dict[str, Any], paths: str) -> list[float]:
    numbers = (value for value in _values(event, paths) if isinstance(value, int | float))
    return [number for number in numbers if 0 <= number < _LARGEST_AMOUNT]


def _first_text(event: dict[str, Any], paths: str) -> str:
    texts = (value for value in _values(event, paths) if isinstance(value, str))
    return next(filter(str.strip, texts), "")


def add(total: Usage, more: Usage) -> Usage:
    amounts: dict[str, Any] = dict(total)
    for key, amount in more.items():
        amounts[key] = round(amounts.get(key, 0) + amount, 6)
    return cast(Usage, amounts)


class AgentReport:
    """What an agent's log has said so far. `read` takes in the lines that were added to it."""

    def __init__(self, log: Path, meters: Sequence[Meter]) -> None:
        self.log = log
        self.usage = Usage()
        self.last_line = ""
        self.fault: faults.Fault | None = None
        self.resets_at: float | None = None
        # Whether the output ends in the provider's error. Some agents still exit 0 then.
        self.ended_in_error = False
        self.prompt = ""  # An agent may repeat it, and a ticket may speak of limits.
        self._error = ""
        self._plain_line = ""
        self._meters = meters
        self._position = 0
        self._document = bytearray()

    @property
    def last_error(self) -> str:
        """The provider's last error, or else the last plain line, where a crash would be."""
        return self._error or self._plain_line

    @property
    def signed_out(self) -> bool:
        return self.fault == "signed_out"

    def read(self, *, to_the_end: bool = False) -> None:
        with suppress(FileNotFoundError), self.log.open("rb") as stream:
            stream.seek(self._position)
            end = self.log.stat().st_size
            while self._position < end and (line := stream.readline(_LONGEST_LINE)):
                if not (line.endswith(b"\n") or to_the_end or len(line) == _LONGEST_LINE):
                    break
                self._position += len(line)
                self._take(line.rstrip())

    def _take(self, line: bytes) -> None:
        # An indented document runs from a lone opening brace to a lone closing one.
        if line == b"{":
            self._document = bytearray(line)
        elif self._document and line[:1] in b" \t}" and len(self._document) < _LONGEST_LINE:
            self._document += line
            if line == b"}":
                line, self._document = bytes(self._document), bytearray()
        text = line.decode(errors="replace")
        try:
            event = json.loads(text) if text.startswith("{") else None
        except (ValueError, RecursionError):
            event = None
        if event is not None:
            self._take_event(event, text)
        elif text and not (self._document and line[:1] in b" \t{"):
            self._say(text)
            self._plain_line = self.last_line
            if faults.is_notice(text) and text not in self.prompt:
                self._fail(text, text)

    def _take_event(self, event: dict[str, Any], text: str) -> None:
        for meter in self._meters:
            if event.get("type") == meter.type and _amounts(event, meter.input_tokens):
                used = Usage(
                    input_tokens=int(sum(_amounts(event, meter.input_tokens))),
                    output_tokens=int(sum(_amounts(event, meter.output_tokens))),
                )
                if costs := _amounts(event, meter.cost_usd):
                    used["cost_usd"] = float(sum(costs))
                self.usage = add(self.usage, used)
                break
        is_error = event.get("type") == "error" or event.get("is_error") or event.get("error")
        if _values(event, "rate_limit_info.status") == ["rejected"]:
            self.resets_at = max(_amounts(event, "rate_limit_info.resetsAt"), default=None)
            self._fail("usage limit reached", "usage limit reached")
        elif is_error and event.get("type") != "tool_result":
            self._fail(_first_text(event, _ERROR), text)
        else:
            self.ended_in_error, self.fault, self._error = False, None, ""
        self._say(_first_text(event, _SAID))

    def _fail(self, message: str, whole: str) -> None:
        self.ended_in_error = True
        self.fault = faults.named_in(whole[: 10 * _SHOWN]) or self.fault
        self._error = " ".join(message.split())[:_SHOWN] or self._error

    def _say(self, text: str) -> None:
        if lines := text.strip().splitlines():
            self.last_line = lines[-1][:_SHOWN]
