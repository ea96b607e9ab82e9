"""Judge the findings of reports and surveys alike, in any code.

A report's lines are found by their traces, and a survey's by its anchors. For both, the anchors say
whether the definition around a line has changed.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from scout_lifecycle.anchors.follow import Followed, PlaceToday, follow
from scout_lifecycle.anchors.model import Anchor, Place, overlaps
from scout_lifecycle.evidence.cited import CitedFiles
from scout_lifecycle.evidence.findings import Claim, Hint, Judgement, found_at
from scout_lifecycle.evidence.locate import Locator
from scout_lifecycle.evidence.quotes import FileText
from scout_lifecycle.evidence.seen import Seen
from scout_lifecycle.evidence.traces import Trace

_UNSURE = "we cannot tell what the scout saw there"


class Checker:
    def __init__(self, seen: Seen, files: CitedFiles) -> None:
        self.seen = seen
        self.files = files
        self._followed: dict[str, Followed] = {}

    @cached_property
    def judgements(self) -> dict[str, list[Judgement]]:
        """By scout id. All are judged together, so that git is asked once for all."""
        by_id: dict[str, list[Judgement]] = {scout_id: [] for scout_id in self.seen.claims}
        for judgement in self.judge(self.seen.all_claims()):
            by_id[judgement.claim.id].append(judgement)
        return by_id

    def follow(self, ids: Iterable[str]) -> dict[str, Followed]:
        """By scout id, what has become of the anchors of these scouts, where they have any."""
        anchors = self.seen.anchors
        new = list((anchors.keys() & ids) - self._followed.keys())
        followed = follow([anchors[scout_id] for scout_id in new], self.files.code)
        self._followed.update(zip(new, followed, strict=True))
        return self._followed

    def judge(self, claims: Sequence[Claim]) -> list[Judgement]:
        followed = self.follow({claim.id for claim in claims})
        of_reports = [claim for claim in claims if claim.id in self.seen.records]
        located = Locator(self.seen, self.files).judge(of_reports)
        judgements = []
        for claim in claims:
            if claim not in located:
                judgements.append(_of_survey(claim, followed[claim.id].places[claim.number]))
            elif claim.id in followed:
                judgements.append(self._with_context(located[claim], followed[claim.id]))
            else:
                judgements.append(located[claim])
        return judgements

    def with_hints(self, judgements: Sequence[Judgement]) -> list[Judgement]:
        """The same judgements, with a hint on each `gone` one whose line has a likely successor."""
        gone = self.files.printable(each for each in judgements if each.state == "gone")
        lines = self._successors(gone)
        hinted = {}
        for judgement in gone:
            if line := lines.get(judgement.claim):
                text = self.files.read(judgement.file).shown(line).strip()
                hinted[judgement] = judgement._replace(hint=Hint(line, text))
        return [hinted.get(judgement, judgement) for judgement in judgements]

    def _successors(self, gone: Sequence[Judgement]) -> dict[Claim, int | None]:
        lines, of_reports = {}, []
        for judgement in gone:
            claim = judgement.claim
            if claim.id in self.seen.records:
                of_reports.append(judgement)
            else:
                lines[claim] = self._followed[claim.id].places[claim.number].first
        if not of_reports:
            return lines

        from scout_lifecycle.evidence.hints import successors  # It loads a large library.

        return lines | successors(of_reports, self.seen, self.files)

    def _with_context(self, judgement: Judgement, followed: Followed) -> Judgement:
        label = judgement.claim.label
        place = next((place for place in followed.anchors.places if place.label == label), None)
        if place is None:
            return judgement
        has_changed = followed.has_context_changed(place)
        if has_changed and judgement.stands and judgement.file != place.file:
            has_changed = not _is_a_lost_statement(place, followed)
        if has_changed is False and judgement.state == "gone":
            judgement = self._as_formatted(judgement.claim, place, followed) or judgement
        return judgement._replace(context_changed=has_changed)

    def _as_formatted(self, claim: Claim, place: Place, followed: Followed) -> Judgement | None:
        """A trace allows for layout alone. The parser also knows what else a formatter changes."""
        trace = self.seen.trace(claim)
        if not trace or not any(anchor.name for anchor in _around(place, followed)):
            return None
        today = followed.place(place)
        if today.file != place.file or not today.first or not today.last:
            return None
        text = self.files.read(today.file)
        is_the_line = _may_be_formatted(text, today.first, today.last, trace, claim.quote)
        return found_at(claim, today.file, today.first) if is_the_line else None


def _may_be_formatted(text: FileText, line: int, last_line: int, trace: Trace, quote: str) -> bool:
    lines = text.hashed
    first, last = lines.position(line), lines.position(last_line)
    if line not in lines.numbers or not lines.code(first):
        return False  # The parser reads what stands under `#if 0`.
    if trace.height == 1 and lines.has(first, trace.first_line):
        return False  # The trace has seen this very line, and taken it for a twin.
    # The parser skips comments, and what it cannot make sense of.
    size = sum(token not in b"(),;" for token in lines.tokens_of(first, last))
    words = set(re.findall(r"\w+", " ".join(text.lines[line - 1 : last_line])))
    return size <= trace.size and words.issuperset(re.findall(r"\w+", quote))


def _of_survey(claim: Claim, today: PlaceToday) -> Judgement:
    if today.state == "unsure":
        return Judgement(claim, "unverified", claim.file, reason=_UNSURE)
    if today.state != "same":
        return Judgement(claim, "gone", today.file, context_changed=today.context_changed)
    judgement = found_at(claim, today.file, today.first, context_changed=today.context_changed)
    return judgement if today.file == claim.file else judgement._replace(state="moved")


def _is_a_lost_statement(place: Place, followed: Followed) -> bool:
    """Anchors lose a lone statement that moves to another file. It has no context but itself."""
    match _around(place, followed):
        case [anchor] if anchor.first == anchor.last:
            return followed.state(anchor) == "removed"
    return False


def _around(place: Place, followed: Followed) -> list[Anchor]:
    return [anchor for anchor in followed.anchors.definitions if overlaps(anchor, place)]
