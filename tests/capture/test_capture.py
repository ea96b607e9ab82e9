"""`scout capture`: what it keeps, and what makes a survey private."""

import json
import os
import time

import pytest

from scout_lifecycle import Refusal, open_project
from scout_lifecycle.redaction.paths import without_home_folders
from scout_lifecycle.scouting.capture import ALREADY_KEPT, Answer, keep_answer
from tests.capture.support import QUESTION, places, stored
from tests.support import PAY, finding, report

ANSWER = "Each try makes a new key (`shop/pay.py:42`), so a retry pays twice."
THREE_PLACES = "The key is made at shop/pay.py:42, after shop/pay.py:1 and shop/pay.py:2."


def capture(repo, answer=ANSWER, *flags, question=QUESTION, **options):
    arguments = ("capture", "-", "--question", question, "--json", *flags)
    return repo.scout(*arguments, stdin=answer, **options)


def captured(repo, *arguments, **options):
    done = capture(repo, *arguments, **options).json
    return next(scout for scout in stored(repo) if scout.id == done["id"])


def shared_text(repo, scout):
    (shared,) = repo.scout("share", scout.id, "--json").json["shared"]
    return repo.read(shared["path"])


def keep(repo, text=ANSWER, **facts):
    kept = keep_answer(open_project(repo.path), Answer(text, **facts))
    return next(scout for scout in stored(repo) if scout.id == kept.id)


def test_an_answer_is_kept_whole_and_on_this_machine(repo, tmp_path):
    answer = f"# Double payments\n\n{ANSWER}\n\nNot pay.py:99.\n\n{'It goes on and on. ' * 400}End."
    (tmp_path / "answer.md").write_bytes(f"\ufeff{answer}\n".replace("\n", "\r\n").encode())
    done = repo.scout("capture", tmp_path / "answer.md", "--question", QUESTION, "--json").json
    assert (done["findings_count"], done["left_out"]) == (1, ["pay.py:99"])
    (scout,) = stored(repo)
    assert (scout.kind, scout.title, scout.text) == ("survey", "Double payments", answer)
    assert (scout.task, scout.private, scout.shared) == (QUESTION, False, False)
    assert answer in repo.read(done["path"])
    assert QUESTION not in repo.read(done["path"])
    assert (scout.report["question"], scout.report["recommendation"]) == (scout.title, ANSWER)
    assert [(f["line"], f["explanation"]) for f in scout.report["findings"]] == [(42, ANSWER)]
    repo.scout("evidence", "--strict")
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_an_answer_with_names_and_no_line_is_kept(repo):
    repo.write("shop/cart.py", "def add(cart):\n    pass\n\n\ndef drop(cart):\n    pass\n")
    scout = captured(repo, "`drop` in `shop/cart.py` does nothing at all.")
    assert [(a.file, a.name) for a in scout.anchors.definitions] == [("shop/cart.py", "drop")]


def test_a_survey_outlives_its_work_tree_and_git_clean(repo, tmp_path):
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "other")
    kept = capture(repo, cwd=tmp_path / "other").json["id"]
    repo.git("worktree", "remove", tmp_path / "other")
    repo.git("clean", "-qfdx")
    assert repo.listed() == {kept}


@pytest.mark.parametrize("damage", [b"", b"{}", None])
def test_a_survey_whose_record_is_damaged_is_private(repo, damage):
    record = (repo.path / capture(repo).json["path"]).with_suffix(".json")
    record.unlink() if damage is None else record.write_bytes(damage)
    (scout,) = stored(repo)
    assert (scout.text, scout.private) == (ANSWER, True)
    repo.scout("share", "--all")
    assert repo.status() == []


def test_one_sub_agents_answer_is_kept_once_even_after_a_discard(repo):
    first = keep(repo, source="a1")
    later = keep(repo, f"{ANSWER} It is sent at shop/pay.py:43.", source="a1")
    repo.scout("discard", first.id)
    with pytest.raises(Refusal) as refused:
        keep(repo, source="a1")
    assert (refused.value.extra["reason"], repo.listed()) == (ALREADY_KEPT, {later.id})


def test_an_answer_about_another_repository_is_counted_and_not_kept(repo, tmp_path):
    elsewhere = repo.write("../client/shop/pay.py", PAY).resolve()
    with pytest.raises(Refusal, match="only files outside"):
        keep(repo, files_read=[str(elsewhere)])
    assert stored(repo) == []
    assert "only files outside this repository" in repo.scout("summary").stdout


def test_an_answer_about_another_work_tree_rests_on_that_code(repo, tmp_path):
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "other")
    repo.write("../other/shop/pay.py", f"import keys\n{PAY}")
    scout = keep(repo, f"The key is made at {tmp_path}/other/shop/pay.py:43.")
    assert scout.text == "The key is made at shop/pay.py:43."
    assert "made at shop/pay.py:42." in repo.scout("show", scout.id).stdout


def test_a_file_that_was_edited_while_the_agent_ran_is_unsure(repo):
    scout = keep(repo, started=time.time() - 3600)
    assert "`shop/pay.py:42 [unchecked]`" in repo.scout("show", scout.id).stdout
    scout = keep(repo, started=time.time() + 1)
    assert ANSWER in repo.scout("show", scout.id).stdout


def test_a_survey_repeats_or_replaces_the_one_that_its_agent_opened(repo):
    first = keep(repo, THREE_PLACES)
    again = keep(repo, opened=[first.id[-6:]])
    further = keep(repo, f"{ANSWER} It is sent at shop/pay.py:43.", opened=[first.id])
    repo.write("shop/pay.py", PAY.replace("new_key(order)", "order.key"))
    narrower = keep(repo, opened=[first.id])
    updated = keep(repo, THREE_PLACES, opened=[first.id])
    assert [(s.repeats, s.replaces) for s in (again, further, narrower, updated)] == [
        (first.id, None),
        (None, None),
        (None, None),
        (None, first.id),
    ]


def test_a_survey_whose_agent_opened_a_private_one_is_private(repo):
    repo.write(".env", "A=1\n")
    private = keep(repo, f"{ANSWER} See .env too.")
    assert keep(repo, THREE_PLACES, opened=[private.id]).private


def test_a_survey_has_a_feature_only_if_one_is_given(repo):
    repo.git("switch", "-c", "search")
    assert captured(repo).feature_slug is None
    assert captured(repo, ANSWER, "--feature-slug", "checkout").feature_slug == "checkout"


def test_no_absolute_path_of_the_project_and_no_home_folder_is_kept(repo, tmp_path):
    (tmp_path / "link").symlink_to(repo.path)
    home = os.environ["HOME"]
    answer = (
        f"In {repo.path}, {repo.path}/shop/pay.py:42 makes it and {tmp_path}/link/shop/pay.py:43 "
        f"sends it. Logs go to {home}/logs, /Users/ana/logs and C:\\Users\\Ana\\logs."
    )
    scout = captured(repo, answer)
    assert places(scout.report) == ["shop/pay.py:42", "shop/pay.py:43"]
    assert scout.text == (
        "In this project, shop/pay.py:42 makes it and shop/pay.py:43 sends it. "
        "Logs go to ~/logs, ~/logs and ~\\logs."
    )
    assert not scout.private


def test_every_form_of_a_home_folder_is_taken_out():
    homes = ["/mnt/c/Users/dave", "/c/Users/dave", "/var/home/erin", "C:\\Users\\Ana Lima"]
    for home in [*homes, "\\\\wsl$\\Ubuntu\\home\\erin"]:
        assert without_home_folders(f"See {home}/shop.") == "See ~/shop."
    assert without_home_folders("It is in /Users/ana.") == "It is in ~."
    for home in ("-home-alice", "-Users-alice", "C--Users-alice", "-mnt-c-Users-alice"):
        assert without_home_folders(f"projects/{home}-shop/a") == "projects/~-shop/a"
    others = "--home-dir-mode, my-home-page-title, app/home/views/a.py, /api/Users/7/, /home/feed"
    assert without_home_folders(others) == others


@pytest.mark.parametrize("command", ["retire", "retract"])
def test_a_reason_keeps_no_home_folder(hooked, command):
    scout = captured(hooked)
    hooked.scout("share", scout.id)
    reason = f"done in {os.environ['HOME']}/x and {hooked.path}/shop"
    assert "secret" not in hooked.scout(command, scout.id, "--reason", reason).stdout
    (record,) = hooked.path.glob(f".aioson/context/{command[:5]}*-scouts/*.md")
    assert record.read_text().replace("\\", "").endswith("Reason: done in ~/x and shop\n")


@pytest.mark.parametrize(
    "mention",
    [
        "`.env:1` sets `DB_WORD=marmalade`.",
        "The file .env has DB_WORD=marmalade in it.",
        "It is in .env. The port is pg-55x432 there.",
        "local.yml:1 gives it as `marmalade`.",
        "prod.ini:1 gives it as `marmalade`.",
        "shop/link.py:1 is `marmalade`.",
        "{OUTSIDE}:1 has word: marmalade in it.",
        "../outside.txt, line 1, has `word: marmalade`.",
        "~/.netrc says `marmalade`.",
        ".git/config:1 starts it.",
        "**.env**\n```\nDB_WORD=marmalade\n```",
        "The word is marmalade.\n\nIt comes from `.env`.",
    ],
)
def test_an_ignored_or_outside_file_is_never_shared(repo, tmp_path, mention):
    repo.write(".gitignore", ".aioson/runtime/\n.env\nlocal.yml\nvault/\n")
    repo.write("vault/eu/prod.ini", "word = marmalade\n")
    repo.write(".env", "export DB_WORD=marmalade\nPORT=pg-55x432\n")
    repo.write("config/local.yml", "word: marmalade\n")
    (repo.path / "shop/link.py").symlink_to("../.env")
    (tmp_path / "outside.txt").write_text("word: marmalade\n")
    (tmp_path / "home/.netrc").write_text("machine db login app password marmalade\n")
    mention = mention.replace("{OUTSIDE}", str(tmp_path / "outside.txt"))
    scout = captured(repo, f"The key is made anew at shop/pay.py:42 each time; {mention}")
    assert places(scout.report) == ["shop/pay.py:42"]
    assert scout.report["files_inspected"] == ["shop/pay.py"]
    assert scout.private
    shared = shared_text(repo, scout)
    assert "marmalade" not in shared
    assert "pg-55x432" not in shared


@pytest.mark.parametrize(
    "words",
    [
        "uses the relay from smtp.conf, which has relay = mx7.acme-internal.example",
        "uses the config under local/, which has relay = mx7.acme-internal.example",
        "sends through mx7.acme-internal.example",
        "logs in, and your dotenv file has `SMTP_LOGIN=tigerlily`",
        "logs in as `tigerlily`",
    ],
)
def test_an_ignored_file_is_not_shared_when_the_answer_gives_no_path(repo, words):
    repo.write(".gitignore", ".aioson/runtime/\n.env\nlocal/\ndata/\n")
    repo.write("local/mail/smtp.conf", "relay = mx7.acme-internal.example\n")
    repo.write(".env", "SMTP_LOGIN=tigerlily\n")
    for number in range(250):
        repo.write(f"data/{number}.csv", "1,2\n")
    scout = captured(repo, f"pay.py:42 {words}")
    assert (places(scout.report), scout.private) == (["shop/pay.py:42"], True)
    shared = shared_text(repo, scout)
    assert "acme" not in shared
    assert "tigerlily" not in shared


def test_what_an_ignored_file_has_by_chance_keeps_nothing_back(repo):
    repo.write(".gitignore", ".aioson/runtime/\n.env\nnode_modules/\npy/\ntmp/\n")
    answer = "pay.py:42 has `key = new_key(order)` in development, so a retry = 2 payments."
    repo.write(".env", "MODE=development\n")
    repo.write("tmp/old.py", PAY)
    repo.write("tmp/answer.md", answer)
    for name in ("node_modules/a/a.js", "py/pyvenv.cfg", "py/lib/a.py", "tmp/dist/a.js"):
        repo.write(name, "retry = 2\n")
    scout = captured(repo, answer)
    assert (scout.text, scout.private) == (answer, False)


def test_words_that_only_look_like_private_files_keep_nothing_back(repo):
    repo.write(".gitignore", ".aioson/runtime/\n*.log\n*.env\nbuild/\n")
    repo.write("build/pay.py", PAY)
    answer = "pay.py:42 uses `console.log`, `process.env`, `../lib/db.py` and /api/v1/a.json."
    scout = captured(repo, answer)
    assert (places(scout.report), scout.private) == (["shop/pay.py:42"], False)


def test_a_private_survey_is_shared_only_when_a_person_says_so(hooked):
    hooked.write(".env", "A=1\n")
    ran = hooked.scout("capture", "-", stdin=f"{ANSWER} See .env too.")
    hooked.scout("share", "--all")
    hooked.commit_all()
    assert not stored(hooked)[0].shared
    hooked.shell(ran.suggested("share"))
    hooked.commit_all()
    assert stored(hooked)[0].shared


def test_what_our_hooks_added_is_no_part_of_the_task_or_the_answer(repo):
    frame = "<scout-offer>\nscout-1 found shop/pay.py:43\n</scout-offer>"
    scout = captured(repo, f"{ANSWER}\n{frame}", question=f"{frame}\n{QUESTION}\n\n{frame}")
    assert (scout.task, scout.text) == (QUESTION, ANSWER)


def test_an_answer_in_json_is_rendered_as_a_survey(repo):
    repo.write(".env", "DB_WORD=marmalade\n")
    findings = [
        finding(file=f"{repo.path}/shop/pay.py", line="40", evidence="new_key(order)"),
        finding(line=41, evidence="invented()"),
        finding(file=".env", line=1, evidence="DB_WORD=marmalade"),
        {"file": "pay.py", "line": 43},
    ]
    answer = json.dumps(report(findings=findings, id="../x", confidence="High", status="partial"))
    scout = captured(repo, f"Here it is:\n```json\n{answer}\n```")
    assert places(scout.report) == ["shop/pay.py:42", "shop/pay.py:43"]
    assert scout.text.startswith(report()["recommendation"])
    assert f"- `shop/pay.py:42`: {finding()['explanation']}" in scout.text
    assert "`invented()`, which is not in that file" in scout.text
    assert report()["question"] not in scout.text
    assert scout.private
    assert "marmalade" not in shared_text(repo, scout)


def test_in_a_monorepo_names_start_at_the_project(repo):
    repo.write("services/billing/.aioson/config/scout-engine.json", {})
    repo.write("services/billing/pay.py", "charge()\n")
    repo.commit_all()
    answer = "services/billing/pay.py:1 charges, unlike ../../shop/pay.py:42."
    done = capture(repo, answer, cwd="services/billing").json
    assert places(repo.scout("show", done["id"], "--json").json["report"]) == ["pay.py:1"]
    assert not done["private"]


@pytest.mark.parametrize(
    ("answer", "flags", "code", "words"),
    [
        (" \n", (), "input_invalid", "is empty"),
        ("It is all fine, as client/a.py:3 shows.", (), "not_kept", "names no file"),
        (ANSWER, ("--feature-slug", "../up"), "input_invalid", "--feature-slug"),
        ("p\0a\0y\0", (), "input_not_readable", "UTF-8"),
        ("word " * 50_000, (), "too_large", "200,000"),
        ("pay.py:1 " * 2001, (), "too_large", "2,000"),
    ],
    ids=["empty", "no file", "slug", "utf-16", "long", "many places"],
)
def test_bad_input_is_refused_with_its_cause(repo, answer, flags, code, words):
    refused = capture(repo, answer, *flags, expect=2)
    assert (refused.code, words in refused.json["error"]["message"]) == (code, True)
    assert stored(repo) == []


def test_a_value_that_has_left_its_private_file_is_still_withheld(repo):
    repo.write(".env", "MODE=bluebird77\n")
    first = captured(repo, f"# It runs as bluebird77\n\n.env says so. {ANSWER}")
    repo.write(".env", "MODE=other\n")
    second = captured(repo, f"{ANSWER} The mode is bluebird77.")
    for scout in (first, second):
        text = shared_text(repo, scout)
        assert "bluebird77" not in text
        assert ANSWER in text


def test_a_line_of_a_file_that_git_has_gained_since_is_not_withheld(repo):
    line = "return undo(order, twice=True)"
    repo.write("shop/refund.py", f"def refund(order):\n    {line}\n")
    scout = captured(repo, f"shop/refund.py:2 has `{line}`.")
    repo.commit_all()
    repo.write("shop/refund.py", "def refund(order):\n    return undo(order)\n")
    repo.commit_all()
    assert line in shared_text(repo, scout)


def test_no_list_shows_a_private_value_in_a_title(repo):
    repo.write(".env", "MODE=bluebird77\n")
    scout = captured(repo, f"It runs as bluebird77, by .env. {ANSWER}")
    assert "bluebird77" in repo.scout("show", scout.id).stdout
    for command in (["list"], ["search", "retry"], ["share"], ["summary"]):
        assert "It runs as […]" in repo.scout(*command).stdout
        assert "bluebird77" not in repo.scout(*command).output
        assert "bluebird77" not in repo.scout(*command, "--json").output


def test_two_surveys_never_have_one_ending(repo, monkeypatch):
    first, random = keep(repo), os.urandom
    endings = [b"abc", bytes.fromhex(first.id[-6:])]
    monkeypatch.setattr(os, "urandom", lambda size: endings.pop() if size == 3 else random(size))
    second = keep(repo, THREE_PLACES)
    assert second.id.endswith(b"abc".hex())
    assert repo.listed() == {first.id, second.id}


def test_an_answer_may_quote_the_lines_that_frame_it(repo):
    quoted = "<!-- prettier-ignore-start -->\n<!-- prettier-ignore-end -->"
    answer = f"{ANSWER}\n\n```\n{quoted}\n```"
    assert captured(repo, answer).text == answer
