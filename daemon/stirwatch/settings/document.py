"""YAML to a tree of nodes that know their lines, within limits of size and nesting."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from stirwatch.settings.credentials import HIDDEN, LOGIN_KEYS, QUOTE_IT

MAX_FILE_BYTES = 128_000
MAX_DEPTH = 16
MAX_VALUES = 20_000  # with aliases expanded
MAX_VALUE_CHARS = 4096

NO_BREAK_SPACE = "this line has a no-break space; retype its spaces"
_NEAR_CHARS = 1000
_STANDARD_TAG = "tag:yaml.org,2002:"
_LOGIN_ENTRY = re.compile(rf"(?:^|[{{,]) *({'|'.join(LOGIN_KEYS)}) *: ")


class DocumentError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def parse_document(data: bytes) -> yaml.Node | None:
    """None for a file with nothing but comments."""
    if len(data) > MAX_FILE_BYTES:
        raise DocumentError(1, f"the file is over the limit of {MAX_FILE_BYTES // 1000}kB")
    try:
        return _BoundedLoader(data).get_single_node()
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise DocumentError(line, "this is not UTF-8 text: save the file as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if (position := data.find("\xa0".encode())) >= 0:  # as pasted from a web page
            raise DocumentError(data.count(b"\n", 0, position) + 1, NO_BREAK_SPACE) from None
        raise _login_mistake(error) or DocumentError(line, _explain(error)) from None
    except (ValueError, OverflowError):  # PyYAML passes an escape such as "\UFFFFFFFF" to chr()
        raise DocumentError(1, "not valid YAML: a \\U escape names no character") from None


def entries_in(node: yaml.Node, key: str = "") -> Iterator[tuple[str, str]]:
    """Every key with each single value that it holds, or with "" if it holds none directly."""
    yield key, node.value if isinstance(node, yaml.ScalarNode) else ""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from entries_in(item, key)
    elif isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            yield from entries_in(value, name.value if isinstance(name, yaml.ScalarNode) else "")


def line_around(mark: Any) -> tuple[str, str]:
    """The text of a mark's line, before it and from it on."""
    before = mark.buffer[max(0, mark.pointer - min(mark.column, _NEAR_CHARS)) : mark.pointer]
    after = mark.buffer[mark.pointer : mark.pointer + _NEAR_CHARS]
    return before, re.split(r"[\r\n\0]", after, maxsplit=1)[0]


def _login_mistake(error: yaml.MarkedYAMLError) -> DocumentError | None:
    """A password that YAML took for its own punctuation."""
    opens_value = error.context and "block" not in error.context.replace("block scalar", "")
    for mark in filter(None, [error.context_mark if opens_value else None, error.problem_mark]):
        before, after = line_around(mark)
        if after.startswith("{"):  # a whole section on one line
            before += after
        if (entry := _LOGIN_ENTRY.search(before)) and "'\\t'" not in str(error.problem):
            key = "password" if "password" in before else entry[1]
            return DocumentError(mark.line + 1, f"not valid YAML: if it is the {key}, {QUOTE_IT}")
    return None


def _explain(error: yaml.MarkedYAMLError) -> str:
    problem = error.problem or ""
    if "'\\t'" in problem:
        return "not valid YAML: there is a tab here; use spaces"
    if "another document" in problem:
        return "a second document starts here; remove the `---`"
    if "mapping values" in problem:
        return "not valid YAML: check the indentation and colons here, and quote text with ': '"
    if "'`'" in problem:
        return "not valid YAML: remove the backticks"
    if error.context and error.context_mark:
        problem += f" ({error.context}, from line {error.context_mark.line + 1})"
    # PyYAML quotes anchors and tags, which a password can look like.
    return "not valid YAML: " + re.sub(r"'[\w!-]{2,}'", repr(HIDDEN), problem)


class _BoundedLoader(yaml.SafeLoader):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._depth = 0
        self._values = 0
        self._values_by_anchor: dict[str, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        line, before = event.start_mark.line + 1, self._values
        is_alias = isinstance(event, yaml.AliasEvent)
        if is_alias and event.anchor not in self._values_by_anchor:
            raise DocumentError(
                line, "an alias to no finished anchor; quote text that starts with *"
            )
        self._values += self._values_by_anchor[event.anchor] if is_alias else 1
        self._check(event, line)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor and not is_alias:
            self._values_by_anchor[event.anchor] = self._values - before
        return node

    def _check(self, event: yaml.Event, line: int) -> None:
        tag = getattr(event, "tag", None)
        if tag and tag.removeprefix(_STANDARD_TAG) not in ("str", "int", "float", "bool", "null"):
            raise DocumentError(line, "tags are not supported; quote text that starts with !")
        if self._values > MAX_VALUES:
            raise DocumentError(line, f"over the limit of {MAX_VALUES} values, counting aliases")
        if self._depth >= MAX_DEPTH:
            raise DocumentError(line, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if len(getattr(event, "value", "")) > MAX_VALUE_CHARS:
            raise DocumentError(line, f"a value is over the limit of {MAX_VALUE_CHARS} characters")
