"""Cite lines by a fragment of their text, edit the files, and follow the citations."""

from pathlib import Path
from textwrap import dedent

from scout_lifecycle.anchors.code import Texts
from scout_lifecycle.anchors.follow import follow
from scout_lifecycle.anchors.make import make_anchors
from scout_lifecycle.anchors.model import Place, dumps, loads


def source(text):
    return dedent(text).lstrip("\n")


def code_of(files):
    return Texts(Path(), None, {name: text.encode() for name, text in files.items()})


def line_of(text, fragment):
    return text[: text.index(fragment)].count("\n") + 1


def place_of(file, text, fragment, until=None):
    return Place(file, line_of(text, fragment), line_of(text, until or fragment))


def stored(code, places=(), named=()):
    return loads(dumps(make_anchors(code, places, named, [])))


def after(file, before, today, fragment, until=None):
    """What becomes of one citation, in a clone with no old blob. `today` may be several files."""
    anchors = stored(code_of({file: before}), [place_of(file, before, fragment, until)])
    files = today if isinstance(today, dict) else {file: today}
    (followed,) = follow([anchors], code_of(files))
    return followed


def states(followed):
    return [(verdict.anchor.name, verdict.state) for verdict in followed.verdicts]


def whereabouts(followed):
    (place,) = followed.places
    return place.state, place.first, place.last
