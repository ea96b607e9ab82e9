"""Show a spike's progress on standard error: a live table at a terminal, else a line a step."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.cli.output.console import say
from scout_lifecycle.helpers import cost
from scout_lifecycle.helpers.escape import printable
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.spikes.runner import Progress


@contextmanager
def showing_progress(
    names: Sequence[str], deadline: Deadline
) -> Iterator[Callable[[Progress], None]]:
    latest = {name: Progress(name, "waiting") for name in names}

    def log(progress: Progress) -> None:
        if progress.stage != latest[progress.name].stage:
            say(f"{progress.name}: {progress.stage}")
        latest[progress.name] = progress

    if not sys.stderr.isatty():
        yield log
        return

    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    start = time.monotonic()
    width = max(map(len, names))

    def render() -> Text:
        clock = f"{time.monotonic() - start:.0f} of {deadline.seconds:g} s"
        rows = [printable(_row(progress, width)) for progress in latest.values()]
        return Text("\n".join([*rows, clock]))

    console = Console(file=sys.stderr)
    with Live(console=console, get_renderable=render, transient=True, redirect_stdout=False):
        yield lambda progress: latest.update({progress.name: progress})


def _row(progress: Progress, width: int) -> str:
    calls, spent = progress.transcript.tool_calls, progress.transcript.reported_usd
    facts = [
        "" if calls is None else count(calls, "tool call"),
        "" if spent is None else cost.in_words([spent]),
    ]
    return f"{progress.name:<{width}}  {progress.stage:<9}  {', '.join(filter(None, facts))}"
