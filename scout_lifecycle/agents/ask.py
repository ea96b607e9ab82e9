"""Give an agent one task, and collect its answer within the limits on time, size and cost."""

import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from scout_lifecycle.agents.agent import Agent, RunTranscript, Task
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import Tail, run_process

Status = Literal["finished", "timeout", "error"]

_MAX_REASON = 500
_MAX_RESTARTS = 3
_LOGGED_OUT = r"(?i)not logged in|/login|\b401\b|unauthori[sz]ed|authenticat|api[ _-]key"
_AGENT_ENV = {"SCOUT_AGENT_HOOKS": "off"}  # Our hooks would store the answer a second time.
# Without these, an npm shim looks for node in the project first, and Python's pipes are cp1252.
_WINDOWS_ENV = {"NoDefaultCurrentDirectoryInExePath": "1", "PYTHONIOENCODING": "utf-8"}


class Reply(NamedTuple):
    status: Status
    transcript: RunTranscript
    error: str | None = None
    logged_out: bool = False
    started: bool = True


class Output:
    """Takes in an agent's stdout, chunk by chunk, and keeps its transcript up to date."""

    def __init__(
        self,
        agent: type[Agent],
        on_progress: Callable[[RunTranscript], None] = lambda _: None,
        copy_to: Path | None = None,
    ) -> None:
        self.transcript = RunTranscript()
        self.room = agent.max_output_bytes  # It is negative once the agent has printed too much.
        self._read = agent.read
        self._on_progress = on_progress
        self._copy_to = copy_to
        self._unread = bytearray()

    def __call__(self, chunk: bytes) -> None:
        kept = chunk[: max(self.room, 0)]
        self.room -= len(chunk)
        self._unread += kept
        if self._copy_to:
            # The copy matters only if we are killed, so a full disk must not cost us the answer.
            with suppress(OSError), open(self._copy_to, "ab") as copy:
                copy.write(kept)
        if b"\n" in kept:
            lines, line_end, self._unread = self._unread.rpartition(b"\n")
            self.transcript = self._read(bytes(lines + line_end), self.transcript)
            self._on_progress(self.transcript)

    def finish(self) -> RunTranscript:
        transcript = self._read(bytes(self._unread), self.transcript)
        return transcript._replace(final_text=transcript.final_text.strip())


def ask(
    agent: Agent,
    task: Task,
    deadline: Deadline,
    env: Mapping[str, str],
    *,
    on_progress: Callable[[RunTranscript], None] = lambda _: None,
    on_start: Callable[[int], None] = lambda _: None,
    copy_to: Path | None = None,
) -> Reply:
    """Run the agent, and leave none of its processes. If it fails, the answer says how."""
    arguments, variables = agent.launch(task)
    env = {**env, **_AGENT_ENV, **variables}
    if sys.platform == "win32":
        env = {**env, **_WINDOWS_ENV}

    def must_stop() -> bool:
        return deadline.passed or _limit_reached(agent, task, output) is not None

    for _ in range(1 + _MAX_RESTARTS):
        output, errors = Output(type(agent), on_progress, copy_to), Tail()
        try:
            status = run_process(
                [*agent.command, *arguments],
                task.folder,
                env,
                stdin=task.prompt.encode(errors="backslashreplace"),
                stdout=output,
                stderr=errors,
                must_stop=must_stop,
                on_start=on_start,
            )
        except OSError as error:
            reason = f"{agent.name} could not start ({error.strerror}); try running it by itself"
            return Reply("error", output.finish(), reason, started=False)
        if not status or not _died_of_a_transient_error(agent, output.finish(), errors.text):
            break
    limit = _limit_reached(agent, task, output)
    if limit and (status is None or output.room < 0):
        return Reply("error", output.finish(), f"{agent.name} was stopped: {limit}")
    if status is None:
        return _stopped(agent, output.finish(), deadline)
    return _ended(agent, status, output.finish(), errors.text)


def _limit_reached(agent: Agent, task: Task, output: Output) -> str | None:
    if output.room < 0:
        return f"its output passed the limit of {agent.max_output_bytes >> 20} MB; ask for less"
    if task.max_cost is None or agent.budget_kept_by != "us":
        return None
    if output.transcript.step_unpriced:
        return "it has no price for its model, so --max-cost cannot be kept; drop the flag"
    if (output.transcript.reported_usd or 0) >= task.max_cost:
        return f"it reached its budget of ${task.max_cost:g}; raise --max-cost"
    return None


def _died_of_a_transient_error(agent: Agent, transcript: RunTranscript, errors: str) -> bool:
    messages = f"{transcript.failure} {errors}"
    did_nothing = transcript._replace(failure=None) == RunTranscript()
    return did_nothing and any(error in messages for error in agent.transient_errors)


def _stopped(agent: Agent, transcript: RunTranscript, deadline: Deadline) -> Reply:
    # A CLI may retry a refused API key until the deadline. That is reported as a failed login.
    if transcript.failure and re.search(_LOGGED_OUT, transcript.failure):
        return _ended(agent, None, transcript, "")
    return Reply("timeout", transcript, f"{agent.name} was stopped: {deadline.reason}")


def _ended(agent: Agent, status: int | None, transcript: RunTranscript, errors: str) -> Reply:
    if not status and not transcript.failure:
        return Reply("finished", transcript)
    message = transcript.failure or errors[-_MAX_REASON:]
    cause = " ".join(message.split())[:_MAX_REASON]
    if agent.login_command and re.search(_LOGGED_OUT, cause):
        reason = f"{agent.name} is not logged in ({cause}); run `{agent.login_command}`"
        return Reply("error", transcript, reason, logged_out=True)
    what = "failed" if transcript.failure else f"exited with status {status}"
    because = f": {cause}" if cause else ""
    return Reply("error", transcript, f"{agent.name} {what}{because}")
