import sys

import pytest

from tests.support import ENGINE, FEATURE, ID

COMMANDS = (
    "validate",
    "doctor --fix",
    "close checkout",
    "archive",
    "summary",
    "list",
    f"discard {ID}",
)


@pytest.mark.parametrize("command", COMMANDS)
def test_bad_settings_stop_a_command_and_never_become_defaults(repo, command):
    repo.add_scout()
    repo.write(ENGINE, {"prune_unattached_after_day": 365})
    before = repo.snapshot()
    ran = repo.scout(*command.split(), "--json", expect=2)
    assert ran.code == "config_invalid"
    (detail,) = ran.json["error"]["details"]
    assert 'did you mean "prune_unattached_after_days"' in detail["message"]
    assert repo.snapshot() == before


@pytest.mark.parametrize(
    "content", ["", "{", "[]", '{"max_depth": 6}', '{"max_depth": "2"}', '{"max_depth": true}']
)
def test_settings_that_cannot_be_used(repo, content):
    repo.write(ENGINE, content)
    assert f"{ENGINE}:1:" in repo.scout("validate", expect=2).output


def test_reports_are_still_checked_beside_bad_settings(repo):
    repo.write(".aioson/config/scout-lifecycle.json", {"count_committed_scouts": "yes"})
    repo.add_scout(status="fine")
    assert repo.scout("validate", "--json", expect=2).codes == ["config_invalid", "schema_invalid"]


@pytest.mark.parametrize("key", ["scout_dir", "archive_root"])
@pytest.mark.parametrize("folder", ["../out", "/tmp/out", "link/x", ".", ".git/x", "C:\\x", "~/x"])
def test_a_folder_must_be_inside_the_project(repo, tmp_path, key, folder):
    (repo.path / "link").symlink_to(tmp_path)
    repo.write(ENGINE, {key: folder})
    assert "not a folder inside the project" in repo.scout("doctor", "--fix", expect=2).output


def test_custom_folders_move_the_scouts_and_not_the_dossier(repo):
    settings = '{"scout_dir": ".\\\\tmp\\\\scouts/", "archive_root": "docs/kept", "max_depth": 2.0}'
    repo.write(ENGINE, settings.encode("utf-16"))
    repo.write(f"tmp/scouts/{ID}.json", repo.add_scout().read_bytes())
    repo.scout("close", "checkout")
    staged = repo.git("diff", "--cached", "--name-only", "--diff-filter=A").split()
    kept = f"docs/kept/checkout/scouts/{ID}"
    assert staged == [f"{FEATURE}/dossier.md", f"{kept}.evidence", f"{kept}.json"]


def test_bad_settings_stop_a_commit_as_they_are_staged(hooked):
    hooked.write(ENGINE, {"max_depth": 0})
    assert "max_depth" in hooked.commit_all(expect=1).output


@pytest.mark.skipif(sys.platform != "linux", reason="file names are always Unicode elsewhere")
def test_a_locale_that_cannot_spell_a_folder_is_named(repo):
    repo.write(ENGINE, {"archive_root": "memória"})
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "PYTHONUTF8=1" in repo.scout("validate", env=ascii_only, expect=2).stderr
