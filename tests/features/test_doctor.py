import json
import os
import re
import shutil
import time

import pytest

from scout_lifecycle.helpers import clock
from tests.support import ARCHIVED, ENGINE, ID, REGISTRY, RUNTIME


def aged(repo, name, *, file_days=100, report_days=100, **changes):
    completed_at = clock.iso(time.time() - report_days * clock.DAY)
    path = repo.add_scout(
        **{"id": name, "feature_slug": None, "completed_at": completed_at, **changes}
    )
    os.utime(path, (time.time() - file_days * clock.DAY,) * 2)
    return path


def test_only_an_orphan_that_is_old_by_both_clocks_is_pruned(repo):
    aged(repo, "old")
    aged(repo, "copied", file_days=1)
    aged(repo, "recent", report_days=1)
    aged(repo, "attached", feature_slug="search")
    aged(repo, "invalid", status="fine")
    os.utime(repo.write(f"{RUNTIME}/broken.json", "{"), (0, 0))
    before = repo.snapshot()
    found = repo.scout("doctor", "--json").json["problems"]
    assert [p["path"] for p in found if p["code"] == "scouts_directory_pruning"] == [
        f"{RUNTIME}/old.json"
    ]
    assert repo.scout("doctor", "--fix", "--dry-run", "--json").json["pruned"] == ["old"]
    assert repo.snapshot() == before
    assert repo.scout("doctor", "--fix", "--json").json["pruned"] == ["old"]
    assert before.keys() - repo.snapshot().keys() == {f"{RUNTIME}/old.json"}


def test_a_dry_run_names_a_scout_once_though_two_work_trees_have_it(repo):
    path = aged(repo, "old")
    other = repo.path.parent / "linked"
    repo.git("worktree", "add", "-b", "linked", other)
    shutil.copytree(path.parent, other / RUNTIME)
    assert repo.scout("doctor", "--fix", "--dry-run", "--json").json["pruned"] == ["old"]
    assert repo.scout("doctor", "--fix", "--json").json["pruned"] == ["old"]


def test_the_age_comes_from_the_settings(repo):
    aged(repo, "old")
    repo.write(ENGINE, {"prune_unattached_after_days": 101})
    assert repo.scout("doctor", "--fix", "--json").json["pruned"] == []


def test_a_commit_gives_one_line_to_advisories_of_a_kind_and_goes_through(hooked):
    paths = [aged(hooked, f"old-{number:02}") for number in range(12)]
    output = hooked.commit_all().output
    assert output.count("scouts_directory_pruning") == 1
    assert "12 scouts: old-00, old-01, old-02 and 9 more" in output
    assert all(path.exists() for path in paths)


@pytest.mark.parametrize(
    ("name", "content"), [(ENGINE, "{"), (".aioson/context/features.md", "\0")]
)
def test_the_doctor_hook_never_blocks(repo, name, content):
    repo.write(name, content)
    repo.git("add", name)
    repo.add_scout()
    assert name in repo.scout("hook", "doctor").stdout


def test_a_closed_feature_with_scouts_left(repo):
    repo.add_scout()
    repo.mark_done()
    ran = repo.scout("doctor")
    assert "archive_pending" in ran.stdout
    repo.shell(ran.suggested("archive"))
    assert repo.scout("doctor").stdout == "All is well.\n"


def test_attach_is_the_remedy_for_an_unknown_feature(hooked):
    hooked.add_scout(feature_slug="chekout")
    assert 'did you mean "checkout"' in hooked.scout("doctor").stdout
    assert hooked.scout("attach", ID, "../x", "--json", expect=2).code == "input_invalid"
    assert 'Did you mean "search"' in hooked.scout("attach", ID, "serach").stdout
    hooked.scout("attach", ID, "checkout")
    hooked.commit_all("feature:close checkout")
    assert json.loads(hooked.read(ARCHIVED))["feature_slug"] == "checkout"
    assert hooked.scout("attach", ID, "search", "--json", expect=2).code == "id_conflict"


def test_discard_takes_only_a_whole_id_that_is_there(repo):
    path = repo.add_scout()
    repo.write("package.json", "{}")
    for given in (ID[:-1], "../../../package", ".state"):
        assert repo.scout("discard", given, "--json", expect=2).code == "scout_not_found"
    repo.scout("discard", ID, "--dry-run")
    assert path.exists()
    repo.scout("discard", ID)
    assert not path.exists()


def test_a_runtime_folder_that_git_would_add(repo):
    repo.add_scout()
    repo.write(".gitignore", "")
    assert repo.scout("doctor", "--json").codes == ["runtime_not_ignored"]


def test_a_status_that_only_looks_closed(hooked):
    hooked.add_scout()
    hooked.write(REGISTRY, "| checkout | done (QA ok) |\n")
    hooked.shell(hooked.commit_all().suggested("close"))
    assert f"A  {ARCHIVED}" in hooked.status()


def test_a_remedy_runs_in_the_folder_where_the_user_committed(hooked):
    hooked.add_scout(confidence="High")
    hooked.shell(hooked.commit_all(expect=1, cwd="shop").suggested("--fix"), cwd="shop")
    hooked.commit_all()


def test_the_surveys_of_a_project_that_has_moved_are_found_again(repo):
    repo.write(f"apps/old/{REGISTRY}", repo.read(REGISTRY))
    repo.write("apps/old/pay.py", "key = new_key(order)\n")
    repo.commit_all()
    kept = repo.scout("capture", "-", "--json", stdin="pay.py:1 makes it.", cwd="apps/old").json
    assert "surveys_left_behind" not in repo.scout("doctor", "--json").codes
    repo.git("mv", "apps/old", "apps/new")
    repo.commit_all()
    assert "surveys_left_behind" in repo.scout("doctor", "--json").codes

    old, new = (f".git/scout/projects/apps%2F{name}/surveys" for name in ("old", "new"))
    assert re.search(f"{old}.* into .*{new}", repo.scout("doctor", cwd="apps/new").output)
    os.renames(repo.path / old, repo.path / new)
    assert repo.listed(cwd="apps/new") == {kept["id"]}
    assert "surveys_left_behind" not in repo.scout("doctor", "--json").codes
