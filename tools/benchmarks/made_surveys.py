"""Surveys of real Python code, made of what its authors wrote in docstrings and comments.

Each is about one definition. Like an agent's answer it also covers the definitions nearby, so the
surveys of one file overlap, and share most of their words.
"""

import ast
import re
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.anchors.code import WorkTree
from scout_lifecycle.anchors.make import make_anchors
from scout_lifecycle.anchors.model import Place
from scout_lifecycle.surveys.file import Survey, render, shared_name

NEIGHBOURS = 4  # on each side
MOST_WORDS = 250  # for one definition


class Subject(NamedTuple):
    file: str
    name: str
    line: int
    title: str
    prose: str


def subjects_in(root, file):
    """The classes, functions and methods of a file that have a docstring."""
    source = Path(root, file).read_text("utf-8")
    lines = source.split("\n")
    subjects = []
    for name, node in definitions(ast.parse(source)):
        if docstring := ast.get_docstring(node):
            own_lines = lines[node.lineno : node.end_lineno]
            is_class = isinstance(node, ast.ClassDef)
            comments = [] if is_class else [line.partition("# ")[2] for line in own_lines]
            words = re.findall(r"[\w.,'()-]+", " ".join([docstring, *comments]))
            title = " ".join(words[:14]).partition(". ")[0]
            subjects.append(Subject(file, name, node.lineno, title, " ".join(words[:MOST_WORDS])))
    return subjects


def definitions(parent, prefix=""):
    for node in parent.body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield prefix + node.name, node
        if isinstance(node, ast.ClassDef):
            yield from definitions(node, f"{prefix}{node.name}.")


def surveys_of(root, files):
    """A survey of each subject, by `file:name`. None has an id of its own yet."""
    code = WorkTree(Path(root), None)
    surveys = {}
    for file in files:
        subjects = subjects_in(root, file)
        for at, subject in enumerate(subjects):
            nearby = subjects[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS + 1]
            nearby.sort(key=lambda other: other is not subject)
            answer = "\n".join(f"- `{s.name}` (`{file}:{s.line}`): {s.prose}" for s in nearby)
            places = [Place(file, s.line, s.line) for s in nearby]
            anchors = make_anchors(code, places, [], [file])
            facts = {"id": "", "date": "2026-12-01T00:00:00Z", "agent": "claude"}
            surveys[f"{file}:{subject.name}"] = Survey(
                **facts,
                title=subject.title,
                feature=None,
                replaces=None,
                answer=answer,
                anchors=anchors,
            )
    return surveys


def share(repo, survey, number):
    """Write a survey into the work tree, and return its id."""
    survey = survey._replace(id=f"scout-2026-12-01-{number:06x}")
    repo.write(shared_name(survey), render(survey))
    return survey.id
