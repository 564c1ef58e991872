"""Puts a call's values into a hook's address, headers and arguments, escaped for each."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias
from urllib.parse import quote

from stirwatch.model.records import Kind, Record
from stirwatch.settings.placeholders import filled, pieces
from stirwatch.settings.web import event_link

Values: TypeAlias = Mapping[str, str]

_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")
_QUOTED_OR_ESCAPED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"])""", re.DOTALL)


class Call(NamedTuple):
    """A record, with the zones and the kinds that it is about."""

    record: Record
    zones: tuple[str, ...] = ()
    objects: tuple[Kind, ...] = ()

    def values(self, page_url: str, storage_dir: Path) -> Values:
        record, event = self.record, getattr(self.record, "event", None)
        path = getattr(record, "path", None)
        return {
            "camera": record.camera,
            "zones": ", ".join(self.zones),
            "objects": ", ".join(self.objects),
            "time": record.time,
            "clock": record.time[11:19],
            "event": "" if event is None else str(event),
            "type": record.type,
            "link": event_link(page_url, event) if event and page_url else page_url,
            "file": str(storage_dir / path) if path else "",
        }


def filled_url(url: str, values: Values) -> str:
    return filled(url, lambda name: quote(values[name], safe=""))


def filled_headers(headers: Mapping[str, str], values: Values) -> dict[str, str]:
    def on_one_line(name: str) -> str:
        return re.sub(r"[\x00-\x1f\x7f]+", " ", values[name])

    return {name: filled(text, on_one_line).strip() for name, text in headers.items()}


def variables(values: Values) -> dict[str, str]:
    """The same values, for a command's environment."""
    return {_variable(name): value for name, value in values.items()}


def filled_command(command: Sequence[str], values: Values) -> list[str]:
    """It must run with `variables(values)` in its environment."""
    script = _script_index(command)
    return [
        _filled_script(word, values) if index == script else _filled_argument(word, values)
        for index, word in enumerate(command)
    ]


def _filled_argument(word: str, values: Values) -> str:
    if _is_json(word):
        return filled(word, lambda name: json.dumps(values[name], ensure_ascii=False)[1:-1])
    return filled(word, values.__getitem__)


def _is_json(word: str) -> bool:
    try:
        return isinstance(json.loads(filled(word, lambda _: "0")), dict | list) and '"' in word
    except (ValueError, RecursionError):
        return False


def _script_index(command: Sequence[str]) -> int | None:
    """Which argument a shell will read as its program, as in [sudo, sh, -ec, PROGRAM]."""
    is_shell = takes_script = False
    for index, word in enumerate(command):
        if takes_script and not word.startswith("-"):
            return index
        takes_script |= is_shell and bool(re.fullmatch(r"-[a-z]*c[a-z]*", word))
        is_shell |= Path(word).name in _SHELLS
    return None


def _filled_script(script: str, values: Values) -> str:
    """A value that a shell could read as code is passed in a variable."""
    so_far = ""
    for plain, name in pieces(script):
        so_far += plain
        if name and shlex.quote(values[name]) == values[name]:
            so_far += values[name]
        elif name:
            open_quote = next(filter(None, _QUOTED_OR_ESCAPED.findall(so_far)), "")
            so_far += f'{open_quote}"${{{_variable(name)}}}"{open_quote}'
    return so_far


def _variable(name: str) -> str:
    return f"STIRWATCH_{name.upper()}"
