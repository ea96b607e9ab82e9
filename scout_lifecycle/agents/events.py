"""Sum up an agent's stream of JSON events. No stream, however strange, makes this raise."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

_MAX_USD = 1e9


class Transcript(NamedTuple):
    final_text: str = ""  # the latest message, so a run that is cut short keeps what it had
    tool_calls: int | None = 0
    reported_usd: float | None = None  # the sum of the prices that the CLI has given so far
    failure: str | None = None
    step_under_way: bool = False  # A call to the model has begun, and has no price yet.
    step_unpriced: bool = False  # An earlier call never got a price.

    @property
    def cost_usd(self) -> float | None:
        """The whole cost, which is not known if any call to the model lacks its price."""
        return None if self.step_under_way or self.step_unpriced else self.reported_usd


EventReader = Callable[[Transcript, Any], Transcript]


def read_events(
    read_event: EventReader, lines: bytes, so_far: Transcript | None = None
) -> Transcript:
    """Add whole lines to a transcript. CLIs print other lines too, which mean nothing."""
    transcript = so_far or Transcript()
    for line in lines.splitlines():
        try:
            event = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            continue
        transcript = read_event(transcript, event)
    return transcript


def at(value: Any, *keys: str) -> Any:
    """What lies under the keys, or None where the event has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str:
    found = at(value, *keys)
    return found if isinstance(found, str) else ""


def list_at(value: Any, *keys: str) -> list[Any]:
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def dollars_at(value: Any, *keys: str) -> float | None:
    found = at(value, *keys)
    return float(found) if type(found) in (int, float) and 0 <= found < _MAX_USD else None


def with_text(transcript: Transcript, text: str) -> Transcript:
    return transcript._replace(final_text=text) if text.strip() else transcript


def with_tool_call(transcript: Transcript) -> Transcript:
    return transcript._replace(tool_calls=(transcript.tool_calls or 0) + 1)
