"""`scout recall`"""

from scout_lifecycle.project import RETIRED
from tests.evidence.support import add_scout
from tests.reading.support import CART, add_survey, with_cart
from tests.support import ID, PAY, finding

KEY = ("shop/pay.py", 42, "key = new_key(order)")
SEND = ("shop/pay.py", 43, "send(key)")


def places(repo, *paths, **options):
    findings = repo.scout("recall", *paths, "--json", **options).json["findings"]
    return [(found["file"], found["line"]) for found in findings]


def test_it_gives_what_holds_at_todays_lines_with_the_advice(repo):
    value = add_scout(repo, SEND, KEY, ("shop/pay.py", 1, "invented()"), seen=True)
    repo.write("shop/pay.py", "import os\n" + PAY.replace("send(key)", "# send(key)"))
    assert repo.scout("recall", "shop/pay.py", "--json").json["findings"] == [
        {
            "id": ID,
            "index": 1,
            "file": "shop/pay.py",
            "line": 43,
            "explanation": finding()["explanation"],
            "question": value["question"],
            "recommendation": value["recommendation"],
        }
    ]
    assert repo.scout("recall", "pay.py", cwd="shop").stdout == (
        f"{ID}  {value['question']}\n"
        f"  → {value['recommendation']}\n"
        f"  shop/pay.py:43  {finding()['explanation']}\n"
    )


def test_it_takes_files_and_folders_inside_the_project(repo):
    repo.write("shopping.py", "total = 0\n")
    add_scout(repo, KEY, ("shopping.py", 1, "total = 0"), seen=True)
    assert places(repo, "shop") == places(repo, ".", cwd="shop") == [("shop/pay.py", 42)]
    assert places(repo, "shopping.py", "shop/", "shop/pay.py") == places(repo, ".")
    assert len(places(repo, ".")) == 2
    assert repo.scout("recall", ".gitignore").stdout == "No scout has a finding that holds there.\n"
    assert repo.scout("recall", "../x", "--json", expect=2).code == "path_outside_root"


def test_a_path_that_does_not_exist_is_refused(repo):
    add_scout(repo, KEY, seen=True)
    assert repo.scout("recall", "shop/pya.py", "--json", expect=2).code == "input_invalid"


def test_it_follows_a_file_that_was_renamed(repo):
    add_scout(repo, KEY, seen=True)
    assert places(repo, "shop") == [("shop/pay.py", 42)]
    repo.git("mv", "shop/pay.py", "shop/charge.py")
    assert places(repo, "shop/charge.py") == [("shop/charge.py", 42)]
    repo.git("mv", "shop/charge.py", "shop/pay.py")
    assert places(repo, "shop") == [("shop/pay.py", 42)]


def test_it_leaves_out_retired_scouts_and_ignored_or_outside_files(repo, tmp_path):
    (tmp_path / "outside.py").write_text("x = 1\n")
    (repo.path / "link.py").symlink_to(tmp_path / "outside.py")
    repo.write(".env", "TOKEN=hunter2\n")
    add_scout(repo, (".env", 1, "TOKEN=hunter2"), ("link.py", 1, "x = 1"), SEND, seen=True)
    add_scout(repo, KEY, id="retired", seen=True)
    repo.write(f"{RETIRED}/retired.md", "Acted on.\n")
    assert places(repo, ".", ".env") == [("shop/pay.py", 43)]


def test_a_surveys_places_are_recalled_while_their_definitions_are_unchanged(repo):
    text = "- Items are appended at `shop/cart.py:2`.\n- They are summed at `shop/cart.py:7`."
    survey = add_survey(with_cart(repo), text=text)
    repo.write("shop/cart.py", "import os\n" + CART.replace("return cart\n", "return None\n"))
    (found,) = repo.scout("recall", "shop", "--json").json["findings"]
    assert (found["id"], found["line"]) == (survey, 8)
    assert found["explanation"] == "They are summed at `shop/cart.py:7`."
