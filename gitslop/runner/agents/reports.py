"""Reading an agent's output: what it is doing, what it used, and why it ended."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gitslop.machine.logs import SAID, event_in, first_text, values
from gitslop.model.derived.usage import add
from gitslop.model.events import Usage
from gitslop.model.text import limits
from gitslop.runner.agents import faults

_LONGEST_LINE = 8 * limits.MIB
_LARGEST_AMOUNT = 1e12
_SHOWN = 300

_ERROR = "error.data.message error.message message result error"
_ERROR_DETAILS = "error.type error.code error.data.responseBody"
_STATUS = "error_status api_error_status error.status error.data.statusCode"
# A notice with more than this after it was something that the agent read, or has got over.
_LINES_AFTER_A_NOTICE = 8
# An agent is left to wait out a limit on each minute's requests, and to renew its sign-in.
_SECONDS_OF_PATIENCE = 70
_REFUSALS_OF_PATIENCE = 3


class Meter(NamedTuple):
    """Where usage is reported: in JSON objects of this `type`, as the sum of these paths."""

    type: str | None
    input_tokens: str
    output_tokens: str
    cost_usd: str = ""
    total: str = ""  # Of input and output, where that is more than the two add up to.


def _amounts(event: dict[str, Any], paths: str) -> list[float]:
    numbers = (value for value in values(event, paths) if isinstance(value, int | float))
    return [number for number in numbers if 0 <= number < _LARGEST_AMOUNT]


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
        self._refusals = 0
        self._only_a_notice = False
        self._lines_since_error = 0
        self._stuck_at: float | None = None
        self._meters = meters
        self._position = 0
        self._document = bytearray()

    @property
    def last_error(self) -> str:
        """The provider's last error, or else the last plain line, where a crash would be."""
        return self._error or self._plain_line

    @property
    def stuck(self) -> bool:
        """Whether the agent is retrying or sleeping through a fault that won't soon pass."""
        if self.fault in ("signed_out", "no_credit") and self._refusals >= _REFUSALS_OF_PATIENCE:
            return True
        return self._stuck_at is not None and time.time() >= self._stuck_at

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
        if (event := event_in(text)) is not None:
            self._take_event(event, text)
        elif text and not (self._document and line[:1] in b" \t{"):
            self._take_plain(text[: 10 * _SHOWN])

    def _take_plain(self, text: str) -> None:
        self._say(text)
        self._plain_line = self.last_line
        self._lines_since_error += 1
        if error := faults.logged_error(text):
            self._fail(error)
            if self.fault:
                self._stuck_at = self._stuck_at or time.time() + _SECONDS_OF_PATIENCE
        elif faults.is_notice(text) and text not in self.prompt:
            self._fail(text)
            self._only_a_notice = True
        elif self._only_a_notice and self._lines_since_error >= _LINES_AFTER_A_NOTICE:
            self._recover()

    def _take_event(self, event: dict[str, Any], text: str) -> None:
        for meter in self._meters:
            if event.get("type") == meter.type and _amounts(event, meter.input_tokens):
                read, written, total = (
                    int(sum(_amounts(event, paths)))
                    for paths in (meter.input_tokens, meter.output_tokens, meter.total)
                )
                used = Usage(input_tokens=read, output_tokens=max(written, total - read))
                if costs := _amounts(event, meter.cost_usd):
                    used["cost_usd"] = float(sum(costs))
                self.usage = add(self.usage, used)
                break
        said = first_text(event, SAID)
        self._say(said)
        is_error = event.get("type") == "error" or event.get("is_error") or event.get("error")
        if values(event, "rate_limit_info.status") == ["rejected"]:
            self.resets_at = max(_amounts(event, "rate_limit_info.resetsAt"), default=None)
            self._fail("usage limit reached")
        elif is_error and event.get("type") != "tool_result":
            # Only these parts: the rest of an event may quote what the model wrote.
            details = [str(value) for value in values(event, _ERROR_DETAILS)]
            details += [f"status {status}" for status in values(event, _STATUS)]
            self._fail(first_text(event, _ERROR), *details)
            delay = max(_amounts(event, "retry_delay_ms"), default=0) / 1000
            if self.fault and delay > _SECONDS_OF_PATIENCE:
                self._stuck_at, self.resets_at = time.time(), time.time() + delay
        elif said or event.get("type") == "step_start":
            self._recover()
        else:
            self.ended_in_error = False

    def _fail(self, message: str, *details: str) -> None:
        whole = " ".join(part[: 10 * _SHOWN] for part in (message, *details))
        self.fault = faults.named_in(whole) or self.fault
        self.resets_at = faults.reset_time(whole) or self.resets_at
        self._error = " ".join(message.split())[:_SHOWN] or self._error
        self._refusals += 1
        self.ended_in_error, self._only_a_notice, self._lines_since_error = True, False, 0

    def _recover(self) -> None:
        self.fault = self.resets_at = self._stuck_at = None
        self.ended_in_error, self._error, self._refusals = False, "", 0

    def _say(self, text: str) -> None:
        if lines := text.strip().splitlines():
            self.last_line = lines[-1][:_SHOWN]
