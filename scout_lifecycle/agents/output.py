"""Take in an agent's stdout as it comes, within limits on its size and its cost."""

from collections.abc import Callable

from scout_lifecycle.agents.adapter import Adapter
from scout_lifecycle.agents.events import Transcript, read_events
from scout_lifecycle.helpers import files

MAX_STREAM_BYTES = 20 * files.MAX_BYTES  # events repeat the files that the agent reads


class Output:
    """A sink that keeps the transcript current."""

    def __init__(
        self,
        adapter: Adapter | None,
        max_cost: float | None,
        on_progress: Callable[[Transcript], None],
    ) -> None:
        self.size = 0
        self._adapter = adapter
        self._max_cost = max_cost if adapter and adapter.budget == "watched" else None
        self._max_bytes = MAX_STREAM_BYTES if adapter else files.MAX_BYTES
        self._on_progress = on_progress
        self._transcript = Transcript()
        self._unread = bytearray()

    def __call__(self, chunk: bytes) -> None:
        kept = chunk[: max(self._max_bytes - self.size, 0)]
        self.size += len(chunk)
        self._unread += kept
        if self._adapter and b"\n" in kept:
            lines, _, self._unread = self._unread.rpartition(b"\n")
            self._transcript = read_events(self._adapter.fold, bytes(lines), self._transcript)
            self._on_progress(self._transcript)

    @property
    def too_long(self) -> bool:
        return self.size > self._max_bytes

    @property
    def breach(self) -> str | None:
        """Why the agent must be stopped, if it must."""
        if self.too_long:
            return f"its output passed the limit of {self._max_bytes >> 20} MB; ask for less"
        if self._max_cost is None:
            return None
        if self._transcript.unpriced:
            return "it has no price for its model, so --max-cost cannot be kept; drop the flag"
        if (self._transcript.cost_usd or 0) >= self._max_cost:
            return f"it reached its budget of ${self._max_cost:g}; raise --max-cost"
        return None

    def finish(self) -> Transcript:
        if self._adapter:
            return read_events(self._adapter.fold, bytes(self._unread), self._transcript)
        return Transcript(self._unread.decode(errors="replace").strip(), tool_calls=None)
