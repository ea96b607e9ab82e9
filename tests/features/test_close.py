import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from tests.support import (
    ARCHIVED,
    BULLET,
    CLEAN,
    DOSSIER,
    FEATURE,
    ID,
    OPEN_REGISTRY,
    RECORD,
    REGISTRY,
    RUNTIME,
    Repo,
    report,
)


def test_close_stages_the_row_the_scouts_and_the_bullets(repo):
    repo.add_scout()
    repo.add_scout(id="other", feature_slug="search")
    assert repo.scout("close", "checkout", "--json").json["archived"] == [ID]
    assert repo.status() == [
        f"M  {REGISTRY}",
        *(f"A  {name}" for name in (DOSSIER, RECORD, ARCHIVED)),
    ]
    assert f"| checkout | done | 2026-11-20 | {date.today()} |" in repo.read(REGISTRY)
    assert repo.read(DOSSIER).endswith(f"## Sub-task scouts\n\n{BULLET}\n")
    assert repo.read(ARCHIVED) == repo.read(f"{RUNTIME}/{ID}.json") == CLEAN.decode()


@pytest.mark.parametrize("is_encrypted", [False, True])
def test_a_large_close_stores_each_file_as_git_would(repo, is_encrypted):
    if is_encrypted:
        repo.git("config", "filter.crypt.clean", "base64")
        repo.write(".gitattributes", f"{ID}.json filter=crypt\n")
        repo.commit_all()
    repo.add_scout()
    for number in range(160):
        repo.add_scout(id=f"more-{number}")
    repo.scout("close", "checkout")
    repo.git("commit", "-m", "Close")
    assert (len(repo.archived()), repo.status()) == (161, [])
    every_object = repo.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
    in_the_clear = repo.git("hash-object", "--no-filters", ARCHIVED)
    assert (in_the_clear in every_object) != is_encrypted
    repo.git("fsck", "--strict")


def test_aiosons_spelling_works_from_anywhere(repo):
    repo.add_scout()
    repo.scout("feature:close", repo.path, "--feature=checkout", "--verdict=PASS", cwd="..")
    assert f"A  {ARCHIVED}" in repo.status()


@pytest.mark.parametrize("again", ["close checkout", "archive checkout", "archive"])
def test_a_second_run_changes_no_byte(repo, again):
    repo.add_scout()
    repo.scout("close", "checkout")
    before = repo.snapshot(), repo.git("ls-files", "-s")
    assert repo.scout(*again.split(), "--json").json["staged"] == []
    assert (repo.snapshot(), repo.git("ls-files", "-s")) == before


@pytest.mark.parametrize("command", ["close checkout", "archive checkout"])
def test_a_dry_run_says_it_and_changes_nothing(repo, command):
    repo.add_scout()
    before = repo.snapshot()
    assert ID in repo.scout(*command.split(), "--dry-run").stdout
    assert (repo.snapshot(), repo.status()) == (before, [])


def test_fail_archives_nothing(hooked):
    hooked.add_scout()
    hooked.scout("close", "checkout", "--verdict", "fail")
    hooked.git("commit", "-m", "QA failed")
    assert "qa_failed" in hooked.read(REGISTRY)
    assert not (hooked.path / FEATURE).exists()


@pytest.mark.parametrize("command", ["close", "archive"])
def test_an_unknown_slug_is_refused_with_the_nearest(repo, command):
    assert 'did you mean "checkout"' in repo.scout(command, "chekout", expect=2).stderr
    assert repo.scout(command, "../../../package", "--json", expect=2).code == "feature_not_found"


@pytest.mark.parametrize("change", [{"status": "fine"}, {"id": "../../../../../package"}])
def test_an_invalid_report_is_never_archived(repo, change):
    repo.write("package.json", "mine")
    repo.write(f"{RUNTIME}/bad.json", report(**{"id": "bad", **change}))
    repo.add_scout()
    ran = repo.scout("close", "checkout", "--json", expect=1)
    assert (ran.json["archived"], ran.codes) == ([ID], ["schema_invalid"])
    assert repo.read("package.json") == "mine"


def test_a_byte_order_mark_and_an_id_that_starts_another(repo):
    repo.add_scout(id=f"{ID}4")
    repo.scout("archive", "checkout")
    repo.write(f"{RUNTIME}/{ID}.json", b"\xef\xbb\xbf" + CLEAN)
    repo.scout("close", "checkout")
    assert repo.read(ARCHIVED) == CLEAN.decode()
    assert repo.read(DOSSIER).count(BULLET) == 1


def test_an_untracked_report_with_the_same_id_conflicts(repo):
    repo.write(ARCHIVED, report(confidence="low"))
    repo.add_scout()
    before = repo.snapshot()
    assert repo.scout("close", "checkout", "--json", expect=2).code == "id_conflict"
    assert repo.snapshot() == before


@pytest.mark.parametrize("slug", ["checkout", "search"])
def test_an_archived_report_with_the_same_id_wins_and_the_close_says_so(repo, slug):
    theirs = repo.write(
        ARCHIVED.replace("/checkout/", f"/{slug}/"), report(feature_slug=slug, confidence="low")
    )
    repo.commit_all()
    before = repo.add_scout().read_bytes(), theirs.read_bytes()
    ran = repo.scout("close", "checkout", "--json")
    assert (ran.json["archived"], ran.codes) == ([], ["id_conflict"])
    assert (repo.read(f"{RUNTIME}/{ID}.json").encode(), theirs.read_bytes()) == before


def test_the_same_report_in_other_bytes_is_no_conflict(hooked):
    hooked.write(ARCHIVED, json.dumps(report(), sort_keys=True))
    hooked.add_scout()
    hooked.mark_done()
    hooked.commit_all()
    assert hooked.read(ARCHIVED) == json.dumps(report(), sort_keys=True)
    assert BULLET in hooked.git("show", f"HEAD:{DOSSIER}")


@pytest.mark.parametrize("name", [FEATURE, f"{FEATURE}/scouts", DOSSIER, ".aioson/runtime"])
def test_nothing_is_written_through_a_link_that_leads_out(repo, tmp_path, name):
    outside = Repo(tmp_path / "outside")
    kept = outside.write("kept.md", "mine")
    (repo.path / name).parent.mkdir(parents=True, exist_ok=True)
    (repo.path / name).symlink_to(kept if name == DOSSIER else outside.path)
    repo.add_scout()
    before = outside.snapshot()
    assert repo.scout("close", "checkout", "--json", expect=2).code == "path_outside_root"
    assert outside.snapshot() == before


def test_unstaged_edits_stay_unstaged(repo):
    repo.write(DOSSIER, "## Why\n")
    repo.commit_all()
    repo.write(DOSSIER, "## Why\nMine.\n")
    repo.write(REGISTRY, OPEN_REGISTRY + "| mine | planning | | |\n")
    repo.add_scout()
    repo.scout("close", "checkout")
    assert "mine" not in repo.git("diff", "--cached", DOSSIER, REGISTRY).lower()
    assert repo.read(DOSSIER) == f"## Why\nMine.\n\n## Sub-task scouts\n\n{BULLET}\n"
    assert "| mine |" in repo.read(REGISTRY)


def test_a_row_that_is_not_staged_yet_is_taken_alone(repo):
    repo.write(REGISTRY, OPEN_REGISTRY + "| new | planning | 1 | — |\n| mine | planning | | |\n")
    repo.scout("close", "new")
    assert (
        repo.git("show", f":{REGISTRY}") == f"{OPEN_REGISTRY}| new | done | 1 | {date.today()} |\n"
    )


def test_an_untracked_dossier_of_someone_elses_stops_the_commit(hooked):
    hooked.add_scout()
    hooked.write(DOSSIER, "Private notes.\n")
    hooked.mark_done()
    ran = hooked.run("git", "commit", "-am", "Close", expect=1, cwd="shop")
    assert hooked.read(DOSSIER) == "Private notes.\n"
    hooked.shell(ran.suggested("git add"), cwd="shop")
    hooked.git("commit", "-am", "Close")
    assert BULLET in hooked.git("show", f"HEAD:{DOSSIER}")


def test_our_own_dossier_from_an_aborted_commit_is_taken_up(hooked):
    hooked.add_scout()
    hooked.mark_done()
    hooked.run("git", "commit", "-a", env={"GIT_EDITOR": "false"}, expect=1)
    hooked.add_scout(id="later")
    hooked.git("commit", "-am", "Close")
    assert hooked.git("show", f"HEAD:{DOSSIER}").count("findings)") == 2
    assert hooked.status() == []


def test_what_git_ignores_is_never_force_added(repo):
    repo.write(".git/info/exclude", "scouts/\n")
    repo.add_scout()
    assert repo.scout("close", "checkout", "--json", expect=2).code == "archive_ignored"
    assert repo.status() == []


def test_an_unstaged_close_archives_nothing(hooked):
    hooked.add_scout()
    hooked.mark_done()
    hooked.git("commit", "--allow-empty", "-m", "Other")
    assert hooked.status() == [f" M {REGISTRY}"]


def test_a_busy_index_leaves_everything_as_it_was(repo):
    repo.add_scout()
    repo.write(".git/index.lock", "")
    before = repo.snapshot()
    assert "index.lock" in repo.scout("close", "checkout", expect=2).stderr
    assert repo.snapshot() == before


def test_closes_at_once_lose_nothing(repo):
    repo.write(DOSSIER, "Text that must survive.\n")
    repo.commit_all()
    repo.add_scout()
    repo.add_scout(id="other", feature_slug="search")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda slug: repo.scout("close", slug), ["checkout", "search"] * 4))
    assert repo.read(DOSSIER) == f"Text that must survive.\n\n## Sub-task scouts\n\n{BULLET}\n"
    assert repo.read(REGISTRY).count("| done |") == 2
    assert repo.git("diff") == ""


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_newer_repository_formats(tmp_path, option):
    repo = Repo(tmp_path / "new")
    repo.write(REGISTRY, OPEN_REGISTRY)
    if repo.run("git", "init", option, expect=None).returncode:
        pytest.skip(f"this git has no {option}")
    repo.scout("init", "--runner", "git")
    repo.add_scout()
    repo.commit_all("feature:close checkout")
    assert ARCHIVED in repo.tracked()
    repo.scout("ci", "--base", "HEAD~")


def test_a_broken_scout_of_a_feature_with_a_longer_slug_is_not_ours(repo):
    repo.write(f"{RUNTIME}/{ID.replace('checkout', 'checkout-v2')}.json", "{")
    repo.scout("close", "checkout")
    repo.write(f"{RUNTIME}/{ID}.json", "{")
    assert repo.scout("close", "checkout", "--json", expect=1).codes == ["json_invalid"]


@pytest.mark.parametrize("text", [None, "## Sub-task scouts\n\n- earlier: Kept.\n"])
def test_fail_takes_back_a_pass_that_is_only_staged(repo, text):
    if text:
        repo.write(DOSSIER, text)
        repo.commit_all()
    repo.add_scout()
    repo.scout("close", "checkout")
    repo.scout("close", "checkout", "--verdict=FAIL")
    assert repo.status() == [f"M  {REGISTRY}"]
    assert repo.scout("close", "checkout", "--json").json["archived"] == [ID]
    repo.commit_all()
    repo.scout("close", "checkout", "--verdict=FAIL")
    assert repo.status() == [f"M  {REGISTRY}"]


def test_half_of_a_move_never_joins_a_commit(hooked):
    hooked.add_scout()
    hooked.commit_all("feature:close checkout")
    hooked.add_scout(id="late")
    done = hooked.path / ".aioson/context/done/checkout/dossier"
    done.parent.mkdir(parents=True)
    (hooked.path / FEATURE).rename(done)
    hooked.shell(hooked.run("git", "commit", "--allow-empty", "-m", "x", expect=1).suggested("add"))
    hooked.git("commit", "-m", "Move")
    assert (hooked.status(), hooked.scout("ci", "--json").json["checked"]) == ([], 2)


def test_a_scout_that_is_deleted_by_hand_comes_back_with_the_way_to_retract_it(hooked):
    hooked.add_scout()
    hooked.commit_all("feature:close checkout")
    hooked.git("rm", ARCHIVED)
    hooked.shell(hooked.commit_all().suggested("retract"))
    hooked.commit_all()
    assert ARCHIVED not in hooked.tracked()
    assert hooked.scout("list", "--json").json["scouts"] == []


def test_a_close_waits_for_an_index_lock_that_another_job_holds(repo):
    repo.add_scout()
    repo.write(".git/index.lock", "")
    # The lock goes only once the close has written its files, so it is sure to have met it.
    release = f"until [ -e {DOSSIER} ]; do sleep 0.1; done; sleep 0.3; rm .git/index.lock"
    repo.shell(f"({release}) & scout close checkout")
    assert f"A  {ARCHIVED}" in repo.status()


def test_aiosons_flags_are_taken(repo):
    repo.add_scout()
    for flag in ("--preflight", "--explain"):
        assert "Would archive" in repo.scout("feature:close", ".", "--slug=checkout", flag).stdout
    assert repo.status() == []
    flags = ["--notes", "Fine", "--residual=None", "--force", "--no-distill", "--no-trim"]
    flags += ["--no-archive", "--verdict=PASS"]
    ran = repo.scout("feature:close", ".", "--slug=checkout", *flags, "--json")
    assert (ran.json["archived"], len(ran.json["ignored_flags"])) == ([ID], 6)
    assert "--force has no effect" in repo.scout("close", "checkout", "--force").stdout


def test_the_archived_and_the_skipped_are_listed_as_aioson_lists_them(repo):
    repo.add_scout()
    repo.add_scout(id="bad", status="fine")
    ran = repo.scout(
        "feature:close", ".", "--feature=checkout", "--verdict=PASS", "--json", expect=1
    )
    assert ran.json["scoutArchive"] == {
        "archived": [{"id": ID, "archive_rel": ARCHIVED}],
        "skipped": [{"id": "bad", "reason": "schema_invalid"}],
    }


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("feature:close . --feature=checkout", "invalid_verdict"),
        ("feature:close . --feature=checkout --verdict=maybe", "invalid_verdict"),
        ("feature:close . --verdict=PASS", "missing_feature"),
        ("close checkout --verdict=maybe", "input_invalid"),
    ],
)
def test_aiosons_spelling_needs_a_feature_and_a_verdict(repo, line, code):
    assert repo.scout(*line.split(), "--json", expect=2).code == code
    assert repo.status() == []


def test_a_new_dossier_has_aiosons_headings_where_that_is_installed(repo):
    repo.write(".aioson/agents/dev.md", "")
    repo.commit_all()
    repo.add_scout()
    repo.scout("close", "checkout")
    assert "## Agent Trail" in repo.read(DOSSIER)
    assert "## Code Map\n\n```yaml\nfiles: []\nmodules: []\npatterns: []\n```\n" in repo.read(
        DOSSIER
    )


def test_the_follow_up_commit_is_signed_off_and_conventional(hooked):
    hooked.git("commit", "-s", "--allow-empty", "-m", "feat: pay", "-m", "Feature-Close: checkout")
    subject, trailers = hooked.git("log", "-1", "--format=%s%n%(trailers)").split("\n", 1)
    assert subject == "chore: mark checkout as done"
    assert trailers.strip() == "Signed-off-by: Test <test@example.invalid>"


def test_git_settings_do_not_change_the_answer(hooked):
    for setting in (
        "log.follow true",
        "log.showSignature true",
        "diff.renames copies",
        "grep.patternType fixed",
    ):
        hooked.git("config", *setting.split())
    hooked.add_scout()
    hooked.commit_all("feature:close checkout")
    hooked.git("rm", ARCHIVED)
    hooked.git("commit", "-m", "Remove", "--no-verify")
    hooked.scout("retract", ID)
    assert ID not in hooked.read(DOSSIER)
