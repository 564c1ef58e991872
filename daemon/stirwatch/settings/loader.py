"""Reads the configuration strictly. Each mistake is reported as `file:line: key: cause`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from stirwatch.model.errors import ConfigError
from stirwatch.settings.base import SettingError
from stirwatch.settings.credentials import (
    LOGIN_KEYS,
    QUOTE_IT,
    refuse_address,
    shown_key,
    without_credentials,
)
from stirwatch.settings.document import (
    MAX_FILE_BYTES,
    NO_BREAK_SPACE,
    DocumentError,
    entries_in,
    line_around,
    parse_document,
)
from stirwatch.settings.root import Settings
from stirwatch.settings.scalars import check_length, read_scalar
from stirwatch.settings.schema import Shape, fields_of, shape_of
from stirwatch.settings.spelling import is_motions_file, unknown_key

MAX_MISTAKES = 10
_NO_COLON = "a key here has no colon; between { and }, put text that has a comma in quotes"
Key = tuple[str, ...]


def load_settings(path: Path) -> Settings:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{path}: can't read the configuration: {error.strerror}") from None
    return parse_settings(data, path)


def parse_settings(text: str | bytes, path: Path = Path("stirwatch.yaml")) -> Settings:
    """`path` is named in messages, and relative paths start from its folder."""
    data = text.encode() if isinstance(text, str) else text
    try:
        return _parse(data, path)
    except ConfigError:
        if is_motions_file(data):
            cure = f"convert it with `stirwatch from-motion {path}`"
            raise ConfigError(f"{path}:1: this is a configuration of Motion's; {cure}") from None
        raise


def _parse(data: bytes, path: Path) -> Settings:
    try:
        root = parse_document(data)
    except DocumentError as error:
        raise ConfigError(f"{path}:{error.line}: {error}") from None
    if root is None:
        return Settings()
    reader = _Reader(path, root)
    settings: Settings = reader.read(root, shape_of(Settings), ())
    reader.raise_mistakes()
    return settings


class _Reader:
    def __init__(self, path: Path, root: Node) -> None:
        self._path, self._root = path, root
        self._folder = path.absolute().parent
        self._lines: dict[Key, int] = {}
        self._mistakes: list[str] = []

    def read(self, node: Node, shape: Shape, key: Key) -> Any:
        """The value, or None after noting a mistake."""
        self._lines.setdefault(key, _line(node))
        try:
            return self._value(node, shape, key)
        except SettingError as error:
            self._note((*key, *filter(None, error.key.split("."))), error.cause)
        except ValueError as error:
            self._note(key, str(error))
        except OSError as error:  # a section looked for a file that it names
            self._note(key, f"{error.filename}: {error.strerror}")
        return None

    def raise_mistakes(self) -> None:
        if self._mistakes:
            raise ConfigError("\n".join(self._mistakes))

    def _note(self, key: Key, cause: str, line: int | None = None) -> None:
        """Every message leaves through here."""
        known = key
        while known not in self._lines:
            known = known[:-1]
        name = ".".join(map(shown_key, key))
        cause = without_credentials(cause, *zip(*entries_in(self._root), strict=True))
        place = f"{self._path}:{line or self._lines[known]}"
        self._mistakes.append(f"{place}: {name}: {cause}" if name else f"{place}: {cause}")
        if len(self._mistakes) == MAX_MISTAKES:
            self.raise_mistakes()

    def _value(self, node: Node, shape: Shape, key: Key) -> Any:
        if node.tag.endswith(":null") and isinstance(node, ScalarNode):
            if key and key[-1] in LOGIN_KEYS and _is_swallowed(node):
                raise ValueError(f"YAML takes this for a comment or an anchor; {QUOTE_IT}")
            # A bare `mqtt:` is a section that is present; `mqtt: null` is one that isn't.
            if shape.optional and (node.value or not shape.is_section):
                return None
            if not shape.is_section and shape.kind not in (dict, tuple):
                raise ValueError("needs a value; quote one that starts with #")
            empty = SequenceNode if shape.kind is tuple else MappingNode
            node = empty("", [], node.start_mark, node.end_mark)
        if shape.is_section:
            return self._section(node, shape, key)
        if shape.kind is dict:
            return self._named(node, shape, key)
        if shape.kind is tuple:
            return self._items(node, shape, key)
        if not isinstance(node, ScalarNode):
            raise ValueError("must be a single value; quote text that has brackets")
        if shape.kind is Path or key == ("camera",):
            refuse_address(node.value)
        return read_scalar(node.value, shape, self._folder)

    def _section(self, node: Node, shape: Shape, key: Key) -> Any:
        fields, values, mistakes_before = fields_of(shape.kind), {}, len(self._mistakes)
        for name, value in self._entries(node, key):
            if name in fields:
                field, field_shape = fields[name]
                values[field.name] = self.read(value, field_shape, (*key, name))
            elif ":" in name:  # the rest of it may be a password
                line = self._lines[(*key, name)]
                self._note((*key, name.partition(":")[0]), "needs a space after the colon", line)
            else:
                self._note((*key, name), unknown_key(name, shape.kind))
        if len(self._mistakes) > mistakes_before:
            return None
        for name, (field, _) in fields.items():
            if field.required and field.name not in values:
                raise ValueError(f"needs `{name}`")
        return shape.kind(**values)

    def _named(self, node: Node, shape: Shape, key: Key) -> dict[Any, Any]:
        names, values = map(shape_of, shape.args)
        entries = list(self._entries(node, key))
        check_length(len(entries), shape, "entries")
        named = {}
        for name, value in entries:
            refuse_address(name)
            inner = (*key, name)
            named[self.read(ScalarNode("", name, value.start_mark), names, inner)] = self.read(
                value, values, inner
            )
        return named

    def _items(self, node: Node, shape: Shape, key: Key) -> tuple[Any, ...]:
        if not isinstance(node, SequenceNode):
            raise ValueError("must be a list, as in [a, b] or one `- item` a line")
        count = len(node.value)
        kinds = shape.args[:1] * count if shape.args[-1] is ... else shape.args
        if len(kinds) != count:
            raise ValueError(f"must have {len(kinds)} values, and has {count}")
        check_length(count, shape, "items")
        return tuple(
            self.read(item, shape_of(kind), (*key, str(index)))
            for index, (item, kind) in enumerate(zip(node.value, kinds, strict=True))
        )

    def _entries(self, node: Node, key: Key) -> Iterator[tuple[str, Node]]:
        """A mapping's own entries, then those that it inherits through `<<`."""
        seen: set[str] = set()
        mappings = [node]
        for mapping in mappings:
            if not isinstance(mapping, MappingNode):
                raise ValueError("must hold `key: value` lines, with a space after each colon")
            own_lines: dict[str, int] = {}
            for name_node, value in mapping.value:
                name, line = name_node.value, _line(name_node)
                if not isinstance(name_node, ScalarNode):
                    self._note(key, "a key must be a single word", line)
                elif "\xa0" in name:
                    self._note(key, NO_BREAK_SPACE, line)
                elif _lacks_colon(name_node, value):  # it may be the rest of a password
                    self._note(key, _NO_COLON, line)
                elif name_node.tag.endswith(":merge"):
                    mappings += value.value if isinstance(value, SequenceNode) else [value]
                elif name in own_lines:
                    self._note((*key, name), f"given twice, first on line {own_lines[name]}", line)
                else:
                    own_lines[name] = line
                    if name not in seen:
                        seen.add(name)
                        self._lines[(*key, name)] = line
                        yield name, value


def _lacks_colon(name: ScalarNode, value: Node) -> bool:
    if value.value or ":" in name.value:
        return False
    return not line_around(name.end_mark)[1].lstrip().startswith(":")


def _is_swallowed(empty: ScalarNode) -> bool:
    """As in `password: #secret#` or `password: &secret`, unlike `password:  # none yet`."""
    return not empty.value and bool(re.match(r"&|\s*#\S", line_around(empty.start_mark)[1]))


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1
