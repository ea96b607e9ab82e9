"""What prose copies from a file that git lacks is withheld, in reports and in surveys alike."""

import os

import pytest

from scout_lifecycle.project import open_project
from scout_lifecycle.redaction.withhold import shareable_surveys
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.store.surveys import SurveyRecord
from tests.redaction.support import HEX, NOISE, copy_of, redactor, survey
from tests.support import CASES, report


def shared(repo, answer, record=None, **changes):
    store, whole = Store(open_project(repo.path)), survey(answer, **changes)
    if record:
        store.surveys.keep(whole, record)
    ((copy, lost_text),) = shareable_surveys(store, [whole])
    assert lost_text == (repr(copy).count("[withheld]") > repr(whole).count("[withheld]"))
    assert shareable_surveys(store, [copy]) == [(copy, False)]
    return copy


def in_report(repo, text):
    return copy_of(repo, recommendation=text).report["recommendation"]


def in_survey(repo, text):
    return shared(repo, text).answer


both_kinds = pytest.mark.parametrize("copy", [in_report, in_survey])


def make_local_file(repo, kind):
    name = {"ignored": ".env", "outside": "../conf.py"}.get(kind, "conf.py")
    if kind == "encrypted":
        repo.git("config", "filter.crypt.clean", "base64")
        repo.write(".gitattributes", "conf.py filter=crypt\n")
    if kind.startswith("--"):
        repo.write(name, 'login = "changeme"\n')
        repo.commit_all()
        repo.git("update-index", kind, name)
    repo.write(name, 'login = "marigold"\r\nif region > 7: use(backup)\r\nworkers = 8080\r\n')
    if kind == "encrypted":
        repo.commit_all()
    return name


@both_kinds
@pytest.mark.parametrize(
    "kind",
    ["ignored", "untracked", "outside", "encrypted", "--skip-worktree", "--assume-unchanged"],
)
def test_a_line_and_a_value_of_a_named_file(repo, copy, kind):
    name = make_local_file(repo, kind)
    text = "It connects as {} to 8080, and then runs `{}`. Its login is set at {}:1."
    whole = text.format("marigold", "if region > 7: use(backup)", name)
    assert copy(repo, whole) == text.format("[withheld]", "[withheld]", name)


@both_kinds
def test_what_git_has_too_stays(repo, copy):
    repo.write("shop/refund.py", "key = new_key(order)\nmax_refunds = config.limit\n")
    text = "refund.py:1 has `key = new_key(order)` too, and takes `max_refunds` from config.limit."
    assert copy(repo, text) == text


@both_kinds
@pytest.mark.parametrize("name", ["X-Amz-Signature", "sig", "s", "amp;Signature"])
@pytest.mark.parametrize("signature", [HEX, HEX[:40]])
def test_the_signature_of_a_url(repo, copy, name, signature):
    text = f"It fetches https://files.example.com/db.dump?Expires=604800&{name}=%s each time."
    assert copy(repo, text % signature) == text % "[withheld]"


@both_kinds
def test_a_commit_in_a_url_stays(repo, copy):
    text = f"See https://example.com/commit/{HEX[:40]} and https://example.com/a?ref={HEX[:40]}."
    assert copy(repo, text) == text


@both_kinds
def test_a_home_folder(repo, copy):
    repo.write("Dockerfile", "WORKDIR /home/node/app\n")
    repo.commit_all()
    text = "Logs go to {}/logs and {}/logs, and not to /home/node/app or /home/user/logs."
    whole = text.format(os.environ["HOME"], "/Users/ana")
    assert copy(repo, whole) == text.format("[withheld]", "[withheld]")


@pytest.mark.parametrize("separator", ["\n", ","], ids=["a log", "one long line"])
def test_a_value_at_the_end_of_a_large_file(repo, separator):
    lines = [f'{{"event": "the login {number} failed"}}' for number in range(2000)]
    repo.write("events.json", separator.join([*lines, '{"event": "the login of tigerlily"}']))
    text = "The last failed event in events.json is `%s`."
    assert in_survey(repo, text % "the login of tigerlily") == text % "[withheld]"


def test_a_file_that_only_the_record_names(repo):
    repo.write(".env", "LOGIN=tigerlily\n")
    copy = shared(
        repo, "It logs in as tigerlily.", SurveyRecord(private=[".env"]), title="On tigerlily"
    )
    assert (copy.title, copy.answer) == ("On [withheld]", "It logs in as [withheld].")


def test_a_password_that_the_task_gave(repo):
    record = SurveyRecord(task="Log in as admin / Sommer2026 and find out why it pays twice.")
    assert shared(repo, "I tried Sommer2026.", record).answer == "I tried [withheld]."


@pytest.mark.parametrize("disguised", ["tiger\\_lily", "tiger_\u200blily"])
def test_markdown_disguises_no_value(repo, disguised):
    repo.write(".env", "LOGIN=tiger_lily\n")
    assert in_survey(repo, f".env has {disguised} in it.") == ".env has [withheld] in it."


def test_a_marker_makes_no_image(repo):
    assert "![" not in in_survey(repo, f"Look(!{NOISE[:20]}(https://example.invalid/a.png)")


def test_a_title_stays_within_its_limit(repo):
    repo.write(".env", "PIN=1234\n")
    copy = shared(repo, "See .env, or 1234.", title="1234 " * 39 + "x")
    assert len(copy.title) <= 200
    assert "1234" not in copy.title


def test_ordinary_answers_stay_word_for_word_though_git_has_none_of_their_words(repo):
    for path in sorted((CASES / "answers").glob("*.answer.md")):
        answer = path.read_text(encoding="utf-8").replace("{ROOT}/", "").strip()
        assert in_survey(repo, answer).replace("\\", "") == answer.replace("\\", "")


def test_a_file_that_another_scout_of_the_same_close_names(repo):
    repo.write(".env", "LOGIN=tigerlily\n")
    reports = [report(id="a", question="What is in .env?"), report(question="Who is tigerlily?")]
    assert redactor(repo).reports(reports)[1].report["question"] == "Who is [withheld]?"
