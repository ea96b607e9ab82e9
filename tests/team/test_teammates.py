"""Several clones, several work trees and several projects."""

import pytest

from tests.support import (
    ARCHIVED,
    BULLET,
    DOSSIER,
    FEATURE,
    ID,
    OPEN_REGISTRY,
    REGISTRY,
    RUNTIME,
    Repo,
    report,
)
from tests.verbs.agent import drafted

LATE = ARCHIVED.replace(ID, "late")


@pytest.fixture
def clone(repo, tmp_path):
    repo.git("clone", "--bare", ".", tmp_path / "remote.git")

    def make(name):
        repo.git("clone", tmp_path / "remote.git", tmp_path / name)
        made = Repo(tmp_path / name)
        made.scout("init", "--runner", "git")
        return made

    return make


def test_a_close_a_late_scout_a_merge_and_ci(clone):
    ana, ben = clone("ana"), clone("ben")
    ana.add_scout()
    ben.add_scout(id="late")
    ana.commit_all("Pay once\n\nFeature-Close: checkout")
    ana.git("push")
    ben.git("switch", "-c", "work")
    ben.commit_all("Before the close")
    ben.git("pull", "--no-rebase", "--no-edit", "origin", "main")
    assert LATE not in ben.tracked()
    assert "late" in ben.commit_all("After the close").output
    ben.scout("ci", "--base", "origin/main")
    ben.git("push", "origin", "work")
    ana.git("pull", "--no-rebase", "--no-ff", "--no-edit", "origin", "work")
    assert {ARCHIVED, LATE} <= set(ana.tracked())
    assert ana.scout("ci", "--base", "HEAD~", "--json").json["checked"] == 2


def test_a_late_scout_follows_the_folder_that_aioson_moved(hooked):
    done = ".aioson/context/done/checkout/dossier"
    hooked.add_scout()
    hooked.commit_all("feature:close checkout")
    (hooked.path / done).parent.mkdir(parents=True)
    hooked.git("mv", FEATURE, done)
    hooked.add_scout(id="late")
    hooked.commit_all("Move")
    assert [name for name in hooked.tracked() if "checkout/" in name and ".evid" not in name] == [
        f"{done}/dossier.md",
        f"{done}/scouts/late.json",
        f"{done}/scouts/{ID}.json",
    ]
    hooked.scout("ci", "--base", "HEAD~")


def test_two_clones_write_the_same_bytes(clone):
    trees = set()
    for name, zone, encoding in (("ana", "Asia/Tokyo", "utf-8"), ("ben", "America/Lima", "utf-16")):
        repo = clone(name)
        path = repo.add_scout()
        path.write_bytes(path.read_text().encode(encoding))
        repo.add_scout(id="b", completed_at="2026-11-30T10:00:00.5")
        repo.mark_done()
        repo.commit_all(env={"TZ": zone})
        trees.add(repo.git("rev-parse", "HEAD^{tree}"))
    assert len(trees) == 1


def test_an_open_branch_does_not_add_what_the_default_branch_holds(clone):
    repo = clone("ana")
    repo.mark_done()
    repo.commit_all()
    repo.git("branch", "open")
    repo.add_scout()
    repo.commit_all()
    repo.git("push")
    repo.git("switch", "open")
    repo.commit_all()
    assert ARCHIVED not in repo.tracked()


def test_archive_restores_a_bullet_that_a_merge_dropped(repo):
    repo.add_scout()
    repo.scout("close", "checkout")
    repo.write(DOSSIER, repo.read(DOSSIER).replace(BULLET + "\n", ""))
    repo.commit_all()
    (repo.path / RUNTIME / f"{ID}.json").unlink()
    repo.shell(repo.scout("ci", expect=1).suggested("archive"))
    repo.scout("ci")


def test_a_retracted_scout_stays_out_in_every_clone(clone):
    ana, ben = clone("ana"), clone("ben")
    for repo in (ana, ben):
        repo.add_scout()
    ana.commit_all("feature:close checkout")
    ana.scout("retract", ID, "--dry-run")
    assert ana.status() == []
    ana.scout("retract", ID, "--reason", "It was wrong")
    ana.git("commit", "-m", "Retract")
    ana.scout("ci", "--base", "HEAD~")
    assert "already retracted" in ana.scout("retract", ID).stdout
    ana.git("push")
    ben.git("clean", "-f", ".aioson/config", ".gitattributes")
    ben.git("pull")
    ben.commit_all()
    ben.scout("archive", "checkout")
    assert not (ben.path / ARCHIVED).exists()
    assert ID not in ben.read(DOSSIER)


def test_only_this_work_trees_scouts_can_block(hooked, tmp_path):
    hooked.git("worktree", "add", tmp_path / "scout-spike-mine")
    linked = Repo(tmp_path / "scout-spike-mine")
    linked.add_scout(id="late")
    linked.add_scout(id="bad", status="fine")
    linked.add_scout(confidence="low")
    hooked.add_scout()
    hooked.mark_done()
    output = hooked.commit_all().output
    assert "warning: has the same id" in output
    assert "bad.json:20:3: warning" in output
    assert hooked.archived() == {"late", ID}
    assert '"confidence": "high"' in hooked.read(ARCHIVED)
    linked.commit_all(expect=1)


@pytest.fixture
def monorepo(hooked):
    for name in ("apps/web é", "apps/api"):
        hooked.write(f"{name}/{REGISTRY}", OPEN_REGISTRY + f"| only-{name[5:8]} | paused | | |\n")
        (hooked.path / name).mkdir(exist_ok=True)
        hooked.scout("init", name)
        hooked.write(f"{name}/{RUNTIME}/{ID}.json", report())
    hooked.commit_all()
    return hooked


def test_a_monorepo_works_from_one_config(monorepo):
    monorepo.write(f"apps/api/{RUNTIME}/bad.json", "{")
    monorepo.write("apps/api/main.py", "")
    monorepo.mark_done(name=f"apps/web é/{REGISTRY}")
    monorepo.scout("validate", expect=1)
    monorepo.shell(monorepo.commit_all(expect=1).suggested("discard"))
    monorepo.commit_all()
    assert [name for name in monorepo.tracked() if f"{ID}.json" in name] == [
        f"apps/web é/{ARCHIVED}"
    ]
    assert monorepo.scout("ci", "--json").json["checked"] == 1
    monorepo.write(f"apps/api/{RUNTIME}/api-only.json", report(id="api-only"))
    assert monorepo.scout("show", "api-", "--json").json["id"] == "api-only"
    assert monorepo.listed() == {ID, "api-only"}
    monorepo.scout("close", "only-api")
    assert monorepo.status() == [f"M  apps/api/{REGISTRY}"]


def test_a_slug_of_several_projects_closes_in_the_one_that_the_commit_changed(monorepo):
    assert "close apps/api checkout" in monorepo.commit_all("feature:close checkout").output
    assert not any(ID in name for name in monorepo.tracked())
    monorepo.write("apps/api/main.py", "")
    monorepo.commit_all("feature:close checkout")
    assert [name for name in monorepo.tracked() if f"{ID}.json" in name] == [f"apps/api/{ARCHIVED}"]


def test_a_project_may_move_and_its_archive_may_not_vanish_with_it(monorepo):
    monorepo.scout("close", "apps/api", "checkout")
    monorepo.commit_all()
    monorepo.git("mv", "apps/api", "apps/server")
    monorepo.commit_all()
    monorepo.scout("ci", "--base", "HEAD~")
    monorepo.git("rm", "-r", "apps/server")
    monorepo.commit_all()
    found = monorepo.scout("ci", "--base", "HEAD~", "--json", expect=1).codes
    assert found == ["scout_removed", "bullet_removed"]


def test_init_at_the_top_ignores_every_projects_runtime(hooked):
    hooked.write(f"api/{REGISTRY}", OPEN_REGISTRY)
    hooked.commit_all()
    hooked.write(f"api/{RUNTIME}/{ID}.json", report())
    hooked.shell(hooked.scout("doctor").suggested("init"))
    assert hooked.status() == ["?? api/.gitattributes", "?? api/.gitignore"]


def test_a_draft_is_finished_in_its_own_project(monorepo):
    monorepo.write("apps/api/shop/pay.py", "")
    prepared = drafted(Repo(monorepo.path / "apps/api"))
    monorepo.shell(monorepo.commit_all().suggested("--input"))
    assert prepared["id"] in monorepo.scout("list", cwd="apps/api").stdout


def test_a_conflicted_dossier_is_left_to_its_owner(repo):
    for branch in ("theirs", "ours"):
        repo.git("switch", "-c", branch, "main")
        repo.write(DOSSIER, f"{branch}\n")
        repo.commit_all()
    repo.git("merge", "theirs", expect=1)
    repo.add_scout()
    assert repo.scout("close", "checkout", "--json", expect=2).code == "file_unmerged"
    assert repo.status() == [f"AA {DOSSIER}"]


def test_a_project_that_the_commit_does_not_touch_only_warns(hooked):
    hooked.write("tests/fixture/.aioson/config/scout-engine.json", {"max_depth": 99})
    hooked.commit_all(expect=1)
    hooked.git("commit", "-m", "Fixture", "--no-verify")
    hooked.add_scout()
    hooked.scout("close", "checkout")
    assert hooked.commit_all().output.count("warning: max_depth") == 1
    assert ARCHIVED in hooked.tracked()


@pytest.mark.parametrize("runner", ["git", "pre-commit"])
def test_a_filter_such_as_lfs_or_git_crypt_covers_our_files(repo, runners, runner):
    runners.install(repo, runner)
    repo.git("config", "filter.crypt.clean", "base64")
    repo.git("config", "filter.crypt.smudge", "base64 -d")
    repo.write(".gitattributes", ".aioson/** filter=crypt\n")
    repo.git("add", "--renormalize", ".")
    repo.commit_all()
    repo.add_scout()
    repo.commit_all("feature:close checkout")
    repo.add_scout(id="late")
    repo.commit_all()
    repo.commit_all()
    assert (repo.archived(), repo.status()) == ({ID, "late"}, [])
    assert repo.git("cat-file", "--filters", f"HEAD:{DOSSIER}") == repo.read(DOSSIER)
    assert "late" not in repo.git("cat-file", "blob", f"HEAD:{DOSSIER}")
    assert repo.scout("ci", "--base", "HEAD~3", "--json").json["checked"] == 2


def test_an_invalid_report_that_a_merge_brings_in_only_warns(hooked):
    hooked.git("switch", "-c", "theirs")
    hooked.write(ARCHIVED, report(status="fine"))
    hooked.git("add", "-A")
    hooked.git("commit", "-m", "Bad", "--no-verify")
    hooked.git("switch", "main")
    hooked.git("merge", "--no-ff", "--no-commit", "theirs")
    assert "warning: status" in hooked.commit_all().output
