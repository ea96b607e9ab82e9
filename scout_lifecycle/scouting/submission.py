"""A draft as `validate` and `commit` take it: repaired, and matched with its prep record."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scout_lifecycle import schemas
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import count, display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.drafts import draft_ids
from scout_lifecycle.reports.repair import Draft
from scout_lifecycle.scouting import records
from scout_lifecycle.scouting.caps import Caps


class Submission:
    def __init__(self, project: Project, path: Path) -> None:
        try:
            content = files.read(path)
        except OSError as error:
            message = f"{display_path(path)} cannot be read ({error.strerror})"
            raise Refusal("input_not_readable", f"{message}; save the draft there first") from None
        self.project = project
        self.draft = Draft(content, os.path.abspath(path))
        # The file's name comes first: we chose it, while a model may copy another scout's id.
        self.record = records.find(project, path.stem) or records.find(
            project, self.draft.get("id")
        )
        if self.record:
            self.draft.take_identity(self.record.identity, self.record.prepared_at, time.time())
        self.problems = self.draft.problems()
        self.id: str | None = self.facts.get("id")
        if self.id is None and self.is_in_place(path.stem):
            self.id = path.stem

    @property
    def report(self) -> Report:
        """Only where there are no problems."""
        report: Report = self.draft.value
        return report

    @property
    def facts(self) -> dict[str, Any]:
        """What is known of the scout, even from a bad draft."""
        known = self.record.identity if self.record else self.draft
        keys = ("id", "feature_slug", "parent_session_id", "question")
        return {key: known.get(key) for key in keys if schemas.allows(key, known.get(key))}

    def is_in_place(self, scout_id: str) -> bool:
        place = self.project.runtime_scout(scout_id)
        return os.path.realpath(self.draft.path) == os.path.realpath(place)

    def place_is_taken(self, scout_id: str) -> bool:
        """By something that is neither this file nor a draft."""
        return (
            os.path.lexists(self.project.runtime_scout(scout_id))
            and not self.is_in_place(scout_id)
            and scout_id not in draft_ids(self.project)
        )

    def is_committed(self, scout_id: str, caps: Caps) -> bool:
        return caps.is_committed(scout_id) or records.is_committed(self.project, scout_id)

    def refusal(self, notices: Sequence[Problem] = (), **extra: int) -> Refusal:
        found = count(len(self.problems), "problem")
        message = f"the draft has {found}; have the scout correct them, then validate again"
        return Refusal("schema_invalid", message, problems=[*self.problems, *notices], **extra)
