"""What became of one approach."""

from typing import Any, Literal, NamedTuple

from scout_lifecycle.agents.ask import Status


class Check(NamedTuple):
    status: Literal["passed", "failed", "timeout"]
    output: str  # the end of it


class Outcome(NamedTuple):
    name: str
    task: str
    status: Status
    error: str | None = None
    started: bool = False  # whether the agent did
    final_text: str = ""
    tool_calls: int | None = None
    cost_usd: float | None = None
    duration_ms: int = 0
    patch: bytes = b""
    check: Check | None = None

    def failed(self, error: str) -> "Outcome":
        """With one more thing gone wrong. A timeout stays a timeout."""
        status: Status = "timeout" if self.status == "timeout" else "error"
        return self._replace(status=status, error="; ".join(filter(None, (self.error, error))))

    def as_json(self) -> dict[str, Any]:
        row = self._asdict()
        row["diff"] = row.pop("patch").decode(errors="surrogateescape")
        row["check"] = self.check and self.check._asdict()
        return row
