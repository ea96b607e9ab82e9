"""The whole loop, from the events that the real agents sent under `make test-agents`."""

from functools import partial

import pytest

from tests.capture import loop
from tests.capture.sessions import EVENTS, replay


@pytest.mark.parametrize("way", loop.AGENTS)
def test_an_answer_is_kept_offered_and_opened(repo, way):
    loop.an_answer_is_kept_offered_and_opened(repo, way, partial(replay, way))


def test_the_recordings_name_no_path_of_the_machine_that_made_them():
    recordings = [path.read_text() for path in EVENTS.glob("*/*.jsonl")]
    assert len(recordings) == 2 * len(loop.AGENTS)
    assert not any(start in text for text in recordings for start in ('"/', ">/", " /"))
