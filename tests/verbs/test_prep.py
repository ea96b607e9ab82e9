import json
import re

import pytest

from tests.support import ENGINE, RUNTIME, Repo
from tests.verbs.agent import EXCERPT, FLAGS, actions, drafted, prep, prep_flags, slots, state, verb


def test_prep_answers_with_aiosons_keys(repo):
    answer = prep(repo).json
    assert re.fullmatch(r"scout-checkout-\d{4}-\d\d-\d\d-[0-9a-f]{6}", answer["id"])
    assert answer["output_path"] == f"{RUNTIME}/{answer['id']}.json"
    assert answer["output_path_abs"] == str(repo.path / answer["output_path"])
    assert (answer["ok"], answer["cap_remaining"], answer["files_resolved"]) == (
        True,
        2,
        ["shop/pay.py"],
    )
    assert (slots(repo), actions(repo), repo.status()) == (1, ["prepared"], [])


def test_the_prompt_holds_all_that_a_scout_needs(repo):
    answer = prep(repo).json
    prompt = answer["prompt"]
    assert prompt.startswith(
        "You are a sub-task scout for AIOSON. Your job is read-only investigation.\n"
    )
    assert "\nTools allowed: Read, Grep ONLY. Tools forbidden: Bash, Edit, Write.\n" in prompt
    identity = json.JSONDecoder().raw_decode(prompt, prompt.index("{"))[0]
    assert (identity["id"], identity["parent_session_excerpt"]) == (answer["id"], EXCERPT)
    for needed in (
        FLAGS["question"],
        "- shop/pay.py",
        "`evidence`",
        "1 to 200",
        "20 to 300",
        "30 to 1000",
    ):
        assert needed in prompt


@pytest.mark.parametrize(
    ("flags", "files"),
    [
        ({"scope_paths": "src"}, ["src/[id].ts", "src/a.py", "src/deep/b.py", "src/deep/é b.ts"]),
        ({"scope_paths": " ./src\\a.py, src/a.py,.env"}, [".env", "src/a.py"]),
        ({"scope_paths": "src/[id].ts"}, ["src/[id].ts"]),
        ({"scope_paths": None, "scope_globs": "src/*.py"}, ["src/a.py"]),
        (
            {"scope_paths": None, "scope_globs": "**/*.py"},
            ["shop/pay.py", "src/a.py", "src/deep/b.py"],
        ),
        ({"scope_paths": "s*/{a,{x,deep/b}}.p[!z]"}, ["src/a.py", "src/deep/b.py"]),
        ({"scope_paths": "src/**", "scope_exclude": "de*"}, ["src/[id].ts", "src/a.py"]),
        ({"scope_paths": "src/deep/*.{py,ts}"}, ["src/deep/b.py", "src/deep/é b.ts"]),
        (
            {"scope_paths": "src/deep", "scope_exclude": "{a,src}/{b,deep}/*.{js,ts}"},
            ["src/deep/b.py"],
        ),
        ({"scope_paths": "src", "scope_exclude": "*.ts"}, ["src/a.py", "src/deep/b.py"]),
        ({"scope_paths": "src", "scope_exclude": "src/deep/,src/[id].ts"}, ["src/a.py"]),
    ],
)
def test_the_scope(repo, tmp_path, flags, files):
    for name in ("src/a.py", "src/[id].ts", "src/deep/b.py", "src/deep/é b.ts", "src/.env", ".env"):
        repo.write(name, "")
    (repo.path / "src/out.py").symlink_to(Repo(tmp_path).write("out.py", ""))
    assert prep(repo, **flags).json["files_resolved"] == files


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        ({"scope_paths": "shop/pya.py"}, "input_invalid", 'did you mean "shop/pay.py"'),
        ({"scope_paths": "pay.py"}, "input_invalid", 'did you mean "shop/pay.py"'),
        ({"scope_paths": None, "scope_globs": "*.rs"}, "input_invalid", "no file"),
        ({"scope_paths": "../home"}, "path_outside_root", "outside"),
        ({"scope_paths": "link/home"}, "path_outside_root", "outside"),
        ({"scope_globs": "{shop,..}/*"}, "path_outside_root", "outside"),
        ({"scope_globs": "{a,b}" * 40}, "input_invalid", "fewer braces"),
        ({"scope_globs": "{" * 500}, "input_invalid", "fewer braces"),
        ({"scope_globs": "../*"}, "path_outside_root", "outside"),
        ({"scope_paths": ".", "max_files_in_scope": 2}, "scope_too_large", "3 files"),
        ({"max_files_in_scope": 201}, "input_invalid", "1 to 200"),
        ({"question": "Why?"}, "input_invalid", "4 characters"),
        ({"question": "What is caf\udce9 for?"}, "input_invalid", "UTF-8"),
        ({"parent_session_id": ""}, "input_invalid", "--parent-session-id is missing or empty"),
        ({"feature_slug": "../x"}, "input_invalid", "lower-case"),
        ({"parent_scout": "nobody"}, "scout_not_found", "nobody"),
        ({"scope_path": "x"}, "input_invalid", 'did you mean "--scope-paths"'),
    ],
)
def test_a_refusal_names_the_cause_and_takes_no_slot(repo, tmp_path, flags, code, said):
    (repo.path / "link").symlink_to(tmp_path)
    error = prep(repo, expect=2, **flags).json["error"]
    assert error["code"] == code
    assert said in error["message"]
    assert prep(repo).json["cap_remaining"] == 2


def test_a_scope_that_is_too_large_gives_its_count_and_the_flag(repo):
    error = prep(repo, scope_paths=".", max_files_in_scope=2, expect=2).json["error"]
    assert error["details"] == {"resolved_count": 3, "limit": 2}
    assert "--max-files-in-scope" in error["message"]


def test_invalid_input_lists_every_field(repo):
    details = repo.scout("prep", "--json", "--question=x", expect=2).json["error"]["details"]
    fields = {
        "question",
        "parent_agent",
        "parent_session_id",
        "parent_session_excerpt",
        "scope",
    }
    assert {detail["field"] for detail in details} == fields
    assert {d["field"] for d in details if d["reason"] == "required"} == fields - {"question"}


@pytest.mark.parametrize("session", ["__proto__", "a/../b", "é 🙂", "sessions"])
def test_any_session_id_works(repo, session):
    verb(repo, "commit", drafted(repo, parent_session_id=session))
    assert slots(repo, session) == 0


def test_a_folder_may_be_a_repository_of_its_own(repo):
    Repo.empty(repo.path / "lib").write("a.py", "")
    assert prep(repo, scope_paths="lib").json["files_resolved"] == ["lib/a.py"]


def test_the_longest_slug_still_gives_a_valid_id(repo):
    assert verb(repo, "commit", drafted(repo, feature_slug="s" * 200)).json["committed"]


def test_nothing_shows_in_git_where_init_never_ran(repo):
    repo.write(".gitignore", "")
    verb(repo, "commit", drafted(repo))
    assert repo.status() == [" M .gitignore"]


def test_it_works_with_no_repository(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write("shop/pay.py", "")
    assert verb(folder, "commit", drafted(folder, scope_paths="shop")).json["committed"]


@pytest.mark.parametrize(("counts_all", "admitted"), [(False, True), (True, False)])
def test_the_session_cap(repo, counts_all, admitted):
    repo.write(ENGINE, {"max_scouts_per_session": 1})
    repo.write(".aioson/config/scout-lifecycle.json", {"count_committed_scouts": counts_all})
    first = drafted(repo)
    refused = prep(repo, expect=2)
    assert refused.code == "cap_exceeded"
    assert "record the question in the plan and take it to the planner" in refused.stdout
    assert actions(repo) == ["prepared", "cap_exceeded"]
    prep(repo, parent_session_id="another")
    verb(repo, "commit", first)
    assert prep(repo, expect=None).json["ok"] == admitted


def test_discarding_a_draft_frees_its_slot(repo):
    kept, dropped = prep(repo).json, prep(repo).json
    repo.scout("discard", dropped["id"])
    assert list(state(repo)["sessions"]["run-7"]["open_ids"]) == [kept["id"]]
    assert slots(repo) == 1


def test_each_scout_may_have_one_sub_scout_down_to_max_depth(repo):
    parent = drafted(repo)
    verb(repo, "commit", parent)
    child = prep(repo, parent_scout=parent["id"], feature_slug=None).json
    assert child["id"].startswith("scout-checkout-")
    assert prep(repo, parent_scout=parent["id"], expect=2).code == "cap_exceeded"
    assert prep(repo, parent_scout=child["id"], expect=2).code == "depth_exceeded"
    repo.write(ENGINE, {"max_depth": 3})
    prep(repo, parent_scout=child["id"])


def test_a_harness_with_no_sub_agents_gets_the_inline_prompt(repo):
    ran = prep(repo, harness="opencode", expect=2)
    assert ran.code == "harness_unsupported"
    assert FLAGS["question"] in ran.json["prompt"]
    assert prep(repo, harness="claude").json["cap_remaining"] == 2


def test_prep_offers_an_earlier_scout_on_the_same_files(repo):
    repo.add_scout()
    (related,) = prep(repo).json["related"]
    assert related["recommendation"].startswith("Make the key once")
    assert "1 of 1 findings still hold" in repo.scout("prep", *prep_flags()).stdout
