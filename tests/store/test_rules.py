"""Every reading command covers the same scouts."""

import pytest

from tests.support import ARCHIVED, ID, OPEN_REGISTRY, REGISTRY, RUNTIME, Repo, report
from tests.verbs.agent import drafted


def test_list_search_evidence_recall_and_summary_agree(hooked, tmp_path):
    hooked.add_scout()
    hooked.add_scout(id="retracted")
    hooked.commit_all("feature:close checkout")
    hooked.scout("retract", "retracted")
    hooked.write(ARCHIVED.replace(ID, "misplaced"), report(id="misplaced", feature_slug="search"))
    hooked.write(f"api/{REGISTRY}", OPEN_REGISTRY)
    hooked.write("api/shop/pay.py", hooked.read("shop/pay.py"))
    hooked.git("add", "api")
    hooked.write(f"api/{RUNTIME}/nested.json", report(id="nested"))
    hooked.git("worktree", "add", tmp_path / "linked")
    Repo(tmp_path / "linked").add_scout(id="elsewhere")
    drafted(hooked)

    def ids(key, *command):
        return {row["id"] for row in hooked.scout(*command, "--json").json[key]}

    expected = {ID, "nested", "elsewhere"}
    assert hooked.listed() == ids("scouts", "search", "payment") == expected
    assert ids("findings", "evidence") == ids("findings", "recall", ".") == expected
    assert hooked.scout("summary", "--json").json["committed"] == len(expected)
    assert "retracted" in hooked.scout("show", "retr").stdout.split("\n", 1)[1].lower()


@pytest.mark.parametrize("command", ["show", "evidence"])
def test_a_unique_start_or_end_names_a_scout(repo, command):
    repo.add_scout()
    repo.add_scout(id="scout-checkout-other")
    assert ID in repo.scout(command, "a1b2c3").stdout
    assert repo.scout(command, "scout-check", "--json", expect=2).code == "id_ambiguous"


def test_a_teammates_archived_copy_wins_and_mine_is_kept(hooked):
    mine = hooked.add_scout().read_bytes()
    hooked.commit_all("feature:close checkout")
    hooked.write(ARCHIVED, report(confidence="low"))
    hooked.git("commit", "-am", "Typo", "--no-verify")
    assert hooked.run("git", "commit", "-q", "--allow-empty", "-m", "Work").output == ""
    assert hooked.scout("show", ID, "--json").json["report"]["confidence"] == "low"
    assert hooked.scout("doctor", "--json").codes == ["id_conflict"]
    assert (hooked.path / RUNTIME / f"{ID}.json").read_bytes() == mine
