"""Check stored scouts against the work tree: does each finding still hold, and where?

A report's lines are found by their traces, and a survey's by its anchors. For both, the anchors say
whether the definition around a line has changed.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code, Revision, WorkTree
from scout_lifecycle.anchors.follow import Followed, PlaceToday, follow
from scout_lifecycle.anchors.model import Anchor, overlaps
from scout_lifecycle.evidence.findings import Claim, Hint, Judgement, claims_of, found_at
from scout_lifecycle.evidence.locate import Locator
from scout_lifecycle.evidence.quotes import FileText
from scout_lifecycle.evidence.seen import Seen
from scout_lifecycle.evidence.sources import Sources
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import StoredReport, find_scout, open_stores, skipped_warnings
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import Git

_UNSURE = "we cannot tell what the scout saw there"
_CONTEXT = 2  # lines on each side, in an excerpt
_WIDTH = 200  # characters of each line, in an excerpt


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

    concerned = [scout for scout in scouts if any(map(is_concerned, _claims(scout)))]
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
    for judgement in _printable(judgements, sources):
        if isinstance(text := sources.read(judgement.file), FileText):
            line = judgement.line or (judgement.hint or judgement.claim).line
            numbers = range(max(line - _CONTEXT, 1), min(line + _CONTEXT, len(text.lines)) + 1)
            code[judgement] = [CodeLine(n, text.lines[n - 1].rstrip()[:_WIDTH]) for n in numbers]
    return code


class Checker:
    """Judges the findings of some scouts of both kinds."""

    def __init__(
        self,
        sources: Sources,
        scouts: Sequence[Scout],
        work_tree: WorkTree | None = None,
        *,
        with_intact_definitions: bool = False,
    ) -> None:
        self.claims = [claim for scout in scouts for claim in _claims(scout)]
        self.seen = Seen([scout for scout in scouts if isinstance(scout, StoredReport)], sources)
        self._surveys = {s.id: s.anchors for s in scouts if isinstance(s, StoredSurvey)}
        self._sources = sources
        self._work_tree = work_tree or WorkTree(sources.root, sources.git)
        self._locator = Locator(self.seen, sources)
        self._edited_lines: dict[Claim, int] = {}
        of_reports = self.seen.anchors(with_intact_definitions=with_intact_definitions)
        self.anchors = self._surveys | of_reports  # by scout id; a report may have none

    @cached_property
    def followed(self) -> dict[str, Followed]:
        """By scout id, what has become of its anchors in the work tree."""
        return self.follow(list(self.anchors), self._work_tree)

    def follow(self, ids: Sequence[str], code: Code) -> dict[str, Followed]:
        return dict(zip(ids, follow([self.anchors[key] for key in ids], code), strict=True))

    def judge(self, claims: Sequence[Claim]) -> list[Judgement]:
        located = self._locator.judge(claim for claim in claims if claim.id not in self._surveys)
        places = self._places(claims, self.followed)
        judgements = []
        for claim in claims:
            if claim.id in self._surveys:
                judgements.append(self._of_survey(claim, places[claim]))
            elif claim in places:
                judgements.append(self._with_context(located[claim], places[claim]))
            else:
                judgements.append(located[claim])
        return judgements

    def lines_that_held(
        self, claims: Sequence[Claim], code: Code, texts: Mapping[str, FileText]
    ) -> dict[Claim, int]:
        """Where the claims held in earlier code, of which `texts` has the files that differ."""
        ids = sorted(self.anchors.keys() & {claim.id for claim in claims})
        places, lines = self._places(claims, self.follow(ids, code)), {}
        for claim in claims:
            place = places.get(claim)
            line = None if claim.id in self._surveys else self._locator.line_in(texts, claim)
            if not line and place and place.state == "same" and place.file in texts:
                line = place.first
            if line and not (place and self._has_context_changed(claim, place)):
                lines[claim] = line
        return lines

    def with_hints(self, judgements: list[Judgement]) -> list[Judgement]:
        """The same judgements, with a hint on each `gone` one whose line has a likely successor."""
        gone = _printable([j for j in judgements if j.state == "gone"], self._sources)
        hints, traces = {}, {}
        for judgement in gone:
            if line := self._edited_lines.get(judgement.claim):
                hints[judgement] = Hint(line, self._text_of(judgement.file, line, line)[:_WIDTH])
            elif judgement.claim.id not in self._surveys:
                traces[judgement] = self.seen.trace(judgement.claim)
        if traced := {judgement: trace for judgement, trace in traces.items() if trace}:
            from scout_lifecycle.evidence.hints import find_hints

            hints |= find_hints(traced, self.seen.times, self._sources)
        return [j._replace(hint=hints[j]) if j in hints else j for j in judgements]

    def _places(
        self, claims: Sequence[Claim], followed: Mapping[str, Followed]
    ) -> dict[Claim, PlaceToday]:
        """What has become of the place of each claim that has one among its scout's anchors."""
        by_label = {}
        for scout_id, of_scout in followed.items():
            for number, today in enumerate(of_scout.places):
                label = str(number) if scout_id in self._surveys else today.place.label
                by_label[scout_id, label] = today
        return {c: by_label[c.id, c.label] for c in claims if (c.id, c.label) in by_label}

    def _of_survey(self, claim: Claim, today: PlaceToday) -> Judgement:
        if today.state == "unsure":
            return Judgement(claim, "unverified", claim.file, reason=_UNSURE)
        if today.state == "same" and today.first:
            judgement = found_at(claim, today.file, today.first)
            if today.file != claim.file:
                judgement = judgement._replace(state="moved")
        else:
            judgement = Judgement(claim, "gone", today.file or claim.file)
            if today.first:
                self._edited_lines[claim] = today.first
        return judgement._replace(context_changed=today.context_changed)

    def _with_context(self, judgement: Judgement, today: PlaceToday) -> Judgement:
        claim = judgement.claim
        if judgement.stands:
            return judgement._replace(context_changed=self._has_context_changed(claim, today))
        # A trace allows for layout alone. The parser also knows what else a formatter changes.
        is_parsed = any(anchor.name for anchor in self._around(claim, today))
        if judgement.state == "gone" and is_parsed and today.context_changed is False:
            judgement = self._as_formatted(claim, today) or judgement
        return judgement._replace(context_changed=today.context_changed)

    def _has_context_changed(self, claim: Claim, today: PlaceToday) -> bool | None:
        """For lines that stand. Anchors lose a lone statement that moves to another file, though
        it has no context but itself."""
        if today.state == "lost":
            around = self._around(claim, today)
            if len(around) == 1 and around[0].first == around[0].last:
                return False
        return today.context_changed

    def _around(self, claim: Claim, today: PlaceToday) -> list[Anchor]:
        definitions = self.anchors[claim.id].definitions
        return [anchor for anchor in definitions if overlaps(anchor, today.place)]

    def _as_formatted(self, claim: Claim, today: PlaceToday) -> Judgement | None:
        if today.file != today.place.file or not today.first or not today.last:
            return None
        lines = self._sources.hashed(today.file)
        if today.first not in lines.numbers or not lines.code(lines.position(today.first)):
            return None  # The parser reads what stands under `#if 0`.
        # The parser skips comments, and the quote may be of one.
        words = re.findall(r"\w+", self._text_of(today.file, today.first, today.last))
        has_every_word = set(words).issuperset(re.findall(r"\w+", claim.quote))
        return found_at(claim, today.file, today.first) if has_every_word else None

    def _text_of(self, file: str, first: int, last: int) -> str:
        text = self._sources.read(file)
        return "\n".join(text.lines[first - 1 : last]).strip() if isinstance(text, FileText) else ""


def _claims(scout: Scout) -> list[Claim]:
    if isinstance(scout, StoredSurvey):
        places = enumerate(scout.anchors.places)
        return [Claim(scout.id, number, place.file, place.first, "") for number, place in places]
    return claims_of(scout.report)


def _printable(judgements: Sequence[Judgement], sources: Sources) -> list[Judgement]:
    """The judgements whose lines we may print, sorted by file. That leaves out private files, and
    withheld quotes, whose lines may have a credential."""
    names = {name for name in {judgement.file for judgement in judgements} if sources.has(name)}
    names -= sources.private(names)
    allowed = (j for j in judgements if j.file in names and not j.claim.is_withheld)
    return sorted(allowed, key=lambda judgement: judgement.file)
