"""Git's clean-ups lose no scout, and a scout that someone deletes stays deleted."""

import os
import shutil

import pytest

from tests.support import ARCHIVED, ID, OPEN_REGISTRY, REGISTRY, RUNTIME, Repo, finding, report


def linked(repo, name="linked"):
    repo.git("worktree", "add", "-b", name, repo.path.parent / name)
    return Repo(repo.path.parent / name)


def copies_in_git(repo, scout_id):
    return list((repo.path / ".git").rglob(f"{scout_id}*"))


def test_a_scout_outlives_its_work_tree_with_its_evidence(hooked):
    tree = linked(hooked)
    scout_id = tree.ask("--feature-slug=checkout")
    hooked.git("worktree", "remove", tree.path)
    hooked.write("shop/pay.py", "pass\n")
    assert hooked.scout("evidence", "--json").json["counts"]["gone"] == 1
    assert hooked.scout("close", "checkout", "--json").json["archived"] == [scout_id]


@pytest.mark.parametrize(
    "clean_up", ["git clean -fdx", "git sparse-checkout set --cone shop", "git stash --all"]
)
def test_a_scout_outlives_its_folder_and_a_new_folder_in_its_place(hooked, clean_up):
    first = hooked.ask()
    hooked.shell(clean_up)
    assert not (hooked.path / RUNTIME).exists()
    second = hooked.ask()
    hooked.commit_all()
    assert hooked.listed() == {first, second}


def test_a_hook_copies_what_was_written_with_no_command_in_any_work_tree(hooked):
    tree = linked(hooked)
    tree.add_scout()
    hooked.commit_all()
    hooked.git("worktree", "remove", tree.path)
    assert hooked.listed() == {ID}


def test_the_copy_follows_an_edit(hooked):
    hooked.add_scout()
    hooked.commit_all()
    hooked.add_scout(confidence="low")
    hooked.commit_all()
    hooked.git("clean", "-fdx")
    assert hooked.scout("show", ID, "--json").json["report"]["confidence"] == "low"


def test_an_edit_that_keeps_the_size_and_the_time_is_still_caught(hooked):
    path = hooked.add_scout()
    hooked.commit_all()
    before = path.stat()
    path.write_text(path.read_text().replace('"success"', '"succezz"'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "schema_invalid" in hooked.commit_all(expect=1).output


def test_a_deleted_file_stays_deleted_once_a_commit_has_seen_that(hooked):
    scout_id = hooked.ask()
    (hooked.path / RUNTIME / f"{scout_id}.json").unlink()
    before = copies_in_git(hooked, scout_id)
    assert (hooked.listed(), copies_in_git(hooked, scout_id)) == (set(), before)
    hooked.commit_all()
    hooked.git("clean", "-fdx")
    assert (hooked.listed(), copies_in_git(hooked, scout_id)) == (set(), [])


@pytest.mark.parametrize("folder_is_gone", [False, True])
def test_discard_erases_the_safe_copy(hooked, folder_is_gone):
    scout_id = hooked.ask()
    if folder_is_gone:
        hooked.git("clean", "-fdx")
    hooked.scout("discard", scout_id)
    assert (hooked.listed(), copies_in_git(hooked, scout_id)) == (set(), [])


def test_pruning_erases_the_safe_copy(hooked):
    os.utime(hooked.add_scout(feature_slug=None, completed_at="2020-01-01T00:00:00Z"), (0, 0))
    hooked.commit_all()
    assert hooked.scout("doctor", "--fix", "--json").json["pruned"] == [ID]
    assert copies_in_git(hooked, ID) == []


def test_a_folder_that_was_copied_into_a_work_tree_is_a_folder_of_its_own(hooked):
    hooked.ask()
    tree = linked(hooked)
    shutil.copytree(hooked.path / RUNTIME, tree.path / RUNTIME)
    later = hooked.ask()
    tree.commit_all()
    hooked.git("clean", "-fdx")
    assert later in tree.listed()


def test_a_safe_copy_can_be_attached(hooked):
    scout_id = hooked.ask()
    hooked.git("clean", "-fdx")
    hooked.scout("attach", scout_id, "checkout")
    assert hooked.scout("close", "checkout", "--json").json["archived"] == [scout_id]


def test_another_repository_at_a_deleted_work_trees_path_is_not_ours(hooked):
    tree = linked(hooked)
    shutil.rmtree(tree.path)
    Repo.create(tree.path).add_scout()
    assert hooked.scout("close", "checkout", "--json").json["archived"] == []


def test_where_git_takes_no_write_the_next_hook_catches_up(hooked):
    blocker = hooked.write(".git/scout-copies", "not a folder")
    scout_id = hooked.ask()
    blocker.unlink()
    hooked.commit_all()
    hooked.git("clean", "-fdx")
    assert hooked.listed() == {scout_id}


def test_a_close_that_archives_nothing_says_so_and_names_near_misses(repo):
    repo.add_scout(feature_slug="chekout")
    repo.add_scout(id="other", feature_slug="search")
    ran = repo.scout("close", "checkout")
    assert "no scouts to archive" in ran.stdout
    assert "other" not in ran.stdout
    repo.shell(ran.suggested("attach"))
    assert repo.scout("close", "checkout", "--json").json["archived"] == [ID]


def test_attach_reaches_every_copy_so_that_pruning_takes_none(hooked):
    os.utime(hooked.add_scout(feature_slug=None, completed_at="2020-01-01T00:00:00Z"), (0, 0))
    shutil.copytree(hooked.path / RUNTIME, linked(hooked).path / RUNTIME)
    hooked.scout("attach", ID, "checkout")
    assert hooked.scout("doctor", "--fix", "--json").json["pruned"] == []
    closed = hooked.scout("close", "checkout", "--json")
    assert (closed.json["archived"], closed.codes) == ([ID], [])


def test_the_copies_follow_a_project_that_is_renamed(hooked):
    hooked.write(f"api/{REGISTRY}", OPEN_REGISTRY)
    hooked.write("api/.gitignore", ".aioson/runtime/\n")
    hooked.commit_all()
    tree = linked(hooked)
    hooked.write(f"api/{RUNTIME}/{ID}.json", report())
    tree.write(f"api/{RUNTIME}/other.json", report(id="other"))
    hooked.commit_all()
    hooked.git("worktree", "remove", tree.path)
    hooked.git("mv", "api", "server")
    hooked.commit_all()
    assert hooked.listed() == {ID, "other"}
    hooked.scout("discard", ID)
    assert copies_in_git(hooked, ID) == []


def test_discard_leaves_none_of_its_words_on_this_machine(hooked):
    hooked.add_scout(recommendation="Rotate xylophone42 before anyone else can read it.")
    hooked.commit_all()
    assert hooked.scout("search", "xylophone42", "--json").json["scouts"]
    hooked.scout("discard", ID)
    hooked.run("grep", "-r", "xylophone42", ".", expect=1)


def test_a_submodules_work_trees_know_each_other(repo, tmp_path):
    outer = Repo.create(tmp_path / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", repo.path, "inner")
    inner = Repo(outer.path / "inner")
    inner.add_scout()
    inner.git("worktree", "add", tmp_path / "linked")
    Repo(tmp_path / "linked").scout("discard", ID)
    assert inner.listed() == set()


def test_with_no_remote_a_reset_past_a_close_loses_no_report(hooked):
    for number in range(101):
        hooked.add_scout(id=f"whole-{number}")
    before = hooked.git("rev-parse", "HEAD").strip()
    hooked.commit_all("feature:close checkout")
    hooked.commit_all("A later commit")
    hooked.git("reset", "--hard", before)
    assert len(hooked.listed()) == 101


@pytest.fixture
def many_closed(hooked):
    """A repository with no remote, in which the last commits closed a feature of many reports."""
    for number in range(101):
        hooked.add_scout(id=f"whole-{number}")
    hooked.add_scout(id="withheld", findings=[finding(evidence="pin = 4711  # not in git")])
    hooked.add_scout(id="waiting", feature_slug="search")
    hooked.git("tag", "before")
    hooked.commit_all("feature:close checkout")
    hooked.commit_all("A later commit")
    return hooked


def in_runtime_folder(repo):
    return {path.stem for path in (repo.path / RUNTIME).glob("[!.]*.json")}


def test_of_many_reports_a_commit_reads_only_those_that_history_lacks(many_closed):
    assert in_runtime_folder(many_closed) == {"withheld", "waiting"}
    assert many_closed.scout("validate", "--staged", "--json").json["checked"] == 2
    assert len(many_closed.listed()) == 103


@pytest.mark.parametrize("mode", ["--hard", "--mixed"])
def test_cleared_reports_are_archived_again_after_a_reset(many_closed, mode):
    archived = many_closed.archived()
    many_closed.git("reset", mode, "before")
    assert len(many_closed.listed()) == 103
    many_closed.mark_done()
    many_closed.git("commit", "-m", "Close again", REGISTRY)
    assert many_closed.archived() == archived


def test_discard_erases_a_cleared_report(many_closed):
    assert many_closed.scout("discard", "whole-42", "--json").codes == ["scout_shared"]
    many_closed.git("reset", "--hard", "before")
    assert "whole-42" not in many_closed.listed()
    assert copies_in_git(many_closed, "whole-42") == []


def test_an_aborted_close_of_many_clears_nothing(hooked):
    for number in range(101):
        hooked.add_scout(id=f"whole-{number}")
    hooked.mark_done()
    for _ in range(2):
        hooked.run("git", "commit", "-a", env={"GIT_EDITOR": "false"}, expect=1)
    assert len(in_runtime_folder(hooked)) == 101


def test_a_scout_outlives_the_folder_of_scouts_alone(hooked):
    first = hooked.ask()
    shutil.rmtree(hooked.path / RUNTIME)
    hooked.add_scout()
    hooked.commit_all()
    assert hooked.listed() == {first, ID}


def test_a_new_report_with_a_lost_ones_id_does_not_replace_it(hooked):
    hooked.add_scout(recommendation="The first report, which git takes with its folder.")
    hooked.commit_all()
    hooked.git("clean", "-fdx")
    hooked.add_scout(recommendation="The second report, which has the same id by chance.")
    hooked.commit_all()
    kept = [path.read_text() for path in copies_in_git(hooked, ID)]
    assert sorted("The first report" in text for text in kept) == [False, True]
    hooked.scout("discard", ID)
    assert copies_in_git(hooked, ID) == []


def test_a_hook_that_runs_while_git_takes_the_folder_erases_nothing(hooked):
    scout_id = hooked.ask()
    for path in (hooked.path / RUNTIME).glob(".*"):
        path.unlink()
    hooked.commit_all()
    (hooked.path / RUNTIME / f"{scout_id}.json").unlink()
    hooked.commit_all()
    assert hooked.listed() == {scout_id}


def test_another_work_trees_report_stops_no_commit_when_a_file_is_in_its_way(hooked):
    linked(hooked).add_scout()
    in_the_way = hooked.write(ARCHIVED, report(confidence="low"))
    before = in_the_way.read_bytes()
    hooked.mark_done()
    assert "id_conflict" in hooked.run("git", "commit", "-am", "Close").output
    assert (hooked.archived(), in_the_way.read_bytes()) == (set(), before)


def test_a_close_of_cleared_reports_can_be_backed_out(many_closed):
    many_closed.git("reset", "--hard", "before")
    many_closed.scout("close", "checkout")
    many_closed.git("restore", "-SW", REGISTRY)
    many_closed.commit_all()
    assert (many_closed.archived(), len(many_closed.listed())) == (set(), 103)


def test_a_whole_copy_over_a_withheld_one_clears_nothing(hooked):
    for number in range(101):
        hooked.add_scout(id=f"whole-{number}")
    whole = hooked.add_scout(findings=[finding(evidence="pin = 4711  # not in git")])
    hooked.commit_all("feature:close checkout")
    hooked.write(ARCHIVED, whole.read_bytes())
    hooked.git("commit", "--allow-empty", "-m", "A later commit")
    assert in_runtime_folder(hooked) == {ID}


def test_a_report_that_is_moved_to_another_project_takes_no_other_along(hooked):
    for project in ("api", "web"):
        hooked.write(f"{project}/{REGISTRY}", OPEN_REGISTRY)
        hooked.write(f"{project}/.gitignore", ".aioson/runtime/\n")
    hooked.commit_all()
    tree = linked(hooked)
    moved = hooked.write(f"web/{RUNTIME}/{ID}.json", report())
    tree.write(f"web/{RUNTIME}/other.json", report(id="other"))
    hooked.commit_all()
    hooked.git("worktree", "remove", tree.path)
    hooked.write(f"api/{RUNTIME}/{ID}.json", moved.read_bytes())
    moved.unlink()
    hooked.commit_all()
    assert Repo(hooked.path / "api").listed() == {ID}
    assert Repo(hooked.path / "web").listed() == {"other"}
