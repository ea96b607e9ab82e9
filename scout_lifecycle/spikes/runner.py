"""Run approaches side by side, each in a worktree that is gone when its outcome is in."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Final, Literal, NamedTuple

from scout_lifecycle.agents.ask import Status, ask
from scout_lifecycle.agents.choice import Agent
from scout_lifecycle.agents.clis import Task, Transcript
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import ProcessTree, Tail, run_process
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
    transcript: Transcript = Transcript(tool_calls=None)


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
    if options.max_cost is not None:
        agent.require_budget()
        options = options._replace(max_cost=options.max_cost / len(approaches))
    attempts = [_Attempt(git, approach, agent, deadline, options) for approach in approaches]
    with ThreadPoolExecutor(options.max_parallel or len(approaches)) as pool:
        try:
            return list(pool.map(lambda attempt: attempt.run(parent), attempts))
        except BaseException:
            deadline.cancel()
            raise


class _Attempt:
    """One approach on its way through a checkout, the agent, the diff and the check."""

    def __init__(
        self, git: Git, approach: Approach, agent: Agent, deadline: Deadline, options: Options
    ) -> None:
        self._processes = ProcessTree()  # Git carries its mark, so the deadline can stop git too.
        self._git = Git(git.top, self._processes.marked(git.env))
        self._approach = approach
        self._agent = agent
        self._deadline = deadline
        self._options = options
        self._latest = Progress(approach.name, "waiting")
        self._outcome = Outcome(*approach, "error")

    def run(self, parent: Path) -> Outcome:
        start = time.monotonic()
        if self._deadline.passed:
            self._never_started("before its turn came")
        else:
            try:
                self._in_worktree(parent)
            except (Refusal, OSError) as error:
                self._outcome = self._outcome.with_error(str(error))
        self._report(stage=self._outcome.status)
        return self._outcome._replace(duration_ms=round((time.monotonic() - start) * 1000))

    def _in_worktree(self, parent: Path) -> None:
        self._report(stage="preparing")
        with ExitStack() as stack:
            checkout = worktrees.worktree(self._git, parent, self._options.base)
            try:
                with self._processes.stopped_when(lambda: self._deadline.passed):
                    worktree = stack.enter_context(checkout)
            except Refusal:
                if not self._deadline.passed:
                    raise
            if self._deadline.passed:
                self._never_started("while its worktree was being made")
                return
            self._ask(worktree)
            self._take_patch(worktree)
            if self._options.check and self._outcome.status == "finished":
                self._check(worktree, self._options.check)

    def _never_started(self, when: str) -> None:
        error = f"never started: {self._deadline.reason} {when}"
        self._outcome = self._outcome._replace(status="timeout", error=error)

    def _ask(self, worktree: Worktree) -> None:
        self._report(stage="running")
        prompt = self._approach.prompt(self._deadline.seconds)
        task = Task(prompt, worktree.path, may_edit=True, max_cost=self._options.max_cost)
        answer = ask(
            self._agent,
            task,
            self._deadline,
            self._git.env,
            on_progress=lambda transcript: self._report(transcript=transcript),
            on_start=self._options.on_start,
        )
        self._outcome = self._outcome._replace(
            status=answer.status,
            error=answer.error,
            started=answer.started,
            final_text=answer.transcript.final_text,
            tool_calls=answer.transcript.tool_calls,
            cost_usd=answer.transcript.cost_usd,
        )

    def _take_patch(self, worktree: Worktree) -> None:
        try:
            with self._processes.stopped_when(lambda: self._deadline.overdue(_DIFF_GRACE_SECONDS)):
                patch = patches.changes(worktree, self._git.env)
            self._outcome = self._outcome._replace(patch=patch)
        except (Refusal, OSError) as error:
            self._outcome = self._outcome.with_error(f"no diff could be taken: {error}")

    def _check(self, worktree: Worktree, line: str) -> None:
        self._report(stage="checking")
        output = Tail()
        status = run_process(
            line,
            worktree.path,
            self._git.env,
            stdout=output,
            stderr=output,
            must_stop=lambda: self._deadline.passed,
            on_start=self._options.on_start,
        )
        verdict: Final = "timeout" if status is None else "failed" if status else "passed"
        self._outcome = self._outcome._replace(check=Check(verdict, output.text))

    def _report(self, stage: str | None = None, transcript: Transcript | None = None) -> None:
        name, last_stage, last_transcript = self._latest
        self._latest = Progress(name, stage or last_stage, transcript or last_transcript)
        self._options.on_progress(self._latest)
