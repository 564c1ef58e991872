"""Keeps credentials out of the loader's messages, which reach the log, the status and MQTT.

A password may have been typed anywhere, so a message repeats a value only if it is plainly
something else: a number, a file's name, or words. A section's own checks may quote what they like.
"""

import re
from collections.abc import Iterable
from pathlib import PurePath

from stirwatch.settings.scalars import nearest

HIDDEN = "..."
LOGIN_KEYS = ("username", "password")
QUOTE_IT = "put it in single quotes, as in password: '#it''s mine', doubling any ' inside"

_ADDRESS = re.compile(r"://|:[^/]*@")
_HOLDS_A_LOGIN = re.compile(
    r"://|[@=]|[^\W\d]\d*+:\S|(?:pass|pwd|token|secret|bearer|basic|auth)\w{0,16}[\s:]+\S",
    re.IGNORECASE,
)
_PLAIN = re.compile(
    r".{0,5}"
    r"|[-+]?(?:\d{1,5}+(?!\d)[\s.,:x]*+[a-z%]{0,7}+\s*+)++"  # 1,5GB and 1h 30min
    r"|[^\W\d]++(?:[ -][^\W\d]++)*+"  # words
    r"|[\w.~ -]*+/[\w./~ -]*+|[\w -]++\.\w{1,4}",  # a path, or a file's name
    re.IGNORECASE,
)
_PASSWORD_LETTERS = 8


def refuse_address(text: str) -> None:
    """For names and paths, which a running daemon shows to everyone."""
    if _ADDRESS.search(text):
        raise ValueError("can't be a network address; a camera's goes in source.url")


def shown_key(key: str) -> str:
    if _HOLDS_A_LOGIN.search(key):
        return HIDDEN
    return key if key.isprintable() and key.strip() == key != "" else ascii(key)


def without_credentials(message: str, keys: Iterable[str], values: Iterable[str]) -> str:
    """`keys` and `values` are all that the file holds."""
    doubtful = {key for key in set(keys) if _HOLDS_A_LOGIN.search(key)}
    for value in set(values):
        if _HOLDS_A_LOGIN.search(value) or not _PLAIN.fullmatch(value):
            doubtful.add(value)
        elif value.isalpha() and len(value) >= _PASSWORD_LETTERS and repr(value) in message:
            rest = message.replace(repr(value), repr(HIDDEN))
            is_misspelling = nearest(value, re.findall(r"\w+", rest), cutoff=0.75)
            message = message if is_misspelling else rest
    spellings = {spelling for text in doubtful for spelling in _spellings(text) if spelling}
    for spelling in sorted(spellings, key=len, reverse=True):
        if spelling in message:
            message = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", HIDDEN, message)
    return message


def _spellings(text: str) -> set[str]:
    """The ways in which a message may have written it."""
    as_path = str(PurePath(text)).removeprefix("~/")
    forms = {text, text.strip(), as_path}
    return {spelt for form in forms for spelt in (form, repr(form)[1:-1], ascii(form)[1:-1])}
