"""Pick the words that may be secrets. The caller keeps those that git already has."""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from urllib.parse import unquote

from scout_lifecycle.redaction import credentials
from scout_lifecycle.redaction.word_shapes import (
    SHORTEST_RANDOM_RUN,
    UUID,
    is_id,
    is_never_secret,
    is_path,
    looks_like_password,
    looks_random,
)

# In a sentence with one of these, a word that could be a password is taken for one.
# Each choice starts with a letter, which lets the regular expression engine skip ahead.
_PASSWORD_TOPIC = (
    r"pass(?:w|phrase|code|(?<=[_a-z]pass)\b)|pwd|pw\b|secret|credential|identified by|account\b"
    r"|log(?<![a-z]log)(?:s|ged|ging)?[ -]?(?:in|on)\b|sign(?<![a-z]sign)(?:s|ed)?[ -]in\b"
    r"|senha|contraseña|kennwort|mot de passe|wachtwoord|hasło|пароль|密码|密碼|パスワード|비밀번호"
)
# These have other meanings too, so a name such as `urllib3` or `Group14` stays beside them.
_KEY_TOPIC = (
    r"keys?(?![a-z])|tokens?(?![a-z])|auth(?!ors?\b)|pass\b|pin(?<![a-z]pin)"
    r"|salt|pepper|seed|cookie|unlock|crypt"
)
_SECRET_TOPIC = re.compile(f"{_PASSWORD_TOPIC}|{_KEY_TOPIC}")
# Every rule that looks at more than one word needs a topic, or one of these, within a single word.
_CUE = re.compile(r"key|pass|token|identified|^-|@|://|[?&].*=")
_PASSWORD = r"(?i:pass(?:word|wd|phrase|code)|secret|requirepass|\bpin|(?:api|licen[cs]e) key)"
# The words that may stand between "password" and its value.
_LINK = r"(?: (?:is|was|to|of|as|reads|equals|still|now|just|set|currently|simply|remains)\b){0,4}"
# What directly follows such a word: `the password is "open sesame"`, `PIN 481516`.
_STATED = (
    rf"""{_PASSWORD}{_LINK}:? (?:(?P<quote>["'`“])(?P<quoted>[^"'`“”\n]{{4,100}})["'`”]"""
    r"|(?P<bare>\d{4,20}|[A-Za-z\d]{1,20}(?:-[A-Za-z\d]{1,20}){2,9}|[a-z]{16,60})(?![\w-]))"
)
# `The password is walnut.`, but not `The password is required.` or `The password is wrong.`
_STATED_PLAINLY = (
    r"(?i:password|passphrase) is (?:still |just )?([A-Za-z]{5,40})(?=[.,;]|$)"
    r"(?<!ed|ly|al|en|ng|ic)(?<!ble|ive|ent|ous|ect|lid|ory|ary|ess|own|ure)"
    r"(?<!empty|short|blank|unset|there|right)(?<!unique|random)"
)
# A password that a command or an address takes with no name beside it.
_POSITIONAL = (
    r"(?<![\w:/])[\w.-]{1,60}:(?P<login>[^\s:/]{4,100})@(?:tcp\(|\w)"
    r"|(?<!\S)(?:-p|-[pPaw] |--pass\w{0,6}[ =])[\"']?(?P<flag>[^\s\"'`]{6,100})"
)
# A parameter of a URL. Whatever its name, a long random value may be what grants the access.
_URL_PARAMETER = r"(?:[?&]|&amp;)([\w.-]{1,60})=([\w%+/=.~-]{15,}[\w=])"
# A generated key may have any sign in it, and so falls apart into several words.
_SIGN_NOISE = r"[!#-&(-+\--9=?-Z^_a-z~]{24,}"
# Text in other scripts, quotes and brackets end a word. So does a marker, by its brackets.
_WORD = r"[!#-&*+\--:=?-Z^_a-z~]{6,}"
_WORD_PARTS = r"=(?=[^=])|:|[?&](?=\w{1,40}=)|@tcp$"

_SENTENCE_END = r"(?<=[.!?]) (?=[A-Z])|\n"
_NUMBERED_NAME = r"[A-Za-z][a-z]+\d{1,2}[a-z]*|[A-Z]+\d{1,2}(?:[A-Z][a-z]+)*"

_PAIR = r"""([\w.-]{1,100})["']?([ \t]{0,20}(?:=>|[:=]))[ \t]*(?![:=/])([^\s"'`][^\s,;]*)"""
_SETTING = r"""(?:export )?[\w.-]+(?:=|: )([^\s"'(][^(#]*)(?:#.*)?"""
_CODE_NAME = r"[A-Za-z]*[_.][A-Za-z_.]+|[a-z]+(?:[A-Z][a-z]+)+"
_STRING = r"""(["'])((?:(?!\1).)*)\1(\s*[:=])?"""
_ID_NAME = r"(?i:(?:id|sha|commit|rev|revision|version))$"
_REVISION_NAME = r"(?i)(?:ref|h|at|from|to|base|head|since|until|digest|checksum|sha\d+)"
_COMMON_VALUES = (
    r"(?i)prod(uction)?|dev(elopment)?|staging|test(ing)?|local(host)?|default|auto|always|never"
    r"|debug|info|warn(ing)?|error|trace|low|medium|high|required?|optional|string|https?|json"
)


def worth_a_look(texts: Iterable[str]) -> Iterator[str]:
    """The texts that may have a credential or a doubtful word. This is quick, as words repeat."""
    plain_words: set[str] = set()
    for text in texts:
        new_words = set(filterfalse(plain_words.__contains__, text.split()))
        if any(map(_is_a_cue, new_words)):
            yield text
        else:
            plain_words |= new_words


def _is_a_cue(word: str) -> bool:
    if _SECRET_TOPIC.search(f"{word.lower()} in"):  # "Log" and "sign" count only before "in".
        return True
    if _CUE.search(word.lower()):
        return True
    if len(word) < SHORTEST_RANDOM_RUN or _is_plain(word):  # No token is this short.
        return False
    return looks_random(word) or any(credentials.spans(word))


def _is_about_secrets(text: str) -> bool:
    return _SECRET_TOPIC.search(text.lower()) is not None


def in_prose(text: str) -> Iterator[str]:
    """The words that look random, or that the text gives as the value of a secret."""
    if looks_random(text):
        yield from filter(_is_random, _words(text))
    if "@" in text or " -" in text:
        yield from _positional(text)
    if "=" in text:
        yield from _signatures(text)
    if not _is_about_secrets(text):
        return
    for assignment in credentials.assignments(text):
        if _is_secret(assignment, text):
            yield assignment.value
    if re.search("pass[wpc]|requirepass|secret|pin|[ie] key", text.lower()):  # The next are slow.
        yield from _stated(text)
    for sentence in filter(_is_about_secrets, re.split(_SENTENCE_END, text)):
        yield from _near_a_secret(sentence)
        yield from _sign_noise(sentence)


def in_withheld_quote(quote: str) -> Iterator[str]:
    """The values in a quote that is not in git. Here even a plain word may be a secret."""
    yield from _credentials_of(quote)
    yield from in_prose(quote)
    for line in re.split(r"\n|\.\.\.|…", quote):
        without_number = re.sub(r"^\d+ ?(?:[:|] |[→\t])", "", line.strip("` \t\r"))
        for value in _values(without_number.strip()):
            if not _is_ordinary(value):
                yield value
                yield from filter(looks_like_password, re.findall(r"[^\W_]+", value))


def _credentials_of(quote: str) -> Iterator[str]:
    values = [quote[start:end] for start, end in credentials.spans(quote)]
    values += [assignment.value for assignment in credentials.assignments(quote)]
    values += re.findall(rf"{_PASSWORD} +(\S+)", quote)
    for value in values:
        if not is_never_secret(value):
            yield value
        if "%" in value and len(unquote(value)) >= 4:  # Prose gives a URL's password decoded.
            yield unquote(value)


def _is_ordinary(value: str) -> bool:
    is_small_number = re.fullmatch(r"-?[\d.]{1,5}[a-zA-Z]{0,2}", value)
    is_common = re.fullmatch(_COMMON_VALUES, value)
    return bool(is_small_number or is_common or is_path(value) or is_never_secret(value))


def _values(line: str) -> Iterator[str]:
    """What a line of settings, code or data contains, apart from its names."""
    yield from _assigned_values(line)
    for _, literal, is_a_key in re.findall(_STRING, line):
        if not is_a_key:
            yield literal
    for word in _words(line):
        if looks_like_password(word) and not is_id(word):
            yield word
    yield from _fields_of_row(line)
    # A file may be nothing but a password, and prose may repeat a private sentence whole.
    is_one_word = re.fullmatch(r"[^\s=:(){}]+", line)
    is_sentence = len(line.split()) > 3 and len(line) >= 20
    if is_one_word or is_sentence:
        yield line


def _assigned_values(line: str) -> Iterator[str]:
    for name, operator, value in re.findall(_PAIR, line):
        is_variable = operator.startswith(" ") and re.fullmatch(_CODE_NAME, value)
        is_named_id = is_id(value) and re.search(_ID_NAME, name)
        if not ("(" in value or is_variable or is_named_id):
            yield value
    setting = re.fullmatch(_SETTING, line)
    if setting and " " in setting[1]:
        yield setting[1].strip()


def _fields_of_row(line: str) -> Iterator[str]:
    if re.search(r"[(){}=]", line):  # This is code, and not a row of data.
        return
    for separator in ",:;|\t":
        fields = line.split(separator)
        if len(fields) > 2:
            yield from (field.strip(' "') for field in fields)


def _signatures(text: str) -> Iterator[str]:
    """A signature may look just like a commit id, so the parameter's name must say that it is."""
    for name, value in re.findall(_URL_PARAMETER, text):
        names_an_id = re.search(_ID_NAME, name) or re.fullmatch(_REVISION_NAME, name)
        is_signature = re.search(r"(?i)sig(?:nature)?$|hmac", name)
        if is_signature or (looks_random(value) and not names_an_id and not is_path(value)):
            yield value


def _positional(text: str) -> Iterator[str]:
    for match in re.finditer(_POSITIONAL, text):
        word = (match["login"] or match["flag"]).rstrip(".,;")
        could_be_password = looks_like_password(word) or "@tcp(" in match[0]
        if could_be_password and not is_never_secret(word):
            yield word


def _stated(text: str) -> Iterator[str]:
    for word in re.findall(_STATED_PLAINLY, text):
        if not _is_name(word):
            yield word
    for match in re.finditer(_STATED, text):
        value = match["quoted"] or match["bare"]
        is_code = match["quote"] == "`" and not re.search(r" (?:is|was|to) ", match[0])
        if not (is_code or _is_name(value) or is_never_secret(value)):
            yield value


def _is_secret(assignment: credentials.Assignment, text: str) -> bool:
    value = assignment.value
    if " " not in value and looks_like_password(value):
        is_label = re.fullmatch(_NUMBERED_NAME, value) or (is_id(value) and len(value) <= 12)
        return assignment.is_sure or not is_label
    return not _is_name(value) and _is_given_as_secret(assignment, text)


def _is_given_as_secret(assignment: credentials.Assignment, text: str) -> bool:
    """For a value whose looks do not tell."""
    value = assignment.value
    if not assignment.is_quoted and re.fullmatch(r"\w+(?:\.\w+)+", value):
        return False
    if not assignment.is_sure:
        return assignment.is_quoted and assignment.name.lower() == "token" and len(value) >= 16
    # After `password: `, prose and documentation go on with ordinary words.
    is_setting = assignment.name.isupper() or text[assignment.span[0] - 1] == "="
    return assignment.is_quoted or is_setting or not value.isalpha()


def _is_name(value: str) -> bool:
    """Whether a "value" only says where the secret is, as `settings.DB_PASSWORD` does."""
    is_reference = re.fullmatch(r"[A-Z]+(?:_[A-Z\d]+)+", value)
    names_a_secret = re.search(r"(?i)passw|pwd|secret|(?<![a-z])(?:pass|key|token)", value)
    return bool(is_reference or names_a_secret or re.fullmatch(_COMMON_VALUES, value))


def _words(text: str, shortest_noise: int = 20) -> Iterator[str]:
    for run in re.findall(_WORD, text):
        if _is_plain(run, shortest_noise) or is_path(run.rstrip(".:?!")):
            continue
        parts = re.split(r"[/?&=#:@]", run) if "://" in run else re.split(_WORD_PARTS, run)
        yield from (part.strip(".?*") for part in parts if len(part) >= 6)


def _is_plain(word: str, shortest_noise: int = 20) -> bool:
    """Most words are lower-case after their first letter, and are passed over quickly."""
    return len(word) < shortest_noise and word.rstrip(".,:?").isalpha() and word[1:].islower()


def _is_random(word: str) -> bool:
    # A range of commits, or a name that ends in an id, is no more random than its other parts.
    without_ids = re.sub(rf"{UUID}|(?<![^\W_])(?:[0-9a-f]{{40}}|[0-9a-f]{{64}})\b", "", word)
    return looks_random(without_ids) and not is_never_secret(word)


def _near_a_secret(sentence: str) -> Iterator[str]:
    for word in _words(sentence, shortest_noise=12):
        if is_id(word):
            if _is_key_shaped_like_an_id(word, sentence):
                yield word
        elif looks_like_password(word) and not is_never_secret(word):
            could_be_name = re.fullmatch(_NUMBERED_NAME, word) and f" is {word}" not in sentence
            if not could_be_name or re.search(_PASSWORD_TOPIC, sentence.lower()):
                yield word


def _sign_noise(sentence: str) -> Iterator[str]:
    for run in re.findall(_SIGN_NOISE, sentence):
        if len(set(run) & set("!@#$%^&*")) >= 3 and re.search(r"\d", run) and "://" not in run:
            yield run.rstrip(".")


def _is_key_shaped_like_an_id(word: str, sentence: str) -> bool:
    """A key may be a UUID, or as long as a whole commit id. Only the words beside it can tell."""
    if len(word) < 32 or word.startswith("scout-"):
        return False
    before, _, after = sentence.partition(word)
    before = before[-60:].lower()
    id_names = r"(?<![a-z])(?:commits?|id|sha\d*|revision|hash|checksum|digest|in|since|at)\W+$"
    beside = f"{before} {after[:30].lower() if after.startswith((' is', ' as')) else ''}"
    return _is_about_secrets(beside) and not re.search(id_names, before)
