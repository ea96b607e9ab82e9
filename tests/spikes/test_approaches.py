import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_lifecycle.problems import Refusal
from scout_lifecycle.spikes.approaches import parse


@pytest.mark.parametrize(
    ("text", "second"),
    [
        ("x | loop: rewrite it: all", ("loop", "rewrite it: all")),
        ("pool: x|loop:rewrite", ("loop", "rewrite")),
        ("pool: x | rewrite it |", ("approach-2", "rewrite it")),
        ("x | do this: and that", ("approach-2", "do this: and that")),
        ("x | https://example.invalid", ("approach-2", "https://example.invalid")),
        ("x | std::map will do", ("approach-2", "std::map will do")),
        ("x | ../up: go", ("approach-2", "../up: go")),
        (r"x | types: use int \| None", ("types", "use int | None")),
        ("x | ação: two\nlines", ("ação", "two\nlines")),
    ],
)
def test_names_and_tasks(text, second):
    assert parse(text)[1:] == [second]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "Give at least two approaches"),
        ("one | ", "Give at least two approaches"),
        ("a: x | A: y", "Two approaches are named"),
        ("approach-2: x | y", "Two approaches are named"),
        ("a: x | b:", "only a name"),
        ("x|" * 17, "at most 16"),
        ("x" * 100_000 + "|y", "limit of 100,000"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, words):
    with pytest.raises(Refusal, match=words):
        parse(text)


@given(st.text("ab|:\\/. \n"))
def test_any_text_gives_distinct_plain_names_or_a_refusal(text):
    try:
        names = [approach.name for approach in parse(text)]
    except Refusal as refusal:
        assert refusal.code == "input_invalid"
    else:
        assert len(set(names)) == len(names) > 1
        assert not set("".join(names)) & set("/\\ \n")
