"""Give an agent one task, and collect its answer."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from scout_lifecycle.agents.adapter import Launch, Task
from scout_lifecycle.agents.choice import Agent
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.events import Transcript
from scout_lifecycle.agents.output import Output
from scout_lifecycle.agents.process import Tail, run_process

Status = Literal["finished", "timeout", "error"]

_MAX_REASON = 500
_MAX_FALSE_STARTS = 3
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
    launch = agent.adapter.launch(task) if agent.adapter else Launch([])
    output = Output(agent.adapter, task.max_cost, on_progress)
    for _ in range(1 + _MAX_FALSE_STARTS):
        errors = Tail()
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
            reason = f"{agent.name} could not start ({error.strerror}); try running it by itself"
            return Answer("error", output.finish(), reason, started=False)
        if not (status and not output.size and any(s in errors.text for s in launch.false_starts)):
            break
    return _answer(agent, status, output, errors.text, deadline)


def _answer(
    agent: Agent, status: int | None, output: Output, errors: str, deadline: Deadline
) -> Answer:
    transcript = output.finish()
    if output.too_long or (status is None and output.breach):
        return Answer("error", transcript, f"{agent.name} was stopped: {output.breach}")
    # A CLI may retry a refused key until it is stopped.
    if status is None and not re.search(_LOGGED_OUT, transcript.failure or ""):
        return Answer("timeout", transcript, f"{agent.name} was stopped: {deadline.reason}")
    if not (status or transcript.failure):
        return Answer("finished", transcript)
    said = " ".join((transcript.failure or errors[-_MAX_REASON:]).split())[:_MAX_REASON]
    if agent.adapter and re.search(_LOGGED_OUT, said):
        reason = f"{agent.name} is not logged in ({said}); run `{agent.adapter.login}`"
        return Answer("error", transcript, reason, logged_out=True)
    what = "failed" if transcript.failure else f"exited with status {status}"
    return Answer("error", transcript, f"{agent.name} {what}" + (f": {said}" if said else ""))
