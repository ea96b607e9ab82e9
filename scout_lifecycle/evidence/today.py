"""Hold stored scouts against the work tree."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from scout_lifecycle.evidence import sightings
from scout_lifecycle.evidence.claims import Claim, Judgement, claims_of
from scout_lifecycle.evidence.judge import NEVER_SEEN, judge, judge_all
from scout_lifecycle.evidence.past import Past
from scout_lifecycle.evidence.sightings import Sighting
from scout_lifecycle.evidence.work_tree import WorkTree
from scout_lifecycle.project import Project
from scout_lifecycle.reports.store import Scout, completed


def hold(project: Project, scouts: Sequence[Scout]) -> list[Judgement]:
    """A judgement on each finding, in the order given."""
    tree, past = WorkTree(project.root), Past(project.root)
    times = {scout.report["id"]: completed(scout.report) for scout in scouts}
    claims: list[Claim] = []
    then: dict[Claim, Sighting] = {}
    for scout in scouts:
        own = claims_of(scout.report)
        claims += own
        then.update(sightings.load(project, own))
    then.update(_from_history([c for c in claims if c not in then], times, tree, past))
    judgements = judge_all(claims, then, tree)

    missing = [
        c for c in claims if judgements[c].state == "gone" or judgements[c].reason == NEVER_SEEN
    ]
    # A scout that ran in this work tree saw each file that has not been touched since.
    runtime, now = str(project.scout_dir), time.time()
    local = {scout.report["id"] for scout in scouts if os.path.dirname(scout.path) == runtime}
    for claim in missing:
        ran_here = claim not in then and claim.id in local and times[claim.id] <= now
        if ran_here and tree.is_untouched_since(claim.file, times[claim.id]):
            then[claim] = Sighting()
            judgements.update(judge_all([claim], then, tree))

    if missing := [claim for claim in missing if judgements[claim].state != "unfounded"]:
        new_names = past.new_names(min(times[claim.id] for claim in missing))

        def names_after(claim: Claim) -> list[str]:
            # Where the name is in use today, an older rename took some other file away.
            since = math.floor(times[claim.id]) if tree.has(claim.file) else -math.inf
            return new_names.of(judgements[claim].file, since)

        judgements.update(
            seek([judgements[claim] for claim in missing], then, names_after, tree, past)
        )
    return [judgements[claim] for claim in claims]


def seek(
    missing: Sequence[Judgement],
    then: Mapping[Claim, Sighting],
    names_after: Callable[[Claim], list[str]],
    tree: WorkTree,
    past: Past,
) -> dict[Claim, Judgement]:
    """Look for missing quotes under their files' new names, and hint at those that stay gone."""
    judgements = {judgement.claim: judgement for judgement in missing}
    attempts = [(name, claim) for claim in judgements for name in names_after(claim)]
    for name, claim in sorted(attempts):
        if not judgements[claim].holds and tree.has(name):
            judgement = judge(claim, then.get(claim), tree.label(name), tree.read(name))
            if judgement.holds:
                judgements[claim] = judgement._replace(state="moved")
            elif not tree.has(judgements[claim].file):
                judgements[claim] = judgement
    if gone := [judgement for judgement in judgements.values() if judgement.state == "gone"]:
        from scout_lifecycle.evidence.hints import with_hints

        private = past.private(judgement.file for judgement in gone)
        hinted = with_hints(
            (judgement for judgement in gone if judgement.file not in private), tree
        )
        judgements.update((judgement.claim, judgement) for judgement in hinted)
    return judgements


def _from_history(
    claims: Sequence[Claim], times: Mapping[str, float], tree: WorkTree, past: Past
) -> dict[Claim, Sighting]:
    ids = list({claim.id for claim in claims})
    commits = dict(zip(ids, past.commits_at([times[i] for i in ids]), strict=True))
    versions = defaultdict(list)
    for claim in claims:
        if (name := tree.name(claim.file)) and (commit := commits[claim.id]):
            versions[name, commit].append(claim)
    return past.sightings(versions)
