"""Give an agent one task, and collect its answer within the limits on time, size and cost."""

import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from scout_lifecycle.agents.choice import Agent
from scout_lifecycle.agents.clis import Cli, Launch, Task, Transcript, read_events
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import Tail, run_process
from scout_lifecycle.helpers import files

Status = Literal["finished", "timeout", "error"]

_MAX_STREAM_BYTES = 20 * files.MAX_BYTES  # Events repeat the files that the agent reads.
_MAX_REASON = 500
_MAX_RESTARTS = 3
_LOGGED_OUT = r"(?i)not logged in|/login|\b401\b|unauthori[sz]ed|authenticat|api[ _-]key"
_AGENT_ENV = {"SCOUT_AGENT_HOOKS": "off"}  # Our hooks would store the answer a second time.
# Without these, an npm shim looks for node in the project first, and Python's pipes are cp1252.
_WINDOWS_ENV = {"NoDefaultCurrentDirectoryInExePath": "1", "PYTHONIOENCODING": "utf-8"}


class AgentResult(NamedTuple):
    status: Status
    transcript: Transcript
    error: str | None = None
    logged_out: bool = False
    started: bool = True


class Output:
    """Takes in an agent's stdout, chunk by chunk, and keeps its transcript up to date."""

    def __init__(
        self,
        cli: Cli | None,
        max_cost: float | None = None,
        on_progress: Callable[[Transcript], None] = lambda _: None,
        copy_to: Path | None = None,
    ) -> None:
        self.size = 0
        self._cli = cli
        self._max_cost = max_cost if cli and cli.budget_kept_by == "us" else None
        self._max_bytes = _MAX_STREAM_BYTES if cli else files.MAX_BYTES
        self._on_progress = on_progress
        self._copy_to = copy_to
        self._transcript = Transcript()
        self._unread = bytearray()

    def __call__(self, chunk: bytes) -> None:
        kept = chunk[: max(self._max_bytes - self.size, 0)]
        self.size += len(chunk)
        self._unread += kept
        if self._copy_to:
            # The copy matters only if we are killed, so a full disk must not cost us the answer.
            with suppress(OSError), open(self._copy_to, "ab") as copy:
                copy.write(kept)
        if self._cli and b"\n" in kept:
            lines, _, self._unread = self._unread.rpartition(b"\n")
            self._transcript = read_events(self._cli.read_event, bytes(lines), self._transcript)
            self._on_progress(self._transcript)

    @property
    def too_long(self) -> bool:
        return self.size > self._max_bytes

    @property
    def reason_to_stop(self) -> str | None:
        if self.too_long:
            return f"its output passed the limit of {self._max_bytes >> 20} MB; ask for less"
        if self._max_cost is None:
            return None
        if self._transcript.step_unpriced:
            return "it has no price for its model, so --max-cost cannot be kept; drop the flag"
        if (self._transcript.reported_usd or 0) >= self._max_cost:
            return f"it reached its budget of ${self._max_cost:g}; raise --max-cost"
        return None

    def finish(self) -> Transcript:
        if self._cli:
            return read_events(self._cli.read_event, bytes(self._unread), self._transcript)
        return Transcript(self._unread.decode(errors="replace").strip(), tool_calls=None)


def ask(
    agent: Agent,
    task: Task,
    deadline: Deadline,
    env: Mapping[str, str],
    *,
    on_progress: Callable[[Transcript], None] = lambda _: None,
    on_start: Callable[[int], None] = lambda _: None,
    copy_to: Path | None = None,
) -> AgentResult:
    """Run the agent, and leave none of its processes. If it fails, the result says how."""
    launch = agent.cli.launch(task, agent.help_text) if agent.cli else Launch([])
    env = {**env, **_AGENT_ENV, **(_WINDOWS_ENV if sys.platform == "win32" else {}), **launch.env}
    for _ in range(1 + _MAX_RESTARTS):
        output, errors = Output(agent.cli, task.max_cost, on_progress, copy_to), Tail()
        try:
            status = run_process(
                [*agent.command, *launch.arguments],
                task.folder,
                env,
                stdin=task.prompt.encode(errors="backslashreplace"),
                stdout=output,
                stderr=errors,
                must_stop=partial(_must_stop, deadline, output),
                on_start=on_start,
            )
        except OSError as error:
            reason = f"{agent.name} could not start ({error.strerror}); try running it by itself"
            return AgentResult("error", output.finish(), reason, started=False)
        if not (status and _should_restart(launch, output.finish(), errors.text)):
            break
    return _result(agent, status, output, errors.text, deadline)


def read_output(cli: Cli | None, copy: Path) -> Transcript:
    """The transcript of an earlier `ask`, from the file that it was given as `copy_to`."""
    output = Output(cli)
    output(copy.read_bytes())
    return output.finish()


def _must_stop(deadline: Deadline, output: Output) -> bool:
    return deadline.passed or output.reason_to_stop is not None


def _should_restart(launch: Launch, transcript: Transcript, errors: str) -> bool:
    """Whether the CLI died of a transient error before it had done anything."""
    messages = f"{transcript.failure} {errors}"
    did_nothing = transcript._replace(failure=None) == Transcript()
    return did_nothing and any(error in messages for error in launch.transient_errors)


def _result(
    agent: Agent, status: int | None, output: Output, errors: str, deadline: Deadline
) -> AgentResult:
    transcript = output.finish()
    if output.too_long or (status is None and output.reason_to_stop):
        reason = f"{agent.name} was stopped: {output.reason_to_stop}"
        return AgentResult("error", transcript, reason)
    # A CLI may retry a refused API key until the deadline. That is reported as a failed login.
    if status is None and not re.search(_LOGGED_OUT, transcript.failure or ""):
        return AgentResult("timeout", transcript, f"{agent.name} was stopped: {deadline.reason}")
    if not (status or transcript.failure):
        return AgentResult("finished", transcript)
    cause = " ".join((transcript.failure or errors[-_MAX_REASON:]).split())[:_MAX_REASON]
    if agent.cli and re.search(_LOGGED_OUT, cause):
        reason = f"{agent.name} is not logged in ({cause}); run `{agent.cli.login_command}`"
        return AgentResult("error", transcript, reason, logged_out=True)
    what = "failed" if transcript.failure else f"exited with status {status}"
    return AgentResult("error", transcript, f"{agent.name} {what}" + (cause and f": {cause}"))
