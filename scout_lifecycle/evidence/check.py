"""Check stored scouts against the work tree: does each finding still hold, and where?"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from scout_lifecycle.evidence.findings import Claim, Judgement, claims_of, found_at
from scout_lifecycle.evidence.quotes import FileText, Match, Unreadable
from scout_lifecycle.evidence.records import WITHHELD, sightings
from scout_lifecycle.evidence.sources import Renames, Sources
from scout_lifecycle.evidence.traces import ABSENT, UNTRACED, Trace, is_trace
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import completed_seconds
from scout_lifecycle.reports.fields import has_marker, plain_path
from scout_lifecycle.store.scouts import StoredReport, find_scout, open_stores, skipped_warnings
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import Git

_NEVER_SEEN = "the quote is not there, and no record or commit shows that it ever was"
_NOT_COMMITTED = "the quote is there, but the line that the scout saw was never committed"
_CONTEXT = 2  # lines on each side, in an excerpt
_WIDTH = 200  # characters of each line, in an excerpt


class Broken(NamedTuple):
    """A finding that held at the base of a change, and is gone now."""

    judgement: Judgement
    line_at_base: int

    def notice(self, project: Project) -> Problem:
        claim, hint = self.judgement.claim, self.judgement.hint
        return Problem(
            "evidence_gone",
            str(project.root / self.judgement.file),
            f"this change removes what findings[{claim.number}] of {claim.id} quotes "
            f"({claim.quote})",
            "check whether that scout's recommendation still stands",
            "notice",
            hint.line if hint else self.line_at_base,
        )


class CodeLine(NamedTuple):
    line: int
    text: str


class CheckedScout(NamedTuple):
    scout: StoredReport
    judgements: list[Judgement]
    folder: str  # its project's path from the project that was asked; empty, or ending in `/`

    def errors(self) -> Iterator[Problem]:
        """What `--strict` fails on. A retired scout is expected to be out of date."""
        if self.scout.retired:
            return
        for claim, state, file, _, _, hint in self.judgements:
            if state in ("gone", "unfounded"):
                retire = scout_command("retire", claim.id)
                yield Problem(
                    "evidence_gone" if state == "gone" else "evidence_unfounded",
                    str(self.scout.project.root / file),
                    f"findings[{claim.number}] of {claim.id} is {state}",
                    f"read the code before you rely on that scout; if it has served, run {retire}",
                    line=hint.line if hint else claim.line,
                )


class ShownScout(NamedTuple):
    scout: StoredReport
    findings: list[tuple[Judgement, list[CodeLine]]]


def check_evidence(
    project: Project, ids: Sequence[str] = ()
) -> tuple[list[CheckedScout], list[Problem]]:
    """Check the scouts with these ids, or all of this project and those below it. The problems are
    warnings of invalid reports, which are left out."""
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


def show_scout(project: Project, part_of_id: str) -> ShownScout:
    """The scout with this id, or with the one id that starts or ends so."""
    scout = find_scout(open_stores(project.root), part_of_id)
    judgements = check_scouts(scout.project, [scout])
    code = _excerpts(judgements, Sources(scout.project.root))
    return ShownScout(scout, [(judgement, code.get(judgement, [])) for judgement in judgements])


def check_scouts(
    project: Project, scouts: Sequence[StoredReport], *, hints: bool = True
) -> list[Judgement]:
    """A judgement of each finding of one project's scouts, in the order given."""
    checker = _Checker(Sources(project.root), scouts)
    by_claim = checker.judge(checker.claims)
    judgements = [by_claim[claim] for claim in checker.claims]
    return checker.with_hints(judgements) if hints else judgements


def broken_since(
    project: Project, git: Git, base_commit: str, scouts: Iterable[StoredReport]
) -> list[Broken]:
    """The findings that held at the base and are gone from the work tree."""
    sources = Sources(project.root, git)
    scouts = list(scouts)
    changed = history.changed_files(git, sources.folder, base_commit) if scouts else ()
    versions = sources.versions((name, base_commit, name) for name in changed)
    at_base = {name: text for text, (name,) in versions}
    # At the base, a finding's code may already have been in another file than the one it cites.
    lines = {line.strip() for text in at_base.values() for line in text.lines}

    def is_concerned(claim: Claim) -> bool:
        is_changed = sources.label(claim.file) in at_base or not sources.has(claim.file)
        return is_changed or claim.quote.strip() in lines

    concerned = [s for s in scouts if at_base and any(map(is_concerned, claims_of(s.report)))]
    checker = _Checker(sources, concerned)
    claims = [claim for claim in checker.claims if is_concerned(claim)]
    checker.assume_seen_in(at_base, claims)
    gone = [judgement for judgement in checker.judge(claims).values() if judgement.state == "gone"]
    lines_at_base = {j.claim: line for j in gone if (line := checker.line_in(at_base, j.claim))}
    broken = sorted(j for j in gone if j.claim in lines_at_base)
    return [Broken(j, lines_at_base[j.claim]) for j in checker.with_hints(broken)]


class _Checker:
    """Look for each finding in its file, then under the file's new names, then in other files."""

    def __init__(self, sources: Sources, scouts: Sequence[StoredReport]) -> None:
        self.claims = [claim for scout in scouts for claim in claims_of(scout.report)]
        self._sources = sources
        self._scouts = scouts
        self._seen = sightings(scouts, sources)
        self._parse_trace = cache(Trace)

    def judge(self, claims: Sequence[Claim]) -> dict[Claim, Judgement]:
        by_file = sorted(claims, key=lambda claim: claim.file)
        judgements = {claim: self._in_file(claim, self._file_meant(claim)) for claim in by_file}
        missing = [j for j in judgements.values() if j.state == "gone" or j.reason == _NEVER_SEEN]
        judgements.update(self._under_new_names(missing))
        gone = [judgements[j.claim] for j in missing if judgements[j.claim].state == "gone"]
        judgements.update(self._in_other_files(gone))
        return judgements

    def with_hints(self, judgements: list[Judgement]) -> list[Judgement]:
        """The same judgements, with a hint on each `gone` one whose line has a likely successor."""
        gone = _printable([j for j in judgements if j.state == "gone"], self._sources)
        if not gone:
            return judgements

        from scout_lifecycle.evidence.hints import find_hints

        traces = {j: trace for j in gone if (trace := self._trace(j.claim))}
        hints = find_hints(traces, self._times, self._sources)
        return [j._replace(hint=hints[j]) if j in hints else j for j in judgements]

    def assume_seen_in(self, texts: Mapping[str, FileText], claims: Iterable[Claim]) -> None:
        """Where nothing else shows what a scout saw, assume that it saw these versions."""
        for claim in claims:
            text = texts.get(self._sources.label(claim.file))
            is_unknown = claim not in self._seen and not claim.is_withheld
            if text and is_unknown and (match := text.find(claim.quote, claim.line)):
                self._seen[claim] = text.trace(match)

    def line_in(self, texts: Mapping[str, FileText], claim: Claim) -> int | None:
        """The line at which a finding held in an earlier version of these files."""
        if (trace := self._trace(claim)) is None:
            return None
        cited = self._sources.label(claim.file)
        names = cited, *self._renames.of(cited)
        versions = [texts[name].hashed for name in names if name in texts]
        if line := next(filter(None, (lines.follow(trace) for lines in versions)), None):
            return line
        origin = versions[0] if versions else self._sources.hashed(cited)
        for name, text in texts.items():
            # A copy that is still there is not what the change took away.
            line = text.hashed.follow_from(trace, origin)
            if line and not self._sources.hashed(name).follow(trace):
                return line
        return None

    def _file_meant(self, claim: Claim) -> str:
        """The file that a claim means. If its path is outside the project but it has a trace, the
        path is that of another checkout, so its longest ending that exists here is taken."""
        if self._sources.name(claim.file) or not self._trace(claim):
            return claim.file
        parts = plain_path(claim.file).split("/")
        endings = ("/".join(parts[start:]) for start in range(1, len(parts)))
        return next(filter(self._sources.has, endings), claim.file)

    def _in_file(self, claim: Claim, name: str) -> Judgement:
        file, seen = self._sources.label(name), self._seen.get(claim)
        if isinstance(seen, Match):
            return found_at(claim, file, seen.line)
        if seen == ABSENT:
            return Judgement(claim, "unfounded", file)
        trace = self._trace(claim)
        if has_marker(claim.file) or (claim.is_withheld and not trace):
            return Judgement(claim, "unverified", file, reason=WITHHELD)
        text = self._sources.read(name)
        if isinstance(text, Unreadable):
            return Judgement(claim, "unverified", file, reason=text.reason)
        if trace:
            line = text.hashed.follow(trace)
            return found_at(claim, file, line) if line else Judgement(claim, "gone", file)
        match = text.find(claim.quote, claim.line)
        if seen == UNTRACED:
            reason = _NOT_COMMITTED if match else None
            return Judgement(claim, "unverified" if match else "gone", file, reason=reason)
        if match:
            return found_at(claim, file, match.line)
        reason = text.why_inconclusive(claim.quote) or _NEVER_SEEN
        return Judgement(claim, "unverified", file, reason=reason)

    def _under_new_names(self, missing: Sequence[Judgement]) -> dict[Claim, Judgement]:
        attempts = []
        for judgement in missing:
            # If the name still exists, a rename from before the scout was of some other file.
            is_in_use = self._sources.has(judgement.file)
            since = math.floor(self._times[judgement.claim.id]) if is_in_use else -math.inf
            attempts += [(new, judgement.claim) for new in self._renames.of(judgement.file, since)]
        renamed: dict[Claim, Judgement] = {}
        for name, claim in sorted(attempts):
            if self._sources.has(name) and not (claim in renamed and renamed[claim].holds):
                judgement = self._in_file(claim, name)
                if judgement.holds:
                    renamed[claim] = judgement._replace(state="moved")
                elif not self._sources.has(claim.file):
                    renamed[claim] = judgement
        return renamed

    def _in_other_files(self, gone: Sequence[Judgement]) -> Iterator[tuple[Claim, Judgement]]:
        traces, origins = {}, {}
        for judgement in gone:
            trace, origin = self._trace(judgement.claim), self._sources.hashed(judgement.file)
            if trace and origin.may_have_lost(trace):
                traces[judgement.claim], origins[judgement.claim] = trace, origin
        places = self._sources.other_places(traces, origins)
        copies = self._sources.earlier_copies(places, traces, self._times) if places else {}
        for claim, lines in places.items():
            if len(new := lines.keys() - copies[claim]) == 1:
                (name,) = new
                yield claim, Judgement(claim, "moved", name, lines[name])

    def _trace(self, claim: Claim) -> Trace | None:
        seen = self._seen.get(claim)
        return self._parse_trace(seen) if isinstance(seen, str) and is_trace(seen) else None

    @cached_property
    def _times(self) -> dict[str, float]:
        return {scout.id: completed_seconds(scout.report) for scout in self._scouts}

    @cached_property
    def _renames(self) -> Renames:
        return self._sources.renames(min(self._times.values()))


def _excerpts(judgements: Sequence[Judgement], sources: Sources) -> dict[Judgement, list[CodeLine]]:
    """Today's lines around each judgement's quote, else its hint, else the cited line."""
    code = {}
    for judgement in _printable(judgements, sources):
        if isinstance(text := sources.read(judgement.file), FileText):
            line = judgement.line or (judgement.hint or judgement.claim).line
            numbers = range(max(line - _CONTEXT, 1), min(line + _CONTEXT, len(text.lines)) + 1)
            code[judgement] = [CodeLine(n, text.lines[n - 1].rstrip()[:_WIDTH]) for n in numbers]
    return code


def _printable(judgements: Sequence[Judgement], sources: Sources) -> list[Judgement]:
    """The judgements whose lines we may print, sorted by file. That leaves out private files, and
    withheld quotes, whose lines may have a credential."""
    names = {name for name in {judgement.file for judgement in judgements} if sources.has(name)}
    names -= sources.private(names)
    allowed = (j for j in judgements if j.file in names and not j.claim.is_withheld)
    return sorted(allowed, key=lambda judgement: judgement.file)
