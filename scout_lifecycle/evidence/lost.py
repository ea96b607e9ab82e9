"""Find the archived findings that a change takes away."""

from collections import defaultdict
from collections.abc import Iterable

from scout_lifecycle.evidence.claims import Judgement, claims_of
from scout_lifecycle.evidence.judge import judge_all
from scout_lifecycle.evidence.past import NewNames, Past
from scout_lifecycle.evidence.today import seek
from scout_lifecycle.evidence.work_tree import WorkTree
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project
from scout_lifecycle.reports.store import Scout, completed
from scout_lifecycle.vcs import timeline
from scout_lifecycle.vcs.git import Git


def lost_since(
    project: Project, git: Git, base_commit: str, scouts: Iterable[Scout]
) -> list[Problem]:
    """A notice for each finding that held at the base and is gone from the work tree."""
    tree, past = WorkTree(project.root), Past(project.root, git)
    reports = {scout.report["id"]: scout.report for scout in scouts}
    claims = [c for report in reports.values() for c in claims_of(report) if not c.is_withheld]
    changed = timeline.changed_files(git, past.folder, base_commit) if claims else set()
    if not changed:
        return []

    # A file may have had a new name by the time of the base.
    absent = {file for file in {claim.file for claim in claims} if not tree.has(file)}
    times = [completed(reports[i]) for i in {c.id for c in claims if c.file in absent}]
    earlier = past.new_names(min(times)) if times else NewNames(())
    versions = defaultdict(list)
    for claim in claims:
        if name := tree.name(claim.file):
            for name_at_base in changed.intersection([name, *earlier.of(name)]):
                versions[name_at_base, base_commit].append(claim._replace(file=name_at_base))

    then = past.sightings(versions)
    gone = [v for v in judge_all(list(then), then, tree).values() if v.state == "gone"]
    if not gone:
        return []
    later = NewNames(timeline.renames_since(git, past.folder, base_commit))
    judgements = seek(gone, then, lambda c: later.of(c.file) or earlier.of(c.file), tree, past)
    return [
        _notice(project, judgement, then[claim].line or claim.line)
        for claim, judgement in sorted(judgements.items())
        if judgement.state == "gone"
    ]


def _notice(project: Project, judgement: Judgement, line_at_base: int) -> Problem:
    claim = judgement.claim
    return Problem(
        "evidence_gone",
        str(project.root / judgement.file),
        f"this change removes what findings[{claim.number}] of {claim.id} quotes ({claim.quote})",
        "check whether that scout's recommendation still stands",
        "notice",
        judgement.hint.line if judgement.hint else line_at_base,
    )
