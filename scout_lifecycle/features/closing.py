"""Close a feature, or archive its scouts: staged for the next commit, or as a commit of its own."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import NamedTuple

from scout_lifecycle.features import gather
from scout_lifecycle.features.archival import Archival
from scout_lifecycle.features.registry import STATUS_AFTER, Registry, Verdict
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.features.uncommitted import taking_back
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.vcs.edits import Edit
from scout_lifecycle.vcs.follow_up import follow_up
from scout_lifecycle.vcs.history import head_commit
from scout_lifecycle.vcs.staging import stage, staging_lock


class Done(NamedTuple):
    archival: Archival
    changed: list[str]  # names from the top of the work tree
    problems: list[Problem]


def close(survey: Survey, slug: str, verdict: Verdict, *, dry_run: bool) -> Done:
    survey.registry.require(slug)
    slugs = [slug] if verdict == "PASS" else []
    edits = [_verdict_edit(survey, slug, verdict)]
    if verdict == "FAIL" and slug in survey.newly_closed():
        edits += taking_back(survey, slug)
    return stage_archival(survey, slugs, closed=slugs, also=edits, dry_run=dry_run)


def stage_archival(
    survey: Survey,
    slugs: Collection[str],
    closed: Collection[str],
    also: Sequence[Edit] = (),
    *,
    dry_run: bool = False,
) -> Done:
    with staging_lock(survey.git):
        archival = Archival(survey, gather.plans(survey, survey.index, slugs, closed))
        changed = stage(survey.git, [*archival.edits(), *also], dry_run=dry_run)
    if not dry_run:
        archival.record()
    return Done(archival, changed, [*archival.problems, *survey.problems_of(slugs)])


def close_by_commit(survey: Survey, slug: str, verdict: Verdict) -> tuple[Done, str | None]:
    """Close in a commit on top of HEAD. With nothing to change, no commit is made."""
    slugs = [slug] if verdict == "PASS" else []
    with staging_lock(survey.git):
        parent = head_commit(survey.git)
        archival = Archival(survey, gather.plans(survey, survey.index.at(parent), slugs, slugs))
        edits = [*archival.edits(), _verdict_edit(survey, slug, verdict)]
        subject = f"Mark {slug} as {STATUS_AFTER[verdict]}"
        subject += " and archive its scouts" if archival.plans else ""
        message = f"{subject}\n\nThe commit before this one recorded the close.\n"
        commit = follow_up(survey.git, parent, edits, message)
    archival.record()
    problems = [*archival.problems, *survey.problems_of(slugs)]
    return Done(archival, [edit.name for edit in edits], problems), commit


def _verdict_edit(survey: Survey, slug: str, verdict: Verdict) -> Edit:
    today = date.today().isoformat()

    def with_verdict(content: bytes) -> bytes:
        registry = Registry(content)
        if slug not in registry.slugs:  # its row is not staged yet; take that row alone
            registry = Registry(registry.with_rows_from(survey.registry, slug))
        return registry.with_verdict(slug, verdict, today)

    return Edit(survey.index.prefix + REGISTRY, with_verdict)
