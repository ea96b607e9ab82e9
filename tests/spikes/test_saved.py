import os
import time

import pytest

from scout_lifecycle.project import open_project
from scout_lifecycle.spikes.saved import SAVED
from scout_lifecycle.spikes.spike import prune_spikes, spike_advisories
from tests.spikes.support import results, spike, user_state
from tests.support import PAY, REGISTRY

EDITS = """
pay = Path("shop/pay.py")
pay.write_text(pay.read_text().replace("send(key)", "send_once(key) "))
Path("new").mkdir()
Path("new/file.txt").write_text("new")
print("It works.")
"""

EVERY_KIND = r"""
Path("committed.txt").write_text("committed\n")
Path(".env").write_text("forced\n")
git("add", "-f", ".")
git("commit", "-m", "Mine")
Path("image.bin").write_bytes(bytes(range(256)))
Path("latin.txt").write_bytes(b"caf\xe9\r\n")
Path('odd "name"\té').touch()
Path("run.sh").touch(0o755)
os.symlink("shop", "link")
os.rename("shop/pay.py", "shop/paid.py")
git("init", "-q", "nested")
git("init", "-q", "nested/deeper")
Path("nested/deeper/own.txt").write_text("own")
Path(".aioson/runtime").mkdir()
Path(".aioson/runtime/ignored").touch()
Path(open(".git").read()[8:-1], "index.lock").touch()
"""


def apply(repo, *arguments, **options):
    return repo.scout("spike", "apply", "a", "--json", *arguments, **options)


def test_a_patch_holds_every_kind_of_change_whatever_the_settings(repo, stage):
    for setting in ("diff.noprefix=true", "color.ui=always", "diff.external=false"):
        repo.git("config", *setting.split("="))
    assert "runtime/ignored" not in results(repo, stage.agent(EVERY_KIND))[0]["diff"]
    before = repo.snapshot()
    apply(repo, cwd=".aioson")
    assert dict(repo.snapshot().items() - before.items()) == {
        "committed.txt": b"committed\n",
        ".env": b"forced\n",
        "image.bin": bytes(range(256)),
        "latin.txt": b"caf\xe9\r\n",
        'odd "name"\té': b"",
        "run.sh": b"",
        "shop/paid.py": PAY.encode(),
        "nested/deeper/own.txt": b"own",
    }
    assert not (repo.path / "shop/pay.py").exists()
    assert os.readlink(repo.path / "link") == "shop"
    assert os.access(repo.path / "run.sh", os.X_OK)


def test_taking_a_diff_stores_nothing_in_the_repository(repo, stage):
    before = repo.git("count-objects")
    spike(repo, stage.agent(EDITS))
    assert repo.git("count-objects") == before


def test_apply_keeps_the_users_edits_and_index(repo, stage):
    repo.git("config", "apply.whitespace", "fix")
    spike(repo, stage.agent(EDITS))
    repo.write("shop/pay.py", "# mine\n" + PAY)
    before = user_state(repo)
    assert apply(repo, "--dry-run").json["files"] == ["new/file.txt", "shop/pay.py"]
    assert user_state(repo) == before
    assert apply(repo).json["applied"]
    assert repo.read("shop/pay.py") == "# mine\n" + PAY.replace("send(key)", "send_once(key) ")
    assert user_state(repo)[1:] == before[1:]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("shop/pay.py", PAY.replace("send(key)", "mine(key)")),
        ("new/file.txt", "mine"),
        ("new", "a file where the patch needs a folder"),
        ("new/file.txt/mine", "a folder where the patch needs a file"),
    ],
    ids=range(4),
)
def test_apply_is_whole_or_not_at_all(repo, stage, name, content):
    spike(repo, stage.agent(EDITS + f"os.remove({REGISTRY!r}); Path('first').touch()"))
    repo.write("shop/pay.py", "# mine\n" + PAY)
    repo.write(name, content)
    before = user_state(repo)
    assert apply(repo, expect=2).code == "patch_conflict"
    assert user_state(repo) == before
    assert list(stage.tmp.iterdir()) == []


def test_show(repo, stage):
    ran = results(repo, stage.agent(EDITS), "--check=echo looked")[1]
    printed = repo.scout("spike", "show", "b").stdout
    assert all(words in printed for words in ("b: another", "It works.", "looked", "+send_once"))
    assert repo.scout("spike", "show", "b", "--json").json.items() >= ran.items()
    assert "one of a, b" in repo.scout("spike", "show", "c", expect=2).stderr


def test_only_the_last_run_is_taken(repo, stage):
    assert apply(repo, expect=2).code == "spike_not_found"
    spike(repo, stage.agent(EDITS))
    spike(repo, "--agent-command=true")
    assert apply(repo, expect=2).code == "patch_empty"
    assert spike(repo, stage.agent(EDITS), "--no-save").json["saved_in"] is None
    assert apply(repo, expect=2).code == "spike_not_found"
    assert len(list(repo.path.rglob("run.json"))) == 2


@pytest.mark.parametrize(
    "content", ["{", "[]", {"schema_version": 2}, {"schema_version": 1, "results": [{"name": "a"}]}]
)
def test_a_damaged_record(repo, content):
    repo.write(spike(repo, "--agent-command=true").json["saved_in"] + "/run.json", content)
    assert apply(repo, expect=2).code == "spike_damaged"


def test_old_runs_are_pruned(repo):
    old, new = (repo.path / spike(repo, "--agent-command=true").json["saved_in"] for _ in "12")
    mine = repo.write(f"{SAVED}/mine/notes.txt", "mine").parent
    for folder in (old, mine):
        os.utime(folder, (0, time.time() - 91 * 24 * 3600))
    project = open_project(repo.path)
    assert [(p.code, p.level) for p in spike_advisories(project)] == [("spike_old", "warning")]
    assert prune_spikes(project, dry_run=True).saved == [old]
    assert old.exists()
    assert prune_spikes(project, dry_run=False).saved == [old]
    assert [folder.exists() for folder in (old, new, mine)] == [False, True, True]


def test_an_unlocked_git_crypt_repository(repo, stage):
    """The stand-in, like git-crypt, needs a key that lies in the work tree's own git folder."""
    code = """
        folder = subprocess.check_output(["git", "rev-parse", "--git-dir"], text=True).strip()
        key = int(Path(folder, "git-crypt/keys/default").read_text())
        sys.stdout.buffer.write(bytes(byte ^ key for byte in sys.stdin.buffer.read()))
    """
    crypt = stage.program(code, "crypt")
    repo.write(".git/git-crypt/keys/default", "10")
    for key, value in {"clean": crypt, "smudge": crypt, "required": "true"}.items():
        repo.git("config", f"filter.git-crypt.{key}", value)
    repo.write(".gitattributes", "secret.txt filter=git-crypt\n")
    repo.write("secret.txt", "plain\n")
    repo.commit_all()
    agent = stage.agent("print(open('secret.txt').read()); open('secret.txt', 'a').write('more')")
    result = results(repo, agent)[0]
    assert (result["final_text"], "plain" in result["diff"]) == ("plain", False)
    apply(repo)
    assert repo.read("secret.txt") == "plain\nmore"
    assert list((repo.path / ".git").rglob("default")) == [
        repo.path / ".git/git-crypt/keys/default"
    ]
