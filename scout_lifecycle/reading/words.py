"""Turn text into the words of the full-text index, and a question into terms to look for.

SQLite's tokenizer drops case and English endings. This module drops accents, and adds the parts of
identifiers, Portuguese plurals, and the scripts in which a word does not stand between spaces.
"""

import re

# These put no space between words, or attach particles to them: Thai, Lao, Burmese, Khmer, kana,
# Chinese characters and Korean. Each character is indexed alone, and looked for in pairs.
_SYLLABLES = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Hebrew and Arabic attach particles too. A letter says less, so these are looked for in threes.
_LETTERS = "\u05d0-\u05ea\u0620-\u06d3"

_IDENTIFIER = r"\b[A-Za-z0-9]*(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[0-9][A-Z][a-z])[A-Za-z0-9]*"
_PART = r"[A-Z][A-Z0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[0-9]+"

# The singular and plural endings of Portuguese that differ by more than an "s".
_PLURALS = {
    "ao": ("oes", "aes", "aos"),
    "al": ("ais",),
    "el": ("eis",),
    "il": ("is", "eis"),
    "ol": ("ois",),
    "ul": ("uis",),
    "m": ("ns",),
    "z": ("zes",),
    "es": ("eses",),
    "is": ("ises",),
}

# Nearly every question has some of these, in English or Portuguese, so they tell none apart.
_FILLER = """
    a about after all also an and any are as at be been before being but by can could did do does
    doing each else exactly for from get gets give had has have here how i if in into is it its just
    me my no not of on or our please should so some tell than that the their them then there these
    they this those to us was we were what when where whether which who why will with would you your
    ao aos com como da das de dos e ela ele em essa esse esta este eu foi ha isso mais na nao nas
    nos o onde os ou para pela pelo por porque pra qual quais quando que quem sao se sem ser tem um
    uma
"""
# These only show that something is asked about a codebase, and not what is asked.
_ASKING = """
    anywhere check code codebase describe explain explore figure file files find happen happens
    investigate know locate look map need one out project repo repository report research show
    survey through trace two understand up walk want way work works
    arquivo arquivos codigo descubra explique funciona investigue projeto
"""


def searchable(text: str) -> str:
    """The text as the index stores it."""
    text = _spaced_out(_plain(text))
    with_capitals = " ".join([word for word in text.split() if not word[1:].islower()])
    return " ".join([text, *map(_parts, re.findall(_IDENTIFIER, with_capitals))])


def words_of(text: str) -> list[str]:
    """The words of a text, each once. Where a script has no spaces, overlapping pieces stand in."""
    text = _plain(text)
    if not text.isascii():
        text = re.sub(f"[{_SYLLABLES}]+", lambda run: _pieces(run[0], 2), text)
        text = re.sub(f"[{_LETTERS}]+", lambda run: _pieces(run[0], 3), text)
    return list(dict.fromkeys(re.findall(r"[^\W_]+", text)))


def keywords(text: str) -> list[str]:
    """The words that tell one question from another, and the parts of identifiers."""
    filler = {*_FILLER.split(), *_ASKING.split()}
    if not text.isascii():
        # Japanese writes its grammar in hiragana, and Korean at the end of each word.
        text = re.sub("[\u3040-\u309f]+|(?<=[\uac00-\ud7af]{2})[\uac00-\ud7af]+", " ", _plain(text))
    terms = with_parts(words_of(text))
    return [term for term in terms if term not in filler and not _is_small(term)]


def without_filler(words: list[str]) -> list[str]:
    """The words apart from the likes of "the" and "where", unless there are no others."""
    filler = set(_FILLER.split())
    return [word for word in words if word.lower() not in filler] or words


def has_all(words: list[str]) -> str:
    """A query for the texts that have each word, or all the parts of it."""
    queries = []
    for word in words:
        ways = dict.fromkeys([has(word), " AND ".join(map(has, _parts(word).split()))])
        queries.append(f"({' OR '.join(ways)})")
    return " AND ".join(queries)


def with_parts(words: list[str]) -> list[str]:
    """The words in lower case, each once, and after an identifier its parts."""
    terms = []
    for word in words:
        terms += [word, *_parts(word).split()]
    return list(dict.fromkeys(term.lower() for term in terms))


def has(word: str) -> str:
    """A query for one word of `words_of`, in any form. It is quoted, so it is never an operator."""
    word = word.lower()
    forms = [word]
    if len(word) > 2:
        forms += [form for form in _other_number(word) if len(form) > 2]
    return "(" + " OR ".join(f'"{_spaced_out(form)}"' for form in forms) + ")"


def _other_number(word: str) -> list[str]:
    """What the word may be in Portuguese in the plural, or in the singular."""
    forms = []
    for singular, plurals in _PLURALS.items():
        for plural in plurals:
            if word.endswith(singular):
                forms.append(word.removesuffix(singular) + plural)
            if word.endswith(plural):
                forms.append(word.removesuffix(plural) + singular)
    return forms


def _is_small(word: str) -> bool:
    """Whether it is a small number or a lone letter, as in a version or in "what's"."""
    return word.isascii() and len(word) <= (2 if word.isdigit() else 1)


def _plain(text: str) -> str:
    """The text without accents and other marks, and with one form of each letter."""
    if text.isascii():
        return text
    from unicodedata import category, normalize

    # The two marks that voice a kana make another letter of it, so they stay.
    kept = (c for c in normalize("NFKD", text) if category(c)[0] != "M" or c in "\u3099\u309a")
    return normalize("NFC", "".join(kept))


def _spaced_out(text: str) -> str:
    return text if text.isascii() else re.sub(f"[{_SYLLABLES}{_LETTERS}]", r" \g<0> ", text)


def _pieces(run: str, length: int) -> str:
    starts = range(max(len(run) - length, 0) + 1)
    return " " + " ".join(run[start : start + length] for start in starts) + " "


def _parts(word: str) -> str:
    """`parseHTTPHeader` gives `parse HTTP Header`. A word that is no identifier stays as it is."""
    is_plain = word[1:].islower() or not re.fullmatch(_IDENTIFIER, word)
    return word if is_plain else " ".join(re.findall(_PART, word))
