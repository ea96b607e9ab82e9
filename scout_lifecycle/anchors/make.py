"""Anchor a scout in the code that it saw, and take out what may not be stored."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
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
from scout_lifecycle.anchors.traces import Trace, Tracer, host_of
from scout_lifecycle.anchors.verdicts import anchor_of
from scout_lifecycle.definitions import Definition, Outline
from scout_lifecycle.definitions.checksums import exact_part
from scout_lifecycle.vcs.blobs import BlobsInGit
from scout_lifecycle.vcs.git import Git


def make_anchors(
    code: Code,
    places: Sequence[Place],
    named: Iterable[tuple[str, str]],
    files: Iterable[str],
    unsure: Collection[str] = (),
) -> Anchors:
    """`named` pairs a file with a full name. An `unsure` file may have been edited since."""
    blocks_of = cache(lambda file: Blocks(file, code.outline(file)))
    found: dict[Anchor, Definition | None] = {}
    for place in places:
        if place.file in unsure or place.first > len(code.outline(place.file).lines):
            found[Anchor(place.file, "", place.first, place.last, "")] = None
        elif cited := _cited(code.outline(place.file), place):
            found.update({anchor_of(place.file, definition): definition for definition in cited})
        else:
            found[blocks_of(place.file).around(place)] = None

    already = {(anchor.file, anchor.name) for anchor in found}
    for file, name in named:
        if (file, name) in already:
            continue
        for definition in code.outline(file).with_full_name(name):
            anchor = anchor_of(file, definition)
            found[anchor._replace(checksum="") if file in unsure else anchor] = definition

    names = sorted({*files, *(anchor.file for anchor in found)})
    blobs = {name: "" if name in unsure else code.blob_id(name) for name in names}
    anchors = Anchors(sorted(found, key=lambda anchor: (anchor.file, anchor.first)), [], blobs)
    tracer_of = cache(lambda file: Tracer(file, code.outline(file)))

    def definition_at(file: str, line: int) -> Definition | None:
        host = host_of(anchors, file, line)
        return found[host] if host else None

    for place in places:
        if place.file not in unsure:
            trace = tracer_of(place.file).trace(place, partial(definition_at, place.file))
            place = place._replace(trace=str(trace))
        anchors.places.append(place)
    return anchors


def _cited(outline: Outline, place: Place) -> list[Definition]:
    """A comment or a blank line outside any definition goes with the definition below it."""
    if covering := outline.covering(place.first, place.last):
        return covering
    code_below = outline.code_lines(place.first, place.last + LONGEST_LEADING_COMMENT)
    below = outline.around(min(code_below)) if code_below else None
    return [below] if below and below.kind != "statement" else []


def within(anchors: Anchors, size: int) -> Anchors:
    """As much of the anchors as `dumps` writes in this many bytes.

    What only helps to find changed code goes first, then the last definitions, places and files.
    An unsure anchor stands in for what goes, so that this never passes for unchanged.
    """
    if len(dumps(anchors)) <= size:
        return anchors
    bare = [_bare(anchor) for anchor in anchors.definitions]
    places = [_without_checksums(place) for place in anchors.places]
    fewer = Anchors(bare, places, anchors.blobs)
    kept = len(bare)
    while len(dumps(fewer)) > size:
        if kept:
            kept = _most_of(kept)
            coarse = _one_for_each_file(bare[kept:])
            gone = {*bare[kept:], *coarse}
            places = [_untraced(place, bare + coarse, gone) for place in places]
            fewer = Anchors(bare[:kept] + coarse, places, anchors.blobs)
        elif fewer.places:
            fewer = fewer._replace(places=places[: _most_of(len(fewer.places))])
        elif len(fewer.blobs) > 1:
            fewer = _with_fewer_files(fewer)
        else:
            break
    return fewer


def _most_of(count: int) -> int:
    return count * 19 // 20


def _one_for_each_file(definitions: list[Anchor]) -> list[Anchor]:
    """Each is unchanged while its file is the same, and then is unsure."""
    coarse: dict[str, Anchor] = {}
    for file, _, first, last, _ in definitions:
        so_far = coarse.get(file, Anchor(file, "", first, last, ""))
        coarse[file] = so_far._replace(first=min(so_far.first, first), last=max(so_far.last, last))
    return list(coarse.values())


def _with_fewer_files(anchors: Anchors) -> Anchors:
    """The last file that stays is always unsure, on behalf of those that go."""
    *sure, last = list(anchors.blobs)[: _most_of(len(anchors.blobs))]
    blobs = {file: anchors.blobs[file] for file in sure}
    definitions = [anchor for anchor in anchors.definitions if anchor.file in blobs]
    return Anchors([*definitions, Anchor(last, "", 1, 1, "")], [], blobs | {last: ""})


def _bare(anchor: Anchor) -> Anchor:
    return anchor._replace(checksum=exact_part(anchor.checksum)) if anchor.name else anchor


def _without_checksums(place: Place) -> Place:
    if not place.trace:
        return place
    return place._replace(trace=str(Trace.parse(place.trace).without_checksums()))


def _untraced(place: Place, definitions: list[Anchor], gone: set[Anchor]) -> Place:
    """A trace counts tokens within an anchor, so it is of no use without that."""
    if gone.isdisjoint(anchors_under(definitions, place)):
        return place
    return place._replace(trace="")


def all_shareable(many: Sequence[Anchors], git: Git, root: Path) -> list[Anchors]:
    """Each scout's anchors without any checksum or blob id of text that git lacks."""
    index = Revision(root, git, "")
    blobs = {(file, blob) for anchors in many for file, blob in anchors.blobs.items() if blob}
    held = {(file, blob) for file, blob in blobs if index.blob_id(file) == blob}

    folder = git.prefix_of(root)
    versions = BlobsInGit(git).versions({folder + file for file, _ in blobs - held})
    for name, earlier in versions.items():
        held.update((name.removeprefix(folder), blob.oid[:BLOB_ID_LENGTH]) for blob in earlier)
    return [_only_held(anchors, held, index) for anchors in many]


def _only_held(anchors: Anchors, held: set[tuple[str, str]], index: Revision) -> Anchors:
    """Of a file that git lacks, a definition keeps its checksum if the index has it unchanged."""
    blobs = {file: blob if (file, blob) in held else "" for file, blob in anchors.blobs.items()}
    in_doubt = [anchor for anchor in anchors.definitions if not blobs.get(anchor.file)]
    lacking = {anchor for anchor in in_doubt if not _is_in(index, anchor)}
    definitions = [a._replace(checksum="") if a in lacking else a for a in anchors.definitions]

    places = []
    for place in anchors.places:
        if blobs.get(place.file):  # Git has the very file, so all of the trace is safe.
            places.append(place)
            continue
        trace = Trace.parse(place.trace)
        # A line with no token is traced by its raw text, which git may lack.
        has_raw_text = any(end and end.token is None for end in (trace.first, trace.last))
        if has_raw_text:
            place = _without_checksums(place)
        places.append(_untraced(place, anchors.definitions, lacking))
    return Anchors(definitions, places, blobs)


def _is_in(code: Code, anchor: Anchor) -> bool:
    if not anchor.checksum:
        return False
    outline = code.outline(anchor.file)
    if not anchor.name:
        return bool(Blocks(anchor.file, outline).like(anchor))
    return any(found.checksum.startswith(anchor.checksum) for found in outline.named(anchor.name))
