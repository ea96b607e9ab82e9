import json
import re
from xml.etree import ElementTree

import pytest
from jsonschema import Draft4Validator
from markdown_it import MarkdownIt

from scout_lifecycle.cli import ci_formats
from scout_lifecycle.cli.output import Result
from tests.support import ARCHIVED, CASES, DOSSIER, FEATURE, ID, PAY, finding, report

NAME = f"{FEATURE}/scouts/a,b: é.json"
HOSTILE = "x\n::stop-commands::y\r\x1b[2J\x9b ##[error] 100%0A <b>[a](b)</b> | {0} \uffff"


@pytest.fixture
def faulty(repo):
    repo.mark_done()
    repo.write(NAME, report(**{HOSTILE: 1, "another": 2}))
    repo.commit_all()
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
    assert lines[-1] == "4 annotations in all."
    page = MarkdownIt("commonmark").enable("table").render((tmp_path / "summary.md").read_text())
    assert page.count("<td>") == 4 * 3
    assert "&lt;b&gt;[a](b)&lt;/b&gt; |" in page


@pytest.mark.parametrize("project", ["repo", "faulty"])
def test_sarif_meets_its_published_schema(request, project):
    log = request.getfixturevalue(project).scout("ci", "--format=sarif", expect=None).json
    Draft4Validator(json.loads((CASES / "sarif/sarif-2.1.0-rtm.5.json").read_bytes())).validate(log)
    (run,) = log["runs"]
    assert {r["ruleId"] for r in run["results"]} == {
        r["id"] for r in run["tool"]["driver"]["rules"]
    }
    assert len(run["results"]) == (4 if project == "faulty" else 0)
    assert '""' not in json.dumps(log)


def test_gitlab_fingerprints_differ_and_survive_a_move_within_the_file(faulty):
    issues = faulty.scout("ci", "--format=gitlab", expect=1).json
    assert issues[0]["location"] == {"path": NAME, "lines": {"begin": 35}}
    assert [issue["severity"] for issue in issues] == ["major"] * 4
    faulty.write(NAME, "\n" + faulty.read(NAME))
    faulty.commit_all()
    moved = faulty.scout("ci", "--format=gitlab", expect=1).json
    assert len({issue["fingerprint"] for issue in [*issues, *moved]}) == 4


def test_junit_fails_for_errors_alone(change):
    change.git("rm", DOSSIER)
    ran = change.scout("ci", "--base=HEAD~", "--format=junit", expect=1)
    suites = ElementTree.fromstring(ran.stdout)
    assert (suites.get("tests"), suites.get("failures")) == ("3", "2")
    assert len(suites.findall("testsuite/testcase/failure")) == 2
    assert "[bullet_missing]" in ran.stderr and "2 errors" in ran.stderr


def test_sarif_has_what_github_asks_for(faulty):
    results = faulty.scout("ci", "--format=sarif", expect=1).json["runs"][0]["results"]
    assert "{{0}}" in results[0]["message"]["text"]
    assert results[0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": f"{FEATURE}/scouts/a%2Cb%3A%20%C3%A9.json"},
        "region": {"startLine": 35, "startColumn": 3, "endLine": 35, "endColumn": 4},
    }
    assert len({r["partialFingerprints"]["scoutProblem/v1"] for r in results}) == 4
    assert "primaryLocationLineHash" not in results[0]["partialFingerprints"]


@pytest.mark.parametrize("cwd", [".", "..", "../link"])
def test_paths_stay_relative_through_a_link(faulty, tmp_path, cwd):
    (tmp_path / "link").symlink_to(faulty.path)
    ran = faulty.scout("validate", tmp_path / "link" / NAME, "--format=gitlab", cwd=cwd, expect=1)
    assert {issue["location"]["path"] for issue in ran.json} == {NAME}


@pytest.fixture
def change(repo):
    """The last commit adds one scout, and removes the line that an earlier scout quotes."""
    repo.add_scout()
    repo.scout("close", "checkout")
    repo.commit_all()
    repo.write("shop/pay.py", PAY.replace("key = new_key(order)\n", ""))
    repo.commit_all()
    found = finding(line=7, evidence="step_7 = 7", explanation=f"Step seven. {HOSTILE}")
    repo.add_scout(id="new", question=f"What? {HOSTILE}", findings=[found])
    repo.scout("archive")
    repo.git("add", "-A")
    repo.git("commit", "--amend", "--no-edit")
    return repo


def rendered(page):
    return MarkdownIt("commonmark").enable("table").render(page)


def test_the_review_gives_the_added_scouts_and_then_the_broken_findings(change):
    page = change.scout("ci", "--base=HEAD~", "--format=markdown").stdout
    in_order = ["adds 1 scout", "What?", "Make the key once", "**exact** shop/pay.py:7: Step seven"]
    in_order += ["breaks 1 earlier finding", ID, "sent twice", "**gone** shop/pay.py:42"]
    assert re.search(".*".join(map(re.escape, in_order)), page, re.DOTALL)
    tags = set(re.findall(r"<(\w+)", rendered(page)))
    assert tags == {"h2", "h3", "h4", "p", "strong", "ul", "li"}
    assert not re.search(r"(?m)[\x00-\x09\x0b-\x1f\x7f-\x9f]|##\[|^\s*::", page)


@pytest.mark.parametrize("service", ["github", "gitlab"])
def test_on_a_service_the_review_links_to_the_code(change, tmp_path, service):
    head, base = change.git("rev-parse", "HEAD", "HEAD~").split()
    if service == "github":
        site, summary = "https://git.example.invalid/a/b", tmp_path / "summary.md"
        env = {"GITHUB_SERVER_URL": "https://git.example.invalid", "GITHUB_REPOSITORY": "a/b"}
        env |= {"GITHUB_ACTIONS": "true", "GITHUB_SHA": head, "GITHUB_STEP_SUMMARY": str(summary)}
        change.scout("ci", "--base=HEAD~", env=env)
        page = summary.read_text()
    else:
        site = "https://git.example.invalid/a/b/-"
        env = {"CI_PROJECT_URL": site.removesuffix("/-"), "CI_COMMIT_SHA": head}
        page = change.scout("ci", "--base=HEAD~", "--format=markdown", env=env).stdout
    assert re.findall('href="([^"]*)"', rendered(page)) == [
        f"{site}/blob/{head}/{FEATURE}/scouts/new.json",
        f"{site}/blob/{head}/shop/pay.py#L7",
        f"{site}/blob/{head}/{ARCHIVED}",
        f"{site}/blob/{base}/shop/pay.py#L42",
    ]


def test_a_step_summary_stays_within_githubs_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    ci_formats.print_github(Result(review=lambda: ["é" * 1000] * 1000))
    page = (tmp_path / "summary.md").read_bytes()
    assert 900_000 < len(page) < 2**20 and page.endswith(b"too long for this page.\n")
