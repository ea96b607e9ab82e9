"""Decide what archiving one feature comes to. Reads nothing and writes nothing."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from scout_lifecycle.features import dossier
from scout_lifecycle.features.survey import RuntimeScout
from scout_lifecycle.helpers.wording import display_path, scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.reports.check import Checked, Report
from scout_lifecycle.reports.markers import is_copy_of


class Feature(NamedTuple):
    """What there is of one feature. Names are relative to the project root."""

    slug: str
    closed: bool
    scouts_folder: str
    dossier_name: str
    dossier: bytes | None
    moved_from: str | None  # the folder that git still has, after a move that is not staged
    sources: Sequence[RuntimeScout]
    archived: Mapping[str, Checked]  # by id: the feature's own, and any with a source's id
    loose: Mapping[str, Checked]  # by id: files in its folder that git does not track
    passed_over: Collection[str]  # ids that were retracted, or that the default branch holds


class Plan(NamedTuple):
    feature: Feature
    new: list[Report]  # to be copied into the archive
    held: list[Report]  # already there
    unlisted: list[Report]  # already there, with no bullet
    conflicts: list[Problem]

    @property
    def has_work(self) -> bool:
        return bool(self.new or self.unlisted)


def plan(feature: Feature) -> Plan:
    new: dict[str, RuntimeScout] = {}
    conflicts = []
    for source in sorted(feature.sources, key=lambda source: not source.own):
        scout_id = source.report["id"]
        if scout_id in feature.passed_over:
            continue
        rival = feature.archived.get(scout_id) or feature.loose.get(scout_id)
        if scout_id in new:
            rival = Checked(new[scout_id].path, new[scout_id].report, [])
        if rival and not is_copy_of(rival.value, source.report):
            conflicts.append(_conflict(source, rival.path))
        elif scout_id not in feature.archived:
            new.setdefault(scout_id, source)
    held = [
        copy.value
        for copy in feature.archived.values()
        if not copy.problems and copy.value["feature_slug"] == feature.slug
    ]
    listed = set()
    if held and feature.dossier:
        listed = {bullet.id for bullet in dossier.bullets_in(feature.dossier, feature.dossier_name)}
    unlisted = [report for report in held if report["id"] not in listed]
    return Plan(feature, [source.report for source in new.values()], held, unlisted, conflicts)


def _conflict(source: RuntimeScout, rival: str) -> Problem:
    what = f"has the same id as {display_path(rival)}, and is a different report"
    remedy = "give it a new id and file name"
    if not source.own:
        return Problem("id_conflict", source.path, what, remedy, "warning")
    discard = scout_command("discard", source.report["id"])
    return Problem("id_conflict", source.path, what, f"{remedy}, or drop it with {discard}")
