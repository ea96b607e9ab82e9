"""Anchor a scout in the code that it saw, and take out what may not be stored."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from scout_lifecycle.anchors.blocks import Blocks
from scout_lifecycle.anchors.code import BLOB_ID_LENGTH, Code, Revision
from scout_lifecycle.anchors.model import (
    LONGEST_LEADING_COMMENT,
    Anchor,
    Anchors,
    Place,
    anchors_under,
    dumps,
)
from scout_lifecycle.anchors.traces import PlaceTrace, Tracer
from scout_lifecycle.anchors.verdicts import anchor_of
from scout_lifecycle.definitions import Definition, Outline
from scout_lifecycle.definitions.checksums import exact_part
from scout_lifecycle.vcs.blobs import BlobsInGit
from scout_lifecycle.vcs.git import Git

_Found = dict[Anchor, Definition | None]


def make_anchors(
    code: Code,
    places: Sequence[Place],
    named: Iterable[tuple[str, str]] = (),
    files: Iterable[str] = (),
    unsure: Collection[str] = (),
    *,
    with_windows: bool = True,
) -> Anchors:
    """`named` pairs a file with a full name. An `unsure` file may have been edited since. A report
    needs no windows, since its evidence record finds its lines in a definition that has changed."""
    found = _under_places(code, places, unsure)
    already = {(anchor.file, anchor.name) for anchor in found}
    for file, name in sorted(set(named) - already):
        for definition in code.outline(file).with_full_name(name):
            anchor = anchor_of(file, definition)
            found[anchor._replace(checksum="") if file in unsure else anchor] = definition
    in_order = sorted(found, key=lambda anchor: (anchor.file, anchor.first))
    found = {anchor: found[anchor] for anchor in in_order}

    tracer_of = cache(lambda file: Tracer(file, code.outline(file), with_windows=with_windows))
    traced = []
    for place in places:
        trace = "" if place.file in unsure else tracer_of(place.file).trace(place, found)
        traced.append(place._replace(trace=str(trace)))
    names = sorted({*files, *(anchor.file for anchor in found)})
    return Anchors(in_order, traced, _blob_ids(code, names, unsure))


def _blob_ids(code: Code, names: list[str], unsure: Collection[str]) -> dict[str, str]:
    return {name: "" if name in unsure else code.blob_id(name) for name in names}


def _under_places(code: Code, places: Sequence[Place], unsure: Collection[str]) -> _Found:
    blocks_of = cache(lambda file: Blocks(file, code.outline(file)))
    found: _Found = {}
    for place in places:
        if place.file in unsure or place.first > len(code.outline(place.file).lines):
            found[Anchor(place.file, "", place.first, place.last, "")] = None
        elif cited := _cited(code.outline(place.file), place):
            found.update({anchor_of(place.file, definition): definition for definition in cited})
        else:
            found[blocks_of(place.file).around(place)] = None
    return found


def _cited(outline: Outline, place: Place) -> list[Definition]:
    """A comment or a blank line outside any definition goes with the definition below it."""
    if covering := outline.covering(place.first, place.last):
        return covering
    code_below = outline.code_lines(place.first, place.last + LONGEST_LEADING_COMMENT)
    below = outline.around(min(code_below)) if code_below else None
    return [below] if below and below.kind != "statement" else []


# Fitting into a size


def within(anchors: Anchors, size: int) -> Anchors:
    """As much of the anchors as `dumps` writes in this many bytes."""
    for smaller in _ever_smaller(anchors):
        if len(dumps(smaller)) <= size:
            break
    return smaller


def _ever_smaller(anchors: Anchors) -> Iterator[Anchors]:
    """What only helps to find changed code goes first, then the last definitions, places and files.
    An unsure anchor stands in for what goes, so that this never passes for unchanged."""
    yield anchors
    bare = list(map(_bare, anchors.definitions))
    places = list(map(_without_checksums, anchors.places))
    for count in _ever_fewer(len(bare)):
        coarse = _one_for_each_file(bare[count:])
        gone = {*bare[count:], *coarse}
        places = [_untraced(place, bare + coarse, gone) for place in places]
        yield Anchors(bare[:count] + coarse, places, anchors.blobs)
    for count in _ever_fewer(len(places)):
        yield Anchors(coarse, places[:count], anchors.blobs)
    files = list(anchors.blobs)
    for count in _ever_fewer(len(files) - 1):
        blobs = {file: anchors.blobs[file] for file in files[:count]}
        kept = [anchor for anchor in coarse if anchor.file in blobs]
        yield Anchors([*kept, Anchor(files[count], "", 1, 1, "")], [], blobs | {files[count]: ""})


def _ever_fewer(count: int) -> Iterator[int]:
    while count >= 0:
        yield count
        count -= count // 20 + 1


def _one_for_each_file(definitions: list[Anchor]) -> list[Anchor]:
    """Each is unchanged while its file is the same, and then is unsure."""
    coarse: dict[str, Anchor] = {}
    for file, _, first, last, _ in definitions:
        so_far = coarse.get(file, Anchor(file, "", first, last, ""))
        coarse[file] = so_far._replace(first=min(so_far.first, first), last=max(so_far.last, last))
    return list(coarse.values())


def _bare(anchor: Anchor) -> Anchor:
    return anchor._replace(checksum=exact_part(anchor.checksum)) if anchor.name else anchor


def _without_checksums(place: Place) -> Place:
    if not place.trace:
        return place
    return place._replace(trace=str(PlaceTrace.parse(place.trace).without_checksums()))


def _untraced(place: Place, definitions: list[Anchor], gone: set[Anchor]) -> Place:
    """A trace counts tokens within an anchor, so it is of no use without that."""
    if gone.isdisjoint(anchors_under(definitions, place)):
        return place
    return place._replace(trace="")


# Sharing


def all_shareable(many: Sequence[Anchors], git: Git, root: Path) -> list[Anchors]:
    """Each scout's anchors without any checksum or blob id of text that git lacks."""
    index = Revision(root, git, "")
    held = _held({pair for anchors in many for pair in anchors.blobs.items()}, index)
    shareable = []
    for anchors in many:
        for file, blob_id in anchors.blobs.items():
            if (file, blob_id) not in held:
                anchors = _without_text_of(file, anchors, index)
        shareable.append(anchors)
    return shareable


def _held(blobs: set[tuple[str, str]], index: Revision) -> set[tuple[str, str]]:
    """The versions that git has of these files, each as the file with a blob id."""
    held = {(file, blob) for file, blob in blobs if blob and index.blob_id(file) == blob}
    others = {index.folder + file for file, blob in blobs - held if blob}
    for name, versions in BlobsInGit(index.git).versions(others).items():
        for version in versions:
            held.add((name.removeprefix(index.folder), version.oid[:BLOB_ID_LENGTH]))
    return held


def _without_text_of(file: str, anchors: Anchors, index: Revision) -> Anchors:
    """Of a file that git lacks, a definition keeps its checksum if the index has it unchanged."""
    lacking, definitions, places = set(), [], []
    for anchor in anchors.definitions:
        if anchor.file == file and not _is_in(index, anchor):
            lacking.add(anchor)
            anchor = anchor._replace(checksum="")
        definitions.append(anchor)
    for place in anchors.places:
        if place.file == file and PlaceTrace.parse(place.trace).has_raw_text:
            place = _without_checksums(place)
        places.append(_untraced(place, anchors.definitions, lacking))
    return Anchors(definitions, places, anchors.blobs | {file: ""})


def _is_in(code: Code, anchor: Anchor) -> bool:
    if not anchor.checksum:
        return False
    outline = code.outline(anchor.file)
    if not anchor.name:
        return bool(Blocks(anchor.file, outline).like(anchor))
    return any(found.checksum.startswith(anchor.checksum) for found in outline.named(anchor.name))
