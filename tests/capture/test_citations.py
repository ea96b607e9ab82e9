"""Each way of citing a place, and each thing that only looks like one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_lifecycle.anchors.code import WorkTree
from scout_lifecycle.problems import Refusal
from scout_lifecycle.scouting import named_definitions
from scout_lifecycle.scouting.places import find_places
from scout_lifecycle.surveys.mentions import match_places, mentions, respell
from tests.capture.support import FILES
from tests.support import CHECKOUT, PAY, Repo
from tools.benchmarks import capture_accuracy

QUEUE = (
    "LIMIT = 50\n"
    + "\n" * 18
    + "class Queue:\n    def put(self, job):\n"  # lines 20 and 21
    + "        self.check(job)\n" * 20
    + "        wait(seconds=30)\n\n    def drain(self):\n"  # lines 42 to 44
    + "        self.step()\n" * 200
)
MORE_FILES = {
    "shop/pay.py": PAY,
    "jobs/queue.py": QUEUE,
    "jobs/worker.py": "def work():\n" + "    rest()\n" * 59 + "def stop():\n    drain()\n",
    "jobs/setup.py": "def start():\n    pass\n",
    "setup.py": "def build():\n    pass\n",
    "jobs/old/worker.py": "rest()\n" * 9,
    "Shop Kit/Cart View.swift": "struct Cart {\n  var total: Int\n}\n",
}


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    project = Repo(tmp_path_factory.mktemp("code"))
    for name, content in (FILES | MORE_FILES).items():
        project.write(name, content)
    return WorkTree(project.path, None)


def verdicts(text, places):
    """Each mention as "pay.py:42". One with no file is "?:42", or "??:42" if it may be a count."""
    words = []
    for mention, place in match_places(text, places):
        unknown = "??" if mention.is_doubtful else "?"
        file = place.file.rpartition("/")[2] if place else unknown
        last = f"-{mention.last}" if mention.last != mention.first else ""
        words.append(f"{file}:{mention.first}{last}")
    return " ".join(words)


def read(text, code):
    return verdicts(text, find_places(text, code).places)


WITH_A_PATH = [
    ("See **`shop/pay.py:42`** and *shop/pay.py:43*!", "pay.py:42 pay.py:43"),
    ("See `shop/pay.py`:42.", "pay.py:42"),
    ("See ./shop/pay.py:42:7, or shop\\pay.py:43.", "pay.py:42 pay.py:43"),
    ("See `pay.py:42,43` and `orders.go:4, 8`.", "pay.py:42 pay.py:43 orders.go:4 orders.go:8"),
    ("See `queue.py:137,161` and `queue.py:121-35`.", "queue.py:137 queue.py:161 queue.py:121-135"),
    ("It is at .../src/cart.ts:5, or @/src/cart.ts:13.", "cart.ts:5 cart.ts:13"),
    ("Billing.cs(2,5) sends it.", "Billing.cs:2"),
    ("shop/__init__.py:1 exports it.", "__init__.py:1"),
    ("It is drawn (web/app/(shop)/[id]/page.tsx:2).", "page.tsx:2"),
    ("`docs/Design notes.md:2` promises it.", "Design notes.md:2"),
    ("It is made【F:shop/pay.py†L42】 and paid at orders.go @ 8.", "pay.py:42 orders.go:8"),
    ("Makefile:2 retries too.", "Makefile:2"),
    ("キーはshop/pay.py:42で作る。`docs/決済.md:2`も見る。", "pay.py:42 決済.md:2"),
    ("It is sent at shop/pay.py:43, 3 times over.", "pay.py:43"),
    ("shop/pay.py:42 - 43 orders failed here.", "pay.py:42 ??:43"),
    ("orders.go:3–9 takes the header.", "orders.go:3-9"),
    ("shop/pay.py:44 and shop/refund.py:1 and cart.ts:2-400", "?:44 ?:1 ?:2-400"),
]
IN_WORDS = [
    ("In shop/pay.py, line 42 makes the key and `:43` sends it.", "pay.py:42 pay.py:43"),
    ("Line 4 of `shop/pay.py` makes it, and line 8 in orders.go pays.", "pay.py:4 orders.go:8"),
    ("`shop/pay.py` has lines 1, 42 and 43 doing it.", "pay.py:1 pay.py:42 pay.py:43"),
    ("shop/pay.py (around line 4) and cart.ts L13.", "pay.py:4 cart.ts:13"),
    ("cart.ts lines 3 to 14 read it.", "cart.ts:3-14"),
    ("`shop/pay.py` (42) and (`orders.go`, 3-8).", "pay.py:42 orders.go:3-8"),
    ("Em `shop/pay.py`, a chave nasce na linha 42.", "pay.py:42"),
    ("shop/pay.py makes it [line 42] and sends it [L43].", "pay.py:42 pay.py:43"),
    ("在shop/pay.py的第42行生成。", "pay.py:42"),
    ('```\nFile "shop/pay.py", line 43, in main\n```', "pay.py:43"),
    ("**File:** `shop/pay.py`\n**Line:** 42\n**Role:** makes the key", "pay.py:42"),
    ("shop/pay.py\n  42: key = new_key(order)\n  43: send(key)", "??:42 ??:43"),
]
BARE = [
    ("## `cart.ts`\n\n- Line 7 posts it (`orders.go:3`).", "cart.ts:7 orders.go:3"),
    ("1. **pay.py**\n   - L4: a\n2. **orders.go**\n   - L4: b", "pay.py:4 orders.go:4"),
    ("`cart.ts` calls `orders.go`, and sets `retryCount` on line 5.", "cart.ts:5"),
    ("It is in `shop/pay.py`. The old `shop/gone.py` did it on line 42.", "?:42"),
    ("`api/orders.go` is short. Line 42 does it, unlike shop/pay.py.", "pay.py:42"),
    ("`pay.py:42` makes it. `cart.ts` differs. Line 5 counts.", "pay.py:42 ?:5"),
    ("On line 4, `pay.py` makes it. On line 8, `orders.go` pays.", "pay.py:4 orders.go:8"),
    ("See `cart.ts:1`. It is at `pay.py:2`, and again at `:5`.", "cart.ts:1 pay.py:2 pay.py:5"),
    ("## cart.ts\n\nIt calls the handler (orders.go:3) on line 7.", "orders.go:3 ?:7"),
    # A path in code, in a cell or in an earlier sentence does not head what follows.
    ('## pay.py\n```py\nwith open("cart.ts") as f:\n```\n\nLine 4 makes it.', "pay.py:4"),
    ("## pay.py\n```py\n# as in cart.ts\n```\n\nLine 4 makes it.", "pay.py:4"),
    ("## pay.py\n\n|Caller|Why|\n|-|-|\n|cart.ts|Checkout|\n\nLine 4 makes it.", "pay.py:4"),
    ("## pay.py\n\nIt replaced cart.ts. The steps are:\n\n- Line 4 makes it.", "pay.py:4"),
    # The last file that was named is no evidence, once a new section has begun.
    ("queue.py:9, jobs/worker.py:9\n\n## Reset\n\nIt is at `:30`.", "queue.py:9 worker.py:9 ?:30"),
    (
        "queue.py:9\n\n## Next\n\njobs/worker.py:9. `put` (`:30`)",
        "queue.py:9 worker.py:9 queue.py:30",
    ),
    ("`cart.ts` posts it.\n\n`verifySignature` (line 5) checks it.", "?:5"),
    ("Line numbers refer to `queue.py`. See pay.py.\n\nIt loops (lines 21-41).", "queue.py:21-41"),
    # A range that may be an amount needs a name beside it, whichever file is meant.
    ("Bare line numbers mean queue.py.\n\npay.py:2 is used at 21-41.", "pay.py:2 ??:21-41"),
    ("Line numbers refer to `queue.py`. See pay.py.\n\nIt loops (21-41).", "??:21-41"),
]
BESIDE_A_NAME = [
    ("`queue.py` has `put` (21) and `drain` (44).", "queue.py:21 queue.py:44"),
    (
        "See queue.py. `check` is called at 22 and 23, via 24.",
        "queue.py:22 queue.py:23 queue.py:24",
    ),
    ("See queue.py. `Queue.drain` (**44-244**) empties it.", "queue.py:44-244"),
    ("See queue.py and `drain():44`.", "queue.py:44"),
    ("In queue.py, drain():44 empties it.", "??:44"),
    ("In `orders.go`:\n- `CreateOrder` (3-9) handles it", "orders.go:3-9"),
    # The other file has `drain` on line 62 by chance.
    ("jobs/worker.py\n## A\n`drain` (queue.py:44) or `run` (`:62`)", "queue.py:44 queue.py:62"),
    ("See queue.py and `Queue.drain:44`.", "queue.py:44"),
    ("See queue.py. `drain` spans 120-180, and is slow in 145.", "queue.py:120-180 queue.py:145"),
    ("See queue.py. The loop (120) calls the sender (145).", "??:120 ??:145"),
    ("See queue.py.\n* **22**: `check` runs\n- `44`: `drain` starts", "queue.py:22 queue.py:44"),
    # These are values, although the file has such lines.
    ("`queue.py` has a `LIMIT` (50).", "??:50"),
    ("In `queue.py`, `put` gives up at 30.", "??:30"),
    ("In `queue.py`, `check` (30) takes its time.", "??:30"),
    ("## queue.py\n\nIt waits a while (30-50).", "??:30-50"),
]
IN_LINKS_AND_TABLES = [
    ("[pay.py:42](shop/pay.py) and [the send](shop/pay.py#L43)", "pay.py:42 pay.py:43"),
    ("See cart.ts and [L4](shop/pay.py#L4-L5)", "pay.py:4 pay.py:4-5"),
    ("[notes](docs/Design%20notes.md#L2)", "Design notes.md:2"),
    ("[Cart View.swift](Shop Kit/Cart View.swift:2)", "Cart View.swift:2"),
    ("[pay.py](<shop/pay.py:42>) and [cart.ts](web/src/cart.ts), line 4", "pay.py:42 cart.ts:4"),
    (
        "| File | Line(s) | Count |\n|-|-|-|\n| `pay.py` | 4 | 7 |\n| orders.go | `4`, `8` | 2 |",
        "pay.py:4 orders.go:4 orders.go:8",
    ),
    ("Line | File\n-|-\n4 | pay.py\n8 | orders.go", "pay.py:4 orders.go:8"),
    ("### orders.go\n\n| # | Line |\n|-|-|\n| 1 | 4 |\n| 2 | 8 |", "orders.go:4 orders.go:8"),
    ("See cart.ts.\n\n| `pay.py` line |\n|-|\n| 4 / 7 |", "pay.py:4 pay.py:7"),
    ("| File | Does | Line |\n|-|-|-|\n| pay.py | Pays. See cart.ts:2 | 4 |", "cart.ts:2 ?:4"),
    ("| File | Lines |\n|-|-|\n| shop/pay.py | 43 |", "??:43"),
]
IN_FENCES = [
    ("```go\n// api/orders.go:4-8\ncharge(r)\n```", "orders.go:4-8"),
    ("```4:8:api/orders.go\ncharge(r)\n```", "orders.go:4-8"),
    ("`pay.py`:\n```\n42: key = new_key(order)\n43: send(key)\n```", "pay.py:42 pay.py:43"),
    ("```\nshop/pay.py:43:send(key)\napi/orders.go:8:\tcharge(r)\n```", "pay.py:43 orders.go:8"),
    ("```\nsubmitCart (cart.ts:4)\n  └─ CreateOrder (orders.go:3)\n```", "cart.ts:4 orders.go:3"),
    ("In `queue.py`:\n```\nserve :80\n```", "??:80"),
    ("In `shop/pay.py`:\n```py\nsend(key)  # line 43\n```", "pay.py:43"),
    ('A test has this:\n```py\nassert where == "shop/pay.py:42"\nwait(30)\nx = y[1, :4]\n```', ""),
]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [*WITH_A_PATH, *IN_WORDS, *BARE, *BESIDE_A_NAME, *IN_LINKS_AND_TABLES, *IN_FENCES],
)
def test_each_line_number_gets_its_file_or_none(code, text, wanted):
    assert read(text, code) == wanted
    assert read(text.replace("\n", "\r\n"), code) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "shop/pay.py has 43 lines and uses the L2 cache at 10:30.",
        "It listens on `:8080` at localhost:30, db.example.com:5432 and 127.0.0.1:80.",
        "It takes `items[1, :4]`, prints `error at line 3`, and line 2 of the output says so.",
        "It tries it (3) times, allows a range (2-20), and waits 30-60 seconds.",
        "It warns at 80% of 50 requests, is capped at 200, and holds at most 12,000 rows.",
        "The `timeout` is 30, `request_limit=50`, `sleep(30)`, and it gives 404 (Not Found).",
        "Python 3.10, `node:18`, v2.1.358, 2027-01-04, issue #7240, RFC 9110, $20, 5ms, 3x.",
        "[theirs](https://example.invalid/shop/pay.py#L42), https://example.invalid/pay.py:42",
        "## 2. Steps\n\n1. Step one\n2. See `scout-search-1.sqlite` and migrations/12/up.sql",
        "| Name | Default | Line count |\n|-|-|-|\n| `retries` | 30 | 120 |",
    ],
)
def test_numbers_that_are_no_lines(text):
    assert mentions(text) == []


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("index.ts:2 has it.", []),
        ("`index.ts:2` calls `server.listen`.", ["api/index.ts"]),
        ("See web/src/index.ts. Then index.ts:2 has it.", ["web/src/index.ts"]),
        ("See web/src/index.ts and api/index.ts. Then index.ts:2 has it.", []),
        ("worker.py:30 has it.", ["jobs/worker.py"]),
        ("See jobs/setup.py. It has `start` (setup.py:1).", ["jobs/setup.py"]),
        ("See jobs/setup.py. It is not run by `build` (setup.py:1).", ["setup.py"]),
        ("See jobs/setup.py, and then setup.py:1.", ["setup.py"]),
        ("Paths are relative to `jobs/`. See old/worker.py, worker.py:2.", ["jobs/worker.py"]),
    ],
)
def test_a_short_name_that_several_files_have(code, text, wanted):
    assert [place.file for place in find_places(text, code).places] == wanted


def test_a_short_name_means_the_file_that_the_agent_read(code):
    assert find_places("See index.ts:2.", code, ["api/index.ts"]).files == ["api/index.ts"]


def test_an_answer_with_no_numbers_has_files_and_names(code):
    text = (
        "`Queue.put` in `queue.py` calls `submitCart()` in cart.ts. `work` and `Job.drain` don't."
    )
    found = find_places(text, code)
    assert found.files == ["jobs/queue.py", "web/src/cart.ts"]
    assert found.named == [("jobs/queue.py", "Queue.put"), ("web/src/cart.ts", "submitCart")]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("See queue.py. It must `drain` at the end.", []),
        ("queue.py passes `drain=True` to `pool.drain()`.", []),
        ("# Queue\n\nSee queue.py.\n\n# Pools\n\nThey `drain`.", []),
        ("# Queue\n\nSee queue.py.\n\nIt calls `drain()`.", ["Queue.drain"]),
        ("In queue.py, `drain` empties it.", ["Queue.drain"]),
        ("See queue.py. Call `self.queue.drain()`.", ["Queue.drain"]),
        ("See jobs/worker.py. Then `stop` runs.", ["stop"]),
        ("See jobs/worker.py. Then `timer.stop()` runs.", []),
        ("See jobs/worker.py. A library has `Worker.stop`.", []),
    ],
)
def test_a_plain_word_names_a_definition_only_beyond_doubt(code, text, wanted):
    assert [name for _, name in find_places(text, code).named] == wanted


def test_a_name_that_fits_a_cited_definition_is_anchored_by_its_place(code):
    found = find_places("`drain` (queue.py:44) is run by `stop` in jobs/worker.py.", code)
    assert found.named == [("jobs/worker.py", "stop")]


def test_a_section_is_split_into_words_once_however_many_names_it_has(code, monkeypatch):
    texts = []
    monkeypatch.setattr(named_definitions, "words_in", lambda text: texts.append(text) or set())
    answer = "See queue.py. " + "It calls `drain`. " * 100
    find_places(answer, code)
    assert 0 < sum(map(len, texts)) <= 2 * len(answer)


def test_what_is_left_out_is_told(code):
    found = find_places("See pay.py:42, pay.py:42, gone.py:3 and `LIMIT` (50).", code)
    assert (len(found.places), found.left_out) == (1, ["gone.py:3"])


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("*", "-", "__init__.py:1 pay.py:4 orders.go:4"),
        ("shop/__init__.py", "shop/**init**.py", "__init__.py:1 pay.py:4 orders.go:4"),
        ("shop/__init__.py:1", "_shop/__init__.py:1_", "__init__.py:1 pay.py:4 orders.go:4"),
        ("made on", "first built on", "__init__.py:1 pay.py:4 orders.go:4"),
        ("Paid on line 4", "Paid on line 5", "__init__.py:1 pay.py:4 ?:5"),
        ("shop/__init__.py:1", "cart.ts:1", "?:1 pay.py:4 orders.go:4"),
        (
            "## pay.py",
            "Line 4 and cart.ts:4.\n## pay.py",
            "__init__.py:1 ?:4 ?:4 pay.py:4 orders.go:4",
        ),
    ],
)
def test_places_are_found_again_in_an_edited_answer(code, old, new, wanted):
    text = "shop/__init__.py:1\n## pay.py\n* It is made on line 4.\n## orders.go\n* Paid on line 4."
    assert verdicts(text.replace(old, new), find_places(text, code).places) == wanted


def test_twins_in_two_files_are_not_mixed_up_when_one_is_deleted(code):
    first, second = "## pay.py\nIt is on line 4.\n", "## orders.go\nIt is on line 4.\n"
    places = find_places(first + second, code).places
    assert verdicts(first + second, places) == "pay.py:4 orders.go:4"
    assert verdicts(second, places) == "?:4"


def test_new_numbers_keep_the_style_of_the_old():
    old = ["5", "55-L58", "3 to 14", "4:8", "3–9"]
    assert [respell(one, 7, 9) for one in old] == ["7-9", "7-L9", "7 to 9", "7:9", "7–9"]
    assert respell("3-9", 7, 7) == "7"


def test_too_many_mentions_are_refused(code):
    with pytest.raises(Refusal, match="past the limit"):
        find_places("pay.py:4 " * 5000, code)


PIECES = ["pay.py", "`put`", *'`:#L-,()[]|*"\n ', "```", "line ", "4", "42", "|-|\n", "## ", " at "]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_mentions_that_can_be_replaced(code, text):
    end = 0
    for mention, _ in match_places(text, find_places(text, code).places):
        assert mention.start >= end
        assert text[mention.start : mention.end].startswith(str(mention.first))
        assert mention.first <= mention.last
        end = mention.end


def test_answers_that_a_model_wrote_about_this_project(tmp_path):
    if Repo(CHECKOUT).run("git", "cat-file", "-e", capture_accuracy.COMMIT, expect=None).returncode:
        pytest.skip("this copy of the project lacks the commit that the answers are about")
    old_code = capture_accuracy.old_code(tmp_path / "old")
    missed = set()
    for answer, labelled in capture_accuracy.labelled_places().items():
        found = capture_accuracy.found_places(answer, old_code)
        assert found <= labelled, answer.name
        missed |= labelled - found
    # Neither has a name beside it, and the text leaves a doubt.
    assert missed == {
        ("scout_lifecycle/search/index.py", 38, 40),
        ("scout_lifecycle/stages/pre_commit.py", 62, 63),
    }
