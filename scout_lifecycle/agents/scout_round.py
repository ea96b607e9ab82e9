"""A scout's whole round: prep, a read-only agent, validate, retry, commit."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.agents.ask import Answer, ask
from scout_lifecycle.agents.choice import Agent
from scout_lifecycle.agents.clis import Task
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import leaving_no_children
from scout_lifecycle.helpers import cost, files
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.drafts import draft_ids
from scout_lifecycle.scouting import prep, upkeep
from scout_lifecycle.scouting.commit import Committed, commit
from scout_lifecycle.scouting.prep import Prepared, Request
from scout_lifecycle.scouting.submission import Submission
from scout_lifecycle.scouting.validate import validate

_MAX_PROBLEMS_FED_BACK = 50
_MAX_ANSWER_FED_BACK = 100_000

# Each try is a new process, so it is told everything again.
_RETRY = """\
{prompt}
## Your last answer was refused

{answer}

## Why

{problems}

Reply with the whole object again, corrected.
"""


class Finished(NamedTuple):
    submission: Submission
    committed: Committed
    costs: list[float | None]  # one for each try
    notices: list[Problem]


class ScoutRound(NamedTuple):
    project: Project
    agent: Agent
    deadline: Deadline
    env: Mapping[str, str]
    max_cost: float | None
    say: Callable[[str], None]

    def run(self, request: Request) -> Finished:
        """However this ends, the scout's slot is free and its cost is recorded."""
        prepared = prep.prepare(self.project, request)
        costs: list[float | None] = []
        try:
            with leaving_no_children():
                submission = self._valid_draft(prepared, costs)
            committed = commit(submission)
        except Refusal as refusal:
            refusal.extra.update(id=prepared.id, cost_usd=cost.total(costs))
            raise
        finally:
            if prepared.id in draft_ids(self.project):
                upkeep.discard(self.project, prepared.id, dry_run=False)
            if costs:
                facts = {"id": prepared.id, "agent": self.agent.name, "cost_usd": cost.total(costs)}
                telemetry.record(self.project, "agent_cost", kind="run", **facts)
        return Finished(submission, committed, costs, [*prepared.notices, *committed.notices])

    def _valid_draft(self, prepared: Prepared, costs: list[float | None]) -> Submission:
        prompt = prepared.prompt
        self.say(f"{self.agent.name} is working on {prepared.id}")
        for _ in range(self.project.settings.max_retries_on_malformed_json + 1):
            text = self._ask(prompt, costs)
            files.write(prepared.output_path, text.encode(errors="backslashreplace"))
            submission = Submission(self.project, prepared.output_path)
            try:
                validate(submission)
                break
            except Refusal as refusal:
                if refusal.code != "schema_invalid":
                    raise
            self.say("Its answer is not a valid report; asking again")
            prompt = _retry_prompt(prepared.prompt, text, submission.problems)
        return submission

    def _ask(self, prompt: str, costs: list[float | None]) -> str:
        task = Task(prompt, self.project.root, max_cost=self._budget_left(costs))
        answer = ask(self.agent, task, self.deadline, self.env)
        if answer.started:
            costs.append(answer.transcript.cost_usd)
        if answer.status != "finished":
            raise _refusal(answer)
        return answer.transcript.final_text

    def _budget_left(self, costs: list[float | None]) -> float | None:
        if self.max_cost is None or not costs:
            return self.max_cost
        spent = cost.total(costs)
        if spent is None or spent >= self.max_cost:
            what = "the answer is not a valid report, and --max-cost leaves no room for a retry"
            raise Refusal("agent_failed", f"{what}; raise it, and run the scout again")
        return self.max_cost - spent


def _retry_prompt(prompt: str, answer: str, problems: list[Problem]) -> str:
    listed = (f"- line {p.line}: {p.message}" for p in problems[:_MAX_PROBLEMS_FED_BACK])
    answer = answer[:_MAX_ANSWER_FED_BACK].encode(errors="backslashreplace").decode()
    return _RETRY.format(prompt=prompt, answer=answer, problems="\n".join(listed))


def _refusal(answer: Answer) -> Refusal:
    code, message = "agent_logged_out" if answer.logged_out else "agent_failed", str(answer.error)
    if answer.status == "timeout":
        code, message = "deadline_exceeded", f"{message}; narrow the scope, or raise --deadline"
    return Refusal(code, message, final_text=answer.transcript.final_text)
