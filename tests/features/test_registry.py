import csv

import pytest

from scout_lifecycle.features.registry import Registry
from scout_lifecycle.problems import Refusal
from tests.support import CASES

with open(CASES / "registries/expected.tsv", encoding="utf-8") as table:
    ROWS = [(row["file"], row["closed"]) for row in csv.DictReader(table, delimiter="\t")]


@pytest.mark.parametrize(("name", "closed"), ROWS)
def test_cases(name, closed):
    assert Registry((CASES / "registries" / name).read_bytes()).closed == {closed} - {"-"}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff| a_b | done |",
        "a_b | Done | 2026-01-01 | —",
        "| [a\\_b](features/a_b/) | ✅ done |",
        "| __A_b__ | <b>_done_</b> <!-- at last --> |",
        "|\u00a0a_b\t| done\u00a0|\r| c | paused |\r",
        "Write `<!--` to hide a row.\n\n| a_b | done |\n\n<!-- | c | done | -->",
        "An arrow <!-- that never closes\n\n| a_b | done |",
        "```\n| c | done |\n```\n| a_b | done |\n<!--\n| d | done |",
        "| ~~a_b~~ | ~~paused~~ done |\n| c | ~~done~~ |",
        "| a_b | done |\n|---|---|\n| c | done? |",
    ],
)
def test_rows_as_people_type_them(text):
    assert Registry(text.encode()).closed == {"a_b"}


def test_a_header_is_no_feature():
    assert Registry((CASES / "registries/several-tables.md").read_bytes()).slugs == {
        "checkout",
        "search",
    }


@pytest.mark.parametrize(
    ("before", "verdict", "after"),
    [
        ("| a | paused | 1 | — | x |\r\n", "PASS", "| a | done | 1 | TODAY | x |\r\n"),
        ("|`a`|**Done**|1|", "FAIL", "|`a`|qa_failed|1| TODAY |"),
        ("| a | paused |", "PASS", "| a | done | — | TODAY |"),
        ("| a | paused | | |", "PASS", "| a | done | | TODAY |"),
        ("|a|paused <!-- c -->|||", "PASS", "|a|done <!-- c -->|| TODAY |"),
        ("| a | done | 1 | 2 |\n| a | paused | 1 | 2 |", "PASS", None),
        (
            "| a | done | 1 | 2 |\n| a | paused | 1 | 2 |\n| a | done | 1 | 2 |",
            "FAIL",
            "| a | qa_failed | 1 | TODAY |\n| a | paused | 1 | 2 |\n| a | qa_failed | 1 | TODAY |",
        ),
    ],
)
def test_a_verdict_changes_two_cells(before, verdict, after):
    other = b"t\xedtulo in Latin-1\n| ab | paused | 1 | 2 |\n<!-- | a | paused | -->\n"
    changed = Registry(other + before.encode()).with_verdict("a", verdict, "TODAY")
    assert changed == other + (after or before).encode()


def test_utf_16_is_named():
    with pytest.raises(Refusal, match=r"UTF-16.*save it as UTF-8"):
        Registry("| a | done |".encode("utf-16"))
