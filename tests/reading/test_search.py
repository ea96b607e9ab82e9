import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scout_lifecycle.project import RETIRED, RETRACTED, open_project
from scout_lifecycle.reading import verdicts
from scout_lifecycle.reading.search import related, search_scouts
from scout_lifecycle.store.scouts import Store
from tests.evidence.support import add_scout
from tests.reading.support import (
    ON_ALL,
    REWRITTEN_CART,
    add_survey,
    change_survey,
    index_file,
    with_cart,
)
from tests.support import ENGINE, FEATURE, ID, PAY, RUNTIME, Repo, finding, report

KEY_AND_SEND = ("shop/pay.py", 42, "key = new_key(order)"), ("shop/pay.py", 43, "send(key)")


def ids(repo, *arguments, **options):
    return [scout["id"] for scout in repo.scout(*arguments, "--json", **options).json["scouts"]]


@pytest.fixture
def stocked(repo):
    repo.add_scout(id="asks", question="Why do refunds fail at the café?", status="partial")
    repo.add_scout(
        id="mentions",
        feature_slug="search",
        completed_at="2026-12-02T00:00:00Z",
        findings=[finding(file="./web/cart.js", evidence="refund_order(退款失败)")],
    )
    old = report(id="old", completed_at="2026-12-01T12:00:00+05:00")
    repo.write(f"{FEATURE}/scouts/old.json", old)
    return repo


def test_list_is_newest_first_and_filters(stocked):
    assert ids(stocked, "list") == ["mentions", "asks", "old"]
    assert ids(stocked, "list", "--feature", "checkout") == ["asks", "old"]
    assert ids(stocked, "list", "--feature", "checkout", "--status", "success") == ["old"]
    assert ids(stocked, "list", "--file", "web/cart.js") == ["mentions"]
    assert ids(stocked, "list", "--file", "web/") == ["mentions"]
    assert ids(stocked, "list", "--file", "we") == []
    assert len(ids(stocked, "list", "--file", "pay.py", cwd="shop")) == 3
    assert stocked.scout("list", "--file", "../x", "--json", expect=2).code == "path_outside_root"


def test_search_ranks_the_question_above_the_findings(stocked):
    assert ids(stocked, "search", "Refund") == ["asks", "mentions"]
    assert ids(stocked, "search", "refund", "cafe") == ["asks"]
    assert ids(stocked, "search", "退款") == ids(stocked, "search", "cart.js") == ["mentions"]
    limited = stocked.scout("search", "refund", "--limit", "1", "--json").json
    assert (len(limited["scouts"]), limited["more"]) == (1, True)


def test_search_falls_back_on_some_of_the_words_and_says_so(stocked):
    answer = stocked.scout("search", "cafe zebra", "--json").json
    assert ([s["id"] for s in answer["scouts"]], answer["all_words"]) == (["asks"], False)
    assert stocked.scout("search", "zebra").stdout == "No scout has any of those words.\n"


@pytest.mark.parametrize(
    "words", ['"', "ref*", "findings:zebra", "NEAR(", "OR", "^", "'; DROP TABLE x --", "\udcff"]
)
def test_words_are_never_query_syntax(stocked, words):
    assert ids(stocked, "search", words) == []
    assert ids(stocked, "search", "cafe", words) == ["asks"]


@pytest.mark.parametrize("arguments", [[" "], ["x" * 1001], ["x", "--limit", "0"]])
def test_bad_arguments_are_refused(repo, arguments):
    assert repo.scout("search", *arguments, "--json", expect=2).code == "input_invalid"


def test_the_index_follows_the_files(stocked):
    assert ids(stocked, "search", "cafe") == ["asks"]
    stocked.add_scout(id="asks", question="Why do refunds fail at the bars?", status="partial")
    assert ids(stocked, "search", "cafe") == []

    stocked.write(f"{FEATURE}/scouts/asks.json", stocked.read(f"{RUNTIME}/asks.json"))
    (scout,) = stocked.scout("search", "bars", "--json").json["scouts"]
    assert (scout["archived"], scout["path"]) == (True, f"{RUNTIME}/asks.json")

    (stocked.path / RUNTIME / "mentions.json").unlink()
    assert ids(stocked, "list") == ["asks", "old"]


def test_a_damaged_index_is_made_again(stocked):
    ids(stocked, "list")
    whole = index_file(stocked).read_bytes()
    for damaged in (
        b"not a database" * 99,
        whole[:5000],
        whole[:8192] + b"\7" * (len(whole) - 8192),
    ):
        index_file(stocked).write_bytes(damaged)
        assert ids(stocked, "search", "cafe") == ["asks"]
        assert index_file(stocked).read_bytes() != damaged


def test_search_works_with_an_index_that_is_locked_or_cannot_be_written(stocked):
    with closing(sqlite3.connect(index_file(stocked))) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert ids(stocked, "search", "cafe") == ["asks"]
    index_file(stocked).unlink()
    index_file(stocked).mkdir()
    assert ids(stocked, "search", "cafe") == ["asks"]


def test_many_first_searches_at_once_agree(stocked):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: ids(stocked, "search", "refund"), range(8)))
    assert answers == [["asks", "mentions"]] * 8


def test_a_scout_that_another_process_indexes_anew_is_still_found(repo, monkeypatch):
    survey = add_survey(with_cart(repo))
    refresh = verdicts.refresh

    def overtaken(index, numbers):
        monkeypatch.setattr(verdicts, "refresh", refresh)
        change_survey(repo, survey, title="How the cart fills")
        repo.scout("list")
        refresh(index, numbers)

    monkeypatch.setattr(verdicts, "refresh", overtaken)
    (found,) = search_scouts(open_project(repo.path), "cart").scouts
    assert found["title"] == "How the cart fills"


def test_with_no_scouts_nothing_is_written(repo):
    before = repo.snapshot()
    assert repo.scout("list").stdout == "There are no scouts yet.\n"
    assert repo.snapshot() == before


def test_the_index_sees_the_files_that_the_store_sees(stocked):
    stocked.write(".aioson/context/done/checkout/dossier/scouts/done.json", report(id="done"))
    stocked.write(".aioson/context/features/README.md", "not a feature")
    stocked.write("elsewhere/scouts/other.json", report(id="other"))
    stocked.write(f"{RUNTIME}/.state.json", {})
    (stocked.path / RUNTIME / "dangling.json").symlink_to("nowhere")
    stored = [scout.id for scout in Store(open_project(stocked.path)).scouts()]
    assert sorted(ids(stocked, "list")) == sorted(stored) == ["asks", "done", "mentions", "old"]


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Who calls scheduleDunningReminder twice?", "dunning"),
        ("Who calls scheduleDunningReminder twice?", "scheduledunningreminder"),
        ("Who calls scheduleDunningReminder twice?", "schedule_dunning_reminder"),
        ("Where do we schedule dunning reminders?", "scheduleDunningReminder"),
        ("What does parseHTTPHeader return?", "http headers"),
        ("Why is the github token read twice?", "GitHub"),
        ("Por que as notificações saem duas vezes?", "notificação"),
        ("Por que as notificações saem duas vezes?", "notificacao vez"),
        ("Onde a transação é gravada no papel?", "transações papéis"),
        ("Quais itens e perfis são visíveis?", "item perfil visível"),
        ("Onde ficam os valores dos usuários?", "valor usuário"),
        ("결제가 두 번 전송되는 곳은 어디인가요?", "결제"),
        ("支払いが二重に送信されるのはどこですか", "送信"),
        ("การชำระเงินถูกส่งซ้ำที่ไหน", "ชำระเงิน"),
        ("أين يتم إرسال الدفع مرتين؟", "دفع"),
        ("भुगतान दो बार कहाँ भेजा जाता है?", "भुगतान"),
        ("Where does the cafe\u0301 get its menu?", "CAFÉ"),
    ],
)
def test_search_finds_other_forms_of_the_words(repo, question, words):
    repo.add_scout(id="wanted", question=question)
    repo.add_scout(id="other")
    found = search_scouts(open_project(repo.path), words)
    assert ([scout["id"] for scout in found.scouts], found.all_words) == (["wanted"], True)


@pytest.mark.parametrize(
    ("question", "other", "words"),
    [
        ("결제가 두 번 전송되는 곳은?", "로그인은 어디에서 하나요?", "결제를 중복으로 전송합니까"),
        ("退款为什么会失败两次呢？", "登录页面在哪里定义的呢？", "哪些情况下退款失败"),  # noqa: RUF001
        (
            "Why do refunds fail twice?",
            "Why is it that the page is so slow?",
            "why is it that refunds fail",
        ),
    ],
)
def test_a_question_in_other_words_comes_first(repo, question, other, words):
    repo.add_scout(id="wanted", question=question)
    repo.add_scout(id="other", question=other, completed_at="2026-12-30T00:00:00Z")
    assert ids(repo, "search", words)[0] == "wanted"


def test_a_word_in_the_question_weighs_more_than_one_in_the_recommendation(repo):
    repo.add_scout(id="asks", question="Why do the refunds fail at night?")
    repo.add_scout(id="advises", recommendation="Retry the refunds, and then log the refunds.")
    for number in range(9):
        repo.add_scout(id=f"other{number}")
    assert ids(repo, "search", "refunds") == ["asks", "advises"]


def test_a_long_report_is_not_ranked_below_a_worse_question(repo):
    repo.add_scout(id="long", question="Why do refunds fail?", findings=[finding()] * 60)
    repo.add_scout(id="short", question="Why do the nightly exports of refunds to the bank fail?")
    for number in range(4):
        repo.add_scout(id=f"other{number}")
    assert ids(repo, "search", "refunds fail") == ["long", "short"]


def test_each_row_says_how_many_findings_hold_today(repo):
    value = add_scout(repo, *KEY_AND_SEND, seen=True)
    assert "  2 of 2 hold  " in repo.scout("list").stdout
    repo.write("shop/pay.py", PAY.replace("send(key)", "# send(key)"))
    assert repo.scout("search", "payment").stdout == (
        f"{ID}  2020-02-01  checkout  success  1 of 2 hold  {value['question']}\n"
        f"  → {value['recommendation']}\n"
    )
    repo.write("shop/pay.py", PAY)
    repo.git("mv", "shop/pay.py", "shop/charge.py")
    assert repo.scout("list", "--json").json["scouts"][0]["findings_holding"] == 2


def test_a_scout_whose_findings_are_all_gone_comes_last(repo):
    add_scout(repo, KEY_AND_SEND[1], id="best", question="Who sends refunds?", seen=True)
    add_scout(repo, id="none", question="Who sends refunds to the bank?")
    add_scout(
        repo, KEY_AND_SEND[0], id="holds", question="Who sends old refunds to our bank at night?"
    )
    assert ids(repo, "search", "refunds") == ["best", "none", "holds"]
    repo.write("shop/pay.py", PAY.replace("send(key)", "post(key)"))
    assert ids(repo, "search", "refunds") == ["none", "holds", "best"]


def test_a_retired_scout_is_only_listed_and_a_retracted_one_not_at_all(stocked):
    assert ids(stocked, "search", "refund") == ["asks", "mentions"]
    stocked.write(f"{RETIRED}/asks.md", "Acted on.\n")
    stocked.write(f"{RETRACTED}/mentions.md", "Wrong.\n")
    assert ids(stocked, "search", "refund") == []
    listed = stocked.scout("list", "--json").json["scouts"]
    assert [(scout["id"], scout["retired"]) for scout in listed] == [("asks", True), ("old", False)]
    assert "  retired  " in stocked.scout("list").stdout


def test_every_command_covers_the_projects_below_and_the_other_work_trees(repo, tmp_path):
    repo.write(f"web/{ENGINE}", {})
    repo.write("web/cart.js", "refund(order)\n")
    repo.commit_all()
    assert ids(repo, "list") == []
    cart = finding(file="cart.js", line=1, evidence="refund(order)")
    Repo(repo.path / "web").add_scout(id="nested", findings=[cart])
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    Repo(tmp_path / "linked").add_scout(id="linked")

    assert ids(repo, "list") == ["linked", "nested"]
    assert ids(repo, "search", "twice") == ["nested", "linked"]  # The shorter text ranks higher.
    assert ids(repo, "list", "--file", "web/cart.js") == ids(repo, "list", cwd="web") == ["nested"]
    assert repo.scout("show", "nested", "--json").json["path"] == f"web/{RUNTIME}/nested.json"
    assert repo.scout("summary", "--json").json["committed"] == 2
    recalled = repo.scout("recall", ".", "--json").json["findings"]
    assert [(f["id"], f["file"]) for f in recalled] == [
        ("linked", "shop/pay.py"),
        ("nested", "web/cart.js"),
    ]


def test_a_copy_of_the_project_does_not_answer_for_the_original(stocked, tmp_path):
    ids(stocked, "list")
    ids(stocked, "list")
    copy = Repo(shutil.copytree(stocked.path, tmp_path / "copy"))
    (copy.path / RUNTIME / "asks.json").unlink()
    assert ids(copy, "list") == ["mentions", "old"]


def test_the_words_of_a_deleted_scout_are_erased_from_the_index(stocked):
    stocked.add_scout(id="leaky", question="Is the password zebraquartz still used?")
    assert ids(stocked, "search", "zebraquartz") == ["leaky"]
    (stocked.path / RUNTIME / "leaky.json").unlink()
    ids(stocked, "list")
    assert b"ebraquartz" not in index_file(stocked).read_bytes()


def test_a_survey_is_listed_and_found_by_its_title(repo):
    text = f"A cart takes any item that it is given. {ON_ALL}"
    survey = add_survey(with_cart(repo), text=text, task="Why was Mrs Quillfeather charged?")
    repo.add_scout()
    rows = repo.scout("list", "--json").json["scouts"]
    assert {(row["kind"], row["title"], row["shared"], row["stale"]) for row in rows} == {
        ("survey", "How the cart grows", False, False),
        ("report", report()["question"], False, False),
    }
    first, second = repo.scout("search", "quillfeather").stdout.splitlines()
    assert first.startswith(survey)
    assert first.endswith("  -  local  3 of 3 hold  How the cart grows")
    assert second.startswith("  → A cart takes any item")
    assert "Quillfeather" not in repo.scout("search", "quillfeather", "--json").stdout
    (row,) = repo.scout("list", "--file", "shop/cart.py", "--json").json["scouts"]
    shown = Store(open_project(repo.path)).get(survey).report
    for key in ("id", "status", "confidence", "completed_at", "question", "recommendation"):
        assert row[key] == shown[key]


def test_listing_changes_nothing_but_the_index(repo):
    def outside_the_index():
        files = (path for path in repo.path.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if path.parent.name != "indexes"}

    add_survey(with_cart(repo))
    repo.add_scout()
    before = outside_the_index()
    for command in (["list"], ["search", "cart"], ["recall", "."], ["summary"]):
        repo.scout(*command)
    assert outside_the_index() == before


def test_stale_and_replaced_surveys_rank_last(repo):
    stale = add_survey(with_cart(repo), "Refunds")
    replaced = add_survey(repo, "Refunds sent", "See `shop/pay.py:43`.")
    newer = add_survey(repo, "How old refunds are sent to the bank", "See `shop/pay.py:43`.")
    assert ids(repo, "search", "refunds") == [stale, replaced, newer]
    repo.write("shop/cart.py", REWRITTEN_CART)
    change_survey(repo, newer, replaces=replaced)
    assert ids(repo, "search", "refunds") == [newer, stale, replaced]
    lines = repo.scout("list").stdout.splitlines()
    assert sorted(line.split("  ")[3] for line in lines) == ["local", "replaced", "stale"]


def test_a_private_survey_is_flagged_and_only_its_title_is_printed(repo):
    with_cart(repo).write(".env", "TOKEN=hunter2\n")
    survey = add_survey(repo, text="The token in `.env:1` is hunter2, as `shop/cart.py:2` shows.")
    for command in (["list"], ["search", "token"]):
        assert "  private  " in repo.scout(*command).stdout
        assert "hunter2" not in repo.scout(*command).stdout + repo.scout(*command, "--json").stdout
        (row,) = repo.scout(*command, "--json").json["scouts"]
        assert (row["id"], row["private"]) == (survey, True)
    assert repo.scout("recall", ".", "--json").json["findings"] == []
    assert related(open_project(repo.path), "How does the cart grow?", ["shop/cart.py"]) == []
