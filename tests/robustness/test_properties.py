import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scout_lifecycle import schemas
from scout_lifecycle.features import dossier
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.problems import Refusal
from scout_lifecycle.reports.repair import Draft
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.schemas.explain import explain
from scout_lifecycle.store.registry import Registry
from tests.support import BULLET, ID, report

AT_THE_EDGES = st.builds(
    lambda character, length: character * length,
    st.sampled_from("a🙂\n."),
    st.sampled_from([0, 1, 9, 10, 19, 20, 29, 30, 49, 50, 200, 201, 300, 301, 500, 501, 1001]),
)
TIMES = st.from_regex(
    r"[0-2]\d{3}-[01]\d-[0-3]\d[T ][0-2]\d:[0-6]\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?\n?",
    fullmatch=True,
)
NEAR_MISSES = st.sampled_from(
    [" High", "low", "42", "7-9", "a\n", 1.0, 42.0, 0.5, 10**7, 10**7 + 1, 10**30]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.text() | AT_THE_EDGES | TIMES | NEAR_MISSES,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


@st.composite
def reports(draw):
    """The clean report, with a few values changed, added or removed at any depth."""
    value = report(
        errors=[{"type": "a", "message": "b"}], next_scout_suggested={"question": "q" * 10}
    )
    objects = [value, value, value["scope"], value["findings"][0], value["errors"][0]]
    for _ in range(draw(st.integers(1, 2))):
        target = draw(st.sampled_from(objects))
        key = draw(st.sampled_from([*target, "extra"]))
        if draw(st.integers(0, 5)):
            target[key] = draw(VALUES)
        else:
            target.pop(key, None)
    return value


@settings(max_examples=600)
@given(reports() | st.builds(report, completed_at=TIMES))
def test_the_two_schema_engines_agree(value):
    assert schemas.accepts("report", value) == (not list(explain(value, "report", "")))


@given(TIMES)
def test_every_time_that_the_schema_allows_can_be_read(time):
    assert not schemas.allows("completed_at", time) or clock.seconds(time) is not None


@given(VALUES, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())
def test_the_two_parsers_agree(value, encoding, escaped):
    assert parse_json(json.dumps([value], ensure_ascii=escaped).encode(encoding), "") == (
        [value],
        [],
    )


def texts(value):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [text for key, item in items if key not in REPAIRED for text in texts(item)]
    return [value] if isinstance(value, str) else []


REPAIRED = ("line", "completed_at", "status", "confidence", "relevance")


@settings(max_examples=300)
@given(reports(), st.sampled_from(["{}", "```json\n{}\n```", "Here {{it}} is: {} Done."]))
def test_repairing_twice_equals_once_and_drops_no_text(value, wrapping):
    once = Draft(wrapping.format(json.dumps(value)).encode(), "")
    twice = Draft(files.json_bytes(once.value), "")
    assert (twice.value, twice.repairs) == (once.value, [])
    assert texts(once.value) == texts(value)


def documents(lines):
    ends = st.sampled_from(["\n", "\r\n"])
    return st.builds(
        lambda parts, last: ("".join(line + end for line, end in parts) + last).encode(),
        st.lists(st.tuples(st.sampled_from(lines), ends), max_size=10),
        st.sampled_from(["", *lines]),
    )


MARKDOWN = [
    "",
    "text",
    "## Sub-task scouts",
    "## Other",
    "### Sub",
    "```",
    "<!--",
    "-->",
    "---",
    "<div>",
]
MARKDOWN += [
    "- item",
    "  - nested",
    "1. one",
    "> quote",
    "    code",
    f"- {ID}4: longer",
    f"see {ID}: x",
    "a: b",
]


@settings(max_examples=600)
@given(documents(MARKDOWN))
def test_adding_bullets_twice_equals_once_and_keeps_every_other_byte(before):
    try:
        once = dossier.with_bullets(before, "", [report()])
    except Refusal:
        assert re.search(b"```|<!--", before)
        return
    assert dossier.with_bullets(once, "", [report()]) == once
    assert once.count(BULLET.encode()) == 1
    ours = rb"\s*(## Sub-task scouts\s*)?" + re.escape(BULLET.encode()) + rb"\s*"
    added = len(once) - len(before)
    assert any(
        once[:at] + once[at + added :] == before and re.fullmatch(ours, once[at : at + added])
        for at in range(len(before) + 1)
    )


ROWS = [
    "| a | done | 1 | 2 |",
    "|`a`|**Paused**|",
    "| a | | |",
    "a | paused",
    "| ab | paused | 1 | a |",
]
ROWS += ["| b | done | a | |", "| slug | status |", "|---|---|", "<!--", "-->", "about a", ""]


@settings(max_examples=400)
@given(documents(ROWS), st.sampled_from(["PASS", "FAIL"]))
def test_a_verdict_touches_only_its_features_rows(content, verdict):
    before = Registry(content)
    if "a" not in before.slugs:
        with pytest.raises(Refusal):
            before.with_verdict("a", verdict, "2027-01-02")
        return
    changed = before.with_verdict("a", verdict, "2027-01-02")
    own = {row.line for row in before.rows if row.slug == "a"}
    pairs = zip(content.splitlines(True), changed.splitlines(True), strict=True)
    assert {index for index, (old, new) in enumerate(pairs) if old != new} <= own
    assert Registry(changed).shows_verdict("a", verdict)


PEOPLES_CELLS = st.sampled_from(
    ["", "Payments", "Paused plans are billed", "Done deals", "2026-01-01", "-", "a \\| b", "`x`"]
)


@st.composite
def peoples_blocks(draw):
    """A note, a nested list or a table of people's own, each of which names the feature."""
    title = draw(st.sampled_from(["owner", "risk", "responsável", ""]))
    rows = draw(st.lists(st.tuples(st.sampled_from("ab"), *[PEOPLES_CELLS] * 3), min_size=1))
    table = [f"| feature | {title} | x | y |", "|---|---|---|---|"]
    table += [f"| {' | '.join(row)} |" for row in rows]
    others = ["a is paused | for now", "- a\n  - done | later", "```\n| a | paused |\n```"]
    return draw(st.sampled_from(["\n".join(table), "\n".join(table[2:]), *others]))


@settings(max_examples=300)
@given(st.lists(peoples_blocks(), max_size=2), st.lists(peoples_blocks(), max_size=2))
def test_a_verdict_keeps_peoples_own_tables_and_notes(above, below):
    def registry(row):
        return "\n\n".join([*above, f"| slug | status |\n|---|---|\n{row}", *below]).encode()

    changed = Registry(registry("| a | paused | x | — |")).with_verdict("a", "PASS", "TODAY")
    assert changed == registry("| a | done | x | TODAY |")


NOTES = ["", "A note.", "  An indented note.", "- Note: mine", "  - nested", "    - deeper"]
NOTES += [f"  - {ID}: is wrong", f"- {ID}: is wrong", f"> - {ID}: quoted", "| a | b |", "1. one"]


@settings(max_examples=400)
@given(documents(NOTES), documents(NOTES))
def test_removing_a_bullet_removes_that_line_alone(above, below):
    start = b"## Sub-task scouts\n" + above + b"\n"
    content = start + f"{BULLET}\n".encode() + below
    assert dossier.without_bullets(content, "", [ID]) == start + below
