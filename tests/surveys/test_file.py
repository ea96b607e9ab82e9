"""A survey's file: what we write, and what people do to it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from scout_lifecycle.anchors.model import Anchors, Place
from scout_lifecycle.surveys.file import Survey, check, id_in, render, shared_name
from scout_lifecycle.surveys.headline import summary_of, title_of
from scout_lifecycle.surveys.inert import inert

SURVEY = Survey(
    id="scout-2027-01-04-a1b2c3",
    title="Why a retry pays twice",
    date="2027-01-04T09:30:00.000Z",
    agent="claude",
    feature=None,
    replaces=None,
    answer="# Why a retry pays twice\n\nThe key is made at `shop/pay.py:3`.",
    anchors=Anchors([], [Place("shop/pay.py", 3, 3, "ab12")], {"shop/pay.py": "0123456789ab"}),
)
FILE = render(SURVEY)


@pytest.mark.parametrize(
    "title", ["no", "2027", "a: b # c", 'say "hi" \\', "Vec<T> ![x](y)", "決済", "- x", "it's"]
)
def test_any_title_comes_back_and_is_no_markup(title):
    survey = SURVEY._replace(title=title, feature="2024", replaces="scout-1")
    content = render(survey)
    assert check(content, "a.md") == (survey, [])
    front_matter = content.split(b"---")[1]
    assert b"<" not in front_matter
    assert b"![" not in front_matter


@pytest.mark.parametrize(
    "saved",
    [
        FILE.replace(b"\n", b"\r\n"),
        FILE.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + FILE,
        FILE.rstrip(),
        b"\n" + FILE + b"\n\n",
        FILE.replace(b"\n", b" \n"),
        FILE.replace(b"id: scout-2027-01-04-a1b2c3", b"id: 'scout-2027-01-04-a1b2c3'"),
        FILE.replace(b"title: Why a retry ", b"title:\n  Why a retry\n  "),
        FILE.replace(b"<!-- prettier-ignore-start -->\n", b""),
    ],
)
def test_a_file_as_people_save_it_is_the_same_survey(saved):
    assert check(saved, "a.md") == (SURVEY, [])
    assert id_in(saved) == SURVEY.id


def test_a_person_may_write_below_the_anchors_or_remove_them():
    survey, _ = check(FILE + b"\nFixed since.\n", "a.md")
    assert (survey.answer.endswith("Fixed since."), survey.anchors) == (True, SURVEY.anchors)
    survey, _ = check(FILE.partition(b"<!-- scout-anchors")[0], "a.md")
    assert survey == SURVEY._replace(anchors=Anchors([], [], {}))


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (b"# Notes\n", 1, "has no front matter"),
        (FILE.replace(b"title: Why", b"title: Keys: why"), 3, "quotation marks"),
        (FILE.replace(b"title:", b"titel:"), 3, 'did you mean "title"'),
        (FILE.replace(b"2027-01-04T", b"2027-13-04T"), 4, "no real date"),
        (FILE.replace(b"agent: claude", b"agent: claude\ntask: secret"), 6, "task"),
        (FILE.decode().encode("utf-16"), 1, "save it as UTF-8"),
        (FILE.replace(b"scout-anchors\n", b"scout-anchors\n<<<<<<< HEAD\n"), 16, "damaged anchors"),
    ],
)
def test_a_fault_is_named_at_its_line(content, line, words):
    survey, (problem,) = check(content, "a.md")
    assert (survey, problem.code, problem.line) == (None, "survey_invalid", line)
    assert words in problem.message


def test_the_shared_name_has_the_titles_words():
    assert shared_name(SURVEY) == ".aioson/surveys/why-a-retry-pays-twice-a1b2c3.md"
    odd = SURVEY._replace(title="../Ação: `pay`?")
    assert shared_name(odd) == ".aioson/surveys/acao-pay-a1b2c3.md"
    assert shared_name(SURVEY._replace(title="決済")) == ".aioson/surveys/survey-a1b2c3.md"


@pytest.mark.parametrize(
    ("answer", "description", "title"),
    [
        ("I have it all.\n\n# How `pay` retries\n\nThree times.", "Look", "How `pay` retries"),
        ("## Summary\n\nIt retries three times.", "Trace the retries", "Trace the retries"),
        ("## Summary\n\nPerfect! It retries. Always.", "", "It retries"),
        ("Paths are relative to `src/`.\n\n## 1. Entry\n\nIt retries.", "Survey", "It retries"),
        ("## Entry\n\nIt pays.\n\n## Exit\n\nIt ends.", "Trace a payment", "Trace a payment"),
        ("## Payments\n\n### Entry\n\nIt pays.", "Trace a payment", "Payments"),
        ("Title: Retries in pay\nIt retries.", "", "Retries in pay"),
        ("```\n# a comment\n```\n\n**Retries in pay**\n\nIt retries.", "", "Retries in pay"),
        ("word " * 50, "", "word " * 19 + "word…"),
        ("字" * 95 + "ghp_a1B2c3D4e5", "", "字" * 95 + "…"),
    ],
)
def test_the_title(answer, description, title):
    assert title_of(answer, description) == title


def test_the_summary_is_the_labelled_one_or_else_the_opening():
    opening = "# Retries\n\nPaths are relative to `src/`.\n\nIt retries.\n"
    assert summary_of(opening) == "It retries."
    assert summary_of(f"{opening}\n## Summary\n\nIt pays twice.") == "It pays twice."


def hidden_or_live(markdown):
    found = {}
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown, found)
    tokens += [child for token in tokens for child in token.children or ()]
    kinds = ("html_block", "html_inline", "image")
    return [
        *found.get("references", ()),
        *(t for t in tokens if t.type in kinds or "title" in t.attrs),
    ]


def test_ordinary_markdown_and_code_stay_as_they_are():
    text = "# T\n\n`<think>` if a < b, [pay](shop/pay.py:3)\n\n```html\n<b>![x](y)</b>\n```"
    assert inert(text) == text
    assert inert(f"{text}\n\nVec<T> by `<b>`") == f"{text}\n\nVec\\<T> by `<b>`"


def test_invisible_characters_go_and_an_open_fence_is_closed():
    assert inert("a\u200bb\u202e\U000e0041\x1b  \n```py\nx") == "ab\n```py\nx\n```"


PIECES = ["<b>", "<!-- x -->", "![a](b)", "[a]: b", '[a](b "c")', "`", "```", "|", "-|-", "\\", "x"]


@given(st.lists(st.sampled_from([*PIECES, "\n", "\n\n", " ", "    ", "> ", "- "]), max_size=14))
def test_nothing_is_left_live_and_the_file_keeps_its_anchors(pieces):
    text = inert("".join(["Start\n\n", *pieces]))
    assert hidden_or_live(text) == []
    assert inert(text) == text
    survey = SURVEY._replace(answer=text)
    assert check(render(survey), "a.md") == (survey, [])
