"""Run approaches side by side, each in a worktree that is gone when its outcome is in."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from scout_lifecycle.agents.agent import Agent, RunTranscript, Task
from scout_lifecycle.agents.ask import Status, ask
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import Tail, run_process, stopped_when
from scout_lifecycle.problems import Refusal
from scout_lifecycle.spikes.approaches import Approach
from scout_lifecycle.vcs import patches, worktrees
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import head_commit
from scout_lifecycle.vcs.worktrees import Worktree

# Work that the deadline cut short is still kept, so its diff may run this long past the deadline.
_DIFF_GRACE_SECONDS = 10


class Check(NamedTuple):
    status: Literal["passed", "failed", "timeout"]
    output: str  # only the end of it


class Outcome(NamedTuple):
    name: str
    task: str
    status: Status
    error: str | None = None
    started: bool = False  # whether its agent started
    final_text: str = ""
    tool_calls: int | None = None
    cost_usd: float | None = None
    duration_ms: int = 0
    patch: bytes = b""
    check: Check | None = None

    def with_error(self, error: str) -> "Outcome":
        """This outcome with one more thing gone wrong. A timeout stays a timeout."""
        status: Status = "timeout" if self.status == "timeout" else "error"
        return self._replace(status=status, error="; ".join(filter(None, (self.error, error))))

    def as_json(self) -> dict[str, Any]:
        row = self._asdict()
        row["diff"] = row.pop("patch").decode(errors="surrogateescape")
        row["check"] = self.check and self.check._asdict()
        return row


class Progress(NamedTuple):
    name: str
    stage: str  # "preparing", "running", "checking", then the outcome's status
    transcript: RunTranscript = RunTranscript(tool_calls=None)


class Options(NamedTuple):
    base: str | None = None  # a commit id; HEAD by default
    max_parallel: int | None = None
    max_cost: float | None = None  # for all approaches, in equal shares
    check: str | None = None  # a line for the shell
    on_progress: Callable[[Progress], None] = lambda _: None  # called from several threads
    on_start: Callable[[int], None] = lambda _: None  # given the id of each agent and each check


def run_approaches(
    git: Git,
    parent: Path,
    approaches: Sequence[Approach],
    agent: Agent,
    deadline: Deadline,
    options: Options | None = None,
) -> list[Outcome]:
    """Return one outcome for each approach, in their order. The worktrees are made in `parent`."""
    options = options or Options()
    git = git.standalone()
    options = options._replace(base=options.base or head_commit(git))
    agent.require_budget(options.max_cost)
    if options.max_cost is not None:
        options = options._replace(max_cost=options.max_cost / len(approaches))
    runner = _Runner(git, parent, agent, deadline, options)
    with ThreadPoolExecutor(options.max_parallel or len(approaches)) as pool:
        try:
            return list(pool.map(runner.run, approaches))
        except BaseException:
            deadline.cancel()
            raise


class _Runner(NamedTuple):
    """Takes an approach through a checkout, the agent, the diff and the check."""

    git: Git
    parent: Path
    agent: Agent
    deadline: Deadline
    options: Options

    def run(self, approach: Approach) -> Outcome:
        start = time.monotonic()
        outcome, transcript = Outcome(*approach, "error"), RunTranscript(tool_calls=None)
        when = (
            "before its turn came" if self.deadline.passed else "while its worktree was being made"
        )
        try:
            with ExitStack() as cleanup:
                if worktree := self._check_out(approach, cleanup):
                    outcome, transcript = self._ask(approach, worktree)
                    outcome = self._with_patch(outcome, worktree)
                    if self.options.check and outcome.status == "finished":
                        self.options.on_progress(Progress(approach.name, "checking", transcript))
                        outcome = outcome._replace(check=self._check(self.options.check, worktree))
                else:
                    reason = f"never started: {self.deadline.reason} {when}"
                    outcome = Outcome(*approach, "timeout", reason)
        except (Refusal, OSError) as error:
            outcome = outcome.with_error(str(error))
        self.options.on_progress(Progress(approach.name, outcome.status, transcript))
        return outcome._replace(duration_ms=round((time.monotonic() - start) * 1000))

    def _check_out(self, approach: Approach, cleanup: ExitStack) -> Worktree | None:
        """None if the deadline comes first."""
        if self.deadline.passed:
            return None
        self.options.on_progress(Progress(approach.name, "preparing"))
        try:
            with stopped_when(lambda: self.deadline.passed, self.git.env) as env:
                checkout = worktrees.worktree(
                    Git(self.git.top, env), self.parent, self.options.base
                )
                worktree = cleanup.enter_context(checkout)
        except Refusal:
            if not self.deadline.passed:
                raise
        return None if self.deadline.passed else worktree

    def _ask(self, approach: Approach, worktree: Worktree) -> tuple[Outcome, RunTranscript]:
        running = Progress(approach.name, "running")
        self.options.on_progress(running)
        prompt = approach.prompt(self.deadline.seconds)
        status, transcript, error, _, started = ask(
            self.agent,
            Task(prompt, worktree.path, may_edit=True, max_cost=self.options.max_cost),
            self.deadline,
            self.git.env,
            on_progress=lambda said: self.options.on_progress(running._replace(transcript=said)),
            on_start=self.options.on_start,
        )
        text, calls, cost = transcript.final_text, transcript.tool_calls, transcript.cost_usd
        return Outcome(*approach, status, error, started, text, calls, cost), transcript

    def _with_patch(self, outcome: Outcome, worktree: Worktree) -> Outcome:
        is_overdue = partial(self.deadline.overdue, _DIFF_GRACE_SECONDS)
        try:
            with stopped_when(is_overdue, self.git.env) as env:
                return outcome._replace(patch=patches.changes(worktree, env))
        except (Refusal, OSError) as error:
            return outcome.with_error(f"no diff could be taken: {error}")

    def _check(self, line: str, worktree: Worktree) -> Check:
        output = Tail()
        status = run_process(
            line,
            worktree.path,
            self.git.env,
            stdout=output,
            must_stop=lambda: self.deadline.passed,
            on_start=self.options.on_start,
        )
        if status is None:
            return Check("timeout", output.text)
        return Check("failed" if status else "passed", output.text)
