"""The `{name}` placeholders in a hook's address, headers and arguments."""

import re
from collections.abc import Callable, Iterator

from stirwatch.settings.scalars import nearest

NAMES = ("camera", "zones", "objects", "time", "clock", "event", "type", "link", "file")

_NAME = r"[A-Za-z_]\w*(?:[.-]\w+)*"
# Other programs' braces are left alone: a shell's ${HOME}, curl's %{http_code}, awk's {print $1}.
_BRACED = re.compile(rf"\{{(?P<doubled>\{{+{_NAME}\}}+)\}}|(?<![$%])\{{(?P<name>{_NAME})\}}")
_AWK_STATEMENTS = ("print", "next", "exit", "getline")


def pieces(text: str) -> Iterator[tuple[str, str | None]]:
    """Each run of plain text, with the name of the placeholder that follows it, if one does."""
    done = 0
    for match in _BRACED.finditer(text):
        if match["name"] not in _AWK_STATEMENTS:
            yield text[done : match.start()] + (match["doubled"] or ""), match["name"]
            done = match.end()
    yield text[done:], None


def names_in(text: str) -> list[str]:
    return [name for _, name in pieces(text) if name]


def filled(text: str, value_of: Callable[[str], str]) -> str:
    """In one pass, so that braces in a value stay text."""
    return "".join(plain + (value_of(name) if name else "") for plain, name in pieces(text))


def unknown_in(text: str) -> str | None:
    """What to say about the first placeholder that doesn't exist."""
    for name in names_in(text):
        if name not in NAMES:
            guess = nearest(name, NAMES)
            hint = f"did you mean {{{guess}}}?" if guess else f"there are {', '.join(NAMES)}."
            return f"{{{name}}} is not a placeholder; {hint} To keep it, write {{{{{name}}}}}"
    return None
