"""A survey's file: front matter, the answer, and the anchors in a comment that a viewer hides.

People correct and reformat these files, so reading asks for no more than the front matter. Every
commit loads this module, so the YAML parser is imported only for a file that needs it.
"""

import json
import re
import unicodedata
from binascii import crc32
from functools import cache
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.anchors import model
from scout_lifecycle.anchors.model import Anchors
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.helpers.escape import YAML_WORDS
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import SURVEYS

# Between these, Prettier leaves the answer as the agent wrote it.
_ANSWER_START, _ANSWER_END = "<!-- prettier-ignore-start -->", "<!-- prettier-ignore-end -->"
_ANCHORS_START, _ANCHORS_END = "<!-- scout-anchors", "-->"
_FRONT_MATTER = r"(?s)\s*---\n(.*?\n)---(?:\n|\Z)"
_MOST_FRONT_MATTER = 5000
_PLAIN_VALUE = r"\w(?:[\w ,.?()/`'-]|:\d)*"
_LONGEST_NAME = 60


class Survey(NamedTuple):
    id: str
    title: str
    date: str
    agent: str
    feature: str | None
    replaces: str | None
    answer: str
    anchors: Anchors

    @property
    def completed_at(self) -> str:
        """The date as a time, also where a person has typed only the day."""
        return self.date if "T" in self.date else f"{self.date}T00:00:00Z"


def render(survey: Survey) -> bytes:
    """The survey's file. Its answer must be inert already."""
    lines = ["---", f"id: {_as_yaml(survey.id)}", f"title: {_as_yaml(survey.title)}"]
    lines += [f"date: {survey.date}", f"agent: {_as_yaml(survey.agent)}"]
    if survey.feature:
        lines.append(f"feature: {_as_yaml(survey.feature)}")
    if survey.replaces:
        lines.append(f"replaces: {_as_yaml(survey.replaces)}")
    lines += ["---", "", _ANSWER_START, "", survey.answer, "", _ANSWER_END, ""]
    lines += [_ANCHORS_START, model.dumps(survey.anchors).strip("\n"), _ANCHORS_END, ""]
    return "\n".join(lines).encode()


def check(content: bytes, path: str) -> tuple[Survey | None, list[Problem]]:
    """The survey in a file, or else None and all that is wrong with the file."""
    try:
        text = _decode(content)
        front_matter = re.match(_FRONT_MATTER, text[:_MOST_FRONT_MATTER])
        if not front_matter:
            remedy = "start it with id, title, date and agent between two lines of ---"
            raise _Fault("has no front matter", remedy)
        values = _parse_yaml(front_matter[1])
        answer, anchors = _split_body(text, front_matter.end())
    except _Fault as fault:
        return None, [Problem("survey_invalid", path, fault.what, fault.remedy, line=fault.line)]
    if not _meets_schema(values):
        return None, _violations(values, text, path)
    title = " ".join(values["title"].split())
    links = values.get("feature"), values.get("replaces")
    survey = Survey(values["id"], title, values["date"], values["agent"], *links, answer, anchors)
    if clock.seconds(survey.completed_at) is None:
        what, remedy = "is no real date", "write it like 2027-01-04T09:30:00Z"
        line = _line_of("date", text)
        return None, [Problem("survey_invalid", path, what, remedy, line=line, field="date")]
    return survey, []


def id_in(content: bytes) -> str | None:
    """The id in a file's front matter, found without a parser. The file may still be invalid."""
    match = re.search(rb"""[\r\n]id:\s+["']?([A-Za-z0-9][\w.-]*)""", content[:_MOST_FRONT_MATTER])
    return match[1].decode() if match else None


def shared_name(survey: Survey) -> str:
    """Where a survey goes in the project: the words of its title, and the end of its id."""
    letters = unicodedata.normalize("NFKD", survey.title).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z0-9]+", letters.lower().replace("'", ""))
    while len("-".join(words)) > _LONGEST_NAME:
        words.pop()
    ending = survey.id[-6:]
    if not re.fullmatch(r"[0-9a-f]{6}", ending):
        ending = f"{crc32(survey.id.encode()):08x}"[:6]
    return f"{SURVEYS}/{'-'.join(words or ['survey'])}-{ending}.md"


def is_survey_name(name: str) -> bool:
    """Whether a name from the project's root is that of a shared survey."""
    folder, _, file_name = name.rpartition("/")
    is_markdown = file_name.endswith(".md") and not file_name.startswith(".")
    return folder == SURVEYS and is_markdown and file_name.lower() != "readme.md"


class _Fault(Exception):
    def __init__(self, what: str, remedy: str, line: int = 1) -> None:
        self.what, self.remedy, self.line = what, remedy, line


def _decode(content: bytes) -> str:
    if len(content) > files.MAX_BYTES:
        raise _Fault(f"is larger than {files.SIZE_LIMIT}", "shorten it")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise _Fault("is not UTF-8", "save it as UTF-8", line) from None
    return "\n".join(line.rstrip(" \t") for line in re.split(r"\r{0,2}\n|\r", text))


def _meets_schema(values: Any) -> bool:
    required = schemas.load(schemas.SURVEY)["required"]
    if not isinstance(values, dict) or not values.keys() >= set(required):
        return False
    return all(schemas.allows(key, value, schemas.SURVEY) for key, value in values.items())


def _parse_yaml(source: str) -> Any:
    # The parser takes 24 ms to load and 2 ms a file, and is not needed for plain words.
    pairs = [line.partition(": ")[::2] for line in source.splitlines()]
    is_plain = all(key.isalpha() and re.fullmatch(_PLAIN_VALUE, value) for key, value in pairs)
    if is_plain and len(dict(pairs)) == len(pairs):
        return dict(pairs)

    from ruamel.yaml.error import YAMLError

    try:
        return _yaml_reader().load(source)
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it cannot be read"
        remedy = "correct that line; a title with a colon needs quotation marks"
        line = mark.line + 2 if mark else 1
        raise _Fault(f"has front matter that is not YAML ({cause})", remedy, line) from None


@cache
def _yaml_reader() -> Any:
    from ruamel.yaml import YAML

    return YAML(typ="base")  # Every value is read as text, so a title may be "2027" or "no".


def _split_body(text: str, start: int) -> tuple[str, Anchors]:
    """The answer and the anchors. What a person has added after the anchors joins the answer."""
    body, anchors = text[start:], Anchors([], [], {})
    before, marker, rest = body.rpartition(f"\n{_ANCHORS_START}\n")
    if marker:
        stored, closing, after = rest.partition(_ANCHORS_END)
        try:
            if not closing:
                raise ValueError("the comment is not closed")
            anchors = model.loads(stored.strip())
        except ValueError as error:
            line = text.count("\n", 0, start + len(before)) + 2
            remedy = "restore that comment from git, or delete it to leave the places unchecked"
            raise _Fault(f"has damaged anchors ({error})", remedy, line) from None
        body = before + after
    # The answer may quote these lines in a block of code, so only the outermost are ours.
    body = re.sub(rf"(?m)^{_ANSWER_START}(?:\n\n?|\Z)", "", body, count=1)
    if ends := list(re.finditer(rf"(?m)^{_ANSWER_END}(?:\n\n?|\Z)", body)):
        body = body[: ends[-1].start()] + body[ends[-1].end() :]
    if not body.strip():
        raise _Fault("has no answer", "write one below the front matter, or remove the file")
    return body.strip("\n").rstrip(), anchors


def _violations(values: Any, text: str, path: str) -> list[Problem]:
    from scout_lifecycle.schemas.explain import explain

    problems = [
        problem._replace(code="survey_invalid", line=_line_of(problem.field, text))
        for _, problem in explain(values, schemas.SURVEY, path)
    ]
    what, remedy = "has front matter that the schema rejects", "look for an unusual character"
    return problems or [Problem("survey_invalid", path, what, remedy)]


def _line_of(key: str, text: str) -> int:
    return text.count("\n", 0, text.find(f"\n{key}:") + 1) + 1


def _as_yaml(text: str) -> str:
    """A value as Prettier would write it, which is not markup even where front matter is shown."""
    is_word = text[:1].isalpha() and text.lower() not in YAML_WORDS
    if is_word and re.fullmatch(_PLAIN_VALUE, text):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    for sign, escape in (('\\"', "\\x22"), ("<", "\\x3c"), ("![", "!\\x5b")):
        quoted = '"' + quoted[1:-1].replace(sign, escape) + '"'
    return quoted
