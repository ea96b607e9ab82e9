import sys

from tests.support import CHECKOUT, Repo


def test_the_demo_goes_from_prep_to_the_dossier():
    output = Repo(CHECKOUT).run(sys.executable, "-m", "tools.demo").stdout
    steps = ["scout prep", "[schema_invalid]", "scouts_directory_pruning", "moved ", "Archived 2"]
    positions = [output.index(step) for step in [*steps, "## Sub-task scouts"]]
    assert positions == sorted(positions)
