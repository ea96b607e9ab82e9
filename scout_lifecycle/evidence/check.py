"""Check stored scouts against the work tree: does each finding still hold, and where?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from scout_lifecycle.anchors.code import Revision
from scout_lifecycle.evidence.checker import Checker
from scout_lifecycle.evidence.cited import CitedFiles
from scout_lifecycle.evidence.findings import Claim, Judgement
from scout_lifecycle.evidence.seen import Seen, claims_in
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.store.lookup import find_scout, skipped_warnings
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Store, open_stores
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
    named = _named(stores, ids)
    checked: dict[Scout, CheckedScout] = {}
    invalid = []
    for store in stores:
        if ids:
            scouts = [scout for scout in named if scout.project is store.project]
        else:
            scouts = sorted(store.scouts(), key=lambda scout: scout.id)
            invalid += [scout.path for scout in store.invalid()]
        checked.update(_check_below(project, store.project, scouts))
    return [checked[scout] for scout in named or checked], skipped_warnings(invalid)


def _check_below(
    asked: Project, project: Project, scouts: Sequence[Scout]
) -> dict[Scout, CheckedScout]:
    folder = "".join(f"{part}/" for part in project.root.relative_to(asked.root).parts)
    by_id = defaultdict(list)
    for judgement in check_scouts(project, scouts):
        by_id[judgement.claim.id].append(judgement)
    return {scout: CheckedScout(scout, by_id[scout.id], folder) for scout in scouts}


def _named(stores: Sequence[Store], ids: Sequence[str]) -> list[Scout]:
    scouts = list(dict.fromkeys(find_scout(stores, part) for part in ids))
    for scout in scouts:
        if scout.retracted:
            message = f"{scout.id} was retracted, so it is not checked; name another scout"
            raise Refusal("scout_retracted", message)
    return scouts


def check_scouts(
    project: Project, scouts: Sequence[Scout], *, hints: bool = True
) -> list[Judgement]:
    """A judgement of each finding of one project's scouts, in the order given."""
    today = CitedFiles.on_disk(project.root)
    checker = Checker(Seen(scouts, today), today)
    judgements = checker.judge(checker.seen.all_claims())
    return checker.with_hints(judgements) if hints else judgements


def broken_since(
    project: Project, git: Git, base_commit: str, scouts: Iterable[Scout]
) -> list[Broken]:
    """The findings that held at the base and do not hold in the work tree."""
    today = CitedFiles.on_disk(project.root, git)
    base = CitedFiles(Revision(project.root, git, base_commit))
    changed = history.changed_files(git, base.code.folder, base_commit)
    concerned = _concerned(scouts, changed, base, today) if changed else {}
    claims = list(chain(*concerned.values()))
    seen = Seen(list(concerned), today)
    seen.assume(base, claims)
    checker = Checker(seen, today)
    failing = {}
    for judgement in checker.judge(claims):
        if judgement.state == "gone" or judgement.context_changed:
            failing[judgement.claim] = judgement
    held = _lines_that_hold(Checker(seen, base).judge(sorted(failing)))
    broken = checker.with_hints([failing[claim] for claim in held])
    return list(map(Broken, broken, held.values()))


def _lines_that_hold(judgements: Iterable[Judgement]) -> dict[Claim, int]:
    return {each.claim: each.line for each in judgements if each.line and each.holds}


def _concerned(
    scouts: Iterable[Scout], changed: set[str], base: CitedFiles, today: CitedFiles
) -> dict[Scout, list[Claim]]:
    """The claims that the change may touch. Judging all of them would be slow."""
    base.code.expect(changed)
    lines_at_base = {line.strip() for name in changed for line in base.read(name).lines}

    def is_concerned(claim: Claim) -> bool:
        is_changed = today.label(claim.file) in changed or not today.has(claim.file)
        # At the base, a finding's code may already have been in another file than the one it cites.
        return is_changed or not claim.quote or claim.quote.strip() in lines_at_base

    concerned = {}
    for scout in scouts:
        if claims := list(filter(is_concerned, claims_in(scout))):
            concerned[scout] = claims
    return concerned


def excerpts(project: Project, judgements: Sequence[Judgement]) -> dict[Judgement, list[CodeLine]]:
    """Today's lines around each judgement's line, else its hint, else the cited line."""
    today, code = CitedFiles.on_disk(project.root), {}
    for judgement in today.printable(judgements):
        text = today.read(judgement.file)
        line = judgement.line or (judgement.hint or judgement.claim).line
        numbers = range(max(line - _CONTEXT, 1), min(line + _CONTEXT, len(text.lines)) + 1)
        code[judgement] = [CodeLine(number, text.shown(number)) for number in numbers]
    return code
