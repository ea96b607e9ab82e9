"""Give an agent one task, and collect its answer."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from scout_lifecycle import files
from scout_lifecycle.agents.adapter import Launch, Task
from scout_lifecycle.agents.choice import Agent
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.events import Transcript, read_events
from scout_lifecycle.agents.process import Tail, run_process

Status = Literal["finished", "timeout", "error"]

MAX_STREAM_BYTES = 20 * files.MAX_BYTES  # events repeat the files that the agent reads
_MAX_REASON = 500
_LOGGED_OUT = r"(?i)not logged in|/login|\b401\b|unauthori[sz]ed|authenticat|api[ _-]key"


class Answer(NamedTuple):
    status: Status
    transcript: Transcript
    error: str | None = None
    logged_out: bool = False
    started: bool = True


def ask(
    agent: Agent,
    task: Task,
    deadline: Deadline,
    env: Mapping[str, str],
    on_progress: Callable[[Transcript], None] = lambda _: None,
) -> Answer:
    """When this returns, no process of the agent is left. Its failure is an answer too."""
    if task.max_cost is not None:
        agent.require_budget()
    launch = agent.adapter.launch(task) if agent.adapter else Launch([])
    output, errors = _Output(agent, task, on_progress), Tail()
    try:
        status = run_process(
            [*agent.command, *launch.arguments],
            task.folder,
            {**env, **launch.env},
            stdin=os.fsencode(task.prompt),
            stdout=output,
            stderr=errors,
            must_stop=lambda: deadline.passed or output.breach is not None,
        )
    except OSError as error:
        reason = f"{agent.name} could not start ({error.strerror}); check that it runs by itself"
        return Answer("error", output.finish(), reason, started=False)
    transcript = output.finish()
    if output.too_long or (status is None and output.breach):
        return Answer("error", transcript, f"{agent.name} was stopped: {output.breach}")
    # Some CLIs retry a refused key until they are stopped.
    if status is None and not re.search(_LOGGED_OUT, transcript.failure or ""):
        return Answer("timeout", transcript, f"{agent.name} was stopped: {deadline.reason}")
    if status or transcript.failure:
        return _failed(agent, transcript, status, errors.text)
    return Answer("finished", transcript)


class _Output:
    """A sink for stdout that keeps the transcript current, and notices a limit being passed."""

    def __init__(self, agent: Agent, task: Task, on_progress: Callable[[Transcript], None]) -> None:
        self._adapter = agent.adapter
        watched = agent.adapter and agent.adapter.budget == "watched"
        self._max_cost = task.max_cost if watched else None
        self._max_bytes = MAX_STREAM_BYTES if agent.adapter else files.MAX_BYTES
        self._on_progress = on_progress
        self._transcript = Transcript()
        self._unread = bytearray()
        self._size = 0

    def __call__(self, chunk: bytes) -> None:
        kept = chunk[: max(self._max_bytes - self._size, 0)]
        self._size += len(chunk)
        self._unread += kept
        if self._adapter and b"\n" in kept:
            lines, _, self._unread = self._unread.rpartition(b"\n")
            self._transcript = read_events(self._adapter.fold, bytes(lines), self._transcript)
            self._on_progress(self._transcript)

    @property
    def too_long(self) -> bool:
        return self._size > self._max_bytes

    @property
    def breach(self) -> str | None:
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


def _failed(agent: Agent, transcript: Transcript, status: int | None, errors: str) -> Answer:
    said = " ".join((transcript.failure or errors[-_MAX_REASON:]).split())[:_MAX_REASON]
    if agent.adapter and re.search(_LOGGED_OUT, said):
        reason = f"{agent.name} is not logged in ({said}); run `{agent.adapter.login}`"
        return Answer("error", transcript, reason, logged_out=True)
    what = "failed" if transcript.failure else f"exited with status {status}"
    return Answer("error", transcript, f"{agent.name} {what}" + (f": {said}" if said else ""))
