"""Judge the findings of reports and surveys alike.

A report's lines are found by their traces, and a survey's by its anchors. For both, the anchors say
whether the definition around a line has changed.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from scout_lifecycle.anchors.code import Code, WorkTree
from scout_lifecycle.anchors.follow import Followed, PlaceToday, follow
from scout_lifecycle.anchors.model import Anchor, overlaps
from scout_lifecycle.evidence.findings import WIDTH, Claim, Hint, Judgement, claims_of, found_at
from scout_lifecycle.evidence.locate import Locator
from scout_lifecycle.evidence.quotes import FileText
from scout_lifecycle.evidence.seen import Seen
from scout_lifecycle.evidence.sources import Sources
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import StoredReport
from scout_lifecycle.store.surveys import StoredSurvey

_UNSURE = "we cannot tell what the scout saw there"


class Checker:
    """The anchors that history gives a report lack the definitions of files that are the same
    today, since parsing is slow, unless `with_intact_definitions` asks for them."""

    def __init__(
        self,
        sources: Sources,
        scouts: Sequence[Scout],
        work_tree: WorkTree | None = None,
        *,
        with_intact_definitions: bool = False,
    ) -> None:
        self.claims = [claim for scout in scouts for claim in claims_in(scout)]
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
        gone = printable_judgements([j for j in judgements if j.state == "gone"], self._sources)
        hints, traces = {}, {}
        for judgement in gone:
            if line := self._edited_lines.get(judgement.claim):
                hints[judgement] = Hint(line, self._text_of(judgement.file, line, line)[:WIDTH])
            elif judgement.claim.quote and (trace := self.seen.trace(judgement.claim)):
                traces[judgement] = trace
        if traces:
            from scout_lifecycle.evidence.hints import find_hints

            hints |= find_hints(traces, self.seen.times, self._sources)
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
        """The place today, if a formatter can be why the trace missed it."""
        trace, lines = self.seen.trace(claim), self._sources.hashed(today.file)
        if not trace or today.file != today.place.file or not today.first or not today.last:
            return None
        first, last = lines.position(today.first), lines.position(today.last)
        if today.first not in lines.numbers or not lines.code(first):
            return None  # The parser reads what stands under `#if 0`.
        if trace.height == 1 and lines.has(first, trace.first_line):
            return None  # The trace has seen this very line, and taken it for a twin.
        # The parser skips comments, and what it cannot make sense of.
        tokens = [token for token in lines.tokens_of(first, last) if token not in b"(),;"]
        words = set(re.findall(r"\w+", self._text_of(today.file, today.first, today.last)))
        if len(tokens) > trace.size or not words.issuperset(re.findall(r"\w+", claim.quote)):
            return None
        return found_at(claim, today.file, today.first)

    def _text_of(self, file: str, first: int, last: int) -> str:
        text = self._sources.read(file)
        return "\n".join(text.lines[first - 1 : last]).strip() if isinstance(text, FileText) else ""


def claims_in(scout: Scout) -> list[Claim]:
    if isinstance(scout, StoredSurvey):
        places = enumerate(scout.anchors.places)
        return [Claim(scout.id, number, place.file, place.first, "") for number, place in places]
    return claims_of(scout.report)


def printable_judgements(judgements: Sequence[Judgement], sources: Sources) -> list[Judgement]:
    """The judgements whose lines we may print, sorted by file. That leaves out private files, and
    withheld quotes, whose lines may have a credential."""
    names = {name for name in {judgement.file for judgement in judgements} if sources.has(name)}
    names -= sources.private(names)
    allowed = (j for j in judgements if j.file in names and not j.claim.is_withheld)
    return sorted(allowed, key=lambda judgement: judgement.file)
