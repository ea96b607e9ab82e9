"""A survey stays on this machine until a person, a close or a setting shares it."""

import os
import subprocess

import pytest

from tests.features.support import (
    ANSWER,
    SHOP,
    SURVEYS,
    local_file,
    private_survey,
    shared_surveys,
    survey,
    touch_the_shop,
    with_shop,
)
from tests.support import (
    ARCHIVED,
    DOSSIER,
    ID,
    OUR_SETTINGS,
    RECORD,
    REGISTRY,
    RUNTIME,
    Repo,
    finding,
)

OTHER = f"# How a refund is sent\n\nIt reuses the order's key, at `{SHOP}:9`.\n"


@pytest.fixture
def shop(hooked):
    return with_shop(hooked)


def shared_ids(repo, *arguments):
    return [row["id"] for row in repo.scout("share", *arguments, "--json").json["shared"]]


def unshared_ids(repo):
    return {row["id"] for row in repo.scout("share", "--json").json["unshared"]}


def test_a_survey_is_staged_under_its_title_and_a_teammate_has_it(shop, tmp_path):
    scout_id = survey(shop, task="Why was card 4111 1111 charged twice?")
    name = f"{SURVEYS}/where-a-payment-is-sent-twice-{scout_id[-6:]}.md"
    (row,) = shop.scout("share", scout_id, "--json").json["shared"]
    assert (row["id"], row["path"], shop.status()) == (scout_id, name, [f"A  {name}"])
    assert "shared already" in shop.scout("share", scout_id).stdout
    shop.git("commit", "-m", "Share")
    assert ANSWER in shop.read(name)
    assert "4111 1111" not in shop.git("log", "-p")
    shop.git("clone", ".", tmp_path / "mate")
    assert Repo(tmp_path / "mate").listed() == {scout_id}


def test_a_listing_and_a_dry_run_change_nothing(shop):
    scout_id = survey(shop)
    shop.git("switch", "-c", "retry")
    shop.add_scout(feature_slug=None)
    before = shop.snapshot(), local_file(shop, scout_id, ".json").read_bytes()
    assert "Where a payment is sent twice" in shop.scout("share").stdout
    assert unshared_ids(shop) == set(shared_ids(shop, "--all", "--dry-run")) == {scout_id, ID}
    assert (shop.snapshot(), local_file(shop, scout_id, ".json").read_bytes()) == before


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("typed", "staged"), [("1", 1), ("2, 1", 2), ("all", 2), ("", 0), ("3", 0)]
)
def test_at_a_terminal_a_person_chooses(shop, typed, staged):
    survey(shop)
    survey(shop, OTHER)
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    done = subprocess.run(["scout", "share"], cwd=shop.path, stdin=terminal, stdout=terminal)
    assert b"refund" in os.read(keyboard, 10_000)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, len(shop.status())) == (2 if typed == "3" else 0, staged)


def test_one_wrong_id_shares_nothing(shop):
    assert shop.scout("share", survey(shop), "../x", "--json", expect=2).code == "scout_not_found"
    assert shop.status() == []


def test_a_private_survey_is_shared_by_its_id_alone_each_time(shop):
    scout_id = private_survey(shop)
    assert shop.scout("share", "--all", "--json").codes == ["scout_private"]
    assert "private until now" in shop.scout("share", scout_id).stdout
    shop.shell("git restore --staged . && git clean -qfd")
    assert shared_ids(shop, "--all") == []
    touch_the_shop(shop)
    assert shared_surveys(shop) == []
    shop.scout("share", scout_id)
    touch_the_shop(shop)
    assert len(shared_surveys(shop)) == 1


def test_a_survey_whose_record_is_damaged_is_private(shop):
    local_file(shop, survey(shop), ".json").write_text("")
    assert shared_ids(shop, "--all") == []


def test_a_survey_needs_its_id_while_a_file_that_it_names_is_untracked(shop):
    shop.write("shop/new.py", "def fresh():\n    return 1\n")
    scout_id = survey(shop, ANSWER + "- `shop/new.py:2`: The new way.\n")
    assert shared_ids(shop, "--all") == []
    shop.git("add", "shop/new.py")
    assert shared_ids(shop, "--all") == [scout_id]


def test_a_correction_to_an_unstaged_copy_is_what_is_shared(shop):
    scout_id = survey(shop)
    name = shop.scout("share", scout_id, "--json").json["shared"][0]["path"]
    shop.git("restore", "--staged", name)
    shop.write(name, shop.read(name).replace("retry loop", "loop of retries"))
    assert shared_ids(shop, "--all") == [scout_id]
    assert "loop of retries" in shop.git("show", f":{name}")


def test_what_the_default_branch_has_or_has_removed_is_not_unshared(shop):
    scout_id = survey(shop)
    shop.git("branch", "older")
    shop.scout("share", scout_id)
    shop.commit_all()
    shop.git("switch", "older")
    assert unshared_ids(shop) == set()
    shop.git("switch", "main")
    shop.git("rm", "-r", SURVEYS)
    shop.commit_all()
    assert shared_ids(shop, "--all") == []


def test_on_a_branch_from_before_the_set_up(tmp_path):
    repo = with_shop(Repo.empty(tmp_path / "plain"))
    repo.git("branch", "release")
    repo.scout("init", "--runner", "git")
    repo.commit_all("Add the hooks")
    repo.git("switch", "release")
    scout_id = survey(repo)
    repo.write(SHOP, repo.read(SHOP) + "# A fix.\n")
    repo.commit_all()
    assert repo.tracked() == [SHOP]
    repo.scout("share", scout_id)
    repo.commit_all()
    assert repo.tracked() == [*shared_surveys(repo), SHOP] != [SHOP]


def test_a_survey_of_a_project_below_is_shared_there(shop):
    shop.write(f"api/{REGISTRY}", "# Features\n")
    api = with_shop(Repo(shop.path / "api"))
    survey(api)
    (row,) = shop.scout("share", "--all", "--json").json["shared"]
    assert shop.status() == [f"A  {row['path']}"] and row["path"].startswith(f"api/{SURVEYS}/")


def test_a_report_is_shared_with_no_bullet_until_its_close(shop):
    shop.add_scout()
    assert shared_ids(shop, ID) == [ID]
    assert shop.status() == [f"A  {RECORD}", f"A  {ARCHIVED}"]
    shop.commit_all()
    assert (shop.archived(), DOSSIER in shop.tracked()) == ({ID}, False)
    shop.mark_done()
    shop.commit_all()
    assert ID in shop.git("show", f"HEAD:{DOSSIER}")


def test_a_report_with_no_feature_gets_the_branchs(shop):
    shop.add_scout(feature_slug=None)
    assert f"attach {ID} SLUG" in shop.scout("share", ID, expect=2).stderr
    assert shop.scout("share", "--all", "--json").codes == ["feature_not_found"]
    shop.git("switch", "-c", "retry")
    (row,) = shop.scout("share", ID, "--json").json["shared"]
    assert row["path"] == f".aioson/context/features/retry/scouts/{ID}.json"
    assert shop.read(row["path"]) == shop.read(f"{RUNTIME}/{ID}.json")


# A survey with a feature


@pytest.mark.parametrize(
    "close",
    [
        "scout close checkout && git commit -m Close",
        "git commit --allow-empty -m 'feature:close checkout'",
        f"sed -i.old '/checkout/s/in_progress/done/' {REGISTRY} && git commit -am Close",
    ],
)
def test_a_close_shares_its_features_surveys_with_their_bullets(shop, close):
    scout_id = survey(shop, ANSWER, "--feature-slug=checkout", task="Ask about card 4111 1111.")
    early = survey(shop, OTHER, "--feature-slug=checkout")
    private = private_survey(shop, "--feature-slug=checkout")
    shop.scout("share", early)
    shop.commit_all()
    assert DOSSIER not in shop.tracked()
    assert private in shop.shell(close).output
    dossier = shop.git("show", f"HEAD:{DOSSIER}")
    assert f"- {scout_id}: Where a payment is sent twice → Make the key once" in dossier
    assert (early in dossier, private in dossier, "4111 1111" in dossier) == (True, False, False)
    assert len(shared_surveys(shop)) == 2


def test_a_survey_that_is_removed_after_its_close_stays_out(shop):
    survey(shop, ANSWER, "--feature-slug=checkout")
    shop.mark_done()
    shop.git("commit", "-am", "Close")
    shop.git("rm", *shared_surveys(shop))
    shop.commit_all()
    shop.commit_all()
    assert shared_surveys(shop) == []


def test_an_aborted_close_loses_no_survey(shop):
    survey(shop, ANSWER, "--feature-slug=checkout")
    shop.mark_done()
    shop.run("git", "commit", "-a", env={"GIT_EDITOR": "false"}, expect=1)
    shop.git("commit", "-am", "Close")
    assert (len(shared_surveys(shop)), shop.status()) == (1, [])


def test_a_close_that_is_backed_out_takes_its_survey_back(shop):
    scout_id = survey(shop, ANSWER, "--feature-slug=checkout")
    shop.scout("close", "checkout")
    shop.git("restore", "-SW", REGISTRY)
    shop.commit_all()
    assert (shop.git("show", "--name-only", "--format="), shop.status()) == ("", [])
    assert shop.scout("close", "checkout", "--json").json["archived"] == [scout_id]


def test_a_survey_that_is_taken_out_of_a_staged_close_stays_out(shop):
    survey(shop, ANSWER, "--feature-slug=checkout")
    shop.scout("close", "checkout")
    shop.git("restore", "--staged", SURVEYS)
    shop.git("commit", "-m", "Close")
    shop.git("commit", "--allow-empty", "-m", "Later")
    assert (shared_surveys(shop), (shop.path / ".git/scout-staged.json").exists()) == ([], False)


def test_an_amend_takes_the_quote_of_a_secret_out_of_a_shared_report(shop):
    secret = 'SMTP = Login("shop", "Vk93-tiger-Lily7")'
    shop.write("shop/mail.py", f"{secret}\n")
    shop.git("add", "shop")
    shop.add_scout(findings=[finding(file="shop/mail.py", line=1, evidence=secret)])
    shop.scout("share", ID)
    assert "Lily7" in shop.read(ARCHIVED)
    shop.git("commit", "-m", "Draft")
    shop.write("shop/mail.py", "SMTP = Login.from_env()\n")
    shop.git("commit", "-a", "--amend", "--no-edit")
    assert (shop.archived(), "Lily7" in shop.git("log", "-p")) == ({ID}, False)


def test_commands_for_reports_say_what_to_do_with_a_survey(shop):
    scout_id = survey(shop)
    assert f"share {scout_id}" in shop.scout("attach", scout_id, "checkout", expect=2).stderr
    assert f"share {scout_id}" in shop.scout("archive", scout_id, expect=2).stderr
    assert f"discard {scout_id}" in shop.scout("retract", scout_id, expect=2).stderr
    with_feature = survey(shop, OTHER, "--feature-slug=checkout")
    assert shop.scout("archive", with_feature, "--json").json["archived"] == [with_feature]
    assert with_feature in shop.read(DOSSIER)


# share_surveys


@pytest.fixture
def eager(shop):
    shop.write(OUR_SETTINGS, {"share_surveys": True})
    shop.commit_all()
    return shop


def test_the_setting_takes_a_survey_in_place_of_the_reminder_and_only_once(eager):
    scout_id = survey(eager)
    private_survey(eager)
    assert eager.run("git", "commit", "-q", "--allow-empty", "-m", "Other").output == ""
    output = touch_the_shop(eager)
    assert (scout_id in output, "scout share" in output) == (True, False)
    assert "Shared 1 scout in .aioson/surveys" in output
    assert (len(shared_surveys(eager)), eager.status()) == (1, [])
    eager.git("reset", "--hard", "HEAD~")
    assert (touch_the_shop(eager), shared_surveys(eager)) == ("", [])


def test_a_commit_of_paths_and_a_merge_take_no_survey(eager):
    eager.git("switch", "-c", "other")
    touch_the_shop(eager)
    eager.git("switch", "main")
    survey(eager)
    eager.git("merge", "--no-ff", "--no-commit", "other")
    eager.git("commit", "--no-edit")
    touch_the_shop(eager, "--only", SHOP)
    assert (shared_surveys(eager), eager.status()) == ([], [])
    touch_the_shop(eager)
    assert len(shared_surveys(eager)) == 1


def test_a_folder_that_git_ignores_stops_no_commit(eager):
    survey(eager)
    eager.write(".git/info/exclude", "surveys/\n")
    assert "archive_ignored" in touch_the_shop(eager)
    assert shared_surveys(eager) == []


def test_an_untracked_stranger_under_the_surveys_name_is_refused_and_stays(shop):
    scout_id = survey(shop)
    (row,) = shop.scout("share", scout_id, "--dry-run", "--json").json["shared"]
    shop.write(row["path"], "My own notes.\n")
    assert shop.scout("share", scout_id, "--json", expect=2).code == "id_conflict"
    assert shop.read(row["path"]) == "My own notes.\n"


def test_archive_says_why_it_kept_a_private_survey(shop):
    scout_id = private_survey(shop, "--feature-slug=checkout")
    ran = shop.scout("archive", scout_id, "--keep-private", "--json")
    assert (ran.codes, shop.status()) == (["scout_private"], [])


def test_sharing_needs_no_readable_registry(shop):
    shop.add_scout()
    shop.write(REGISTRY, shop.read(REGISTRY).encode("utf-16"))
    shop.scout("share", ID)
    assert f"A  {ARCHIVED}" in shop.status()
