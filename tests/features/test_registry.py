import csv

import pytest

from scout_lifecycle.problems import Refusal
from scout_lifecycle.store.registry import Registry
from tests.support import CASES, OPEN_REGISTRY, REGISTRY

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
            "| a | done | 1 | - |\n| a | paused | 1 | - |\n| a | done | 1 | - |",
            "FAIL",
            "| a | qa_failed | 1 | TODAY |\n| a | paused | 1 | - |\n| a | qa_failed | 1 | TODAY |",
        ),
        ("| a | Paused (legal) | 1 | 20/11/2026 |", "PASS", "| a | done | 1 | TODAY |"),
        ("| a | paused | 1 | *Nov 20, 2026* |", "PASS", "| a | done | 1 | TODAY |"),
        ("| a | paused | 1 | ask Finance |", "PASS", "| a | done | 1 | ask Finance |"),
        ("| a | paused | 1 | 2026-11-20 or so |", "PASS", "| a | done | 1 | 2026-11-20 or so |"),
        ("| a | paused | 1 | [2026-11-20](x) |", "PASS", "| a | done | 1 | [2026-11-20](x) |"),
        ("|x|**Status**|\n|-|-|\n|a|WIP|1|-|", "PASS", "|x|**Status**|\n|-|-|\n|a|done|1|TODAY|"),
        ("\n|x|situação|\n|-|-|\n|a| |1|-|", "PASS", "\n|x|situação|\n|-|-|\n|a| done |1|TODAY|"),
    ],
)
def test_a_verdict_changes_two_cells(before, verdict, after):
    other = b"t\xedtulo in Latin-1\n| ab | paused | 1 | 2 |\n<!-- | a | paused | -->\n"
    changed = Registry(other + before.encode()).with_verdict("a", verdict, "TODAY")
    assert changed == other + (after or before).encode()


def test_utf_16_is_named():
    with pytest.raises(Refusal, match=r"UTF-16.*save it as UTF-8"):
        Registry("| a | done |".encode("utf-16"))


STATUS_TABLE = "| slug | status | started | completed |\n| ---- | ------ | ------- | --------- |\n"
OWN_TABLES = [
    "| feature | owner | reviewer | notes |\n|---|---|---|---|\n| a | Payments | QA | Blocked |\n",
    "| feature | owner |\n|---|---|\n| a | |\n| b | Payments |\n",
    "| feature | risk |\n|---|---|\n| a | Paused plans are billed |\n| b | Large refunds |\n",
    "| feature | has docs |\n|---|---|\n| a | ✅ |\n",
    "| a | Large refunds need a manual check |\n",
]


@pytest.mark.parametrize(
    "table",
    [
        *OWN_TABLES,
        "| feature | owner |\n|---|---|\n| a | |\n",
        "| feature | risk |\n|---|---|\n| a | Done deals are not refunded |\n",
        "| feature | status |\n|---|---|\n| a | Waits for the tax ruling |\n",
    ],
)
def test_a_verdict_leaves_peoples_tables_alone(table):
    before = f"{table}\n{STATUS_TABLE}| a | paused | 1 | - |\n\n{table}"
    after = before.replace("| a | paused | 1 | - |", "| a | done | 1 | TODAY |")
    assert Registry(before.encode()).with_verdict("a", "PASS", "TODAY").decode() == after


@pytest.mark.parametrize("table", OWN_TABLES)
def test_peoples_tables_make_no_features(table):
    registry = Registry(f"{STATUS_TABLE}| c | paused |\n\n{table}".encode())
    assert registry.slugs == {"c"}
    with pytest.raises(Refusal, match=r'names "a" on line \d, but with no known status'):
        registry.with_verdict("a", "PASS", "TODAY")


def test_open_features_are_neither_done_nor_abandoned():
    rows = "| a | paused |\n| b | abandoned |\n| c | done |\n| c | paused |\n| d | WIP |"
    assert Registry((STATUS_TABLE + rows).encode()).open == {"a", "d"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{head}| c | done |\n\n{own}", "{head}| c | done |\n{row}\n{own}"),
        ("{head}\n{own}", "{head}{row}\n{own}"),
        ("{own}", "{own}\n{head}{row}"),
    ],
)
def test_only_the_status_row_is_copied_and_never_into_peoples_tables(before, after):
    parts = {"head": STATUS_TABLE, "own": OWN_TABLES[0], "row": "| a | WIP | 1 | - |\n"}
    other = Registry("{head}{row}\n| a | An unstaged risk |\n".format(**parts).encode())
    copied = Registry(before.format(**parts).encode()).with_rows_from(other, "a")
    assert copied.decode() == after.format(**parts)


def test_a_close_in_a_message_keeps_an_unstaged_risk(hooked):
    risks = "\n| feature | risk |\n|---|---|\n| checkout | Large refunds need a check |\n"
    hooked.write(REGISTRY, OPEN_REGISTRY + risks)
    hooked.git("commit", "--allow-empty", "-m", "Finish\n\nFeature-Close: checkout")
    committed = hooked.git("show", f"HEAD:{REGISTRY}")
    assert "| checkout | done |" in committed
    assert hooked.read(REGISTRY) == committed + risks
