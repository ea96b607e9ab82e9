"""Check stored scouts against the work tree: does each finding still hold, and where?"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from scout_lifecycle.anchors.code import Revision
from scout_lifecycle.evidence.checker import Checker, claims_in, printable_judgements
from scout_lifecycle.evidence.findings import WIDTH, Claim, Judgement
from scout_lifecycle.evidence.quotes import FileText
from scout_lifecycle.evidence.sources import Sources
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import find_scout, open_stores, skipped_warnings
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import Git

_CONTEXT = 2  # lines on each side, in an excerpt


class Broken(NamedTuple):
    """A finding that held at the base of a change, and does not hold now."""

    judgement: Judgement
    line_at_base: int

    def notice(self, project: Project) -> Problem:
        judgement, claim = self.judgement, self.judgement.claim
        cited = f"quotes ({claim.quote})" if claim.quote else "cites"
        subject = f"what findings[{claim.number}] of {claim.id} {cited}"
        if judgement.stands:
            code, what = "evidence_changed", f"this change edits the definition around {subject}"
        else:
            code, what = "evidence_gone", f"this change removes {subject}"
        remedy = "check whether that scout's recommendation still stands"
        line = judgement.hint.line if judgement.hint else judgement.line or self.line_at_base
        return Problem(code, str(project.root / judgement.file), what, remedy, "notice", line)


class CodeLine(NamedTuple):
    line: int
    text: str


class CheckedScout(NamedTuple):
    scout: Scout
    judgements: list[Judgement]
    folder: str  # its project's path from the project that was asked; empty, or ending in `/`

    def errors(self) -> Iterator[Problem]:
        """What `--strict` fails on. A retired scout is expected to be out of date."""
        if self.scout.retired:
            return
        for judgement in self.judgements:
            claim, state = judgement.claim, judgement.state
            if state in ("gone", "unfounded"):
                retire = scout_command("retire", claim.id)
                yield Problem(
                    "evidence_gone" if state == "gone" else "evidence_unfounded",
                    str(self.scout.project.root / judgement.file),
                    f"findings[{claim.number}] of {claim.id} is {state}",
                    f"read the code before you rely on that scout; if it has served, run {retire}",
                    line=(judgement.hint or claim).line,
                )


def check_evidence(
    project: Project, ids: Sequence[str] = ()
) -> tuple[list[CheckedScout], list[Problem]]:
    """Check the scouts with these ids, or all of this project and those below it. The problems are
    warnings of invalid scouts, which are left out."""
    stores = open_stores(project.root)
    if ids:
        scouts = list(dict.fromkeys(find_scout(stores, part) for part in ids))
        if retracted := next((scout for scout in scouts if scout.retracted), None):
            message = f"{retracted.id} was retracted, so it is not checked; name another scout"
            raise Refusal("scout_retracted", message)
    else:
        scouts = [s for store in stores for s in sorted(store.scouts(), key=lambda s: s.id)]
    checked = {}
    for store in stores:
        in_store = [scout for scout in scouts if scout.project is store.project]
        folder = "".join(f"{part}/" for part in store.project.root.relative_to(project.root).parts)
        judgements = iter(check_scouts(store.project, in_store))
        for scout in in_store:
            of_scout = list(islice(judgements, len(scout.report["findings"])))
            checked[scout] = CheckedScout(scout, of_scout, folder)
    invalid = [] if ids else [scout.path for store in stores for scout in store.invalid()]
    return [checked[scout] for scout in scouts], skipped_warnings(invalid)


def check_scouts(
    project: Project, scouts: Sequence[Scout], *, hints: bool = True
) -> list[Judgement]:
    """A judgement of each finding of one project's scouts, in the order given."""
    checker = Checker(Sources(project.root), scouts)
    judgements = checker.judge(checker.claims)
    return checker.with_hints(judgements) if hints else judgements


def broken_since(
    project: Project, git: Git, base_commit: str, scouts: Iterable[Scout]
) -> list[Broken]:
    """The findings that held at the base and do not hold in the work tree."""
    sources, scouts = Sources(project.root, git), list(scouts)
    changed = history.changed_files(git, sources.folder, base_commit) if scouts else ()
    versions = sources.versions((name, base_commit, name) for name in changed)
    at_base = {text.name: text for text, _ in versions}
    if not at_base:
        return []
    lines_at_base = {line.strip() for text in at_base.values() for line in text.lines}

    def is_concerned(claim: Claim) -> bool:
        is_changed = sources.label(claim.file) in at_base or not sources.has(claim.file)
        # At the base, a finding's code may already have been in another file than the one it cites.
        return is_changed or not claim.quote or claim.quote.strip() in lines_at_base

    concerned = [scout for scout in scouts if any(map(is_concerned, claims_in(scout)))]
    checker = Checker(sources, concerned, with_intact_definitions=True)
    claims = list(filter(is_concerned, checker.claims))
    checker.seen.assume(at_base, claims)
    failing = [j for j in checker.judge(claims) if j.state == "gone" or j.context_changed]
    base = Revision(project.root, git, base_commit)
    held = checker.lines_that_held([judgement.claim for judgement in failing], base, at_base)
    broken = sorted(judgement for judgement in failing if judgement.claim in held)
    return [Broken(judgement, held[judgement.claim]) for judgement in checker.with_hints(broken)]


def excerpts(project: Project, judgements: Sequence[Judgement]) -> dict[Judgement, list[CodeLine]]:
    """Today's lines around each judgement's line, else its hint, else the cited line."""
    sources, code = Sources(project.root), {}
    for judgement in printable_judgements(judgements, sources):
        if isinstance(text := sources.read(judgement.file), FileText):
            line = judgement.line or (judgement.hint or judgement.claim).line
            numbers = range(max(line - _CONTEXT, 1), min(line + _CONTEXT, len(text.lines)) + 1)
            code[judgement] = [CodeLine(n, text.lines[n - 1].rstrip()[:WIDTH]) for n in numbers]
    return code
