"""`scout capture`: what it stores, and what it keeps out."""

import json
import os

import pytest

from scout_lifecycle import telemetry
from scout_lifecycle.project import open_project
from scout_lifecycle.redaction import credentials
from scout_lifecycle.redaction.paths import without_home_folders
from scout_lifecycle.scouting.capture import cut
from tests.capture.support import QUESTION, as_text, places, stored
from tests.support import PAY, finding, report

ANSWER = "Each try makes a new key (`shop/pay.py:42`), so a retry pays twice."
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def capture(repo, answer=ANSWER, *flags, question=QUESTION, **options):
    arguments = ("capture", "-", "--question", question, "--json", *flags)
    return repo.scout(*arguments, stdin=answer, **options)


def captured(repo, *arguments, **options):
    done = capture(repo, *arguments, **options).json
    return next(scout for scout in stored(repo) if scout.id == done["id"])


def test_an_answer_becomes_a_valid_scout_that_holds(repo, tmp_path):
    (tmp_path / "answer.md").write_bytes(f"\ufeff{ANSWER}\r\n\r\nNot pay.py:99.\r\n".encode())
    done = repo.scout("capture", tmp_path / "answer.md", "--question", QUESTION, "--json").json
    assert (done["findings_count"], done["left_out"]) == (1, ["pay.py:99"])
    (scout,) = stored(repo)
    assert json.loads(repo.read(done["path"])) == scout.report
    assert scout.report["findings"] == [
        {
            "file": "shop/pay.py",
            "line": 42,
            "evidence": "key = new_key(order)",
            "relevance": "medium",
            "explanation": "Each try makes a new key, so a retry pays twice.",
        }
    ]
    assert (scout.report["question"], scout.report["recommendation"]) == (QUESTION, ANSWER)
    assert (scout.notes.captured, scout.notes.private) == (True, False)
    assert scout.evidence_record
    repo.scout("validate")
    repo.scout("evidence", "--strict")
    assert [event["action"] for event in telemetry.events(open_project(repo.path))] == ["captured"]
    assert repo.status() == []


def test_the_feature_is_the_branchs_unless_one_is_given(repo):
    assert captured(repo).feature_slug is None
    repo.git("switch", "-c", "fix/Double-pay")
    assert captured(repo).feature_slug == "fix-double-pay"
    assert captured(repo, ANSWER, "--feature-slug", "checkout").feature_slug == "checkout"


def test_texts_are_fitted_to_the_schema(repo):
    repo.write("shop/long.py", f"call({', '.join(f'argument_{n}' for n in range(60))})\n")
    long = captured(repo, f"shop/long.py:1 {'goes on and on ' * 90}", question="Why so? " * 200)
    assert long.report["findings"][0]["explanation"].endswith("on…")
    assert long.report["findings"][0]["evidence"].endswith(",")
    short = captured(repo, "pay.py:42", question="Key?")
    assert "Key?" in short.report["findings"][0]["explanation"]
    repo.scout("validate")
    repo.scout("evidence", "--strict")


@pytest.mark.parametrize(
    "secret", [TOKEN, 'password = "Tr0ub4dor&3!x"', "postgres://app:s3cr3t!pw9@db"]
)
@pytest.mark.parametrize("filler", ["word ", "a,", "字"])
def test_a_cut_never_goes_through_a_secret(secret, filler):
    text = f"{filler * 20}({secret}){filler * 20}"
    spans = list(credentials.spans(text))
    assert spans
    for limit in range(10, len(text)):
        kept = cut(text, limit).removesuffix("…")
        assert len(kept) < limit
        assert text.startswith(kept)
        assert not any(start < len(kept) < end for start, end in spans)


def test_no_absolute_path_of_the_project_and_no_home_folder_is_kept(repo, tmp_path):
    (tmp_path / "link").symlink_to(repo.path)
    home = os.environ["HOME"]
    answer = (
        f"In {repo.path}, {repo.path}/shop/pay.py:42 makes it and {tmp_path}/link/shop/pay.py:43 "
        f"sends it. Logs go to {home}/logs, /Users/ana/logs and C:\\Users\\Ana\\logs."
    )
    scout = captured(repo, answer, question=f"What does `{repo.path}` do in {repo.path}/shop?")
    assert places(scout.report) == ["shop/pay.py:42", "shop/pay.py:43"]
    assert scout.report["question"] == "What does `.` do in shop?"
    assert scout.report["recommendation"] == (
        "In this project, shop/pay.py:42 makes it and shop/pay.py:43 sends it. "
        "Logs go to ~/logs, ~/logs and ~\\logs."
    )
    assert not scout.notes.private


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
    hooked.git("switch", "-c", "keys")
    scout = captured(hooked)
    hooked.scout("archive")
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
        "/home/ana/notes.txt:1 has `marmalade`.",
        "shop/link.py:1 is `marmalade`.",
        "{OUTSIDE}:1 has word: marmalade in it.",
        "../outside.txt, line 1, has `word: marmalade`.",
        "~/.netrc says `marmalade`.",
        ".git/config:1 starts it.",
        "**.env**\n```\nDB_WORD=marmalade\n```",
        "The word is marmalade.\n\nIt comes from `.env`.",
    ],
)
def test_an_ignored_or_outside_file_is_never_copied(repo, tmp_path, mention):
    repo.write(".gitignore", ".aioson/runtime/\n.env\nlocal.yml\nvault/\n")
    repo.write("vault/eu/prod.ini", "word = marmalade\n")
    repo.write(".env", "export DB_WORD=marmalade\nPORT=pg-55x432\n")
    repo.write("config/local.yml", "word: marmalade\n")
    (repo.path / "shop/link.py").symlink_to("../.env")
    (tmp_path / "outside.txt").write_text("word: marmalade\n")
    mention = mention.replace("{OUTSIDE}", str(tmp_path / "outside.txt"))
    scout = captured(repo, f"The key is made anew at shop/pay.py:42 each time; {mention}")
    assert places(scout.report) == ["shop/pay.py:42"]
    assert scout.report["files_inspected"] == ["shop/pay.py"]
    assert "marmalade" not in as_text(scout.report)
    assert "pg-55x432" not in as_text(scout.report)
    assert scout.notes.private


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
def test_an_ignored_file_is_not_copied_when_the_answer_gives_no_path(repo, words):
    repo.write(".gitignore", ".aioson/runtime/\n.env\nlocal/\ndata/\n")
    repo.write("local/mail/smtp.conf", "relay = mx7.acme-internal.example\n")
    repo.write(".env", "SMTP_LOGIN=tigerlily\n")
    for number in range(250):
        repo.write(f"data/{number}.csv", "1,2\n")
    scout = captured(repo, f"pay.py:42 {words}")
    assert (places(scout.report), scout.notes.private) == (["shop/pay.py:42"], True)
    assert "acme" not in as_text(scout.report)
    assert "tigerlily" not in as_text(scout.report)


def test_what_an_ignored_file_has_by_chance_keeps_nothing_back(repo):
    repo.write(".gitignore", ".aioson/runtime/\n.env\nnode_modules/\npy/\ntmp/\n")
    answer = "pay.py:42 has `key = new_key(order)` in development, so a retry = 2 payments."
    repo.write(".env", "MODE=development\n")
    repo.write("tmp/old.py", PAY)
    repo.write("tmp/answer.md", answer)
    for name in ("node_modules/a/a.js", "py/pyvenv.cfg", "py/lib/a.py", "tmp/dist/a.js"):
        repo.write(name, "retry = 2\n")
    scout = captured(repo, answer)
    assert (scout.report["recommendation"], scout.notes.private) == (answer, False)


def test_words_that_only_look_like_private_files_keep_nothing_back(repo):
    repo.write(".gitignore", ".aioson/runtime/\n*.log\n*.env\nbuild/\n")
    repo.write("build/pay.py", PAY)
    answer = "pay.py:42 uses `console.log`, `process.env`, `../lib/db.py` and /api/v1/a.json."
    scout = captured(repo, answer)
    assert (places(scout.report), scout.notes.private) == (["shop/pay.py:42"], False)


def test_a_private_scout_is_archived_only_when_a_person_says_so(hooked):
    hooked.git("switch", "-c", "keys")
    hooked.write(".env", "A=1\n")
    ran = hooked.scout("capture", "-", "--question", QUESTION, stdin=f"{ANSWER} See .env too.")
    hooked.commit_all()
    assert not stored(hooked)[0].archived
    hooked.shell(ran.suggested("archive"))
    assert stored(hooked)[0].archived


def test_what_our_hooks_added_is_no_part_of_the_question(repo):
    frame = "<scout-recall>\nscout-1 found shop/pay.py:43\n</scout-recall>"
    scout = captured(repo, f"{ANSWER}\n{frame}", question=f"{frame}\n{QUESTION}\n\n{frame}")
    assert (scout.report["question"], places(scout.report)) == (QUESTION, ["shop/pay.py:42"])
    flags = ["--parent-agent=dev", "--parent-session-id=s", f"--parent-session-excerpt={'x' * 50}"]
    prepared = repo.scout("prep", "--json", "--question", QUESTION, "--scope-paths=shop", *flags)
    assert captured(repo, question=prepared.json["prompt"]).report["question"] == QUESTION


def test_an_answer_in_json_gets_the_same_care(repo):
    repo.write(".env", "DB_WORD=marmalade\n")
    findings = [
        finding(file=f"{repo.path}/shop/pay.py", line="40", evidence="new_key(order)"),
        finding(line=43, evidence="invented()"),
        finding(file=".env", line=1, evidence="DB_WORD=marmalade"),
        {"file": "pay.py", "line": 43},
    ]
    answer = json.dumps(report(findings=findings, id="../x", confidence="High", status="partial"))
    scout = captured(repo, f"Here it is:\n```json\n{answer}\n```")
    assert places(scout.report) == ["shop/pay.py:42", "shop/pay.py:43"]
    assert scout.report["findings"][0] == finding()
    assert scout.report["recommendation"] == report()["recommendation"]
    assert (scout.report["confidence"], scout.report["status"]) == ("high", "partial")
    assert scout.notes.private
    assert "marmalade" not in as_text(scout.report)


def test_in_a_monorepo_names_start_at_the_project(repo):
    repo.write("services/billing/.aioson/config/scout-engine.json", {})
    repo.write("services/billing/pay.py", "charge()\n")
    repo.commit_all()
    answer = "services/billing/pay.py:1 charges, unlike ../../shop/pay.py:42."
    done = capture(repo, answer, cwd="services/billing").json
    assert places(json.loads(repo.read(f"services/billing/{done['path']}"))) == ["pay.py:1"]
    assert not done["private"]


@pytest.mark.parametrize(
    ("answer", "flags", "code", "words"),
    [
        (" \n", (), "input_invalid", "is empty"),
        (ANSWER, ("--question", " "), "input_invalid", "--question"),
        (ANSWER, ("--feature-slug", "../up"), "input_invalid", "--feature-slug"),
        ("p\0a\0y\0", (), "input_not_readable", "UTF-8"),
        ("word " * 50_000, (), "too_large", "200,000"),
        ("pay.py:1 " * 2001, (), "too_large", "2,000"),
    ],
    ids=["empty", "no question", "slug", "utf-16", "long", "many places"],
)
def test_bad_input_is_refused_with_its_cause(repo, answer, flags, code, words):
    refused = capture(repo, answer, *flags, expect=2)
    assert (refused.code, words in refused.json["error"]["message"]) == (code, True)
    assert stored(repo) == []
