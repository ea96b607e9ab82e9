import sys

from tests.support import CHECKOUT, Repo


def test_the_demo_shows_the_loop_and_then_the_git_hooks_three_jobs():
    output = Repo(CHECKOUT).run(sys.executable, "-m", "tools.demo").stdout
    loop = ["features/keys/scouts", "<scout-recall>", "shop/pay.py:43", "(nothing)", "1 gone"]
    jobs = ["[schema_invalid]", "scouts_directory_pruning", "features/checkout/scouts"]
    positions = [output.index(step) for step in [*loop, *jobs, "- scout-by-hand: "]]
    assert positions == sorted(positions)
