import json
import re
from xml.etree import ElementTree

import pytest
from jsonschema import Draft4Validator
from markdown_it import MarkdownIt

from tests.support import CASES, FEATURE, report

NAME = f"{FEATURE}/scouts/a,b: é.json"
HOSTILE = "x\n::stop-commands::y\r\x1b[2J\x9b ##[error] 100%0A <b>[a](b)</b> | \uffff"


@pytest.fixture
def faulty(repo):
    repo.write(NAME, report(**{HOSTILE: 1, "another": 2}))
    repo.commit_all("feature:close nothing")
    return repo


@pytest.mark.parametrize("command", ["ci", "validate"])
@pytest.mark.parametrize("form", ["text", "json", "github", "sarif", "gitlab", "junit"])
def test_a_reports_text_starts_no_command_and_moves_no_cursor(faulty, command, form):
    output = faulty.scout(command, "--format", form, expect=1).stdout
    assert "stop-commands" in output
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]|##\[", output)
    assert not re.search(r"(?m)^\s*::(?!error |warning )", output)


def test_github_is_the_default_on_github_actions(faulty, tmp_path):
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    lines = faulty.scout("ci", env=env, expect=1, cwd="shop").stdout.splitlines()
    file = f"{FEATURE}/scouts/a%2Cb%3A é.json"
    assert lines[0].startswith(f"::error file={file},line=35,col=3,title=schema_invalid::x%0A::")
    assert "100%250A" in lines[0]
    assert lines[-1] == "5 annotations in all."
    page = MarkdownIt("commonmark").enable("table").render((tmp_path / "summary.md").read_text())
    assert page.count("<td>") == 5 * 3
    assert "&lt;b&gt;[a](b)&lt;/b&gt; |" in page


@pytest.mark.parametrize("project", ["repo", "faulty"])
def test_sarif_meets_its_published_schema(request, project):
    log = request.getfixturevalue(project).scout("ci", "--format=sarif", expect=None).json
    Draft4Validator(json.loads((CASES / "sarif/sarif-2.1.0-rtm.5.json").read_bytes())).validate(log)
    (run,) = log["runs"]
    assert {r["ruleId"] for r in run["results"]} == {
        r["id"] for r in run["tool"]["driver"]["rules"]
    }
    assert len(run["results"]) == (5 if project == "faulty" else 0)
    assert '""' not in json.dumps(log)


def test_gitlab_fingerprints_differ_and_survive_a_move_within_the_file(faulty):
    issues = faulty.scout("ci", "--format=gitlab", expect=1).json
    assert issues[0]["location"] == {"path": NAME, "lines": {"begin": 35}}
    assert [issue["severity"] for issue in issues] == ["major"] * 4 + ["minor"]
    faulty.write(NAME, "\n" + faulty.read(NAME))
    faulty.commit_all()
    moved = faulty.scout("ci", "--format=gitlab", expect=1).json
    assert len({issue["fingerprint"] for issue in [*issues, *moved]}) == 5


def test_junit_fails_for_errors_alone(faulty):
    suites = ElementTree.fromstring(faulty.scout("ci", "--format=junit", expect=1).stdout)
    assert (suites.get("tests"), suites.get("failures")) == ("5", "4")
    assert len(suites.findall("testsuite/testcase/failure")) == 4
