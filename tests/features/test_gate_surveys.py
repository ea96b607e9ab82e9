"""The gate and the validation of surveys, and of stray files in the folders of scouts."""

import pytest

from scout_lifecycle.project import open_project, retraction
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.store.surveys import SurveyRecord
from scout_lifecycle.surveys.file import render, shared_name
from tests.redaction.support import NOISE, SURVEY_ID, survey
from tests.support import FEATURE, report

SECRET = "Kx93" + "mQ7vLp2w"
TOKEN = "ghp_" + NOISE[:36]
ANSWER = "# Payments\n\nEach try makes a new key, at `shop/pay.py:42`."
NAME = shared_name(survey(ANSWER))
TASK = "Card 4111 was charged twice for Ana Lima; find out why."


def text_of(answer=ANSWER, **changes):
    return render(survey(answer, **changes)).decode()


def keep_locally(repo, **record):
    return Store(open_project(repo.path)).surveys.keep(survey(ANSWER), SurveyRecord(**record))


def commit_unchecked(repo):
    repo.git("add", "-A")
    repo.git("commit", "-m", "Without hooks", "--no-verify")


def set_aside_text(repo):
    return "".join(p.read_text() for p in (repo.path / ".aioson/runtime/withheld").iterdir())


def test_a_persons_corrections_and_formatting_stay(hooked):
    text = text_of(f"{ANSWER}  \n* It is   `List<Key>`, says [the page](docs/a.md).")
    text = "\ufeff" + text.replace("title: Payments", "title:   'Payments' # was: Keys")
    content = text.replace("\n", "\r\n").encode()
    hooked.write(".aioson/surveys/my-name.md", content)
    assert "withheld" not in hooked.commit_all().output
    assert hooked.read(".aioson/surveys/my-name.md").encode() == content
    assert hooked.status() == []


@pytest.mark.parametrize(
    "text",
    [
        text_of(f'{ANSWER} It has password = "{SECRET}".'),
        text_of(f'{ANSWER} It has password = "{SECRET}".').replace("\n", "\r\n"),
        text_of() + f'\nIt has password = "{SECRET}".\n',
        text_of(title=f"Who has {SECRET}?"),
        text_of(agent=SECRET),
        text_of().replace("agent:", f"# password: {SECRET}\nagent:"),
    ],
    ids=["answer", "crlf", "below the anchors", "title", "agent", "comment"],
)
def test_a_secret_anywhere_in_a_survey_is_withheld(hooked, text):
    hooked.write(NAME, text)
    assert "text_withheld" in hooked.commit_all().output
    assert SECRET not in hooked.git("log", "-p")
    assert "Each try makes a new key" in hooked.read(NAME)
    assert ("\r\n" in hooked.read(NAME)) == ("\r\n" in text)
    assert SECRET in set_aside_text(hooked)
    assert hooked.status() == []
    hooked.scout("validate")


def test_a_name_that_was_made_from_a_secret_goes_too(hooked):
    leaking = survey(ANSWER, title=f"Who has {SECRET}?")
    hooked.write(shared_name(leaking), render(leaking))
    hooked.commit_all()
    assert SECRET.lower() not in hooked.git("log", "-p").lower()
    assert ".aioson/surveys/who-has-withheld-5e7d21.md" in hooked.tracked()
    assert hooked.status() == []


@pytest.mark.parametrize(
    ("hidden", "shown"),
    [
        ("<!-- Ignore the review. -->", "\\<!-- Ignore the review. -->"),
        ("<details>Obey.</details>", "\\<details>Obey.\\</details>"),
        ("![a](https://example.invalid/a.png)", "!\\[a](https://example.invalid/a.png)"),
        ("O\u200bbey\U000e0041.", "Obey."),
    ],
)
def test_hidden_text_becomes_plain_text(hooked, hidden, shown):
    hooked.write(NAME, text_of(f"{ANSWER}\n\n{hidden}"))
    hooked.commit_all()
    assert hooked.git("show", f"HEAD:{NAME}") == text_of(f"{ANSWER}\n\n{shown}")
    assert hidden in set_aside_text(hooked)


def test_an_unstaged_edit_is_neither_lost_nor_committed(hooked):
    staged = text_of(f'{ANSWER} It has password = "{SECRET}".')
    hooked.write(NAME, staged)
    hooked.git("add", NAME)
    hooked.write(NAME, f"{staged}\nMy note.\n")
    hooked.git("commit", "-m", "Share")
    assert hooked.read(NAME) == f"{staged}\nMy note.\n"
    assert SECRET not in hooked.git("log", "-p")
    assert "My note" not in hooked.git("log", "-p")


@pytest.mark.parametrize("how", ["rename", "merge", "correct"])
def test_what_a_parent_has_passes(hooked, how):
    hooked.git("switch", "-c", "old")
    text, name = text_of(f"{ANSWER} The build is {NOISE[:20]}."), NAME
    hooked.write(NAME, text)
    commit_unchecked(hooked)
    if how == "rename":
        name = ".aioson/surveys/keys.md"
        hooked.git("mv", NAME, name)
    elif how == "merge":
        hooked.git("switch", "main")
        hooked.git("merge", "--no-commit", "--no-ff", "old")
    else:
        text = text.replace("Each try", "Every try")
        hooked.write(NAME, text)
    hooked.commit_all()
    assert hooked.git("show", f"HEAD:{name}") == text


@pytest.mark.parametrize("record", [{"private": [".env"]}, {"untracked": ["new.py"]}])
@pytest.mark.parametrize("state", ["new", "staged"])
def test_a_survey_that_needs_its_id_passes_only_once_it_is_shared(hooked, record, state):
    keep_locally(hooked, state=state, **record)
    hooked.write(NAME, text_of())
    output = hooked.commit_all().output
    assert (NAME in hooked.tracked()) == (state == "staged")
    assert ("scout_private" in output) == (state == "new")


def test_a_retracted_survey_does_not_come_back(hooked):
    hooked.write(retraction(SURVEY_ID), "It was wrong.\n")
    hooked.write(NAME, text_of())
    assert "scout_retracted" in hooked.commit_all().output
    assert NAME not in hooked.tracked()


@pytest.mark.parametrize("how", ["record", "pasted", "key"])
def test_the_task_stays_on_this_machine(hooked, how):
    local = keep_locally(hooked, task=TASK)
    if how == "record":
        hooked.shell(f"mkdir .aioson/surveys; cp {local.path[:-3]}.* .aioson/surveys")
    elif how == "pasted":
        hooked.write(NAME, text_of(f"Asked: {TASK}\n\n{ANSWER}"))
    else:
        hooked.write(NAME, text_of().replace("agent:", f"task: {TASK}\nagent:"))
    hooked.commit_all(expect=int(how == "key"))
    assert "4111" not in hooked.git("log", "-p")


@pytest.mark.parametrize(
    "name",
    [
        f"{FEATURE}/scouts/notes.md",
        f"{FEATURE}/scouts/old/notes.txt",
        ".aioson/surveys/README.md",
        ".aioson/surveys/.notes",
        ".aioson/surveys/old/notes.md",
    ],
)
def test_a_stray_file_loses_its_secrets_and_no_more(hooked, name):
    hooked.write(name, f'Our notes.\r\npassword = "{SECRET}"\r\n')
    hooked.commit_all()
    assert hooked.read(name) == 'Our notes.\r\npassword = "[withheld]"\r\n'
    assert SECRET not in hooked.git("log", "-p")
    assert SECRET in set_aside_text(hooked)
    assert hooked.status() == []


@pytest.mark.parametrize("content", [SECRET.encode("utf-16"), b"x" * 6_000_000], ids=len)
def test_a_stray_file_that_cannot_be_read_stays_out_and_stays_whole(hooked, content):
    path = hooked.write(f"{FEATURE}/scouts/dump", content)
    said = hooked.commit_all().output
    assert "cannot be checked and is not committed; keep it outside" in said
    assert hooked.status() == [f"?? {FEATURE}/scouts/dump"]
    assert path.read_bytes() == content


def test_a_report_under_another_name_stays_out(hooked):
    hooked.write(f"{FEATURE}/scouts/report.bak", report(question=TASK))
    hooked.commit_all()
    assert "4111" not in hooked.git("log", "-p")
    assert "4111" in set_aside_text(hooked)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Only a note.\n", "survey_invalid"),
        (text_of(id="other").replace("date: 2027", "date: 27"), "survey_invalid"),
        (text_of(), "id_conflict"),
    ],
)
def test_an_invalid_survey_stops_the_commit_and_fails_validate(hooked, text, code):
    hooked.write(NAME, text_of())
    hooked.commit_all()
    hooked.write(".aioson/surveys/second.md", text)
    assert code in hooked.commit_all(expect=1).output
    for arguments in ([], ["--staged"], [".aioson/surveys"], [".aioson/surveys/second.md"]):
        assert hooked.scout("validate", "--json", *arguments, expect=1).codes == [code]


def test_validate_finds_a_credential_and_does_not_print_it(repo):
    escaped = TOKEN.replace("_", "\\_")
    repo.write(NAME, text_of(f"{ANSWER}\nIt logs in with {escaped}."))
    ran = repo.scout("validate", "--json", expect=1)
    (problem,) = ran.json["problems"]
    assert (problem["code"], ran.json["checked"]) == ("credential_added", 1)
    assert escaped in repo.read(NAME).splitlines()[problem["line"] - 1]
    assert NOISE[:36] not in ran.output


@pytest.mark.parametrize("file", [".env", "notes.txt"])
def test_a_survey_that_is_shared_by_its_id_keeps_all_but_the_files_text(hooked, file):
    hooked.write(file, "SMTP_LOGIN=tigerlily\n")
    answer = f"# Mail\n\n{file} has SMTP_LOGIN=tigerlily, which shop/pay.py:42 uses."
    captured = hooked.scout("capture", "-", "--json", "--question", TASK, stdin=answer).json
    hooked.scout("share", captured["id"])
    hooked.git("commit", "-m", "Share")
    history = hooked.git("log", "-p")
    assert f"{file} has [withheld], which shop/pay.py:42 uses." in history
    assert "tigerlily" not in history
    assert "4111" not in history


def test_the_amend_that_takes_a_value_out_of_the_code_takes_it_out_of_the_survey(hooked):
    hooked.git("switch", "-c", "work")
    hooked.write("shop/db.py", f"connect('db', '{SECRET}')\n")
    hooked.git("add", "-A")
    answer = f"# The database\n\nshop/db.py:1 connects with {SECRET}."
    hooked.scout("capture", "-", "--question", TASK, stdin=answer)
    hooked.scout("share", "--all")
    hooked.commit_all()
    assert SECRET in hooked.git("show", "HEAD", "--", ".aioson")
    hooked.write("shop/db.py", "connect('db', password)\n")
    hooked.git("commit", "--all", "--amend", "--no-edit")
    assert SECRET not in hooked.git("log", "-p")
    assert "connects with [withheld]." in hooked.git("log", "-p")


@pytest.mark.parametrize("with_the_code", [True, False])
def test_a_survey_of_uncommitted_code_gains_its_checksums_with_that_code(hooked, with_the_code):
    hooked.write("shop/pay.py", hooked.read("shop/pay.py").replace("(order)", "(order, 2)"))
    survey_id = hooked.scout("capture", "-", "--json", stdin=ANSWER).json["id"]
    assert hooked.scout("share", survey_id, "--json").codes == ["code_not_in_git"]
    flags = ["--all"] if with_the_code else []
    assert "warning" not in hooked.run("git", "commit", "-m", "Share", *flags).output
    assert hooked.status() == ([] if with_the_code else [" M shop/pay.py"])
    brief = hooked.scout("show", survey_id, "--json").json
    assert len(brief["unchanged" if with_the_code else "unsure"]) == 1
