"""A quote is archived only if a blob of its file holds it."""

import json
import subprocess

import pytest

from scout_lifecycle.redaction.withhold import Redactor
from scout_lifecycle.vcs.git import Git
from tests.redaction.support import copy_of, redactor
from tests.support import ARCHIVED, DOSSIER, ID, PAY, RUNTIME, Repo, finding, report

LINE = "smtp_login: swordfish"
HELD = "key = new_key(order)"
GONE = "[withheld]"


def archived(repo, file="app.yml", evidence=LINE, root="."):
    """What becomes of a quote, and whether its scout should wait for a commit."""
    copy = copy_of(repo, root=root, findings=[finding(file=file, evidence=evidence)])
    return copy.report["findings"][0]["evidence"], copy.awaits_commit


def commit(repo, name="app.yml", text=LINE):
    repo.write(name, f"{text}\n")
    repo.commit_all()


def test_a_quote_from_an_ignored_file_never_reaches_history(hooked):
    quote = "DB_PASSWORD=swordfish"
    hooked.add_scout(
        findings=[finding(file=".env", evidence=quote, explanation=f"It says {quote}"), finding()],
        recommendation="Rotate swordfish today, and move it to the vault.",
    )
    whole = hooked.read(f"{RUNTIME}/{ID}.json")
    hooked.mark_done()
    ran = hooked.commit_all()
    assert "findings[0].evidence" in ran.output
    assert "swordfish" not in hooked.git("log", "-p") + ran.output
    assert json.loads(hooked.read(ARCHIVED))["findings"][1] == finding()
    assert hooked.read(f"{RUNTIME}/{ID}.json") == whole
    assert "id_conflict" not in hooked.commit_all().output
    hooked.scout("ci")


@pytest.mark.parametrize(
    "file",
    [".env", "shop/../.env", ".env:3", "ROOT/.env", "link", "../x", "~/.netrc", ".git/x", "a\nb"],
)
def test_a_private_file(repo, file):
    (repo.path / "link").symlink_to(".env")
    for name in (".env", "../x", ".git/x"):
        repo.write(name, LINE)
    repo.commit_all()
    assert archived(repo, file.replace("ROOT", str(repo.path))) == (GONE, False)


@pytest.mark.parametrize("file", ["gone.py", ":odd", ".", "shop", "sub/a.py", "*", ".gitignore"])
def test_a_quote_that_is_not_in_the_file_it_names(repo, file):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},sub")
    assert archived(repo, file, HELD) == (GONE, False)


@pytest.mark.parametrize(
    "file",
    [
        "./shop/pay.py",
        "`shop/pay.py:42`",
        "shop\\pay.py",
        "link",
        "ROOT/shop/pay.py",
        "/a/removed/worktree/shop/pay.py",
        "C:\\work\\shop\\pay.py",
        ".claude/worktrees/removed/shop/pay.py",
    ],
)
def test_every_way_to_name_a_tracked_file(repo, file):
    (repo.path / "link").symlink_to("shop/pay.py")
    repo.write(".gitignore", "pay.py\n")  # It is tracked all the same.
    assert archived(repo, file.replace("ROOT", str(repo.path)), HELD) == (HELD, False)


@pytest.mark.parametrize("file", ["pay.py", "shop/pay.py", "../shop/pay.py"])
def test_a_nested_project_may_cite_from_its_root_or_from_the_top(repo, file):
    assert archived(repo, file, HELD, root="shop") == (HELD, False)


@pytest.mark.parametrize("name", ["app.yml", "größe [1]*.yml", '"quoted".yml'])
def test_a_line_that_only_history_has(repo, name):
    commit(repo, name)
    commit(repo, name, "changed")
    assert archived(repo, name) == (LINE, False)


def test_settings_for_git_log_change_nothing(repo):
    commit(repo)
    commit(repo, text="changed")
    settings = "log.follow=true log.showRoot=false color.ui=always diff.renames=copies"
    for setting in [*settings.split(), "log.showSignature=true", "log.diffMerges=cc"]:
        repo.git("config", *setting.split("="))
    assert archived(repo) == (LINE, False)


def test_a_line_that_a_merge_threw_away(repo):
    repo.git("switch", "-c", "side")
    commit(repo)
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--strategy=ours", "-m", "Merge", "side")
    assert archived(repo) == (LINE, False)


def test_another_branch_counts_only_once_it_is_on_a_remote(repo):
    repo.git("switch", "-c", "side")
    commit(repo)
    repo.git("switch", "main")
    assert archived(repo) == (GONE, False)
    repo.git("update-ref", "refs/remotes/origin/side", "side")
    assert archived(repo) == (LINE, False)


def test_an_unpushed_commit_does_not_count(repo):
    repo.git("remote", "add", "origin", "../nowhere.git")
    commit(repo)
    commit(repo, text="changed")
    assert archived(repo) == (GONE, False)
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    assert archived(repo) == (LINE, False)


def test_with_no_remote_only_the_default_branch_counts(repo):
    repo.git("switch", "-c", "work")
    commit(repo)
    commit(repo, text="changed")
    assert archived(repo) == (GONE, False)
    repo.git("branch", "--force", "main")
    assert archived(repo) == (LINE, False)


def test_a_stash_does_not_count(repo):
    commit(repo, text="smtp_login: CHANGEME")
    repo.write("app.yml", LINE)
    repo.git("stash")
    assert archived(repo) == (GONE, False)


@pytest.mark.parametrize("is_tracked", [True, False])
def test_an_uncommitted_edit_is_waited_for(repo, is_tracked):
    commit(repo, "app.yml" if is_tracked else "other.yml", "smtp_login: CHANGEME")
    repo.write("app.yml", LINE)
    assert archived(repo) == (GONE, True)
    repo.git("add", "app.yml")
    assert archived(repo) == (LINE, False)


def test_an_edit_that_a_hook_runner_has_hidden_is_waited_for(repo, monkeypatch):
    commit(repo, text="smtp_login: CHANGEME")
    repo.write("app.yml", f"{LINE}\n")
    repo.write(".git/info/lefthook-unstaged.patch", repo.git("diff", "--unified=0"))
    repo.git("restore", "app.yml")
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / ".git/index"))
    assert archived(repo) == (GONE, True)
    repo.write(".git/info/lefthook-unstaged.patch", "")
    assert archived(repo) == (GONE, False)


def test_an_edit_under_skip_worktree_will_never_be_committed(repo):
    commit(repo, text="smtp_login: CHANGEME")
    repo.git("update-index", "--skip-worktree", "app.yml")
    repo.write("app.yml", LINE)
    assert archived(repo) == (GONE, False)


def test_a_file_behind_an_encrypting_filter(repo):
    repo.git("config", "filter.crypt.clean", "base64")
    repo.git("config", "filter.crypt.smudge", "base64 -d")
    repo.write(".gitattributes", "app.yml filter=crypt\n")
    commit(repo)
    assert archived(repo) == (GONE, False)


def test_the_index_is_the_one_of_the_commit(repo):
    other = {"GIT_INDEX_FILE": str(repo.path / ".git/other-index")}
    repo.write("app.yml", LINE)
    repo.git("add", "app.yml", env=other)
    whole = report(findings=[finding(file="app.yml", evidence=LINE)])
    git = Git(repo.path).with_index(other["GIT_INDEX_FILE"])
    assert Redactor(git, repo.path, list).reports([whole])[0].report == whole
    assert archived(repo) == (GONE, True)


def test_a_repository_with_no_commit(tmp_path):
    repo = Repo.empty(tmp_path / "new")
    repo.write("app.yml", LINE)
    repo.git("add", "app.yml")
    assert [archived(repo), archived(repo, evidence="invented")] == [(LINE, False), (GONE, False)]


def test_an_edit_that_was_committed_with_a_rename(repo):
    repo.git("mv", "shop/pay.py", "shop/charge.py")
    repo.write("shop/charge.py", f"{PAY}retry(key)\n")
    repo.git("add", "-A")
    assert archived(repo, "shop/pay.py", "retry(key)") == ("retry(key)", False)
    repo.commit_all()
    repo.git("mv", "shop/charge.py", "shop/bill.py")
    commit(repo, "shop/bill.py", f"{PAY}refund(key)")
    for quote in (HELD, "retry(key)", "refund(key)"):
        assert archived(repo, "shop/pay.py", quote) == (quote, False)


def test_a_name_that_was_given_up_beside_a_second_rename_and_is_in_use_again(repo):
    commit(repo)
    repo.git("mv", "shop/pay.py", "shop/charge.py")
    repo.commit_all()
    repo.git("mv", "shop/charge.py", "shop/bill.py")
    repo.git("mv", "app.yml", "old.yml")
    repo.commit_all()
    commit(repo, text="changed")
    findings = [finding(file="app.yml", evidence=LINE), finding(file="shop/pay.py", evidence=HELD)]
    assert copy_of(repo, findings=findings).report["findings"] == findings


def test_a_partial_clone_fetches_nothing(repo, tmp_path):
    commit(repo)
    commit(repo, text="changed")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", repo.path.as_uri(), tmp_path / "partial")
    clone = Repo(tmp_path / "partial")
    before = clone.git("count-objects", "-v")
    assert archived(clone) == (GONE, False)
    assert archived(clone, "shop/pay.py", f"42: {HELD}") == (f"42: {HELD}", False)
    assert clone.git("count-objects", "-v") == before


@pytest.mark.parametrize("name", [ARCHIVED, DOSSIER, "docs/surveys/checkout/scouts/a.json"])
def test_our_own_files_hold_nothing(repo, name):
    repo.write(name, report(question=f"Is {LINE} in use?"))
    repo.commit_all()
    assert archived(repo, name) == (GONE, False)


def test_a_folder_of_other_scouts_is_not_ours(repo):
    commit(repo, "data/scouts/troop.json")
    assert archived(repo, "data/scouts/troop.json") == (LINE, False)


@pytest.mark.parametrize(
    "quote",
    [
        "key=new_key( order )",
        f"`{HELD}`",
        f"```python\n{HELD}\n```",
        f"42: {HELD}\n43: send(key)",
        f"shop/pay.py:42: {HELD}",
        f"line 42: {HELD}",
        f"{HELD}\\nsend(key)",
        f"{HELD}; send(key)",
        "step_40 = 40 ... send(key)",
        "key = new_key(or…",
    ],
)
def test_a_quote_as_models_write_it(repo, quote):
    assert archived(repo, "shop/pay.py", quote) == (quote, False)


@pytest.mark.parametrize(
    ("name", "text", "quote"),
    [
        ("a.html", "<p>fish &amp; chips</p>", "<p>fish & chips</p>"),
        ("a.py", "if low < high:", "if low &lt; high:"),
        ("a.py", 'say("it is so")', "say(“it is so”)"),
        ("a.ipynb", '["import os\\n", "print(os.name)"]', "import os\nprint(os.name)"),
        ("a.bin", "\0 a line in a binary file", "a line in a binary file"),
    ],
)
def test_a_quote_that_the_file_spells_in_another_way(repo, name, text, quote):
    commit(repo, name, text)
    assert archived(repo, name, quote) == (quote, False)


@pytest.mark.parametrize(
    "comment", ["# it is swordfish", "// swordfish", "# send # swordfish", "# send key"]
)
def test_a_comment_that_the_quote_adds(repo, comment):
    copy = copy_of(
        repo,
        findings=[finding(evidence=f"{HELD}  {comment}")],
        question="Does new_key run for each order?",
    )
    assert copy.report["findings"][0]["evidence"] == f"{HELD}  {GONE}"
    assert copy.withheld == ["findings[0].evidence"]


@pytest.mark.parametrize(
    "quote",
    [
        f"swordfish:42: {HELD}",
        f"```swordfish7\n{HELD}\n```",
        f"48151623: {HELD}",
        f"{HELD} {GONE} swordfish",
        f"{HELD} ... swordfish",
        "key != new_key(order)",
    ],
)
def test_no_tolerant_reading_lets_other_words_through(repo, quote):
    assert archived(repo, "shop/pay.py", quote) == (GONE, False)


def test_the_number_of_git_processes_does_not_grow(repo, monkeypatch):
    started = []
    start = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(a) or start(*a, **k))

    def processes(count):
        started.clear()
        reports = [
            report(
                id=f"s{n}",
                question=f"Who knows Walnut{n}?",
                findings=[finding(), finding(file=f"{n}/.env", evidence=f"LOGIN=Walnut{n}")],
            )
            for n in range(count)
        ]
        copies = redactor(repo, reports).reports(reports)
        assert {copy.report["question"] for copy in copies} == {f"Who knows {GONE}?"}
        return len(started)

    assert processes(300) <= processes(2) <= 10


def test_a_line_number_with_a_decimal_point(repo):
    """JSON Schema takes 1.0 for an integer, so a stored report may have one."""
    commit(repo)
    quote = "smtp_login:   swordfish"
    copy = copy_of(repo, findings=[finding(file="app.yml", line=1.0, evidence=quote)])
    assert copy.report["findings"][0]["evidence"] == quote
