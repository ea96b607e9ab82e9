"""Every runner crossed with every way to commit. No edit is lost or swept in, and no close is."""

import pytest

from tests.runners import RUNNERS
from tests.support import ARCHIVED, BULLET, DOSSIER, ID, OPEN_REGISTRY, REGISTRY, Repo, own_home

TEXT = "## Why\n\nDouble charges.\n\n" + "".join(f"Point {n}.\n" for n in range(12))
EDIT = "An edit that must stay unstaged.\n"
FOLDER = "meu projeto é ótimo"  # Every cell has spaces and accents.
HIDES_EDITS = ("pre-commit", "prek")


class Scene:
    """A closed row not yet staged, a runtime scout, and an unrelated unstaged edit."""

    def __init__(self, repo, runner):
        self.repo, self.runner = repo, runner
        self.bystander = "notes.txt"

    def begin(self):
        self.repo.add_scout()
        self.repo.mark_done()
        self.repo.write(self.bystander, EDIT)

    def stage(self):
        self.begin()
        self.repo.git("add", REGISTRY)

    def commit(self, *flags, **options):
        return self.repo.run("git", "commit", "-m", "Work", *flags, **options)

    def commit_other_work(self, message="Other work"):
        self.repo.write("other.txt", message)
        self.repo.git("add", "other.txt")
        return self.repo.run("git", "commit", "-m", message)

    def commit_or_follow_advice(self):
        """Where the runner hides an edit next to our bullet, the commit stops and says how."""
        before = self.repo.snapshot()
        ran = self.commit(expect=None)
        if ran.returncode:
            assert self.runner in (*HIDES_EDITS, "lefthook")
            assert "stage or stash the dossier" in ran.output
            assert self.repo.snapshot() == before
            self.repo.shell(ran.suggested("archive"))
            self.commit()

    def close_on_branch(self):
        """A close that no hook saw, on `topic`, while `main` moves on."""
        repo = self.repo
        repo.git("switch", "-c", "topic")
        repo.mark_done()
        repo.git("commit", "-am", "Close", "--no-verify")
        repo.git("switch", "main")
        self.commit_other_work("Meanwhile")
        repo.add_scout()

    def assert_open(self):
        assert ARCHIVED not in self.repo.tracked()

    def assert_whole(self, *also_changed):
        repo = self.repo
        assert "| checkout | done |" in repo.git("show", f"HEAD:{REGISTRY}")
        assert ID in repo.git("show", f"HEAD:{ARCHIVED}")
        assert repo.git("show", f"HEAD:{DOSSIER}").count(BULLET) == 1
        assert EDIT not in repo.git("log", "-p")
        assert repo.read(self.bystander) == EDIT
        assert sorted(repo.status()) == sorted([f" M {self.bystander}", *also_changed])


def plain(scene):
    scene.stage()
    before = scene.repo.git("rev-parse", "HEAD")
    assert ID in scene.commit().output
    assert scene.repo.git("rev-parse", "HEAD~") == before
    scene.assert_whole()


def all_tracked(scene):
    scene.repo.add_scout()
    scene.repo.mark_done()
    scene.commit("-a")
    scene.repo.write(scene.bystander, EDIT)
    scene.assert_whole()


def one_path(scene):
    scene.begin()
    scene.repo.write("staged.txt", "staged for a later commit\n")
    scene.repo.git("add", "staged.txt")
    scene.commit(REGISTRY)
    scene.assert_whole("A  staged.txt")


def one_path_with_staged_dossier(scene):
    scene.begin()
    scene.repo.write(DOSSIER, "A staged line.\n" + TEXT)
    scene.repo.git("add", DOSSIER)
    scene.commit(REGISTRY)
    scene.assert_whole(f"M  {DOSSIER}")
    assert scene.repo.git("diff", "--cached", "--numstat") == f"1\t0\t{DOSSIER}\n"


def amend(scene):
    scene.commit_other_work()
    scene.stage()
    scene.commit("--amend")
    scene.assert_whole()


def partly_staged_dossier(scene):
    scene.stage()
    scene.repo.write(DOSSIER, "A staged line.\n" + TEXT)
    scene.repo.git("add", DOSSIER)
    scene.repo.write(DOSSIER, EDIT + "A staged line.\n" + TEXT)
    scene.commit()
    scene.assert_whole(f" M {DOSSIER}")
    assert scene.repo.git("show", f"HEAD:{DOSSIER}").startswith("A staged line.")
    assert scene.repo.read(DOSSIER) == EDIT + scene.repo.git("show", f"HEAD:{DOSSIER}")


def edit_next_to_the_bullets(scene):
    scene.stage()
    scene.repo.write(DOSSIER, TEXT + EDIT)
    scene.commit_or_follow_advice()
    scene.assert_whole(f" M {DOSSIER}")
    assert scene.repo.read(DOSSIER) == f"{TEXT}{EDIT}\n## Sub-task scouts\n\n{BULLET}\n"


def partly_staged_with_an_edit_below_the_bullets(scene):
    section = "## Sub-task scouts\n\n- scout-0: Earlier.\n"
    scene.stage()
    scene.repo.write(DOSSIER, f"{section}\n{TEXT}")
    scene.repo.git("add", DOSSIER)
    edited = TEXT.replace("Point 9.\n", f"Point 9.\n{EDIT}")
    scene.repo.write(DOSSIER, f"{section}\n{edited}")
    scene.commit_or_follow_advice()
    scene.assert_whole(f" M {DOSSIER}")
    assert scene.repo.read(DOSSIER) == f"{section}{BULLET}\n\n{edited}"


def partly_staged_with_an_edit_next_to_the_bullets(scene):
    scene.stage()
    scene.repo.write(DOSSIER, "A staged line.\n" + TEXT)
    scene.repo.git("add", DOSSIER)
    scene.repo.write(DOSSIER, "A staged line.\n" + TEXT.replace("Point 11.\n", EDIT))
    scene.commit_or_follow_advice()
    scene.assert_whole(f" M {DOSSIER}")
    assert f"Point 10.\n{EDIT}\n## Sub-task scouts\n\n{BULLET}\n" in scene.repo.read(DOSSIER)


def intent_to_add(scene):
    scene.stage()
    scene.repo.write("new.txt", EDIT)
    scene.repo.git("add", "--intent-to-add", "new.txt")
    scene.commit()
    scene.assert_whole(" A new.txt")
    assert scene.repo.read("new.txt") == EDIT


def first_commit(scene):
    scene.repo.git("update-ref", "-d", "HEAD")
    scene.stage()
    if scene.runner == "lefthook":  # it cannot hide a partly staged file before the first commit
        scene.repo.write(scene.bystander, "notes\n")
    scene.commit()
    if scene.runner == "lefthook":
        scene.repo.write(scene.bystander, EDIT)
    scene.assert_whole()
    assert scene.repo.git("rev-list", "--count", "HEAD") == "1\n"


def from_a_subfolder(scene):
    scene.stage()
    scene.commit(cwd="shop")
    scene.assert_whole()


def later_hook_fails(scene):
    hooks = scene.repo.git("rev-parse", "--git-path", "hooks").strip()
    failing = scene.repo.write(f"{hooks}/commit-msg", "#!/bin/sh\nexit 1\n")
    failing.chmod(0o755)
    scene.stage()
    scene.commit(expect=1)
    scene.assert_open()
    failing.unlink()
    scene.commit()
    scene.assert_whole()


def aborted_editor(scene):
    scene.stage()
    scene.repo.run("git", "commit", env={"GIT_EDITOR": "false"}, expect=1)
    scene.assert_open()
    scene.commit()
    scene.assert_whole()


def aborted_editor_with_a_temporary_index(scene):
    scene.begin()
    scene.repo.run("git", "commit", REGISTRY, env={"GIT_EDITOR": "false"}, expect=1)
    scene.assert_open()
    scene.repo.git("add", REGISTRY)
    scene.commit_or_follow_advice()
    scene.assert_whole()


def no_verify_then_normal(scene):
    scene.stage()
    scene.commit("--no-verify")
    scene.assert_open()
    scene.commit_other_work()
    scene.assert_whole()


def _replayed(scene, *command):
    scene.close_on_branch()
    scene.repo.git(*command)
    scene.assert_open()
    assert scene.repo.status() == []
    scene.repo.write(scene.bystander, EDIT)
    scene.commit_other_work()
    scene.assert_whole()


def merge(scene):
    _replayed(scene, "merge", "--no-edit", "topic")


def rebase(scene):
    _replayed(scene, "rebase", "main", "topic")


def cherry_pick(scene):
    _replayed(scene, "cherry-pick", "--edit", "topic")


def squash_merge(scene):
    scene.close_on_branch()
    scene.repo.git("merge", "--squash", "topic")
    scene.repo.write(scene.bystander, EDIT)
    scene.commit()
    scene.assert_whole()


def linked_worktree(scene):
    main = scene.repo
    main.add_scout()
    main.git("worktree", "add", main.path.parent / "linked")
    scene.repo = Repo(main.path.parent / "linked", main.env)
    if scene.runner == "husky":  # its own ignored folder is made anew in each work tree
        scene.repo.scout("init")
    scene.repo.mark_done()
    scene.repo.write(scene.bystander, EDIT)
    scene.repo.git("add", REGISTRY)
    scene.commit()
    scene.assert_whole()
    assert main.status() == []


def sparse_checkout(scene):
    kept = (".aioson/context/elsewhere", ".aioson/runtime", ".husky", ".lefthook")
    scene.repo.git("sparse-checkout", "set", "--cone", "--sparse-index", *kept)
    assert not (scene.repo.path / DOSSIER).exists()
    scene.stage()
    scene.commit()
    scene.assert_whole()
    assert TEXT in scene.repo.git("show", f"HEAD:{DOSSIER}")


def index_v4(scene):
    scene.repo.git("update-index", "--index-version", "4", "--split-index")
    plain(scene)


def autocrlf(scene):
    repo = scene.repo
    repo.git("config", "core.autocrlf", "true")
    for name in (DOSSIER, REGISTRY):
        (repo.path / name).unlink()
        repo.git("checkout", "--", name)
    scene.stage()
    repo.write(DOSSIER, EDIT.replace("\n", "\r\n") + repo.read(DOSSIER))
    scene.repo.write(scene.bystander, "notes\n")
    scene.commit()
    assert repo.read(DOSSIER) == f"{EDIT}{TEXT}\n## Sub-task scouts\n\n{BULLET}\n".replace(
        "\n", "\r\n"
    )
    assert repo.git("cat-file", "-s", f"HEAD:{DOSSIER}").strip() == str(
        len(f"{TEXT}\n## Sub-task scouts\n\n{BULLET}\n".encode())
    )
    scene.repo.write(scene.bystander, EDIT)
    scene.assert_whole(f" M {DOSSIER}")


def close_in_the_message(scene):
    scene.repo.add_scout()
    scene.repo.write(scene.bystander, EDIT)
    ran = scene.commit_other_work("Finish\n\nFeature-Close: checkout")
    assert "follow-up commit" in ran.output
    scene.assert_whole()


def close_in_the_message_beside_an_unstaged_row(scene):
    repo = scene.repo
    repo.add_scout()
    repo.write(scene.bystander, EDIT)
    repo.write(REGISTRY, OPEN_REGISTRY.replace("search | in_progress", "search | paused"))
    ran = scene.commit_other_work("feature:close checkout --verdict=PASS")
    if scene.runner in HIDES_EDITS:
        scene.assert_open()
        repo.shell(ran.suggested("close"))
        scene.commit()
    scene.assert_whole(f" M {REGISTRY}")
    assert "search | paused" in repo.read(REGISTRY)
    assert "search | paused" not in repo.git("show", f"HEAD:{REGISTRY}")


WAYS = [
    plain,
    all_tracked,
    one_path,
    one_path_with_staged_dossier,
    amend,
    partly_staged_dossier,
    edit_next_to_the_bullets,
    partly_staged_with_an_edit_below_the_bullets,
    partly_staged_with_an_edit_next_to_the_bullets,
    intent_to_add,
    first_commit,
    from_a_subfolder,
    later_hook_fails,
    aborted_editor,
    aborted_editor_with_a_temporary_index,
    no_verify_then_normal,
    merge,
    squash_merge,
    rebase,
    cherry_pick,
    linked_worktree,
    sparse_checkout,
    index_v4,
    autocrlf,
    close_in_the_message,
    close_in_the_message_beside_an_unstaged_row,
]


@pytest.fixture(scope="module", params=RUNNERS)
def runner(request):
    return request.param


@pytest.fixture(scope="module")
def template(tmp_path_factory, runners, runner):
    folder = tmp_path_factory.mktemp("template")
    with own_home(folder):
        repo = Repo.create(folder / FOLDER)
        repo.write(DOSSIER, TEXT)
        repo.write("notes.txt", "notes\n")
        return runners.install(repo, runner)


@pytest.mark.parametrize("way", WAYS, ids=lambda way: way.__name__)
def test_no_edit_and_no_close_is_lost(tmp_path, template, runner, way):
    way(Scene(template.copy(tmp_path / FOLDER), runner))
