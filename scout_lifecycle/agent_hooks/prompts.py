"""Decide whether a prompt asks what a scout has answered. In doubt, it does not."""

import json
import re

from scout_lifecycle.reading import words
from scout_lifecycle.reading.index import Index

_MOST_CHARACTERS = 2000  # A prompt says early what it wants; the rest is often a pasted log.
_MOST_WORDS = 60

# Everyday orders are made of these words, so they count only in a question.
_CHORES = """
    add build change changes commit create fix make push remove rename run test tests update write
"""
# Tasks for sub-agents all end alike, with a sentence on the form that the answer should have.
_FORM_OF_ANSWER = r"(?i)^\W*(?:report|return|give|include|be|do not|don't|thoroughness)\b"
_QUESTION = r"(?i)[?\uff1f]$|^\W*(?:how|where|why|what|which|who|when|como|onde|por que|qual)\b"


def scouts_asked_for(index: Index, prompt: str) -> list[int]:
    """The numbers of the scouts whose question the prompt asks, the best match first."""
    prompt = prompt[:_MOST_CHARACTERS]
    sentences = [
        _subject(each) for each in re.split(r"(?<=[.?!])\s+|\n|(?<=[\u3002\uff1f])", prompt)
    ]
    whole = list(dict.fromkeys(word for sentence in sentences for word in sentence))[:_MOST_WORDS]
    if len(whole) < 2:
        return []
    shared = {scout: own for scout, own in index.shared_words(whole).items() if len(own) > 1}
    query = """SELECT scout, telling_words, seconds FROM scouts
        WHERE scout IN (SELECT value FROM json_each(?)) AND status != 'error'"""
    ranked = []
    for scout, question_size, seconds in index.rows(query, json.dumps(list(shared))):
        if _is_strong(shared[scout], question_size, sentences, len(whole)):
            ranked.append((len(shared[scout]) ** 2 / max(question_size, 1), seconds, scout))
    return [scout for _, _, scout in sorted(ranked, reverse=True)]


def _subject(sentence: str) -> list[str]:
    """The words that say what a sentence is about."""
    telling = words.telling_words(sentence)
    if re.search(_QUESTION, sentence.strip()):
        return telling
    if re.search(_FORM_OF_ANSWER, sentence):
        return []
    return [word for word in telling if word not in _CHORES.split()]


def _is_strong(shared: set[str], question_size: int, sentences: list[list[str]], size: int) -> bool:
    """Whether most of the prompt is in the question, or one sentence is much the same as it."""
    if len(shared) >= 3 and len(shared) / size >= 0.6:
        return True
    for sentence in sentences:
        common = len(shared.intersection(sentence))
        is_most = common >= 3 and common > len(sentence) / 2
        if (is_most or common == len(sentence) >= 2) and common >= 0.4 * question_size:
            return True
    return False
