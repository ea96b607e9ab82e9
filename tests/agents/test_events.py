import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_lifecycle.agents import clis
from scout_lifecycle.agents.agent import RunTranscript
from scout_lifecycle.agents.ask import Output
from scout_lifecycle.helpers.wording import cost_in_words, total_cost
from tests.agents.support import CLIS, STREAMS, answer, program_of


def stream(cli, scenario):
    return (STREAMS / cli / f"{scenario}.jsonl").read_bytes()


def read(cli, content):
    return clis.CLIS[program_of(cli)].read(content, RunTranscript())


@pytest.mark.parametrize(
    ("cli", "scenario", "text", "tool_calls", "cost_usd"),
    [
        ("claude", "edit", "Added new.txt.", 1, 0.09),
        ("claude", "survey", answer(), 2, 0.135),
        ("codex", "edit", "Added new.txt.", 1, None),
        ("codex", "survey", answer(), 1, None),  # it has no event for the write that it refused
        ("opencode", "edit", "Added new.txt.", 1, 0.066),
        ("opencode", "survey", answer(), 2, 0.099),
        ("opencode", "unpriced", answer(), 0, None),
        ("opencode2", "edit", "Added new.txt.", 1, 0.066),
        ("opencode2", "survey", answer(), 2, 0.099),
        ("opencode2", "unpriced", answer(), 0, None),
    ],
    ids=lambda value: str(value)[:10],
)
def test_recorded_success(cli, scenario, text, tool_calls, cost_usd):
    found = read(cli, stream(cli, scenario))
    assert (found.final_text, found.tool_calls, found.failure) == (text, tool_calls, None)
    assert found.cost_usd == (cost_usd and pytest.approx(cost_usd))


@pytest.mark.parametrize(
    ("cli", "scenario", "words"),
    [
        ("claude", "logged-out", "Not logged in"),
        ("claude", "over-budget", "maximum budget"),
        ("claude", "refused-key", "401"),
        ("codex", "refused-key", "401"),
        ("opencode", "refused-key", "Unauthorized"),
        ("opencode2", "refused-key", "invalid API key"),
    ],
)
def test_recorded_failure(cli, scenario, words):
    found = read(cli, stream(cli, scenario))
    assert words in found.failure
    assert found.final_text == ""


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_retry_that_succeeds_is_no_failure(cli):
    retries = stream(cli, "refused-key").splitlines(keepends=True)[:4]
    assert read(cli, b"".join(retries)).failure
    assert read(cli, b"".join(retries) + stream(cli, "edit")).failure is None


def test_a_stream_cut_short_keeps_its_text_and_has_no_cost():
    assert read("claude", stream("claude", "edit")[:-20]) == RunTranscript(
        "Added new.txt.", 1, None
    )


@pytest.mark.parametrize("step", range(3))
@pytest.mark.parametrize("in_its_place", [b"", b'{"type":"step_finish","part":{"cost":0}}'])
def test_a_cost_that_lacks_a_step_is_not_known(step, in_its_place):
    lines = stream("opencode", "survey").splitlines()
    lines[[n for n, line in enumerate(lines) if b"step_finish" in line][step]] = in_its_place
    found = read("opencode", b"\n".join(lines))
    assert (found.cost_usd, found.reported_usd) == (None, pytest.approx(0.066))


def test_a_call_to_a_codex_sub_agent_is_a_tool_call():
    event = {"type": "item.completed", "item": {"type": "collab_tool_call", "tool": "spawn_agent"}}
    assert read("codex", json.dumps(event).encode()).tool_calls == 1


@pytest.mark.parametrize("cli", CLIS)
def test_chunks_may_end_anywhere(cli):
    content, output = stream(cli, "survey").rstrip(), Output(clis.CLIS[program_of(cli)])
    for start in range(0, len(content), 7):
        output(content[start : start + 7])
    assert output.finish() == read(cli, content)


_WORDS = st.sampled_from(
    [
        "type",
        "assistant",
        "result",
        "message",
        "content",
        "text",
        "tool_use",
        "item",
        "item.completed",
        "agent_message",
        "part",
        "step_start",
        "step_finish",
        "cost",
        "total_cost_usd",
        "error",
        "errors",
        "is_error",
        "data",
        "turn.failed",
    ]
)
_VALUES = st.recursive(
    _WORDS | st.none() | st.booleans() | st.floats() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=4),
)
_EVENTS = st.builds(
    lambda kind, rest: {**rest, "type": kind}, _WORDS, st.dictionaries(_WORDS, _VALUES)
)


@pytest.mark.parametrize("cli", CLIS)
@given(lines=st.lists(_EVENTS.map(lambda e: json.dumps(e).encode()) | st.binary(), max_size=4))
def test_any_stream_gives_a_sound_transcript(cli, lines):
    found = read(cli, b"\n".join(lines))
    assert isinstance(found.final_text, str)
    assert isinstance(found.failure, str | None)
    assert found.cost_usd is None or 0 <= found.cost_usd < float("inf")


@pytest.mark.parametrize(
    ("costs", "total", "words"),
    [
        ([0.1, 0.2], 0.3, "$0.30"),
        ([0.1, None], None, "at least $0.10"),
        ([0.0004], 0.0004, "$0.0004"),
        ([None], None, "unknown"),
        ([], None, "unknown"),
    ],
)
def test_an_unknown_cost_is_never_zero(costs, total, words):
    assert (total_cost(costs), cost_in_words(costs)) == (total, words)
