"""`make bench`. Name parts to run only those; SEED picks other inputs."""

import os
import sys
from pathlib import Path

from tests.support import scratch_folder
from tools.benchmarks import agent_hook, commands, evidence_speed, peers, sharing, spikes, surveys
from tools.benchmarks.corpus import Corpus

# Each step prints a table of its own. The parts in `peers` share one.
PARTS = {
    "agent-hook": (agent_hook.main,),
    "growth": (commands.growth, commands.close_growth),
    "surveys": (surveys.main,),
    "sharing": (sharing.own_archive, sharing.local_surveys),
    "runners": (commands.through_runners,),
    "spikes": (spikes.overhead,),
    "evidence": (evidence_speed.main,),
}


def main(tools, *wanted):
    known = [*peers.PARTS, *PARTS]
    for part in wanted:
        if part not in known:
            sys.exit(f"{part} is no part; choose from {' '.join(known)}")
    wanted = wanted or known
    tools = Path(tools).resolve()
    corpus = Corpus(os.environ.get("SEED", "1"))
    with scratch_folder() as scratch:
        os.environ["PATH"] = os.pathsep.join(
            [f"{tools}/venv/bin", os.environ["PATH"], f"{tools}/legendary/bin"]
        )
        if parts := [part for part in peers.PARTS if part in wanted]:
            peers.main(tools, corpus, scratch, parts)
        for part in wanted:
            for step in PARTS.get(part, ()):
                step(corpus, scratch)


main(*sys.argv[1:])
