import json

import pytest

from scout_lifecycle.features.dossier import new_dossier
from scout_lifecycle.project import retirement, retraction
from scout_lifecycle.store.reports import evidence_name
from tests.support import (
    ARCHIVED,
    BULLET,
    DOSSIER,
    ENGINE,
    FEATURE,
    ID,
    OPEN_REGISTRY,
    REGISTRY,
    RUNTIME,
    Repo,
    finding,
    report,
)

RECORD = evidence_name(ARCHIVED)
OTHER_BULLET = BULLET.replace(ID, "of-aioson")
TOKEN = "ghp_" + "Zq7Lm2Xc9Vb4Nn1Kd8Fs3Hg6Jt0Pw5Ry2Ue7"  # made up


@pytest.fixture
def closed(repo):
    """One archived scout, and no hooks: CI sees what hooks let through."""
    repo.add_scout()
    repo.scout("close", "checkout")
    repo.write(DOSSIER, repo.read(DOSSIER) + f"{OTHER_BULLET}\n- Note: A person's item.\n")
    repo.commit_all()
    return repo


def codes(repo, *flags):
    before = repo.snapshot(), (repo.path / ".git/index").read_bytes()
    ran = repo.scout("ci", "--json", *flags, expect=None)
    assert (repo.snapshot(), (repo.path / ".git/index").read_bytes()) == before
    assert ran.returncode == int(any(p["level"] == "error" for p in ran.json["problems"]))
    return ran.codes


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        (ARCHIVED, lambda _: json.dumps(report(), sort_keys=True), []),
        (ARCHIVED, lambda _: report(confidence="low"), ["scout_changed"]),
        (ARCHIVED, lambda _: report(status="fine"), ["schema_invalid", "scout_changed"]),
        (ARCHIVED, None, ["scout_removed"]),
        (DOSSIER, None, ["bullet_missing", "bullet_removed"]),
        (DOSSIER, lambda text: text.replace(BULLET, f"- {ID}: reworded"), []),
        (DOSSIER, lambda text: text.replace(BULLET, ""), ["bullet_missing"]),
        (DOSSIER, lambda text: text + BULLET, ["bullet_repeated"]),
        (DOSSIER, lambda text: text.replace(OTHER_BULLET, ""), ["bullet_removed"]),
        (DOSSIER, lambda text: text.replace("- Note:", ""), []),
        (DOSSIER, lambda text: text + f"  - {ID}: was right\n", []),
        (RECORD, None, ["record_removed"]),
        (RECORD, lambda _: "{}", ["record_changed"]),
        (RECORD, lambda text: text.replace("\n", "\r\n"), []),
        (f"{RUNTIME}/.state.json", lambda _: "{}", ["runtime_tracked"]),
        (f"{RUNTIME}/{ID}.json", lambda text: text, ["runtime_tracked"]),
        (DOSSIER, lambda text: text.encode("utf-16"), ["input_not_readable"]),
        (REGISTRY, lambda text: text + "| more | paused |\n", []),
        ("shop/pay.py", lambda _: "pass\n", ["evidence_gone"]),
    ],
)
def test_a_change_against_the_base(closed, name, change, expected):
    if change:
        closed.write(name, change(closed.read(name) if (closed.path / name).exists() else ""))
        closed.git("add", "--force", name)
    else:
        closed.git("rm", name)
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~") == expected
    closed.commit_all()
    assert set(codes(closed, "--base", "HEAD~")) == set(codes(closed)) <= set(expected)


def test_it_judges_the_settings_and_not_the_runtime_folder(closed):
    closed.add_scout(status="fine")
    assert codes(closed) == []
    closed.write(ENGINE, {"max_dept": 1})
    closed.commit_all()
    assert codes(closed) == ["config_invalid"]


def test_an_invalid_archived_scout_may_be_repaired(closed):
    closed.write(ARCHIVED, report(confidence="High"))
    closed.commit_all()
    closed.shell(closed.scout("validate", expect=1).suggested("--fix"))
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~") == []


@pytest.mark.parametrize("names", [[ARCHIVED, RECORD], [RECORD]])
@pytest.mark.parametrize("remedy", ["restore", "retract"])
def test_each_remedy_for_a_loss_works(closed, remedy, names):
    closed.git("rm", *names)
    closed.commit_all()
    closed.shell(closed.scout("ci", "--base", "HEAD~", expect=1).suggested(remedy))
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~2") == []


def test_what_the_base_has_gained_since_is_not_missing(closed):
    closed.git("branch", "topic")
    closed.add_scout(id="late")
    closed.scout("archive")
    closed.commit_all()
    closed.git("switch", "topic")
    assert codes(closed, "--base", "main") == []


def test_a_shallow_clone_is_told_how_to_fetch_the_base(closed, tmp_path):
    closed.git("switch", "-c", "topic")
    closed.commit_all()
    closed.git("clone", "--depth=1", closed.path.as_uri(), tmp_path / "shallow")
    shallow = Repo(tmp_path / "shallow")
    shallow.shell(shallow.scout("ci", "--base", "origin/main", expect=2).suggested("--unshallow"))
    assert codes(shallow, "--base", "origin/main") == []


@pytest.mark.parametrize("base", ["nowhere", "--all"])
def test_a_base_that_is_no_commit_is_refused(closed, base):
    assert closed.scout("ci", f"--base={base}", "--json", expect=2).code == "base_not_found"


@pytest.mark.parametrize("verdict", ["PASS", "FAIL"])
def test_a_close_that_no_hook_saw_is_named_with_its_command(hooked, verdict):
    hooked.git("switch", "-c", "topic")
    hooked.commit_all()
    hooked.git("switch", "main")
    hooked.git("merge", "--no-ff", "topic", "-m", f"Merge\n\nFeature-Close: checkout {verdict}")
    assert "close_unrecorded" in hooked.commit_all().output
    assert hooked.scout("doctor", "--json").codes == codes(hooked) == ["close_unrecorded"]
    hooked.shell(hooked.scout("ci", expect=1).suggested("scout close"))
    hooked.commit_all()
    assert codes(hooked) == []


def test_a_feature_may_be_reopened_or_dropped_after_its_close(hooked):
    hooked.commit_all("feature:close checkout")
    for registry in (OPEN_REGISTRY, "# Features\n"):
        hooked.write(REGISTRY, registry)
        hooked.commit_all()
        assert codes(hooked) == []


@pytest.mark.parametrize("closed_first", [True, False])
def test_a_fail_that_no_hook_saw_counts_unless_a_pass_came_later(repo, closed_first):
    steps = [
        lambda: repo.scout("close", "checkout"),
        lambda: repo.commit_all("Feature-Close: checkout FAIL"),
    ]
    for step in steps if closed_first else reversed(steps):
        step()
    repo.commit_all()
    assert codes(repo) == (["close_unrecorded"] if closed_first else [])


def archive_by_hand(repo, **changes):
    """Commit a report and its bullet as they are, as a tool without our hooks does."""
    value = report(**changes)
    folder = FEATURE.replace("checkout", value["feature_slug"])
    repo.write(f"{folder}/scouts/{value['id']}.json", value)
    repo.write(f"{folder}/dossier.md", new_dossier(value["feature_slug"], [value], closed=False))
    repo.commit_all()
    return folder


@pytest.mark.parametrize(
    ("changes", "expected"), [({}, []), ({"confidence": "low"}, ["scout_changed"])]
)
def test_a_renamed_feature_may_correct_its_slug_and_nothing_else(closed, changes, expected):
    closed.git("mv", FEATURE, f"{FEATURE}2")
    moved = ARCHIVED.replace(FEATURE, f"{FEATURE}2")
    closed.write(moved, {**json.loads(closed.read(moved)), "feature_slug": "checkout2", **changes})
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~") == expected


def test_a_whole_project_may_move_but_not_lose_a_report_on_the_way(closed):
    closed.git("clean", "-dxf")
    closed.git("mv", ".aioson", "shop/")
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~") == []
    closed.git("rm", f"shop/{ARCHIVED}")
    closed.commit_all()
    assert "scout_removed" in codes(closed, "--base", "HEAD~2")


def test_a_whole_project_may_not_vanish(closed):
    closed.git("rm", "-r", ".aioson")
    closed.commit_all()
    assert "scout_removed" in codes(closed, "--base", "HEAD~")


def test_the_revert_of_a_pull_request_that_made_the_registry_and_closed_a_feature(repo):
    repo.git("rm", "--cached", REGISTRY)
    repo.git("commit", "-m", "No registry yet")
    repo.git("add", REGISTRY)
    repo.add_scout()
    repo.scout("close", "checkout")
    repo.commit_all()
    repo.git("revert", "--no-edit", "HEAD")
    assert codes(repo, "--base", "HEAD~") == []


@pytest.mark.parametrize("slug", ["checkout", "no-row"])
def test_a_report_of_a_feature_that_is_not_closed_is_an_ordinary_file(repo, slug):
    folder = archive_by_hand(repo, feature_slug=slug)
    repo.git("rm", f"{folder}/dossier.md")
    repo.write(f"{folder}/scouts/{ID}.json", report(feature_slug=slug, confidence="low"))
    repo.commit_all()
    assert codes(repo, "--base", "HEAD~") == []
    repo.git("rm", "-r", folder)
    repo.commit_all()
    assert codes(repo, "--base", "HEAD~2") == []


@pytest.mark.parametrize("has_row", [True, False])
@pytest.mark.parametrize("message", ["Pay once (#1)", "Pay once (#1)\n\nFeature-Close: checkout"])
def test_the_revert_of_a_pull_request_that_closed_a_feature_passes(repo, has_row, message):
    if not has_row:
        repo.write(REGISTRY, "# Features\n")
        repo.commit_all()
        repo.write(REGISTRY, OPEN_REGISTRY)
    repo.add_scout()
    repo.scout("close", "checkout")
    repo.commit_all(message)
    repo.git("revert", "--no-edit", "HEAD")
    assert codes(repo, "--base", "HEAD~") == []


def test_one_report_in_two_folders(closed):
    done = ".aioson/context/done/checkout/dossier"
    closed.shell(f"mkdir -p {done}; cp -r {FEATURE}/. {done}")
    closed.commit_all()
    assert codes(closed) == ["scout_repeated"]
    closed.shell(closed.scout("ci", expect=1).suggested("git rm"))
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~") == []
    assert (closed.archived(), ARCHIVED in closed.tracked()) == ({ID}, False)


def test_a_retired_scout_gets_no_notice(closed):
    closed.write(retirement(ID), "It was acted on.\n")
    closed.write("shop/pay.py", "pass\n")
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~") == []


def test_an_added_finding_that_is_unfounded_is_a_warning_once(repo):
    invented = [finding(), finding(evidence="charge_twice(order)")]
    repo.write("answer.json", report(findings=invented))
    repo.scout("commit", "--input", "answer.json")
    repo.scout("close", "checkout")
    repo.commit_all()
    (problem,) = repo.scout("ci", "--base", "HEAD~", "--json").json["problems"]
    assert (problem["level"], problem["field"]) == ("warning", "findings[1].evidence")
    assert '"evidence"' in repo.read(ARCHIVED).splitlines()[problem["line"] - 1]
    assert codes(repo, "--base", "HEAD") == []


@pytest.mark.parametrize(
    ("changes", "places"),
    [
        ({"files_inspected": [TOKEN]}, [ARCHIVED]),
        ({"findings": [finding(explanation=f"It logs in with {TOKEN}")]}, [ARCHIVED]),
        ({"question": "Why does postgres://app:Kx93mQ7vLp2w@db fail?"}, [ARCHIVED, DOSSIER]),
    ],
)
def test_a_credential_fails_the_change_that_adds_it_and_is_never_printed(repo, changes, places):
    archive_by_hand(repo, **changes)
    problems = repo.scout("ci", "--base", "HEAD~", "--json", expect=1).json["problems"]
    assert [(p["code"], p["path"]) for p in problems] == [("credential_added", p) for p in places]
    for form in ("text", "markdown"):
        output = repo.scout("ci", "--base", "HEAD~", "--format", form, expect=1).output
        assert TOKEN[4:] not in output and "Kx93" not in output


@pytest.mark.parametrize(
    "name",
    [
        retraction("x"),
        retirement(ID),
        f"{FEATURE}/scouts/x.evidence",
        f"{FEATURE}/scouts/notes.md",
        ".aioson/surveys/README.md",
    ],
)
def test_a_credential_in_a_mark_or_a_stray_file_fails(closed, name):
    closed.write(name, f"Reason: it quoted {TOKEN}\n")
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~") == ["credential_added"]


def test_a_bullets_id_does_not_name_a_secret(repo):
    archive_by_hand(repo, id="scout-password", question="Argon2id9Params is set where?")
    assert codes(repo, "--base", "HEAD~") == []


def test_what_the_hook_lets_through_passes(hooked):
    said = f"It logs in with {TOKEN} and postgres://app:Kx93mQ7vLp2w@db, password='Zx81!kq0Lm'."
    hooked.add_scout(question=said, recommendation=f"{'Wait and ' * 19}{said}")
    hooked.mark_done()
    hooked.commit_all()
    hooked.scout("retire", ID, "--reason", said)
    hooked.commit_all()
    assert codes(hooked, "--base", "HEAD~2") == []


def test_a_credential_that_was_archived_before_blocks_nothing(repo):
    archive_by_hand(repo, question=f"Who uses {TOKEN} today?")
    repo.write(ARCHIVED, json.dumps(json.loads(repo.read(ARCHIVED))))
    repo.write(DOSSIER, repo.read(DOSSIER).replace("Who uses", "Who has") + "\nA note.\n")
    (repo.path / ".aioson/context/done/checkout").mkdir(parents=True)
    repo.git("mv", FEATURE, ".aioson/context/done/checkout/dossier")
    repo.commit_all()
    assert codes(repo, "--base", "HEAD~") == []


def test_the_remedy_for_a_runtime_file_keeps_the_file(repo):
    scout = repo.add_scout()
    repo.git("add", "--force", scout)
    repo.commit_all()
    repo.shell(repo.scout("ci", "--base", "HEAD~", expect=1).suggested("git rm"))
    repo.git("commit", "--amend", "--allow-empty", "--no-edit")
    assert scout.exists() and codes(repo, "--base", "HEAD~") == []
