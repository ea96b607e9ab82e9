"""Carry out archive plans: turn them into edits, and say what they came to."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from scout_lifecycle import telemetry
from scout_lifecycle.documents.check import load
from scout_lifecycle.features import dossier
from scout_lifecycle.features.bullets import is_new_dossier, new_dossier
from scout_lifecycle.features.plan import Feature, Plan
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import command, count
from scout_lifecycle.problems import Refusal, has_errors
from scout_lifecycle.redaction.shareable import shareable
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.markers import is_copy_of
from scout_lifecycle.vcs.edits import Edit


class Archival:
    def __init__(self, survey: Survey, plans: Sequence[Plan]) -> None:
        self.survey = survey
        self.problems = [conflict for plan in plans for conflict in plan.conflicts]
        if has_errors(self.problems):
            message = "two different reports have one id, so nothing was archived"
            raise Refusal("id_conflict", message, problems=self.problems)
        self.plans = [plan for plan in plans if plan.has_work]
        for plan in self.plans:
            _require_staged_move(plan.feature, survey.index.prefix)
        new = [report for plan in self.plans for report in plan.new]
        copies = shareable(survey.git, survey.root, new)
        self._copies = {copy.report["id"]: copy for copy in copies}

    def edits(self) -> list[Edit]:
        edits = []
        for plan in self.plans:
            edits += [self._scout_edit(plan, report) for report in plan.new]
            edits.append(self._dossier_edit(plan))
        return edits

    def record(self) -> None:
        for plan in self.plans:
            if ids := [report["id"] for report in plan.new]:
                slug = plan.feature.slug
                telemetry.record(self.survey.project, "archived_on_close", slug=slug, ids=ids)

    def data(self) -> dict[str, list[Any]]:
        return {
            "archived": list(self._copies),
            "restored_bullets": [report["id"] for plan in self.plans for report in plan.unlisted],
            "withheld": [
                {"id": scout_id, "fields": copy.withheld}
                for scout_id, copy in self._copies.items()
                if copy.withheld
            ],
        }

    def lines(self, *, dry_run: bool = False) -> list[str]:
        archived, restored = ("Would archive", "Would add") if dry_run else ("Archived", "Added")
        lines = []
        for plan in self.plans:
            prefix = self.survey.index.prefix
            if plan.new:
                folder = prefix + plan.feature.scouts_folder
                lines.append(f"{archived} {count(len(plan.new), 'scout')} in {folder}:")
            for report in plan.new:
                fields = ", ".join(self._copies[report["id"]].withheld)
                note = f" (withheld from this copy: {fields})" if fields else ""
                lines.append(f"  {report['id']}{note}")
            if plan.unlisted:
                bullets = count(len(plan.unlisted), "missing bullet")
                lines.append(f"{restored} {bullets} to {prefix}{plan.feature.dossier_name}")
        return lines

    def _scout_edit(self, plan: Plan, whole: Report) -> Edit:
        name = f"{self.survey.index.prefix}{plan.feature.scouts_folder}/{whole['id']}.json"
        content = files.json_bytes(self._copies[whole["id"]].report)
        return Edit(
            name,
            change=lambda archived: archived or content,
            new=content,
            is_ours=lambda found: is_copy_of(load(found, name)[0], whole),
        )

    def _dossier_edit(self, plan: Plan) -> Edit:
        feature = plan.feature
        name = self.survey.index.prefix + feature.dossier_name
        new = [self._copies[report["id"]].report for report in plan.new]
        every = [*plan.held, *new]
        first = None if feature.dossier else new_dossier(feature.slug, every, closed=feature.closed)
        return Edit(
            name,
            change=partial(dossier.with_bullets, name=name, reports=[*plan.unlisted, *new]),
            new=first,
            is_ours=partial(is_new_dossier, slug=feature.slug, reports=every),
        )


def _require_staged_move(feature: Feature, prefix: str) -> None:
    """Or a commit would hold half of it."""
    if feature.moved_from:
        folders = (feature.moved_from, feature.dossier_name.rpartition("/")[0])
        add = command("git", "add", "-A", *(f":/{prefix}{folder}" for folder in folders))
        message = f"the folder of {feature.slug} has moved, and the move is not staged"
        raise Refusal("file_untracked", f"{message}; run {add}, then try again")
