"""Each example report gets its listed verdict, as a stored report and as a draft."""

import csv
import json
import re

import pytest

from scout_lifecycle.helpers import clock
from tests.support import CASES, ID, RUNTIME, report

with open(CASES / "reports/expected.tsv", encoding="utf-8") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t"))
each_case = pytest.mark.parametrize("case", ROWS, ids=lambda case: case["file"])


def content(case):
    return (CASES / "reports" / case["file"]).read_bytes()


def assert_is_clean(value):
    time = value["completed_at"]
    assert value == report(completed_at=time)
    assert clock.seconds(time) == clock.seconds(report()["completed_at"])


@each_case
def test_stored(repo, case):
    repo.write(f"{RUNTIME}/{ID}.json", content(case))
    ran = repo.scout("validate", expect=int(case["stored"] == "invalid"))
    if case["stored"] == "valid":
        return
    problem = ran.stdout.splitlines()[0]
    assert re.match(rf"{RUNTIME}/{ID}.json:\d+:\d+: .+; .+", problem)
    named = case["the message names"]
    if named == "line 1":
        assert ".json:1:" in problem
    elif named != "line and column":
        for word in re.split(", suggesting |, | and ", named):
            assert word in problem.partition(": ")[2]


@each_case
def test_draft(repo, case):
    repo.write("draft.json", content(case))
    ran = repo.scout("commit", "--input", "draft.json", "--json", expect=None)
    if case["draft"] == "invalid":
        assert (ran.returncode, ran.code) == (2, "schema_invalid")
        assert not (repo.path / RUNTIME / f"{ID}.json").exists()
    elif case["draft"] == "repaired":
        assert ran.json["repairs"]
        assert_is_clean(json.loads(repo.read(ran.json["path"])))
    else:
        assert ran.json["repairs"] == []
        assert json.loads(repo.read(ran.json["path"])) == json.loads(content(case))


@each_case
def test_fix_repairs_what_a_draft_would_and_leaves_the_rest(repo, case):
    path = repo.write(f"{RUNTIME}/{ID}.json", content(case))
    repo.scout("validate", "--fix", expect=int(case["draft"] == "invalid"))
    if case["draft"] == "repaired":
        assert_is_clean(json.loads(path.read_bytes()))
    else:
        assert path.read_bytes() == content(case)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("trailing-comma", "34:4"),
        ("cut-short", "23:3"),
        ("merge-conflict", "21:1"),
        ("line-zero", "26:7"),
    ],
)
def test_the_position_is_that_of_the_fault(repo, name, place):
    ran = repo.scout("validate", CASES / f"reports/{name}.json", expect=1)
    assert f"{name}.json:{place}: " in ran.stdout
