"""Have an agent do a whole scout."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from scout_lifecycle.agents.agent import Agent, Task
from scout_lifecycle.agents.ask import ask
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.run_folders import RunFolder, new_run
from scout_lifecycle.helpers.wording import total_cost
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.scouting.prep import Request, prepare
from scout_lifecycle.scouting.submit import Committed, submit_answer
from scout_lifecycle.vcs.git import Git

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
    agent.require_budget(max_cost)
    with new_run(project) as run:
        prepared = prepare(project, request, "reply", on_id=partial(run.note_scout, agent))
        run.notices += prepared.notices
        on_progress(f"{agent.name} is working on {prepared.id}")
        prompt, text = prepared.prompt, ""
        while True:
            try:
                task = Task(prompt, project.root, max_cost=_budget_left(max_cost, run.costs, text))
                text = _ask(run, agent, task, deadline, text)
                scout = _submit(run, prepared.id, text)
                return ScoutRun(scout, run.costs, [*run.notices, *scout.notices])
            except Refusal as refusal:
                # The caps count tries too, but their file may be deleted during the run.
                may_retry = len(run.costs) <= project.settings.max_retries_on_malformed_json
                if refusal.code != "schema_invalid" or not may_retry:
                    refusal.extra.update(id=prepared.id, cost_usd=total_cost(run.costs))
                    raise
                on_progress("Its answer is not a valid report; asking again")
                prompt = _retry_prompt(prepared.prompt, text, refusal.problems)


def _ask(run: RunFolder, agent: Agent, task: Task, deadline: Deadline, last_text: str) -> str:
    git = Git.find(task.folder)
    env = run.processes.marked(git.standalone().env if git else os.environ)
    copy = run.path / f"output-{len(run.costs):03}"
    answer = ask(agent, task, deadline, env, on_start=run.processes.add, copy_to=copy)
    if answer.started:
        run.costs.append(answer.transcript.cost_usd)
    if answer.status == "finished":
        return answer.transcript.final_text
    code, message = "agent_logged_out" if answer.logged_out else "agent_failed", str(answer.error)
    if answer.status == "timeout":
        code, message = "deadline_exceeded", f"{message}; narrow the scope, or raise --deadline"
    raise Refusal(code, message, final_text=answer.transcript.final_text or last_text)


def _submit(run: RunFolder, scout_id: str, text: str) -> Committed:
    run.has_unstored_answer = True
    try:
        committed = submit_answer(run.project, scout_id, text)
    except Refusal as refusal:
        run.has_unstored_answer = refusal.code not in ("schema_invalid", "retry_exhausted")
        raise
    run.has_unstored_answer = False
    return committed


def _budget_left(max_cost: float | None, costs: list[float | None], last_text: str) -> float | None:
    if max_cost is None or not costs:
        return max_cost
    spent = total_cost(costs)
    if spent is None or spent >= max_cost:
        what = "the answer is not a valid report, and --max-cost leaves no room for a retry"
        message = f"{what}; raise it, and run the scout again"
        raise Refusal("agent_failed", message, final_text=last_text)
    return max_cost - spent


def _retry_prompt(prompt: str, answer: str, problems: Sequence[Problem]) -> str:
    errors = [f"- line {p.line}: {p.message}" for p in problems if p.level == "error"]
    listed = "\n".join(errors[:_MAX_PROBLEMS_FED_BACK])
    return _RETRY.format(prompt=prompt, answer=answer[:_MAX_ANSWER_FED_BACK], problems=listed)
