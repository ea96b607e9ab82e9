"""`make bench`. Name parts to run only those; SEED picks other inputs."""

import os
import sys
from pathlib import Path

from tests.support import scratch_folder
from tools.benchmarks import commands, peers
from tools.benchmarks.corpus import Corpus


def main(tools, *wanted):
    tools = Path(tools).resolve()
    corpus = Corpus(os.environ.get("SEED", "1"))
    with scratch_folder() as scratch:
        os.environ["PATH"] = os.pathsep.join(
            [f"{tools}/venv/bin", os.environ["PATH"], f"{tools}/legendary/bin"]
        )
        if parts := [part for part in peers.PARTS if part in wanted or not wanted]:
            peers.main(tools, corpus, scratch, parts)
        for part, steps in commands.PARTS.items():
            for step in steps if part in wanted or not wanted else ():
                step(corpus, scratch)


main(*sys.argv[1:])
