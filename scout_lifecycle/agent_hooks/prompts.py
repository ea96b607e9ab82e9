"""Decide whether a prompt asks what a scout has answered. In doubt, it does not."""

import math
import re
from functools import cache

from scout_lifecycle.reading import words
from scout_lifecycle.reading.index import Index

_MOST_CHARACTERS = 2000  # A prompt says early what it wants; the rest is often a pasted log.
_MOST_WORDS = 60

# These were tuned with `python -m tools.benchmarks.recall_prompts`.
_SHARE_OF_PROMPT = 0.65  # by weight, where a word that few questions have weighs more
_SHARE_OF_QUESTION = 0.4

_QUESTION_STARTS = ("how ", "where ", "why ", "what ", "which ", "who ", "when ", "como ", "onde ")
# Tasks for sub-agents all end alike, with sentences on the form that the answer should have.
_FORM_STARTS = ("report ", "return ", "give file", "be ", "do not ", "don't ", "thoroughness")


def scouts_asked_for(index: Index, prompt: str) -> list[int]:
    """The numbers of the scouts whose question the prompt asks, the best match first."""
    # Each sentence's words, with how many of them a scout's question must have. An order such as
    # "run the tests" is short and asks nothing, so two words are enough only in a question.
    sentences = [
        (words.telling_words(sentence), 2 if _is_question(sentence) else 3)
        for sentence in re.split(r"(?<=[.?!])\s+|\n", prompt[:_MOST_CHARACTERS].strip())
        if not sentence.lower().startswith(_FORM_STARTS)
    ]
    whole = list(dict.fromkeys(word for telling, _ in sentences for word in telling))[:_MOST_WORDS]
    questions = _Questions(index)
    # A long question, as a captured one is, may be asked by a short prompt. One sentence of a long
    # prompt must do more, and have much of the question.
    parts = [(whole, 3, 0.0), *((*sentence, _SHARE_OF_QUESTION) for sentence in sentences)]
    query = "SELECT telling_words, seconds FROM scouts WHERE scout = ? AND status != 'error'"
    ranked = []
    for part, least, share in parts:
        for scout, common in questions.with_most_of(part, least).items():
            for size, seconds in index.rows(query, scout):
                if common >= share * size:
                    ranked.append((common**2 / max(size, 1), seconds, scout))
    return list(dict.fromkeys(scout for _, _, scout in sorted(ranked, reverse=True)))


class _Questions:
    """The scouts' questions, by their words."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._scouts_with = cache(index.scouts_asking)
        self._weight = cache(self._weigh)
        (self._total,) = index.column("SELECT count(*) FROM stored")

    def with_most_of(self, part: list[str], least: int) -> dict[int, int]:
        """The scouts whose question has most of these words, each with how many it has."""
        if len(part) < least:
            return {}
        may_lack = (1 - _SHARE_OF_PROMPT) * sum(map(self._weight, part))
        # The weight that each scout lacks so far. Rare words come first, so few scouts are in it.
        lacking: dict[int, float] = {}
        passed = 0.0
        for word in sorted(part, key=self._weight, reverse=True):
            if passed > may_lack and not lacking:
                return {}
            scouts, weight = self._scouts_with(word), self._weight(word)
            if passed <= may_lack:
                lacking = dict.fromkeys(scouts, passed) | lacking
            updated = ((s, lack if s in scouts else lack + weight) for s, lack in lacking.items())
            lacking = {scout: lack for scout, lack in updated if lack <= may_lack}
            passed += weight
        counts = {s: sum(s in self._scouts_with(word) for word in part) for s in lacking}
        return {scout: common for scout, common in counts.items() if common >= least}

    def _weigh(self, word: str) -> float:
        (scouts,) = self._index.column("SELECT count(*) FROM questions(?)", words.has(word))
        return math.log(1 + self._total / max(scouts, 1))


def _is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "\uff1f")) or sentence.lower().startswith(_QUESTION_STARTS)
