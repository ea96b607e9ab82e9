"""Everything that is worth a look in a project, and the clean-ups that need no decision."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from scout_lifecycle import telemetry
from scout_lifecycle.checks.commit import pending_archival, prunable, quick_advisories
from scout_lifecycle.checks.outdated import outdated_advisories, prunable_outdated
from scout_lifecycle.features.branches import as_slug, known_features
from scout_lifecycle.features.closing import differing_copies, private_notice
from scout_lifecycle.features.messages import closing_commits
from scout_lifecycle.features.take_back import still_due, take_back
from scout_lifecycle.helpers.roots import is_project
from scout_lifecycle.helpers.wording import did_you_mean, display_path, scout_command
from scout_lifecycle.problems import Problem, as_warnings
from scout_lifecycle.project import Project
from scout_lifecycle.scouting.attach_discard import prune_scouts
from scout_lifecycle.setup.status import setup_problems
from scout_lifecycle.spikes.spike import prune_spikes, spike_advisories
from scout_lifecycle.store.drafts import draft_notices
from scout_lifecycle.store.scouts import Store, open_stores, usable_stores
from scout_lifecycle.vcs import checkouts


class Pruned(NamedTuple):
    scouts: list[str]  # the ids of old scouts that were outdated, or reports with no feature
    leftovers: list[str]  # the files that a close which was backed out had left
    killed_spike: bool  # whether a killed spike had left worktrees or processes
    saved_spikes: list[Path]


def doctor(project: Project) -> list[Problem]:
    """Every advisory for a project and those below it. It changes nothing but a cache."""
    stores = open_stores(project.root)
    problems = [problem for store in stores for problem in store.settings_problems]
    top = stores[0]
    stores = [top, *(store for store in stores[1:] if not store.settings_problems)]
    problems += quick_advisories(stores, closing_commits(top.git) if top.has_git else ())
    for store in stores:
        problems += _advisories(store)
    if top.has_git:
        problems += setup_problems(top.git, [store.root for store in stores])
        problems += _surveys_left_behind(stores)
    return list(dict.fromkeys(as_warnings(problems)))


def prune(project: Project, *, dry_run: bool = False) -> Pruned:
    """Delete old local scouts that are of no more use, old spikes, and what aborted work left."""
    scouts, leftovers, saved, killed = [], [], [], False
    for store in usable_stores(project):
        old = [*prunable(store), *prunable_outdated(store)]
        if dry_run:
            scouts += sorted({scout.id for scout in old})
        else:
            scouts += prune_scouts(store, old)
        if store.has_git:
            leftovers += _take_back(store, dry_run=dry_run)
        cleared = prune_spikes(store.project, dry_run=dry_run)
        killed |= cleared.killed
        saved += cleared.saved
    return Pruned(scouts, leftovers, killed, saved)


def _advisories(store: Store) -> Iterator[Problem]:
    for scout in (*store.runtime, *store.surveys.shared, *store.surveys.local.values()):
        yield from scout.problems
    yield from draft_notices(store.drafts())
    yield from _stranded(store)
    yield from differing_copies(store)
    yield from _private(store)
    yield from outdated_advisories(store)
    yield from _telemetry(store)
    yield from spike_advisories(store.project)
    if store.has_git:
        yield from pending_archival(store)
        yield from _leftovers(store)
        yield from _runtime_not_ignored(store)


def _stranded(store: Store) -> Iterator[Problem]:
    """Reports whose feature nothing knows, as after a slip in its slug."""
    waiting = []
    for report in store.valid_runtime.values():
        if report.feature_slug and not (report.archived or report.retracted or report.needs_id):
            waiting.append(report)
    known = known_features(store) if waiting else set()
    hint_for = cache(lambda slug: did_you_mean(slug, known))
    for report in waiting:
        slug = report.report["feature_slug"]
        if slug in known or as_slug(slug) in known - store.registry.slugs:
            continue
        what = f'names the feature "{slug}", which has neither a row nor a branch{hint_for(slug)}'
        attach = scout_command("attach", report.id, "SLUG")
        archive = scout_command("archive", report.id)
        remedy = f"give it another with {attach}, or archive it as it is with {archive}"
        yield Problem("feature_not_found", report.path, what, remedy)


def _surveys_left_behind(stores: Sequence[Store]) -> Iterator[Problem]:
    """Local surveys are filed by their project's folder, so they do not follow it when it moves."""
    git = stores[0].git
    tops = [git.top, *checkouts.other_work_trees(git)]
    for folder in sorted(git.common_dir.glob("scout/projects/*/surveys")):
        old_name = unquote(folder.parent.name)
        is_a_project = any(is_project(str(top / old_name)) for top in tops)
        if is_a_project or not any(folder.glob("*.md")):
            continue
        what = f"has the local surveys of {old_name}, which is no longer a project"
        remedy = f"if it has moved, run {scout_command('doctor')} in its new folder"
        if stores[0].root != git.top:
            own = str(stores[0].surveys.local_folder)
            remedy = f"if that is this project, move those files into {display_path(own)}"
        yield Problem("surveys_left_behind", str(folder), what, remedy)


def _private(store: Store) -> Iterator[Problem]:
    """No agent is offered a private scout, and no close takes one that needs its id."""
    for scout in (*store.valid_runtime.values(), *store.surveys.local.values()):
        misses_its_close = scout.feature_slug in store.registry.closed and scout.needs_id
        if (scout.private or misses_its_close) and not (scout.shared or scout.retracted):
            yield private_notice(scout)


def _leftovers(store: Store) -> Iterator[Problem]:
    for name in _take_back(store, dry_run=True):
        what = "has what is left of a close or a commit that was backed out, and may block a pull"
        remedy = f"the next commit removes that, or run {scout_command('doctor', '--fix')}"
        yield Problem("close_backed_out", str(store.git.top / name), what, remedy)


def _take_back(store: Store, *, dry_run: bool) -> list[str]:
    due = still_due(store)
    return take_back(store, lambda slug: slug not in due, dry_run=dry_run)


def _runtime_not_ignored(store: Store) -> Iterator[Problem]:
    probe = f"{store.index.prefix}{store.project.settings.scout_dir}/.state.json"
    if store.folders.own.ids() and not store.git.ignored([probe]):
        what = "is not ignored by git, so a commit that skips the hooks could take scouts whole"
        remedy = f"run {scout_command('init')}"
        yield Problem("runtime_not_ignored", str(store.project.scout_dir), what, remedy)


def _telemetry(store: Store) -> Iterator[Problem]:
    if fault := telemetry.write_error(store.project):
        what = f"takes no telemetry ({fault})"
        remedy = "stop the program that holds it, or move the file away to start a new one"
        yield Problem("telemetry_unavailable", str(store.root / telemetry.DATABASE), what, remedy)
