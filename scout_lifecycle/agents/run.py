"""Have an agent do a whole scout, and finish off the runs that were killed while doing so.

A run has a folder in the runtime folder, and holds a lock in it for as long as it lives. The folder
names its scout and its processes, and has a copy of what the agent printed. One whose lock is free
was left by a run that was killed.
"""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle import schemas, telemetry
from scout_lifecycle.agents.ask import AgentResult, ask, read_output
from scout_lifecycle.agents.choice import Agent
from scout_lifecycle.agents.clis import CLIS, Task
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import ProcessTree
from scout_lifecycle.helpers import files, locks
from scout_lifecycle.helpers.wording import total_cost
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import RUNTIME, Project
from scout_lifecycle.scouting.prep import Prepared, Request, prepare
from scout_lifecycle.scouting.submit import Committed, abandon, submit_answer
from scout_lifecycle.vcs.git import Git

_RUNS = f"{RUNTIME}/scout-runs"
_RECORD_SHAPE = {"id": str, "agent": str, "cli": (*CLIS, None)}
_MAX_PROBLEMS_FED_BACK = 50
_MAX_ANSWER_FED_BACK = 100_000

# Each try is a new process, so its prompt repeats the first one.
_RETRY = """\
{prompt}
## Your last answer was refused

{answer}

## Why

{problems}

Reply with the whole object again, corrected.
"""


class ScoutRun(NamedTuple):
    scout: Committed
    costs: list[float | None]  # one for each try
    notices: list[Problem]


def run_scout(
    project: Project,
    request: Request,
    agent: Agent,
    deadline: Deadline,
    *,
    max_cost: float | None = None,
    on_progress: Callable[[str], None] = lambda _: None,
) -> ScoutRun:
    """Prepare a scout, have the agent answer it read-only, and commit the report.

    However this ends, the agent is stopped, the slot is freed and the cost is recorded.
    """
    if max_cost is not None:
        agent.require_budget()
    run = _Run(project, agent, deadline, max_cost, on_progress)
    project.make_runtime_dir()
    with ExitStack() as run_lock:
        with _runs_lock(project):
            notices = _finish_killed_runs(project)
            run_lock.enter_context(locks.exclusive(run.folder / "lock"))
        try:
            prepared = prepare(project, request, "reply", on_id=run.record_id)
            notices += prepared.notices
            scout = run.ask_until_valid(prepared)
        except Refusal as refusal:
            refusal.problems = [*refusal.problems, *notices]
            raise
        finally:
            # An answer that could not be stored stays in the folder, for the next run to store.
            if not run.has_unstored_answer:
                with _runs_lock(project):
                    run_lock.close()  # Windows would not delete the lock's file while it is open.
                    _end_run(project, run.folder, run.costs)
    return ScoutRun(scout, run.costs, [*notices, *scout.notices])


class _Run:
    """The tries of one agent at one scout, and their costs."""

    def __init__(
        self,
        project: Project,
        agent: Agent,
        deadline: Deadline,
        max_cost: float | None,
        on_progress: Callable[[str], None],
    ) -> None:
        self.folder = project.path(_RUNS) / os.urandom(8).hex()
        self.costs: list[float | None] = []
        self.has_unstored_answer = False
        self._project = project
        self._agent = agent
        self._deadline = deadline
        self._max_cost = max_cost
        self._on_progress = on_progress
        self._last_text = ""

    def record_id(self, scout_id: str) -> None:
        name, cli = self._agent.name, self._agent.cli
        record = {"schema_version": 1, "id": scout_id, "agent": name, "cli": cli and cli.name}
        files.write(self.folder / "run.json", files.json_bytes(record))

    def ask_until_valid(self, prepared: Prepared) -> Committed:
        self._on_progress(f"{self._agent.name} is working on {prepared.id}")
        prompt = prepared.prompt
        while True:
            try:
                return self._submit(prepared.id, self._ask(prompt))
            except Refusal as refusal:
                # The caps count tries too, but their file may be deleted during the run.
                may_retry = len(self.costs) <= self._project.settings.max_retries_on_malformed_json
                if refusal.code != "schema_invalid" or not may_retry:
                    refusal.extra.update(id=prepared.id, cost_usd=total_cost(self.costs))
                    raise
                self._on_progress("Its answer is not a valid report; asking again")
                prompt = _retry_prompt(prepared.prompt, self._last_text, refusal.problems)

    def _ask(self, prompt: str) -> str:
        git, processes = Git.find(self._project.root), _processes_of(self.folder)
        answer = ask(
            self._agent,
            Task(prompt, self._project.root, max_cost=self._budget_left()),
            self._deadline,
            processes.marked(git.standalone().env if git else os.environ),
            on_start=processes.add,
            copy_to=self.folder / f"output-{len(self.costs):03}",
        )
        if answer.started:
            self.costs.append(answer.transcript.cost_usd)
        if answer.status != "finished":
            raise _refusal(answer, answer.transcript.final_text or self._last_text)
        self._last_text = answer.transcript.final_text
        return self._last_text

    def _submit(self, scout_id: str, text: str) -> Committed:
        self.has_unstored_answer = True
        try:
            committed = submit_answer(self._project, scout_id, text)
        except Refusal as refusal:
            self.has_unstored_answer = refusal.code not in ("schema_invalid", "retry_exhausted")
            raise
        self.has_unstored_answer = False
        return committed

    def _budget_left(self) -> float | None:
        if self._max_cost is None or not self.costs:
            return self._max_cost
        spent = total_cost(self.costs)
        if spent is None or spent >= self._max_cost:
            what = "the answer is not a valid report, and --max-cost leaves no room for a retry"
            message = f"{what}; raise it, and run the scout again"
            raise Refusal("agent_failed", message, final_text=self._last_text)
        return self._max_cost - spent


def _retry_prompt(prompt: str, answer: str, problems: Sequence[Problem]) -> str:
    errors = [f"- line {p.line}: {p.message}" for p in problems if p.level == "error"]
    listed = "\n".join(errors[:_MAX_PROBLEMS_FED_BACK])
    return _RETRY.format(prompt=prompt, answer=answer[:_MAX_ANSWER_FED_BACK], problems=listed)


def _refusal(answer: AgentResult, final_text: str) -> Refusal:
    code, message = "agent_logged_out" if answer.logged_out else "agent_failed", str(answer.error)
    if answer.status == "timeout":
        code, message = "deadline_exceeded", f"{message}; narrow the scope, or raise --deadline"
    return Refusal(code, message, final_text=final_text)


def _finish_killed_runs(project: Project) -> list[Problem]:
    """Stop their agents, store their answers and free their slots. Needs `_runs_lock`."""
    notices = []
    for folder in sorted(project.path(_RUNS).glob("[0-9a-f]" * 16)):
        if files.is_link(folder) or not folder.is_dir() or _is_running(folder):
            continue
        _processes_of(folder).stop_orphans()
        transcripts = []
        if record := _read_run_record(folder):
            cli = CLIS.get(record.get("cli", ""))
            transcripts = [read_output(cli, output) for output in sorted(folder.glob("output-*"))]
            text = next((t.final_text for t in reversed(transcripts) if t.final_text), "")
            notices.append(_store_killed_answer(project, record["id"], text))
        _end_run(project, folder, [transcript.cost_usd for transcript in transcripts])
    return notices


def _store_killed_answer(project: Project, scout_id: str, text: str) -> Problem:
    """Keep what the agent of a killed run had said, and say what became of it."""
    what = f"the run of {scout_id} did not finish"

    def notice(path: Path, outcome: str, remedy: str) -> Problem:
        return Problem("run_unfinished", str(path), f"{what}, {outcome}", remedy, "notice")

    if not text:
        return notice(project.root, "and its agent had not answered", "send the scout again")
    try:
        stored = submit_answer(project, scout_id, text)
    except Refusal as refusal:
        if refusal.code == "lock_timeout":
            raise
        kept = project.rejected_text(scout_id)
        files.write(kept, text.encode(errors="backslashreplace"))
        return notice(kept, "and this is what its agent had said", "read it, or send a new scout")
    return notice(stored.path, "but its answer had arrived and is stored", "there is nothing to do")


def _end_run(project: Project, folder: Path, costs: list[float | None]) -> None:
    """Free the slot unless the scout is stored, record the cost, and forget the run."""
    if record := _read_run_record(folder):
        abandon(project, record["id"])
        if costs:
            facts = {"id": record["id"], "agent": record["agent"], "cost_usd": total_cost(costs)}
            telemetry.record(project, "agent_cost", kind="run", **facts)
    with suppress(FileNotFoundError):  # Someone may have deleted the runtime folder meanwhile.
        shutil.rmtree(folder)


def _read_run_record(folder: Path) -> dict[str, str] | None:
    record: dict[str, str] | None = files.read_record(folder / "run.json", _RECORD_SHAPE)
    return record if record and schemas.allows("id", record["id"]) else None


def _is_running(folder: Path) -> bool:
    with locks.if_free(folder / "lock") as is_free:
        return not is_free


def _processes_of(folder: Path) -> ProcessTree:
    return ProcessTree(folder.name, folder / "processes")


def _runs_lock(project: Project) -> AbstractContextManager[None]:
    """Held to make or remove a run's folder, so that no live run is ever seen without its lock."""
    return locks.exclusive(project.path(_RUNS) / "lock")
