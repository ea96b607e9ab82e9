"""Keep the answers in past transcripts, as the hooks would have kept them then."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.agent_hooks.importing.finding import find_transcripts, root_around
from scout_lifecycle.agent_hooks.importing.past_code import History
from scout_lifecycle.agent_hooks.importing.sights import Lines, files_printed, lines_seen
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.scouting.capture import (
    ALREADY_KEPT,
    Answer,
    keep_answer,
    roots_in_all_work_trees,
    was_dealt_with,
)
from scout_lifecycle.scouting.explorers import is_prepared
from scout_lifecycle.scouting.shell import briefs_shown
from scout_lifecycle.scouting.transcripts import ToolOutput, Transcript, Turn
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.scouts import Store, usable_stores
from scout_lifecycle.vcs.git import Git

_CAPTURE_SECONDS = 60  # A hook has stored an answer by this long after it was given.
_CLAUDE_WORK_TREE = re.compile(r".*(/\.claude/worktrees/[^/]+)")


class ImportedSurvey(NamedTuple):
    id: str
    title: str
    unsure: list[str]  # the files of which we cannot establish the version that it read


class Import(NamedTuple):
    transcripts: int  # how many of this project's exploring sub-agents left one
    surveys: list[ImportedSurvey]
    not_kept: Counter[str]  # how many answers, for each reason


def import_surveys(
    project: Project,
    *,
    dry_run: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Import:
    """Keep the surveys in the Claude Code and Codex transcripts of a project and those below it."""
    importers, readers = [], []
    for store in usable_stores(project):
        importer = _Importer(store.project, dry_run)
        importers.append(importer)
        kinds = store.project.settings.capture_agent_types
        readers += [(importer, read) for read in find_transcripts(importer.roots, kinds)]
    for done, (importer, read) in enumerate(readers):
        progress(done, len(readers))
        if transcript := read():
            importer.add(transcript)
    surveys = [survey for importer in importers for survey in importer.surveys]
    return Import(len(readers), surveys, sum((each.not_kept for each in importers), Counter()))


class _Importer:
    def __init__(self, project: Project, dry_run: bool) -> None:
        git = Git.around(project.root)
        self.roots = roots_in_all_work_trees(project.root, git)
        self.surveys: list[ImportedSurvey] = []
        self.not_kept: Counter[str] = Counter()
        self._project = project
        self._dry_run = dry_run
        self._history = cache(History)
        self._store = Store(project, git)

    def add(self, transcript: Transcript) -> None:
        if is_prepared(transcript.turns[0].task):
            return
        outputs: list[ToolOutput] = []
        for turn in transcript.turns:
            outputs += turn.outputs  # A resumed sub-agent still knows what it read before.
            if turn.answer.strip():
                self._keep(transcript, turn, outputs)

    def _keep(self, transcript: Transcript, turn: Turn, outputs: list[ToolOutput]) -> None:
        answer = Answer(
            turn.answer,
            transcript.task_up_to(turn),
            transcript.description,
            transcript.agent,
            folder=transcript.folder,
            source=f"{transcript.agent}:{transcript.id}",
            date=turn.ended,
        )
        if was_dealt_with(self._project, answer) or self._is_a_report(answer):
            self.not_kept[ALREADY_KEPT] += 1
            return
        try:
            answer = self._with_its_code(answer, transcript, turn, outputs)
            kept = keep_answer(self._project, answer, dry_run=self._dry_run)
            self.surveys.append(ImportedSurvey(kept.id, kept.title, kept.unsure))
        except Refusal as refusal:
            if refusal.code not in ("not_kept", "too_large"):
                raise
            self.not_kept[refusal.extra.get("reason", refusal.message)] += 1

    def _with_its_code(
        self, answer: Answer, transcript: Transcript, turn: Turn, outputs: list[ToolOutput]
    ) -> Answer:
        if removed := _removed_work_tree(transcript.folder):
            answer = answer._replace(text=answer.text.replace(removed, ""))
            outputs = [ToolOutput(*(part.replace(removed, "") for part in one)) for one in outputs]

        files_read = [path for output in outputs for path in files_printed(output)]
        root = self._root_read(files_read, transcript.folder)
        seen = dict(_named_from(root, lines_seen(outputs)))
        versions = self._history(root).versions(transcript, turn.started or 0)
        code = versions.closest(seen)
        return answer._replace(
            files_read=files_read,
            opened=[id for output in outputs for id in briefs_shown(output.command)],
            code=code,
            is_unsure=lambda name: not versions.is_sure_of(name, seen.get(name), code),
        )

    def _root_read(self, files_read: list[str], folder: str) -> Path:
        """A sub-agent may have read another work tree than the one in which it ran."""
        folders = [*map(os.path.dirname, files_read), folder]
        uses = Counter(map(cache(root_around), folders))
        return max(self.roots, key=uses.__getitem__)

    @cached_property
    def _reports(self) -> list[StoredReport]:
        return list(self._store.reports())

    def _is_a_report(self, answer: Answer) -> bool:
        """Release 0.2.0 kept an answer as a report, with the task as its question."""
        task = " ".join(answer.task.split())
        for report in self._reports:
            is_of_that_time = abs(report.seconds - (answer.date or 0)) < _CAPTURE_SECONDS
            if is_of_that_time and " ".join(report.task.split())[:40] in task:
                return True
        return False


def _removed_work_tree(folder: str) -> str:
    """The part of a path that leads into a work tree which Claude Code made, and removed since."""
    match = _CLAUDE_WORK_TREE.match(folder)
    return match[1] if match and not os.path.isdir(match[0]) else ""


def _named_from(root: Path, seen: dict[str, Lines]) -> Iterator[tuple[str, Lines]]:
    for path, lines in seen.items():
        name = relative_name(root, path)
        if lines and not os.path.isabs(name):
            yield name, lines
