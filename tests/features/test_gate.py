"""Whatever a commit adds under our names passes one gate, whoever staged it."""

import json

import pytest

from tests.runners import RUNNERS
from tests.support import (
    ARCHIVED,
    DOSSIER,
    ENGINE,
    FEATURE,
    ID,
    PAY,
    RECORD,
    RUNTIME,
    finding,
    report,
)

SECRET = "Kx93" + "mQ7vLp2w"
FROM_ENV = [finding(file=".env", line=1, evidence=f"DB_PASSWORD={SECRET}")]
ADVICE = f"Rotate the value {SECRET} before the release."
DONE = ".aioson/context/done/checkout/dossier"


def close_as_aioson(repo):
    """Whole copies over the archived ones, bullets of its own, then a move of the folder."""
    repo.mark_done()
    has_dossier = (repo.path / DOSSIER).exists()
    text = repo.read(DOSSIER) if has_dossier else "# checkout\n\n## Sub-task scouts\n\n"
    for path in (repo.path / RUNTIME).glob("[!.]*.json"):
        repo.write(f"{FEATURE}/scouts/{path.name}", path.read_bytes())
        if path.stem not in text:
            line = "- {id}: {question} → {recommendation} (confidence: high, 1 findings)\n"
            text += line.format(**json.loads(path.read_bytes()))
    repo.write(DOSSIER, text)
    (repo.path / DONE).parent.mkdir(parents=True)
    (repo.path / FEATURE).rename(repo.path / DONE)
    return repo.commit_all("Close")


def assert_kept_out(repo):
    assert SECRET not in repo.git("log", "--all", "-p")
    runtime = (content for name, content in repo.snapshot().items() if "/runtime/" in name)
    assert any(SECRET.encode() in content for content in runtime)


@pytest.mark.parametrize("runner", RUNNERS)
def test_aiosons_whole_copy_and_its_bullet(repo, runners, runner):
    runners.install(repo, runner).add_scout(findings=FROM_ENV, recommendation=ADVICE)
    assert "text_withheld" in close_as_aioson(repo).output
    assert_kept_out(repo)
    assert (repo.archived(), repo.status()) == ({ID}, [])
    assert f"{DONE}/scouts/{ID}.evidence" in repo.tracked()
    repo.scout("ci", "--base", "HEAD~")


def test_a_whole_copy_over_our_withheld_one(hooked):
    hooked.add_scout(findings=FROM_ENV)
    hooked.commit_all("feature:close checkout")
    close_as_aioson(hooked)
    assert_kept_out(hooked)
    hooked.scout("ci", "--base", "HEAD~")


@pytest.mark.parametrize("rival", [False, True])
def test_a_copy_with_no_original_is_kept_whole_on_this_machine(hooked, rival):
    if rival:
        hooked.add_scout(confidence="low")
    hooked.write(ARCHIVED, report(findings=FROM_ENV))
    hooked.commit_all()
    assert_kept_out(hooked)
    assert json.loads(hooked.read(ARCHIVED))["findings"][0]["evidence"] == "[withheld]"


def test_a_later_scout_that_repeats_a_withheld_value(hooked):
    hooked.add_scout(findings=FROM_ENV)
    hooked.commit_all("feature:close checkout")
    hooked.add_scout(id="later", recommendation=ADVICE)
    hooked.commit_all()
    assert hooked.archived() == {ID, "later"}
    assert_kept_out(hooked)


@pytest.mark.parametrize("command", ["retract", "retire"])
def test_a_reason(hooked, command):
    hooked.add_scout()
    hooked.commit_all("feature:close checkout")
    assert "withheld" in hooked.scout(command, ID, f'--reason=It held password = "{SECRET}"').stdout
    hooked.git("commit", "-m", "Withdraw", "--no-verify")
    assert SECRET not in hooked.git("log", "-p")


@pytest.mark.parametrize("name", [".aioson/context/retracted-scouts/typed.md", RECORD])
def test_a_record_that_someone_typed(hooked, name):
    hooked.write(name, f'It held password = "{SECRET}"\r\n')
    hooked.commit_all()
    assert_kept_out(hooked)


def test_a_persons_own_lines_in_a_dossier_are_theirs(hooked):
    text = f'## Why\n\nThe fixture has password = "{SECRET}".\n'
    hooked.write(DOSSIER, text)
    hooked.commit_all()
    assert hooked.git("show", f"HEAD:{DOSSIER}") == text


@pytest.mark.parametrize("how", ["move", "merge", "squash"])
def test_what_history_already_has_passes_unchanged(hooked, how):
    hooked.git("switch", "-c", "old")
    content = hooked.write(ARCHIVED, report(findings=FROM_ENV)).read_text()
    hooked.git("add", "-A")
    hooked.git("commit", "-m", "By an earlier release", "--no-verify")
    name = ARCHIVED
    if how == "move":
        (hooked.path / DONE).parent.mkdir(parents=True)
        hooked.git("mv", FEATURE, DONE)
        name = ARCHIVED.replace(FEATURE, DONE)
    else:
        hooked.git("switch", "main")
        hooked.git("merge", "--no-commit", "--squash" if how == "squash" else "--no-ff", "old")
    hooked.git("commit", "-m", "Again")
    assert hooked.git("show", f"HEAD:{name}") == content


def test_a_retracted_scout_does_not_come_back_with_aiosons_close(hooked):
    hooked.add_scout()
    hooked.add_scout(id="kept")
    hooked.commit_all("feature:close checkout")
    hooked.scout("retract", ID)
    hooked.commit_all()
    close_as_aioson(hooked)
    assert (hooked.archived(), hooked.status()) == ({"kept"}, [])
    assert ID not in hooked.read(f"{DONE}/dossier.md")


@pytest.mark.parametrize("flags", [(), ("--", ".")], ids=["index", "paths"])
@pytest.mark.parametrize("runner", RUNNERS)
def test_a_runtime_file_is_taken_out_of_the_commit(repo, runners, runner, flags):
    runners.install(repo, runner)
    repo.write(".gitignore", repo.read(".gitignore") + "!.aioson/\n!.aioson/**\n")
    repo.add_scout(findings=FROM_ENV)
    repo.write(".aioson/runtime/aios.sqlite", SECRET)
    repo.write(f"{FEATURE}/scouts/x.rejected.txt", SECRET)
    repo.git("add", "-A")
    assert "runtime_staged" in repo.run("git", "commit", "-m", "Work", *flags).output
    assert repo.git("show", "--name-only", "--format=").split() == [".gitignore"]
    assert repo.git("diff", "--cached") == ""
    assert_kept_out(repo)


def test_the_gate_stands_during_a_rebase(hooked):
    hooked.commit_all("To edit")
    hooked.git("rebase", "-i", "HEAD~", env={"GIT_SEQUENCE_EDITOR": "sed -i 1s/pick/edit/"})
    hooked.write(ARCHIVED, report(findings=FROM_ENV))
    hooked.commit_all()
    assert_kept_out(hooked)


def test_the_commit_that_archives_an_unfounded_finding_says_so(hooked):
    hooked.ask("--feature-slug=checkout", findings=[finding(evidence="ledger.reconcile(order)")])
    assert "evidence_unfounded" in hooked.scout("close", "checkout").stdout
    assert "evidence_unfounded" in hooked.commit_all().output


def test_a_renamed_feature_keeps_its_reports_as_they_are(hooked):
    hooked.add_scout()
    hooked.commit_all("feature:close checkout")
    hooked.write("shop/pay.py", PAY.replace("new_key", "other_key"))
    hooked.git("mv", FEATURE, f"{FEATURE}-v2")
    assert "misplaced" in hooked.commit_all(expect=1).output
    hooked.write(ARCHIVED.replace(FEATURE, f"{FEATURE}-v2"), report(feature_slug="checkout-v2"))
    hooked.commit_all()
    hooked.commit_all()
    assert not any(name.startswith(f"{FEATURE}/") for name in hooked.tracked())
    hooked.scout("ci", "--base", "HEAD~2")
    assert hooked.scout("doctor", "--json").codes == []


@pytest.mark.parametrize("runner", ["git", "pre-commit"])
@pytest.mark.parametrize(
    "redo", ["git commit -a --amend --no-edit", "git reset --soft HEAD~; git commit -am Again"]
)
def test_a_secret_that_is_amended_out_of_the_code_leaves_the_report_too(
    repo, runners, runner, redo
):
    runners.install(repo, runner).git("switch", "-c", "work")
    line = f"connect('db', 'admin', '{SECRET}')"
    repo.write("shop/pay.py", f"{PAY}{line}\n")
    scout_id = repo.ask("--branch", findings=[finding(), finding(line=44, evidence=line)])
    repo.git("add", "-A")
    repo.scout("share", scout_id)
    repo.commit_all()
    assert SECRET in repo.git("show", "HEAD", "--", ".aioson")
    record_name = RECORD.replace(ID, scout_id).replace("/checkout/", "/work/")
    record = repo.read(record_name)
    repo.git("commit", "--amend", "-m", "Reworded")
    repo.write("shop/pay.py", f"{PAY}connect('db', 'admin', password)\n")
    repo.shell(redo)
    assert_kept_out(repo)
    assert "new_key(order)" in repo.git("show", "HEAD", "--", ".aioson")
    assert repo.read(record_name) != record
    assert repo.status() == []


@pytest.mark.parametrize("branch", ["main", "work"])
@pytest.mark.parametrize("has_remote", [True, False])
def test_an_amend_that_takes_a_secret_out_puts_no_quote_of_it_in(hooked, branch, has_remote):
    if has_remote:
        hooked.git("remote", "add", "origin", "../nowhere.git")
    hooked.git("switch", "-C", branch)
    line = f"connect('db', 'admin', '{SECRET}')"
    hooked.write("shop/pay.py", f"{PAY}{line}\n")
    hooked.commit_all()
    hooked.add_scout(findings=[finding(), finding(line=44, evidence=line)])
    hooked.scout("share", ID)
    assert SECRET in hooked.read(ARCHIVED)
    hooked.write("shop/pay.py", PAY)
    hooked.git("commit", "--all", "--amend", "--no-edit")
    assert hooked.archived() == {ID}
    assert_kept_out(hooked)


def test_a_former_scout_dir_is_still_a_runtime_folder(hooked):
    hooked.write(ENGINE, {"scout_dir": ".scouts"})
    hooked.write(f".scouts/{ID}.json", report(findings=FROM_ENV))
    hooked.commit_all()
    hooked.write(ENGINE, {})
    assert "runtime_staged" in hooked.commit_all().output
    assert SECRET not in hooked.git("log", "-p")
