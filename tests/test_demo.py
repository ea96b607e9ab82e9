from tests.support import Repo
from tools import demo, story


def test_the_demo_shows_the_loop_and_then_the_git_hooks_three_jobs(tmp_path, runners, capsys):
    shop = story.create_shop(tmp_path / "shop")
    runners.prepare(shop, "pre-commit")
    demo.play(shop, Repo(runners.source))
    output = capsys.readouterr().out
    loop = ["$ scout list", "$ scout share", "scout-anchors", "<scout-offer>", "shop/pay.py:8"]
    jobs = ["[schema_invalid]", "scouts_directory_pruning", "features/checkout/scouts"]
    steps = [*loop, "if order.paid", *jobs, "- scout-by-hand: "]
    positions = [output.index(step) for step in steps]
    assert positions == sorted(positions)
    assert output.count("Ticket 5521") == 1
