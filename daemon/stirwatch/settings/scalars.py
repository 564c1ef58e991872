"""One written value to its setting's type. Raises ValueError with the cause.

The setting's type decides, not YAML's guess: `no` can be a name, `0123` a password, `22:00` a time.
"""

import difflib
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from stirwatch.settings.base import HOUR_S
from stirwatch.settings.schema import Shape
from stirwatch.settings.units import parse_duration, parse_size

_BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}


def read_scalar(text: str, shape: Shape, folder: Path) -> object:
    if shape.kind is bool:
        return _BOOLEANS[_choice(text, list(_BOOLEANS), "true or false")]
    if shape.kind is Literal:
        choices = {str(choice): choice for choice in shape.args}
        return choices[_choice(text, list(choices), "one of " + ", ".join(choices))]
    if shape.kind in (int, float):
        number = _number(text, shape)
        if not shape.holds(number):
            raise ValueError(f"must be {shape.bounds()}, not {text}")
        return number
    if any(char == "\0" or "\ud800" <= char <= "\udfff" for char in text):
        raise ValueError("has an escape that is not a character")
    return _path(text, folder) if shape.kind is Path else _text(text, shape)


def nearest(word: str, valid: Iterable[str], cutoff: float = 0.6) -> str | None:
    matches = difflib.get_close_matches(word.strip().lower()[:64], list(valid), 1, cutoff)
    return matches[0] if matches else None


def _choice(text: str, choices: list[str], wanted: str) -> str:
    for choice in choices:
        if choice.lower() == text.strip().lower():
            return choice
    guess = nearest(text, choices)
    raise ValueError(f"must be {wanted}, not {text!r}" + (f"; did you mean {guess}?" * bool(guess)))


def _number(text: str, shape: Shape) -> float:
    most = shape.meta.le if shape.meta.le is not None else shape.meta.lt
    if shape.unit == "duration":
        # A bare 30 for something like an age could mean days, and seconds would delete footage.
        return parse_duration(text, bare_is_seconds=most is not None and most <= HOUR_S)
    if shape.unit == "size":
        return parse_size(text)
    is_percentage = most == 1 and text.endswith("%")
    try:
        number = float(text[:-1]) / 100 if is_percentage else float(text)
    except ValueError:
        hint = "; write a decimal point and no separators" if "," in text else ""
        raise ValueError(f"must be a number, not {text!r}{hint}") from None
    if not math.isfinite(number) or (shape.kind is int and not number.is_integer()):
        raise ValueError(
            f"must be a {'whole' if shape.kind is int else 'finite'} number, not {text}"
        )
    return int(number) if shape.kind is int else number


def _path(text: str, folder: Path) -> Path:
    if not text.strip():
        raise ValueError("needs a path")
    try:
        return folder / Path(text).expanduser()
    except RuntimeError:
        raise ValueError(f"{text} starts with the name of no known user") from None


def _text(text: str, shape: Shape) -> str:
    # The text isn't quoted back: it may be a password.
    check_length(len(text), shape, "characters")
    if shape.meta.pattern and not re.search(shape.meta.pattern, text):
        raise ValueError(
            f"is not in the right form. {shape.meta.description or shape.meta.pattern}"
        )
    return text


def check_length(length: int, shape: Shape, of: str) -> None:
    if length < (shape.meta.min_length or 0):
        raise ValueError(f"needs at least {shape.meta.min_length} {of}, and has {length}")
    if shape.meta.max_length is not None and length > shape.meta.max_length:
        raise ValueError(f"may have at most {shape.meta.max_length} {of}, and has {length}")
