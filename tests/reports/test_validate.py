import json
import os

import pytest

from scout_lifecycle import schemas
from scout_lifecycle.checks import validate
from scout_lifecycle.problems import Refusal
from scout_lifecycle.reports.check import check_content
from scout_lifecycle.reports.repair import Draft
from tests.support import ARCHIVED, CHECKOUT, CLEAN, ID, RUNTIME, Repo, finding, report


def test_every_problem_of_every_file_is_reported_in_one_run(repo):
    repo.add_scout(id="a", status="fine", question="Why?", findings=[finding(line=0, extra=1)])
    repo.add_scout(id="b", recommendation=None)
    ran = repo.scout("validate", "--json", expect=1)
    assert [(p["path"][-6:], p["field"], p["line"]) for p in ran.json["problems"]] == [
        ("a.json", "question", 8),
        ("a.json", "status", 20),
        ("a.json", "findings[0].line", 26),
        ("a.json", "findings[0].extra", 30),
        ("b.json", "recommendation", 1),
    ]


def test_a_file_is_named_after_its_id_and_lies_with_its_feature(repo):
    repo.write(f"{RUNTIME}/other.json", CLEAN)
    repo.write(ARCHIVED.replace("features/checkout", "features/search"), CLEAN)
    assert repo.scout("validate", "--json", expect=1).codes == ["misnamed", "misplaced"]


def test_other_scouts_folders_are_not_ours(hooked):
    hooked.write("game/scouts/archer.json", "[]")
    hooked.commit_all()
    assert hooked.scout("validate", "--json").json["checked"] == 0
    hooked.scout("ci")


def test_a_staged_report_is_checked_as_it_is_staged(hooked):
    hooked.write(ARCHIVED, report(status="fine"))
    hooked.git("add", ARCHIVED)
    hooked.write(ARCHIVED, CLEAN)
    hooked.scout("validate")
    hooked.scout("validate", "--staged", expect=1)
    blocked = hooked.run("git", "commit", "-m", "Bad", expect=1)
    assert "status" in blocked.output
    hooked.shell(blocked.suggested("git add"))
    hooked.write(ARCHIVED, "{")
    hooked.git("commit", "-m", "Good")


def test_many_files_are_all_checked(repo):
    for number in range(2100):
        repo.add_scout(id=f"s{number:04}", status="fine" if number % 525 == 0 else "success")
    ran = repo.scout("validate", RUNTIME, "--json", expect=1)
    assert ran.json["checked"] == 2100
    assert [p["path"][-9:-5] for p in ran.json["problems"]] == ["0000", "0525", "1050", "1575"]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core starts no second process")
@pytest.mark.parametrize(
    ("fail", "raised"), [(lambda: 1 / 0, ZeroDivisionError), (lambda: os._exit(9), Refusal)]
)
def test_a_failure_in_another_process_is_not_hidden(repo, monkeypatch, fail, raised):
    paths = [str(repo.add_scout(id=name)) for name in "abcd"]
    parent, check_file = os.getpid(), validate.check_file
    monkeypatch.setattr(validate, "FILES_PER_PROCESS", 1)
    monkeypatch.setattr(
        validate, "check_file", lambda *job: check_file(*job) if os.getpid() == parent else fail()
    )
    with pytest.raises(raised):
        validate.check_paths(paths)


def test_a_report_that_only_the_fast_engine_rejects_does_not_pass(monkeypatch):
    monkeypatch.setattr(schemas, "accepts", lambda *_: False)
    for problems in (check_content(CLEAN, "a", None).problems, Draft(CLEAN, "a").problems()):
        assert [problem.code for problem in problems] == ["schema_invalid"]


@pytest.mark.parametrize(
    "prose",
    [
        'The call passes {"retry": true}, so here is the report:\nREPORT',
        '{"retry": true} is what the call passes.\n```json\nREPORT\n```',
        'It sends {"id": 7, "status": "paid", "errors": []} and {"key": ...} twice. REPORT',
        'It ends with {"retry: true}. REPORT\nIt also logs {"confidence": 0.9} and {"a": [1}.',
        'I was given {"schema_version": 1, "parent_session_id": "s"}. Here it is: REPORT',
        "[Done] See f({a: 1}) and {}.\nREPORT",
    ],
)
def test_a_report_is_taken_whatever_json_fragments_the_prose_has(prose):
    draft = Draft(prose.replace("REPORT", CLEAN.decode()).encode(), "draft")
    assert (draft.problems(), draft.value) == ([], report())


@pytest.mark.parametrize(
    ("prose", "named"),
    [
        ("First: REPORT Or rather: REPORT", "more than one"),
        ("First: REPORT Or rather: CUT", "more than one"),
        ('REPORT {"file": "a.py"}', "more than one"),
        ('It passes {"retry": true}. Report: CUT', "cut short"),
        ('{"answer": REPORT', "cut short"),
    ],
)
def test_no_report_is_picked_from_two_or_from_a_broken_one(prose, named):
    text = prose.replace("REPORT", CLEAN.decode()).replace("CUT", CLEAN.decode().rstrip()[:-1])
    assert named in Draft(text.encode(), "draft").problems()[0].message


def test_a_missing_schema_version_is_filled_in_and_another_is_not(repo):
    path = repo.add_scout(schema_version=None)
    assert "schema_version" in repo.scout("validate", expect=1).stdout
    repo.scout("validate", "--fix")
    assert json.loads(path.read_bytes()) == report()
    assert Draft(json.dumps(report(schema_version=2)).encode(), "draft").problems()


@pytest.mark.parametrize("spell", [str, float])
def test_a_drafts_numbers_are_stored_as_whole_numbers(spell):
    given = report(schema_version=spell(1), findings=[finding(line=spell(42))])
    assert json.dumps(Draft(json.dumps(given).encode(), "draft").value) == json.dumps(report())


def test_a_comment_before_the_json_is_named():
    assert "has a comment" in check_content(b"// Mine\n" + CLEAN, "a", None).problems[0].message


def test_it_works_outside_a_repository(tmp_path):
    folder = Repo(tmp_path)
    folder.write("any-name.json", CLEAN)
    assert folder.scout("validate", "any-name.json", ".", "--json").json["checked"] == 1
    assert folder.scout("validate", "absent.json", "--json", expect=1).codes == [
        "input_not_readable"
    ]


def test_the_home_folders_aioson_is_no_project():
    home = Repo(os.environ["HOME"])
    home.write(f"{RUNTIME}/bad.json", "{")
    home.write("notes/a.txt", "")
    assert home.scout("validate", "--json", cwd="notes").json["checked"] == 0
    assert "is no project" in home.scout("doctor", "--fix", expect=2).stderr


def test_a_link_that_leads_out_is_neither_read_nor_repaired(repo, tmp_path):
    outside = Repo(tmp_path).write("outside.json", report(confidence="High"))
    before = outside.read_bytes()
    (repo.path / RUNTIME).mkdir(parents=True)
    (repo.path / RUNTIME / f"{ID}.json").symlink_to(outside)
    assert repo.scout("validate", "--fix", "--json", expect=1).codes == ["path_outside_root"]
    assert outside.read_bytes() == before


@pytest.mark.parametrize("field", ["id", "feature_slug", "completed_at"])
def test_a_final_line_break_does_not_pass_a_pattern(field):
    draft = Draft(json.dumps(report(**{field: report()[field] + "\n"})).encode(), "draft")
    assert [problem.field for problem in draft.problems()] == [field]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (CLEAN.replace(b"twice?", b"twice? \\ud83d"), "surrogate"),
        (CLEAN.replace(b"twice?", "duas vezes é?".encode("cp1252")), "UTF-8"),
        (CLEAN.replace(b"{\n", b"{ // mine\n", 1), "comment"),
        (CLEAN.replace(b": 42", b": " + b"9" * 5000), "line|number"),
        (CLEAN.replace(b": 42", b": 1e999"), "line"),
        (CLEAN.rstrip() + b', "errors": []}', "goes on"),
        (CLEAN[1:], "goes on"),
        (b"[" + CLEAN + b"]", "a list"),
        (b"null", "null"),
        (b"I could not finish.", "not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_json_is_named_and_never_guessed_at(content, named):
    first = Draft(content, "draft").problems()[0]
    assert any(word in first.message for word in named.split("|"))


@pytest.mark.parametrize(
    ("given", "valid"),
    [
        ("2028-02-29T10:00:00Z", True),
        ("2000-02-29T10:00:00+0530", True),
        ("0001-01-01T00:00:00,5+14", True),
        ("2026-12-01T10:00", True),
        ("2100-02-29T10:00:00Z", False),
        ("2026-04-31T10:00:00Z", False),
        ("2026-12-01T24:00:00Z", False),
        ("2026-12-01", False),
    ],
)
def test_times_must_be_real(given, valid):
    assert (not Draft(json.dumps(report(completed_at=given)).encode(), "d").problems()) == valid


def test_another_validator_can_use_the_schemas(repo):
    schemas = CHECKOUT / "scout_lifecycle/schemas"
    repo.run("check-jsonschema", "--check-metaschema", *schemas.glob("*.json"))
    check = ("check-jsonschema", "--schemafile", schemas / "report.schema.json")
    repo.run(*check, repo.add_scout())
    repo.run(*check, repo.add_scout(completed_at="2026-02-30T10:00:00Z"), expect=1)


def test_fix_writes_nothing_through_a_linked_archive(repo, tmp_path):
    outside = Repo(tmp_path / "outside").write(f"{ID}.json", report(confidence="High"))
    link = (repo.path / ARCHIVED).parent
    link.parent.mkdir(parents=True)
    link.symlink_to(outside.parent)
    assert repo.scout("validate", "--fix", "--json", expect=2).code == "path_outside_root"
    assert "High" in outside.read_text()
