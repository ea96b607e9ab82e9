"""The whole loop, from the events that the real CLIs sent under `make test-agents`."""

from functools import partial

import pytest

from tests.capture import loop
from tests.capture.sessions import EVENTS, replay


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_survey_reaches_a_teammates_agent_while_it_holds(repo, cli):
    loop.a_survey_reaches_a_teammates_agent_while_it_holds(repo, cli, partial(replay, cli))


@pytest.mark.parametrize(
    ("cli", "name"), [("claude", "scout"), ("claude", "scout-foreground"), ("codex", "scout")]
)
def test_one_call_is_a_whole_scout_with_a_retry(repo, cli, name):
    loop.one_call_is_a_whole_scout_with_a_retry(repo, cli, partial(replay, cli), name)


def test_the_recordings_name_no_path_of_the_machine_that_made_them():
    recordings = [path.read_text() for path in EVENTS.glob("*/*.jsonl")]
    assert len(recordings) == 9
    assert not any(start in text for text in recordings for start in ('"/', ">/", " /"))
