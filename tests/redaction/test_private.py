"""An answer is private if it names or repeats a file that git does not share."""

import os
from pathlib import Path

import pytest

from scout_lifecycle.project import open_project
from scout_lifecycle.redaction.private import privacy_of
from tests.support import PAY, Repo

PUBLIC = ([], [])


def privacy(repo, text, files_read=()):
    return privacy_of(open_project(repo.path), f"See shop/pay.py:42. {text}", files_read)[:2]


def encrypt(repo, name):
    repo.git("config", "filter.crypt.clean", "base64")
    repo.git("config", "filter.crypt.smudge", "base64 -d")
    repo.write(".gitattributes", f"{name} filter=crypt\n")


@pytest.mark.parametrize(
    ("mention", "file"),
    [
        ("`.env:1` sets it.", ".env"),
        ("It is in .env.", ".env"),
        ("**.env**", ".env"),
        ("[settings](./.env#L1)", ".env"),
        ("shop/link.py:1 has it.", ".env"),
        ("file://ROOT/.env has it.", ".env"),
        ("local.yml:1 has it.", "config/local.yml"),
        ("config\\local.yml has it.", "config/local.yml"),
        ("prod.ini has it.", "vault/eu/prod.ini"),
        ("`vault/my notes.txt` has it.", "vault/my notes.txt"),
        ("credentials:1 has it.", "vault/credentials"),
        (".git/config:1 starts it.", ".git/config"),
        ("~/.netrc has it.", "~/.netrc"),
        ("../home/.netrc, line 1, has it.", "~/.netrc"),
    ],
)
def test_every_way_to_name_a_private_file(repo, mention, file):
    repo.write(".gitignore", ".env\nlocal.yml\nvault/\n")
    in_vault = ("vault/eu/prod.ini", "vault/my notes.txt", "vault/credentials")
    for name in (".env", "config/local.yml", "../home/.netrc", *in_vault):
        repo.write(name, "A=1\n")
    (repo.path / "shop/link.py").symlink_to("../.env")
    assert privacy(repo, mention.replace("ROOT", str(repo.path))) == ([file], [])


@pytest.mark.parametrize("how", ["--skip-worktree", "--assume-unchanged", "encrypted"])
@pytest.mark.parametrize("text", ["It starts at conf.py:1.", "It connects with marigold."])
def test_a_tracked_file_whose_text_git_lacks(repo, how, text):
    repo.write("shop/conf.py", 'db_pass = "changeme"\n')
    if how == "encrypted":
        encrypt(repo, "conf.py")
    repo.commit_all()
    if how != "encrypted":
        repo.git("update-index", how, "shop/conf.py")
    repo.write("shop/conf.py", 'db_pass = "marigold"\n')
    assert privacy(repo, text) == (["shop/conf.py"], [])


def test_an_untracked_file_is_listed_apart(repo):
    repo.write("shop/refund.py", "def refund(): ...\n")
    assert privacy(repo, "refund.py undoes it.") == ([], ["shop/refund.py"])


@pytest.mark.parametrize(
    "words",
    [
        "Its relay = mx7.acme-internal.example",
        "It sends through mx7.acme-internal.example",
        "Your dotenv file has `SMTP_LOGIN=tigerlily`",
        "It logs in as tigerlily.",
    ],
)
def test_an_ignored_file_that_is_repeated_and_not_named(repo, words):
    repo.write(".gitignore", ".env\nlocal/\ndata/\n")
    repo.write("local/mail/smtp.conf", "relay = mx7.acme-internal.example\n")
    repo.write(".env", "export SMTP_LOGIN=tigerlily\r\n")
    for number in range(250):
        repo.write(f"data/{number}.csv", "1,2\n")
    assert privacy(repo, words)[0] == ["local/mail/smtp.conf" if "mx7" in words else ".env"]


def test_a_file_that_the_agent_read_counts_only_if_it_is_repeated(repo):
    read = [str(repo.write("../home/client/rates.py", 'plan = rate("platinum-partner")\n'))]
    assert privacy(repo, "Nothing else is used.", read) == PUBLIC
    assert privacy(repo, "They are on platinum-partner.", read) == (["~/client/rates.py"], [])


def test_what_an_ignored_file_has_by_chance(repo):
    repo.write(".gitignore", ".env\nnode_modules/\npy/\ntmp/\n")
    answer = "It has `key = new_key(order)` in development, so a retry = 2 payments."
    repo.write(".env", "MODE=development\n")
    repo.write("tmp/old.py", PAY)
    repo.write("tmp/answer.md", f"See shop/pay.py:42. {answer}")
    for name in ("node_modules/a/a.js", "py/pyvenv.cfg", "py/lib/a.py", "tmp/dist/a.js"):
        repo.write(name, "retry = 2\n")
    assert privacy(repo, answer) == PUBLIC


def test_dependencies_build_output_and_paths_that_do_not_exist(repo):
    repo.write(".gitignore", "*.log\n*.env\nbuild/\nnode_modules/\n")
    repo.write(".gitattributes", "big.csv filter=lfs\n")
    repo.write("big.csv", "1,2\n")
    repo.commit_all()
    present = ["build/pay.py", "node_modules/a/index.js", "../home/go/pkg/mod/a/a.go"]
    for name in present:
        repo.write(name, PAY)
    absent = "`console.log`, `process.env`, .env, ~/.aws/credentials, ../lib/db.py, /api/v1/a.json"
    text = f"pay.py and big.csv use {', '.join(present)}, /bin/sh, {os.__file__} and {absent}."
    assert privacy(repo, text) == PUBLIC


@pytest.mark.parametrize("folder", ["../other", ".claude/worktrees/other"])
def test_another_work_tree_is_judged_by_its_own_files(repo, folder):
    repo.write(".git/info/exclude", ".claude/\n")
    repo.git("worktree", "add", "--detach", folder)
    other = Path(os.path.realpath(repo.path / folder))
    assert privacy(repo, f"{other}/shop/pay.py:42 too.") == PUBLIC
    repo.write(f"{folder}/.env", "A=1\n")
    assert privacy(repo, f"{other}/.env too.") == ([".env"], [])


def test_a_submodule_is_judged_by_its_own_files(repo, tmp_path):
    Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "lib")
    repo.write("lib/.env", "A=1\n")
    assert privacy(repo, "lib/shop/pay.py:42 too.") == PUBLIC
    assert privacy(repo, "lib/.env too.") == (["lib/.env"], [])


def test_only_an_ignored_folder_of_a_submodule_is_build_output(repo, tmp_path):
    Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "lib")
    repo.write("lib/out/keys.txt", "A=1\n")
    assert privacy(repo, "lib/out/keys.txt too.") == (["lib/out/keys.txt"], [])
    repo.write("lib/.gitignore", "out/\n")
    assert privacy(repo, "lib/out/keys.txt too.") == PUBLIC


def test_a_filter_that_only_a_submodule_knows(repo, tmp_path):
    Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "lib")
    repo.write(".git/modules/lib/info/attributes", "pay.py filter=crypt\n")
    assert privacy(repo, "lib/shop/pay.py too.") == (["lib/shop/pay.py"], [])
