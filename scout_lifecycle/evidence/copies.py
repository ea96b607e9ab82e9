"""Find traced lines in files other than the cited one. A *copy* had them when the scout ran."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from scout_lifecycle.anchors.code import kinds_of
from scout_lifecycle.evidence.cited import CitedFiles
from scout_lifecycle.evidence.findings import Claim
from scout_lifecycle.evidence.following import arrivals
from scout_lifecycle.evidence.lines import HashedLines, checksum
from scout_lifecycle.evidence.traces import Trace

if TYPE_CHECKING:
    from scout_lifecycle.evidence.past import Past

_NO_LINES = HashedLines(b"", "")


def other_places(
    files: CitedFiles,
    traces: Mapping[Claim, Trace],
    origins: Mapping[Claim, HashedLines] | None = None,
    needles: Collection[str] = (),
) -> dict[Claim, dict[str, list[int]]]:
    """For each claim, the other files of its kind that seem to have its code, with the `arrivals`.

    `origins` is what is left in the cited files. Given `needles`, only files with one of these
    texts are searched.
    """
    by_first_line = defaultdict(list)
    for claim, trace in traces.items():
        by_first_line[trace.first_line].append(claim)
    places: dict[Claim, dict[str, list[int]]] = defaultdict(dict)
    for name in _files_to_search(files, traces, needles):
        lines = files.read(name).hashed
        for first_line in by_first_line.keys() & lines.sums:
            for claim in by_first_line[first_line]:
                cited = files.label(claim.file)
                if name == cited or kinds_of(name).isdisjoint(kinds_of(cited)):
                    continue
                origin = origins[claim] if origins else _NO_LINES
                if found := arrivals(lines, traces[claim], origin):
                    places[claim][name] = found
    return places


def with_earlier_copies(
    traces: Mapping[Claim, Trace], places: Mapping[Claim, Collection[str]], past: "Past"
) -> dict[Claim, Trace]:
    """Where a trace does not know its copies, history tells which of the `other_places` they are.
    Where no commit can tell, that is all of them."""
    copies: dict[Claim, set[str]] = {}
    asked = []
    for claim, trace in traces.items():
        if trace.copies is None:
            names = places.get(claim, ())
            cannot_tell = names and not past.commits[claim.id]
            copies[claim] = set(names) if cannot_tell else set()
            asked += [(name, claim) for name in names]
    for text, claims in past.versions(asked):
        for claim in claims:
            if arrivals(text.hashed, traces[claim], _NO_LINES):
                copies[claim].add(text.name)
    completed = {claim: traces[claim].with_copies(names) for claim, names in copies.items()}
    return {**traces, **completed}


def _files_to_search(
    files: CitedFiles, traces: Mapping[Claim, Trace], needles: Collection[str]
) -> list[str]:
    if not files.code.git:
        return []
    if not needles:
        by_claim = [_search_words(claim, trace) for claim, trace in traces.items()]
        needles = set().union(*by_claim) if all(by_claim) else ()
    cited = {files.label(claim.file) for claim in traces}
    names = files.code.that_may_hold(needles, like=cited, whole_words=False)
    return [name for name in names if files.name(name) == name]  # A link is no second file.


def _search_words(claim: Claim, trace: Trace) -> list[str]:
    """Words of the quote, of which a file with the traced lines has at least one: the rarest, or
    else the two longest, since one may be the model's own."""
    if claim.is_withheld:
        return []
    words = sorted(set(re.findall(r"(?a)\w+", claim.quote)), key=lambda word: (-len(word), word))
    return [word for word in words if checksum(word.encode()) == trace.rare_word] or words[:2]
