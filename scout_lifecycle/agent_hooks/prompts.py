"""Decide whether a prompt asks what a scout has answered. In doubt, it does not."""

import json
import math
import re
from collections import Counter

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
    if len(whole) < min((least for _, least in sentences), default=1):
        return []
    shared = index.shared_words(whole)
    (total,) = index.column("SELECT count(*) FROM stored")
    scouts_with = Counter(word for own in shared.values() for word in own)

    def is_mostly(part: list[str], own: set[str], least: int) -> bool:
        """Whether this part of the prompt is mostly made of a question's own words."""
        if len(own.intersection(part)) < least:
            return False
        weights = {word: math.log(1 + total / max(scouts_with[word], 1)) for word in part}
        return sum(weights.get(word, 0) for word in own) >= _SHARE_OF_PROMPT * sum(weights.values())

    query = """SELECT scout, telling_words, seconds FROM scouts
        WHERE scout IN (SELECT value FROM json_each(?)) AND status != 'error'"""
    likely = [scout for scout, own in shared.items() if len(own) > 1]
    ranked = []
    for scout, question_size, seconds in index.rows(query, json.dumps(likely)):
        own = shared[scout]
        # A long question, as a captured one is, may be asked by a short prompt. One sentence of a
        # long prompt must do more, and have much of the question.
        if is_mostly(whole, own, 3) or any(
            is_mostly(telling, own, max(least, math.ceil(_SHARE_OF_QUESTION * question_size)))
            for telling, least in sentences
        ):
            ranked.append((len(own) ** 2 / max(question_size, 1), seconds, scout))
    return [scout for _, _, scout in sorted(ranked, reverse=True)]


def _is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "\uff1f")) or sentence.lower().startswith(_QUESTION_STARTS)
