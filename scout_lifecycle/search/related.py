"""Earlier scouts that may make a new one needless."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from scout_lifecycle.evidence import sightings
from scout_lifecycle.evidence.claims import claims_of
from scout_lifecycle.evidence.judge import judge_all
from scout_lifecycle.evidence.work_tree import WorkTree
from scout_lifecycle.helpers.files import UNUSABLE, read_record
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.search import cache, queries
from scout_lifecycle.search.queries import Entry
from scout_lifecycle.search.stock import Stock

_MOST = 3
_WAIT_SECONDS = 0.5


def related(project: Project, question: str, files: Sequence[str]) -> list[dict[str, Any]]:
    """Up to three scouts on the same files or question. It is only advice, so it never fails."""
    # A report may be rewritten after the cache took stock of it.
    with suppress(cache.UnavailableError, Refusal, *UNUSABLE):
        if stock := Stock(project):
            entries = cache.ask_on_disk(
                stock, lambda db: queries.akin(db, question, files, _MOST), _WAIT_SECONDS
            )
            return _with_counts(project, entries)
    return []


def _with_counts(project: Project, entries: list[Entry]) -> list[dict[str, Any]]:
    """Starts no git, so a finding in a file that was renamed does not count as holding."""
    claims, then = [], {}
    for entry in entries:
        own = claims_of(read_record(project.root / entry["path"]))
        claims += own
        then.update(sightings.load(project, own))
    judgements = judge_all(claims, then, WorkTree(project.root)).values()
    holding = [judgement.claim.id for judgement in judgements if judgement.holds]
    return [{**entry, "findings_holding": holding.count(entry["id"])} for entry in entries]
