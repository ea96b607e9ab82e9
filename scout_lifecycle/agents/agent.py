"""An agent: a program that is given a task on its stdin, and answers on its stdout."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Refusal


class Task(NamedTuple):
    prompt: str
    folder: Path
    may_edit: bool = False
    max_cost: float | None = None  # in US dollars


class RunTranscript(NamedTuple):
    final_text: str = ""  # the latest message, so a run that is cut short keeps what it had
    tool_calls: int | None = 0
    reported_usd: float | None = None  # the sum of the prices that the agent has given so far
    failure: str | None = None
    step_under_way: bool = False  # A call to the model has begun, and has no price yet.
    step_unpriced: bool = False  # An earlier call never got a price.

    @property
    def cost_usd(self) -> float | None:
        """The whole cost, which is not known if any call to the model lacks its price."""
        return None if self.step_under_way or self.step_unpriced else self.reported_usd


class Agent:
    """Any program. All that it prints is its answer."""

    login_command = ""
    budget_kept_by: Literal["itself", "us", None] = None  # "us" needs each step's cost.
    transient_errors: tuple[str, ...] = ()  # If it dies of one of these, it is started again.
    max_output_bytes = files.MAX_BYTES

    def __init__(self, name: str, command: list[str]) -> None:
        self.name = name
        self.command = command  # The program's path is absolute, since it starts in another folder.

    def launch(self, task: Task) -> tuple[list[str], Mapping[str, str]]:
        """The further arguments and variables with which it starts on a task."""
        return [], {}

    @classmethod
    def read(cls, lines: bytes, so_far: RunTranscript) -> RunTranscript:
        """Add whole lines of its output to a transcript."""
        return RunTranscript(so_far.final_text + lines.decode(errors="replace"), tool_calls=None)

    def require_budget(self, max_cost: float | None) -> None:
        if max_cost is not None and not self.budget_kept_by:
            what = (
                f"--max-cost cannot be kept, since {self.name} reports no cost and takes no budget"
            )
            remedy = "bound the run with --deadline, or use --agent claude or opencode"
            raise Refusal("max_cost_unsupported", f"{what}; {remedy}")
