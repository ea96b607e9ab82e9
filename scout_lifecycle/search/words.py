"""Text as the full-text index takes it, both to store and to look for."""

import re

# Kana, Chinese characters and Thai, which are written with no space between words.
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"

# Every question has some of these, so sharing them says nothing.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """about after all and any are been before but can code could did does doing each file
        files for from get gets had has have how into its not our should than that the their them
        then there these they this those was were what when where whether which who why will with
        would you""",
    )
)


def searchable(text: str) -> str:
    """With each character of an unspaced script as a word, so that a phrase finds any part."""
    return text if text.isascii() else re.sub(_UNSPACED, r" \g<0> ", text)


def storable(argument: str) -> str:
    """SQLite takes only UTF-8 with no NUL, and a command line may hold any bytes."""
    return argument.encode(errors="replace").decode().replace("\0", " ")


def phrase(word: str) -> str:
    """A query for exactly these letters: in quotes, nothing is an operator or a column."""
    return '"' + searchable(storable(word)).replace('"', '""') + '"'


def telling_words(question: str) -> set[str]:
    return set(re.findall(r"\w{3,}", question.lower())) - _FILLER
