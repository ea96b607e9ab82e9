"""A scout's own words for its brief. Each line number is today's, or else it is marked."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from scout_lifecycle.anchors.follow import PlaceToday
from scout_lifecycle.anchors.model import Place, overlaps
from scout_lifecycle.evidence.findings import Judgement
from scout_lifecycle.evidence.standing import Standing
from scout_lifecycle.helpers.escape import code_span
from scout_lifecycle.reports.check import Report
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys.mentions import Mention, match_places, respell

_UNCHECKED = " [unchecked]"
_OUR_HEADINGS = r"(?im)^ *#+ +(?:Changed since|New since|Named above without)\b.*"


def of_survey(scout: StoredSurvey, standing: Standing, *, has_edits: bool) -> str:
    today = {place.place: place for place in standing.followed.places}
    answer = _renumbered(scout.text, today, has_edits=has_edits)
    # An agent that read a brief may have copied its sections, which spoke of another day's code.
    answer = re.sub(_OUR_HEADINGS, r"\g<0> [the survey's own heading]", answer)
    # The brief opens with the title, so the answer's own copy of that goes.
    first_line, _, rest = answer.partition("\n")
    heading = re.sub(r"^#+ |[`*]", "", first_line)
    if first_line.startswith("#") and heading == re.sub(r"[`*]", "", scout.title):
        return rest.strip("\n")
    return answer


def uncited_definitions(standing: Standing) -> str:
    """Where the unchanged definitions are that the answer names without a line.

    A reader who wants to cite one would otherwise search for it, and then read around it.
    """
    places = standing.anchors.places
    by_file = defaultdict(list)
    for verdict in standing.followed.verdicts:
        is_cited = any(overlaps(verdict.anchor, place) for place in places)
        if verdict.state == "unchanged" and verdict.today and verdict.today.name and not is_cited:
            file, name, first, *_ = verdict.today
            by_file[file].append(f"{code_span(name.rpartition('.')[2])} {first}")
    lines = [f"- {file}: {', '.join(definitions)}" for file, definitions in by_file.items()]
    return "\n".join(["## Named above without a line, and unchanged", "", *lines]) if lines else ""


def of_report(report: Report, standing: Standing, *, has_edits: bool) -> str:
    words = partial(unanchored, has_edits=has_edits)
    bullets = []
    for finding, judgement in zip(report["findings"], standing.with_hints(), strict=True):
        quote = code_span(finding["evidence"])
        bullets.append(f"- {_finding_place(judgement)}: {words(finding['explanation'])} ({quote})")
    paragraphs = ["Advice: " + words(report["recommendation"]), "\n".join(bullets)]
    # Each field stands on one line, after words of ours, so none can open a heading or a fence.
    return "\n\n".join(filter(None, [*paragraphs, *_other_facts(report)]))


def unanchored(text: str, *, has_edits: bool) -> str:
    """A title or a report's prose may have line numbers too, of which nothing was recorded."""
    text = " ".join(text.split())
    return _renumbered(text, {}, has_edits=True) if has_edits else text


def _renumbered(text: str, today: Mapping[Place, PlaceToday], *, has_edits: bool) -> str:
    pieces, position = [], 0
    for mention, place in match_places(text, list(today)):
        numbers = text[mention.start : mention.end]
        if place:
            numbers = _numbers_today(numbers, today[place])
        elif has_edits or _is_plainly_a_place(mention):
            numbers += _UNCHECKED
        pieces += [text[position : mention.start], numbers]
        position = mention.end
    return "".join([*pieces, text[position:]])


def _is_plainly_a_place(mention: Mention) -> bool:
    """Such a mention has no anchor only if it was wrong, or a person has added it since."""
    return mention.path is not None and not mention.is_doubtful


def _numbers_today(numbers: str, today: PlaceToday) -> str:
    if today.state == "unsure":
        return numbers + _UNCHECKED
    if today.first is None or today.last is None:
        return f"? [gone from {numbers}]"
    then = today.place
    if (today.first, today.last) != (then.first, then.last):
        numbers = respell(numbers, today.first, today.last)
    remarks = ["edited"] if today.state == "edited" else []
    if today.file != then.file:
        remarks.append(f"now in {today.file}")
    return f"{numbers} [{', '.join(remarks)}]" if remarks else numbers


def _finding_place(judgement: Judgement) -> str:
    claim = judgement.claim
    if judgement.line:
        remarks = {True: " [its definition has changed]", None: " [its definition is unchecked]"}
        remark = remarks.get(judgement.context_changed, "")
        return code_span(f"{judgement.file}:{judgement.line}") + remark
    if judgement.hint:
        return code_span(f"{judgement.file}:{judgement.hint.line}") + " [edited]"
    if judgement.state == "gone":
        return f"{code_span(judgement.file)} [gone from line {claim.line}]"
    if judgement.state == "unfounded":
        return f"{code_span(judgement.file)} [unfounded: the quote was not there when it ran]"
    return f"{code_span(f'{judgement.file}:{claim.line}')} [unchecked: {judgement.reason}]"


def _other_facts(report: Report) -> Iterator[str]:
    feature = f", for the feature {report['feature_slug']}" if "feature_slug" in report else ""
    yield f"Status: {report['status']}, with {report['confidence']} confidence{feature}."
    yield "Sent because: " + " ".join(report["parent_session_excerpt"].split())
    if suggested := report.get("next_scout_suggested"):
        yield "It suggests asking next: " + " ".join(suggested["question"].split())
    for error in report.get("errors", ()):
        yield "Error: " + " ".join(f"{error['type']}: {error['message']}".split())
