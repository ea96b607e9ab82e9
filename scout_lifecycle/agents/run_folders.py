"""Keep track of a run on disk, so that the next one can finish it off if it is killed.

A run has a folder in the runtime folder, and holds a lock in it for as long as it lives. The folder
names its scout and its processes, and has a copy of what the agent printed.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from scout_lifecycle import schemas, telemetry
from scout_lifecycle.agents.agent import Agent, RunTranscript
from scout_lifecycle.agents.clis import CLIS, Cli
from scout_lifecycle.agents.processes import ProcessTree
from scout_lifecycle.helpers import files, locks
from scout_lifecycle.helpers.wording import total_cost
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import RUNTIME, Project
from scout_lifecycle.scouting.submit import abandon, submit_answer

_RECORD_SHAPE = {"id": str, "agent": str, "cli": (*CLIS, None)}


class RunFolder:
    def __init__(self, project: Project, path: Path) -> None:
        self.project = project
        self.path = path
        self.processes = ProcessTree(path.name, path / "processes")
        self.costs: list[float | None] = []  # one for each try
        self.notices: list[Problem] = []
        self.has_unstored_answer = False

    def note_scout(self, agent: Agent, scout_id: str) -> None:
        cli = agent.name if isinstance(agent, Cli) else None
        record = {"schema_version": 1, "id": scout_id, "agent": agent.name, "cli": cli}
        files.write(self.path / "run.json", files.json_bytes(record))

    def finish_killed(self) -> None:
        """Stop the agent, store its answer and free its slot."""
        self.processes.stop_orphans()
        if record := self._record():
            agent, text = CLIS.get(record.get("cli", ""), Agent), ""
            for output in sorted(self.path.glob("output-*")):
                transcript = agent.read(output.read_bytes(), RunTranscript())
                self.costs.append(transcript.cost_usd)
                text = transcript.final_text.strip() or text
            path, outcome, remedy = self._store(record["id"], text)
            what = f"the run of {record['id']} did not finish, {outcome}"
            self.notices.append(Problem("run_unfinished", str(path), what, remedy, "notice"))
        self.end()

    def end(self) -> None:
        """Free the slot unless the scout is stored, record the cost, and forget the run."""
        if record := self._record():
            abandon(self.project, record["id"])
            if self.costs:
                facts = {"kind": "run", "id": record["id"], "agent": record["agent"]}
                telemetry.log(self.project, "agent_cost", **facts, cost_usd=total_cost(self.costs))
        with suppress(FileNotFoundError):  # Someone may have deleted the runtime folder meanwhile.
            shutil.rmtree(self.path)

    def _store(self, scout_id: str, text: str) -> tuple[Path, str, str]:
        """Keep what the agent had said. Returns where, what became of it, and a remedy."""
        if not text:
            return self.project.root, "and its agent had not answered", "send the scout again"
        try:
            stored = submit_answer(self.project, scout_id, text)
        except Refusal as refusal:
            if refusal.code == "lock_timeout":
                raise
            kept = self.project.rejected_text(scout_id)
            files.write(kept, text.encode(errors="backslashreplace"))
            return kept, "and this is what its agent had said", "read it, or send a new scout"
        return stored.path, "but its answer had arrived and is stored", "there is nothing to do"

    def _record(self) -> dict[str, str] | None:
        record: dict[str, str] | None = files.read_json_as(self.path / "run.json", _RECORD_SHAPE)
        return record if record and schemas.allows("id", record["id"]) else None


@contextmanager
def new_run(project: Project) -> Iterator[RunFolder]:
    """Finish off the runs that were killed, and give a folder that lasts as long as the block."""
    project.make_runtime_dir()
    runs = project.path(f"{RUNTIME}/scout-runs")
    run = RunFolder(project, runs / os.urandom(8).hex())
    with ExitStack() as own_lock:
        # Folders come and go only under this lock, so no live run is ever seen without its own.
        with locks.exclusive(runs / "lock"):
            for path in filter(_was_killed, sorted(runs.glob("[0-9a-f]" * 16))):
                killed = RunFolder(project, path)
                killed.finish_killed()
                run.notices += killed.notices
            own_lock.enter_context(locks.exclusive(run.path / "lock"))
        try:
            yield run
        except Refusal as refusal:
            refusal.problems = [*refusal.problems, *run.notices]
            raise
        finally:
            if not run.has_unstored_answer:  # Otherwise it stays, for the next run to store.
                with locks.exclusive(runs / "lock"):
                    own_lock.close()  # Windows would not delete the lock's file while it is open.
                    run.end()


def _was_killed(folder: Path) -> bool:
    if files.is_link(folder) or not folder.is_dir():
        return False
    with locks.if_free(folder / "lock") as is_free:
        return is_free
