"""Each way of citing a place, and each thing that only looks like one."""

import json

import pytest

from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.capture import Sender, make_scout
from tests.capture.support import QUESTION, add_code, places
from tests.support import CHECKOUT, Repo
from tools.benchmarks import capture_accuracy

CART, GO, PAY = "web/src/cart.ts", "api/orders.go", "shop/pay.py"


@pytest.fixture
def read(repo):
    project = open_project(add_code(repo).path)

    def read(answer, question=QUESTION):
        answer = answer.replace("{ROOT}", str(repo.path))
        return make_scout(project, answer, question, None, Sender()).report

    return read


def at(file, *lines):
    return [f"{file}:{line}" for line in lines]


def wrong_readings(read, cases):
    return {text: got for text, wanted in cases if (got := places(read(text))) != wanted}


def test_a_path_with_its_lines(read):
    cases = [
        ("The key is made at shop/pay.py:42.", at(PAY, 42)),
        ("See **`shop/pay.py:42`** and *shop/pay.py:43*!", at(PAY, 42, 43)),
        ("See `shop/pay.py`:42.", at(PAY, 42)),
        ("See ./shop/pay.py:42:7, or shop\\pay.py:43.", at(PAY, 42, 43)),
        ("See {ROOT}/shop/pay.py:42 and file://{ROOT}/shop/pay.py#L43.", at(PAY, 42, 43)),
        ("See `pay.py:42,43` and `orders.go:4, 8`.", at(PAY, 42, 43) + at(GO, 4, 8)),
        ("It is at .../src/cart.ts:5, or @/src/cart.ts:13.", at(CART, 5, 13)),
        ("Billing.cs(2,5) sends it.", at("api/Billing.cs", 2)),
        ("shop/__init__.py:1 exports it.", at("shop/__init__.py", 1)),
        ("It is drawn (web/app/(shop)/[id]/page.tsx:2).", at("web/app/(shop)/[id]/page.tsx", 2)),
        ("`docs/Design notes.md:2` promises it.", at("docs/Design notes.md", 2)),
        ("It is made【F:shop/pay.py†L42】 and paid at orders.go @ 8.", at(PAY, 42) + at(GO, 8)),
        ("Makefile:2 retries too.", at("Makefile", 2)),
        (
            "キーはshop/pay.py:42で作る。`docs/決済.md:2`も見る。",
            at(PAY, 42) + at("docs/決済.md", 2),
        ),
        ("It is sent at shop/pay.py:43, 3 times over.", at(PAY, 43)),
        ("shop/pay.py:42 - 43 orders failed here.", at(PAY, 42)),
    ]
    assert wrong_readings(read, cases) == {}


def test_lines_in_words(read):
    cases = [
        ("In shop/pay.py, line 42 makes the key and `:43` sends it.", at(PAY, 42, 43)),
        (
            "Line 42 of `shop/pay.py` makes it, and line 8 in orders.go charges.",
            [*at(PAY, 42), *at(GO, 8)],
        ),
        ("`shop/pay.py` does it on lines 1, 42 and 43.", at(PAY, 1, 42, 43)),
        ("shop/pay.py (around line 42) and cart.ts L13.", at(PAY, 42) + at(CART, 13)),
        ("`shop/pay.py` (42) and (`orders.go`, 8).", at(PAY, 42) + at(GO, 8)),
        ("Em `shop/pay.py`, a chave nasce na linha 42.", at(PAY, 42)),
        ("在shop/pay.py的第42行生成。", at(PAY, 42)),
        ('File "{ROOT}/shop/pay.py", line 43, in main', at(PAY, 43)),
        ("**File:** `shop/pay.py`\n**Line:** 42\n**Role:** makes the key", at(PAY, 42)),
        (
            "In `orders.go`:\n- `CreateOrder` (3-9) handles it\n- `charge` (1-2) is a guess",
            at(GO, 3),
        ),
        ("On line 42, `pay.py` makes it. On line 8, `orders.go` pays.", at(PAY, 42) + at(GO, 8)),
        ("See pay.py and line 8 of the handler (`orders.go`), or its L4.", at(GO, 8, 4)),
        ("shop/pay.py\n  42: key = new_key(order)\n  43: send(key)", at(PAY, 42, 43)),
        ("The Makefile retries on line 2.", at("Makefile", 2)),
    ]
    assert wrong_readings(read, cases) == {}
    assert places(read("Line 42 makes the key.", "What does shop/pay.py do?")) == at(PAY, 42)


def test_a_bare_line_belongs_to_the_file_in_hand(read):
    cases = [
        (
            "## `web/src/cart.ts`\n\n- Line 7 posts it (`orders.go:3`).\n- Line 5 too.",
            [*at(CART, 7), *at(GO, 3), *at(CART, 5)],
        ),
        (
            "1. **shop/pay.py**\n   - L42: the key\n2. **orders.go**\n   - L4: the header",
            at(PAY, 42) + at(GO, 4),
        ),
        (
            "`cart.ts` calls the handler in `orders.go`, and sets `retryCount` on line 5.",
            at(CART, 5),
        ),
        ("It is in `shop/pay.py`. The old `shop/gone.py` did it on line 42.", []),
        ("`pay.py:42` makes it, see `cart.ts`. Line 5 counts.", at(PAY, 42, 5)),
        ("`pay.py:42` makes it. See `cart.ts`.\n\nLine 5 counts.", at(PAY, 42, 5)),
        ("`pay.py:42` makes it. `cart.ts` differs. Line 5 counts.", at(PAY, 42) + at(CART, 5)),
        ("`pay.py:42` makes it, and `cart.ts` counts on line 5.", at(PAY, 42) + at(CART, 5)),
        ("`api/orders.go` is short. Line 42 does it, unlike shop/pay.py.", []),
    ]
    assert wrong_readings(read, cases) == {}


def test_a_short_name_that_several_files_have(read):
    cases = [
        ("index.ts:2 has it.", []),
        ("`index.ts:2` calls `server.listen`.", at("api/index.ts", 2)),
        ("See web/src/index.ts. Then index.ts:2 has it.", at("web/src/index.ts", 2)),
        ("web/src/index.ts aside, api/index.ts starts it, at index.ts:1.", at("api/index.ts", 1)),
    ]
    assert wrong_readings(read, cases) == {}


def test_links_and_tables(read):
    cases = [
        ("[pay.py:42](shop/pay.py) and [the send]({ROOT}/shop/pay.py#L43)", at(PAY, 42, 43)),
        ("[notes](docs/Design%20notes.md#L2)", at("docs/Design notes.md", 2)),
        ("[pay.py](<file://{ROOT}/shop/pay.py:42>)", at(PAY, 42)),
        ("[pay.py](shop/pay.py), line 42", at(PAY, 42)),
        (
            "[theirs](https://example.invalid/shop/pay.py#L42), https://example.invalid/pay.py:42",
            [],
        ),
        (
            "| File | Line(s) | Count |\n|-|-|-|\n| `pay.py` | 42 | 7 |\n| | 43 | 9 |\n"
            "| orders.go | `4`, `8` | 2 |",
            at(PAY, 42, 43) + at(GO, 4, 8),
        ),
        (
            "| Line | What | File |\n|-|-|-|\n| 42 | key | pay.py |\n| 8 | pay | orders.go |",
            [*at(PAY, 42), *at(GO, 8)],
        ),
        (
            "### orders.go\n\n| # | Line | What |\n|-|-|-|\n| 1 | 4 | key |\n| 2 | 8 | pay |",
            at(GO, 4, 8),
        ),
        (
            "| File | Lines |\n|-|-|\n| shop/pay.py | 43 |\n| orders.go | 9 |\n| cart.ts | 14 |",
            [],
        ),
    ]
    assert wrong_readings(read, cases) == {}


def test_fenced_code(read):
    cases = [
        ("```go\n// api/orders.go:4-8\ncharge(r)\n```", at(GO, 8)),
        ("```4:8:api/orders.go\ncharge(r) // the payment\n```", at(GO, 8)),
        ("**api/orders.go**\n```go\ncharge(r)\n```", at(GO, 8)),
        ("`orders.go:3-9`:\n```go\n...\ncharge(r)\n```", at(GO, 8)),
        ("`shop/pay.py`:\n```\n1: step_1 = 1\n...\n42: key = new_key(order)\n```", at(PAY, 1, 42)),
        (
            "```\nshop/pay.py:43:send(key)\napi/orders.go:8:\tcharge(r)\n```",
            at(PAY, 43) + at(GO, 8),
        ),
        (
            "```\nsubmitCart (cart.ts:4)\n  └─ CreateOrder (orders.go:3)\n```",
            at(CART, 4) + at(GO, 3),
        ),
        ("In `shop/pay.py`:\n```py\nsend(key)  # line 43\n```", at(PAY, 43)),
        ("`CreateOrder` (orders.go:3) pays:\n```go\nif seen[key] {\n}\ncharge(r)\n```", at(GO, 3)),
        ("**pay.py**\n```\n# Line 1\nstep_1 = 1\n# L43: sends\nsend(key)\n```", at(PAY, 1, 43)),
        ("**pay.py**\n```\n# Line 1\nrefund()\n```", []),
        ("Change `shop/pay.py:42` to:\n```py\nkey = order.key\n```", at(PAY, 42)),
        ('A test has this:\n```py\nassert where == "shop/pay.py:42"\n```', []),
    ]
    assert wrong_readings(read, cases) == {}


def test_a_place_that_the_file_does_not_bear_out_is_left_out(read):
    answers = [
        "shop/pay.py:44 and shop/pay.py:0 and shop/refund.py:1 and shop:1",
        "web/src/cart.ts:2 is blank, and cart.ts:14 is a bracket.",
        "`shop/pay.py:42`: `key = old_key(order)`",
        "`shop/pay.py:10` has `key = new_key(order)`",
        "`const retryCount = 5` (cart.ts:5)",
        "`refund()` at shop/pay.py:42",
        "`pay.py:42` calls `verifySignature(tarball)` first.",
        "pay.py:42 then calls `verifySignature`.",
        "pay.py:42 checks the order with `verify(order)`.",
        "`verify(order)` is called at pay.py:42.",
        "shop/pay.py:42\n```py\nkey = order.key\n```",
        "```py\n# shop/pay.py:42-43\nrefund(order)\nlog(order)\n```",
        "| Place | Code |\n|-|-|\n| pay.py:42 | `key = old_key(order)` |",
    ]
    assert wrong_readings(read, [(answer, []) for answer in answers]) == {}


def test_code_that_a_model_shortened_or_joined_still_counts(read):
    cases = [
        ('cart.ts:7: `await api.post("/orders", cart)`', at(CART, 7)),
        ("`submitCart(cart)` at cart.ts:4", at(CART, 4)),
        ("It throws in `submitCart()` (cart.ts:13).", at(CART, 13)),
    ]
    assert wrong_readings(read, cases) == {}


def test_a_place_goes_to_the_near_line_that_has_its_code(read):
    cases = [
        ("pay.py:42 calls `send(key)` on the key.", at(PAY, 43)),
        ("pay.py:42 calls `gateway.send()`.", at(PAY, 43)),
        ("`pay.py:43`: `key = new_key(order)`", at(PAY, 42)),
        ("`submitCart` (cart.ts:4) throws `CheckoutError(...)`.", at(CART, 4)),
        ("pay.py:42 never calls `verify(order)`.", at(PAY, 42)),
        ("pay.py:42 should make it with `stable_key(order)`.", at(PAY, 42)),
        ("pay.py:42 makes the key before the worker calls `refund(order)`.", at(PAY, 42)),
    ]
    assert wrong_readings(read, cases) == {}


def test_a_short_range_with_no_line_spoken_of_is_quoted_whole(read, repo):
    code = "def delete(user):\n    require(user, 'admin')  # Not guests.\n\n    drop(user)\n"
    repo.write("a.py", code)
    repo.git("switch", "-c", "roles")
    repo.commit_all()
    (one,) = read("a.py:1-4 ends in `drop`.")["findings"]
    assert one["evidence"] == "drop(user)"
    answer = "`delete` (a.py:1-4) refuses anyone without the right role."
    repo.scout("capture", "-", "--question", QUESTION, stdin=answer)
    repo.scout("archive")
    (archived,) = repo.path.glob(".aioson/context/**/scouts/*.json")
    assert json.loads(archived.read_text())["findings"][0]["evidence"].split() == code.split()
    repo.scout("evidence", "--strict")
    repo.write("a.py", "def delete(user):\n\n    drop(user)\n")
    assert repo.scout("evidence", "--json").json["findings"][0]["state"] == "gone"


def test_numbers_that_are_no_lines(read):
    answer = (
        "shop/pay.py has 43 lines and uses the L2 cache at 10:30. It listens on `:8` at "
        "localhost:30, takes `items[1, :4]`, prints `error at line 3`, tries it (3) times, "
        "allows a range (2-20), and line 2 of the output says so.\n\n1. Step one\n2. Step two"
    )
    report = read(answer)
    assert (report["findings"], report["status"]) == ([], "no_findings")
    assert report["files_inspected"] == [PAY]


def test_in_a_range_the_quote_is_the_line_that_the_text_speaks_of(read):
    cases = [
        ("`submitCart` (cart.ts:1-14) is the entry.", at(CART, 4)),
        ("cart.ts:1-14 throws a `CheckoutError` at last.", at(CART, 13)),
        ("cart.ts lines 3 to 14 read the retry count.", at(CART, 5)),
        ("orders.go:3–9 takes the idempotency header.", at(GO, 4)),
        ("Something is at cart.ts:2-400.", at(CART, 4)),
    ]
    assert wrong_readings(read, cases) == {}
    assert (
        read("See Billing.cs:2.")["findings"][0]["evidence"] == "void Charge() { Gateway.Send(); }"
    )


@pytest.mark.parametrize(
    ("answer", "explanation"),
    [
        (
            "It is old. The key is made anew on each try (`pay.py:42`). Bad.",
            "The key is made anew on each try.",
        ),
        ("- `shop/pay.py:42` — makes a new key for each try", "makes a new key for each try"),
        (
            "The key is made anew on each try. See pay.py:42.",
            "The key is made anew on each try. See pay.py:42.",
        ),
        (
            "## Key\n\n`pay.py:42`\n\nEach try makes a new key. Bad.",
            "Key: Each try makes a new key.",
        ),
        (
            "The cache is locked.\n\n- pay.py:42 makes a brand new key.",
            "pay.py:42 makes a brand new key.",
        ),
        ("Two faults stand out:\n\n- pay.py:42 is new.", "Two faults stand out: pay.py:42 is new."),
        (
            "It is old.\n\n```py\n# pay.py:42\nkey = new_key(order)\n```\nEach try makes a key.",
            "Each try makes a key.",
        ),
        (
            "It is old.\n`pay.py:42`\n```py\nkey = new_key(order)\n```\nEach try makes a key.",
            "Each try makes a key.",
        ),
    ],
)
def test_the_explanation_is_the_answers_own_words(read, answer, explanation):
    assert read(answer)["findings"][0]["explanation"] == explanation


def test_the_recommendation_is_the_conclusion(read):
    advice, other = (
        "Make the key once, before the retry loop.",
        "The shop has several modules in it.",
    )
    answers = [
        f"{advice}\n\n- pay.py:42 makes it\n\n{other}",
        f"Perfect! I now have it all. Here is my report:\n\n# Keys\n\n{advice}\n\n{other}",
        f"{other}\n\n## Summary\n\n{other}\n\n## 3. Recommendation\n\n{advice}\n\n## Files\n\n- a",
        f"{other}\n\n**Bottom line:** {advice}",
        f"## Places\n\n- pay.py:42 makes it\n- pay.py:43 sends it\n\n{advice}",
    ]
    assert [read(answer)["recommendation"] for answer in answers] == [advice] * len(answers)


def test_answers_that_a_model_wrote_about_this_project(tmp_path):
    if Repo(CHECKOUT).run("git", "cat-file", "-e", capture_accuracy.COMMIT, expect=None).returncode:
        pytest.skip("this copy of the project lacks the commit that the answers are about")
    repo = capture_accuracy.old_checkout(tmp_path / "old")
    for number, labelled in capture_accuracy.labelled_places().items():
        report = capture_accuracy.captured(repo, number)
        assert capture_accuracy.compare(report, labelled) == ([], []), number
