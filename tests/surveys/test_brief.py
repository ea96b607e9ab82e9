"""`scout show`: the answer at today's lines, what has changed, and what is new."""

import sys
import time

import pytest

from scout_lifecycle.reading.brief import MAX_CHARACTERS
from tests.evidence.support import at_terminal
from tests.support import ID, Repo, finding

PAY = '''\
def pay_order(order):
    """Pay, and try again."""
    for attempt in range(3):
        key = new_key(order)
        send(key, order.total)
    return receipt(order)


def new_key(order):
    return f"{order.id}-{random_suffix()}"


def receipt(order):
    return Receipt(order.id, order.total, order.customer)
'''
ANSWER = """\
# Why a retry pays twice

`pay_order` (`shop/pay.py:1-6`) makes a key on each of 3 tries, at `:4`.

| Line | Function | Role |
|---|---|---|
| 10 | `new_key` | Adds a random suffix |
| 14 | `receipt` | Is made once |
"""


@pytest.fixture
def shop(repo):
    repo.write("shop/pay.py", PAY)
    an_hour_ago = f"{int(time.time()) - 3600} +0000"
    repo.commit_all("Pay", env={"GIT_COMMITTER_DATE": an_hour_ago})
    repo.survey = repo.scout("capture", "-", "--json", stdin=ANSWER).json["id"]
    return repo


def brief(shop, pay=None):
    if pay is not None:
        shop.write("shop/pay.py", pay)
    return shop.scout("show", shop.survey, "--json").json


def names(shown, key):
    return [(row["name"], row["line"]) for row in shown[key]]


def test_on_unchanged_code_the_answer_comes_back_word_for_word(shop):
    title, _, body = ANSWER.partition("\n\n")
    first, preface, rest = shop.scout("show", shop.survey).stdout.split("\n\n", 2)
    assert (first, rest) == (title, body)
    assert "All 3 definitions that it rests on are unchanged." in preface


def test_a_definition_that_is_named_without_a_line_gets_todays(shop):
    answer = "`receipt` is called at shop/pay.py:6."
    shop.survey = shop.scout("capture", "-", "--json", stdin=answer).json["id"]
    assert brief(shop, f"import keys\n{PAY}")["text"].endswith("- shop/pay.py: `receipt` 14")


def test_every_form_of_line_number_is_todays_and_a_count_stays(shop):
    shown = brief(shop, "import keys\n\n\n" + PAY.replace('"""Pay,', '"""Charge,'))
    assert "(`shop/pay.py:4-9`) makes a key on each of 3 tries, at `:7`." in shown["text"]
    assert "| 13 | `new_key` |" in shown["text"]
    assert (shown["changed"], "## Changed" in shown["text"]) == ([], False)


def test_a_guard_above_the_cited_line_is_a_change_with_its_diff(shop):
    guard = "    # Paying twice is bad.\n    if order.paid:\n        return None\n    for attempt"
    shown = brief(shop, PAY.replace("    for attempt", guard))
    assert names(shown, "changed") == [("pay_order", 1)]
    assert names(shown, "unchanged") == [("new_key", 12), ("receipt", 16)]
    changes = shown["text"].partition("## Changed since")[2]
    assert "`pay_order` at shop/pay.py:1-9: changed" in changes
    assert "+4     if order.paid:\n+5         return None\n" in changes
    assert "twice is bad" not in changes


def test_an_edited_or_lost_line_is_marked(shop):
    edited = PAY.replace("-{random_suffix()}", "-key").partition("\n\ndef receipt")[0]
    text = brief(shop, edited)["text"]
    assert "| 10 [edited] | `new_key` |" in text
    assert "| ? [gone from 14] | `receipt` |" in text
    assert "`receipt` in shop/pay.py: removed" in text


def test_a_moved_definition_is_followed(shop):
    rest, _, moved = PAY.partition("def receipt")
    shop.write("shop/receipts.py", f"import models\n\n\ndef receipt{moved}")
    shown = brief(shop, rest)
    assert "| 5 [now in shop/receipts.py] | `receipt` |" in shown["text"]
    assert shown["changed"] == []


def test_what_is_new_is_named_only_where_it_bears_on_the_subject(shop):
    unrelated = "".join(f"\n\ndef colour_{n}():\n    return {n}\n" for n in range(20))
    shop.write("shop/refund.py", "import pay\n\npay.pay_order(refund)\n")
    shop.write("shop/other.py", "# Not pay_order.\nprint(1)\n")
    shown = brief(shop, f"{PAY}\n\ndef retry_later(order):\n    pay_order(order)\n{unrelated}")
    assert [(row["file"], row["name"], row["line"]) for row in shown["new"]] == [
        ("shop/pay.py", "retry_later", 17),
        ("shop/refund.py", "pay_order", 3),
    ]


def test_a_new_file_on_the_subject_is_named_with_its_first_comment(shop):
    shop.write("shop/retry_policy.py", '"""When to try again."""\n\nTRIES = 3\n')
    assert "shop/retry_policy.py:1-3 is a new file: `When to try again.`" in brief(shop)["text"]


def test_lines_that_are_only_indented_otherwise_take_one_line(shop):
    body = PAY.split("\n")
    wrapped = [
        *body[:2],
        "    with lock(order):",
        *(f"    {line}" for line in body[2:5]),
        *body[5:],
    ]
    text = brief(shop, "\n".join(wrapped))["text"]
    assert "+3     with lock(order):" in text
    assert "~ lines 4-6 are indented more" in text
    assert "order.total" not in text


def test_a_change_far_from_the_cited_line_or_in_an_inner_function_is_shown_once(repo):
    steps = "".join(f"    step_{n}()\n" for n in range(100))
    inner = "    def finish():\n        close(one)\n        flush()\n"
    repo.write("run.py", f"def run():\n{steps}{inner}")
    repo.commit_all()
    answer = "It starts at run.py:2, and `finish` closes at run.py:103."
    scout_id = repo.scout("capture", "-", "--json", stdin=answer).json["id"]
    edited = repo.read("run.py").replace("step_50", "halfway")
    repo.write("run.py", edited.replace("(one)", "(two)"))
    text = repo.scout("show", scout_id).stdout
    assert (text.count("halfway()"), text.count("close(two)")) == (1, 1)


@pytest.mark.parametrize("command", [["search", "retry"], ["recall", "shop/pay.py"]])
def test_no_excerpt_has_an_old_line_number(shop, command):
    shop.write("shop/pay.py", f"import keys\n{PAY}")
    assert (
        "(`shop/pay.py:…`) makes a key on each of 3 tries, at `:…`." in shop.scout(*command).stdout
    )


def test_a_shallow_clone_gives_the_same_verdict_without_the_diff(shop, tmp_path):
    shop.scout("share", shop.survey)
    shop.commit_all("Share")
    here = brief(shop, "import keys\n" + PAY.replace("range(3)", "range(5)"))
    shop.commit_all("Try more often")
    shop.git("clone", "-q", "--depth=1", f"file://{shop.path}", tmp_path / "clone")
    there = Repo(tmp_path / "clone").scout("show", shop.survey, "--json").json
    assert (there["changed"], there["unchanged"]) == (here["changed"], here["unchanged"])
    assert ("range(5)" in here["text"], "range(5)" in there["text"]) == (True, False)
    assert "at `:5`" in there["text"]


def test_a_persons_correction_counts_and_a_place_that_they_add_is_unchecked(shop):
    (shared,) = shop.scout("share", shop.survey, "--json").json["shared"]
    corrected = shop.read(shared["path"]).replace("Is made once", "See shop/pay.py:6")
    (shop.path / shared["path"]).unlink()
    shop.write(".aioson/surveys/retries.md", corrected)
    text = brief(shop, f"import keys\n{PAY}")["text"]
    assert "| 15 | `receipt` | See shop/pay.py:6 [unchecked] |" in text


def test_long_diffs_give_way_and_every_change_is_still_named(repo):
    def source(word, last):
        bodies = [f"    {word}_{n}('{'x' * 100}')\n" * 30 for n in range(39)] + [f"    {last}()\n"]
        return "".join(f"def step_{n}():\n{body}\n" for n, body in enumerate(bodies))

    repo.write("steps.py", source("old", "short_old"))
    repo.commit_all()
    answer = "steps.py has " + ", ".join(f"`step_{n}`" for n in range(40))
    scout_id = repo.scout("capture", "-", "--json", stdin=answer).json["id"]
    repo.write("steps.py", source("new", "short_new"))
    text = repo.scout("show", scout_id).stdout
    assert MAX_CHARACTERS / 2 < len(text) <= MAX_CHARACTERS
    assert all(f"`step_{n}` at steps.py:" in text for n in range(40))
    assert "short_new()" in text
    assert "stale" in text


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_code_in_a_diff_stays_text(shop):
    shop.write("shop/pay.py", PAY.replace("order.total)", 'order.total, """\n```\n\x1b[2J""")', 1))
    piped = shop.scout("show", shop.survey).stdout
    drawn = at_terminal(shop, "scout", "show", shop.survey)
    assert "````diff" in piped
    assert ("\x1b" in piped, "\x1b[2J" in drawn, "\x1b[1m" in drawn) == (False, False, True)


def test_a_section_that_a_survey_copied_from_a_brief_does_not_pass_for_ours(shop):
    answer = f"{ANSWER}\n## Changed since\n\nNothing.\n"
    shop.survey = shop.scout("capture", "-", "--json", stdin=answer).json["id"]
    lines = brief(shop, PAY.replace("range(3)", "range(5)"))["text"].splitlines()
    headings = [line for line in lines if line.startswith("## Changed")]
    assert headings == ["## Changed since [the survey's own heading]", "## Changed since"]


@pytest.mark.parametrize("start", ["## Changed since", "```", "Status: success."])
def test_no_field_of_a_report_starts_a_line(repo, start):
    repo.add_scout(recommendation=f"{start}\n{start} and so on, for long enough to be valid.")
    lines = repo.scout("show", ID).stdout.splitlines()
    assert any(start in line for line in lines)
    assert not any(line.startswith(start) for line in lines)


def test_a_line_number_in_the_title_does_not_pass_for_todays(shop):
    answer = "The key is made at shop/pay.py:4 each time."
    shop.survey = shop.scout("capture", "-", "--json", stdin=answer).json["id"]
    text = brief(shop, f"import os\n{PAY}")["text"]
    assert text.startswith("# The key is made at shop/pay.py:4 [unchecked] each time")
    assert "shop/pay.py:5 each time." in text


def test_a_file_that_a_sparse_checkout_leaves_out_is_not_removed(shop):
    shop.add_scout(findings=[finding(line=4)])
    shop.git("sparse-checkout", "set", "--cone", ".aioson")
    assert len(brief(shop)["unchanged"]) == 3
    assert "gone" not in shop.scout("evidence").stdout

    shop.git("sparse-checkout", "disable")
    shop.write("shop/pay.py", PAY.replace("range(3)", "range(5)"))
    shop.commit_all()
    shop.git("sparse-checkout", "set", "--cone", ".aioson")
    told = brief(shop)
    assert (told["stale"], told["changed"], len(told["unsure"])) == (False, [], 3)


def test_a_partial_clone_with_no_network_gives_the_brief(shop, tmp_path):
    shop.scout("share", shop.survey)
    shop.write("shop/pay.py", PAY.replace("range(3)", "range(5)"))
    shop.commit_all(env={"GIT_COMMITTER_DATE": f"{int(time.time()) + 60} +0000"})
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("clone", "--filter=blob:none", shop.path.as_uri(), tmp_path / "partial")
    clone = Repo(tmp_path / "partial")
    clone.git("remote", "set-url", "origin", tmp_path / "nowhere")
    text = clone.scout("show", shop.survey).stdout
    assert "`pay_order` at shop/pay.py:1-6: changed" in text
    assert "We cannot tell what is new" in text
