"""Changes values in a configuration file's text, and leaves every other byte alone.

A library that loads and dumps the whole file won't do: it re-indents lists, and writes `mqtt: null`
as `mqtt:`, which means the opposite here.
"""

import re
from collections.abc import Mapping
from typing import Any

import yaml
from yaml import MappingNode, Node, SequenceNode

from stirwatch.settings.document import parse_document
from stirwatch.settings.source_tree import compose, end_of, plain, scalars_in, written


def with_changes(data: bytes, changes: Mapping[str, Any]) -> bytes:
    """Mappings are merged, None removes a key, and anything else replaces. No comment is lost.

    Raises DocumentError for bad YAML, and ValueError if the edit would change anything else.
    """
    parse_document(data)
    text = data.decode()
    edit = _Edit(text.replace("\r\n", "\n"))
    edited = edit.made(changes)
    try:
        wanted = merged(plain(edit.root), changes)
        is_right = plain(compose(edited)) == plain(compose(written(wanted)))
    except yaml.YAMLError:
        is_right = False
    if not is_right:
        raise ValueError("the file's layout is unusual, or it shares the value through an anchor")
    return (edited.replace("\n", "\r\n") if "\r\n" in text else edited).encode()


def merged(old: Any, changes: Any) -> Any:
    """JSON Merge Patch, RFC 7386."""
    if not isinstance(changes, Mapping):
        return changes
    old = old if isinstance(old, Mapping) else {}
    new = {**old, **{key: merged(old.get(key), value) for key, value in changes.items()}}
    return {key: value for key, value in new.items() if changes.get(key, ...) is not None}


class _Edit:
    def __init__(self, text: str) -> None:
        self.root = compose(text)
        self._text = text
        self._splices: list[tuple[int, int, str]] = []

    def made(self, changes: Mapping[str, Any]) -> str:
        if isinstance(self.root, MappingNode):
            self._change_entries(self.root, changes)
        elif self.root is None:
            self._append(merged({}, changes))
        else:
            raise ValueError("the file does not hold `key: value` lines")
        text = self._text
        for start, end, addition in sorted(self._splices, key=lambda each: each[:2])[::-1]:
            text = text[:start] + addition + text[end:]
        return text

    def _change_entries(self, mapping: MappingNode, changes: Mapping[str, Any]) -> None:
        entries = {key.value: (key, value) for key, value in mapping.value}
        kept = [name for name in entries if changes.get(name, ...) is not None]
        old = plain(mapping)  # with what it inherits through `<<`
        if mapping.flow_style and not kept:
            return self._replace(mapping, merged(old, changes))
        for index, (name, (key, value)) in enumerate(entries.items()):
            if name not in kept:
                self._remove(mapping, index, is_last=not set(kept) & set([*entries][index:]))
            elif name in changes:
                self._change_value(key, value, changes[name], bool(mapping.flow_style))
        added = {
            name: merged(old.get(name), change)
            for name, change in changes.items()
            if name not in entries and change is not None
        }
        end = end_of(mapping.value[-1][1])
        if added and mapping.flow_style:
            self._splices.append((end, end, f", {written(added)[1:-1]}"))
        elif added and mapping is self.root:
            self._append(added)
        elif added:
            self._add_lines(end, added, mapping.value[0][0].start_mark.column)

    def _change_value(self, key: Node, value: Node, change: Any, is_in_braces: bool) -> None:
        is_empty = value.start_mark.index == value.end_mark.index
        if isinstance(change, Mapping) and isinstance(value, MappingNode):
            self._change_entries(value, change)
        elif isinstance(change, Mapping) and is_empty and not is_in_braces:
            self._add_lines(end_of(value), merged({}, change), key.start_mark.column + 2)
        elif isinstance(value, SequenceNode) and _has_length(change, len(value.value)):
            for item, new in zip(value.value, change, strict=True):
                if plain(item) != plain(compose(written(new))):
                    self._replace(item, new)
        else:
            self._cut(key.end_mark.index, value, f": {written(merged(plain(value), change))}")

    def _replace(self, node: Node, value: Any) -> None:
        self._cut(node.start_mark.index, node, written(value))

    def _remove(self, mapping: MappingNode, index: int, is_last: bool) -> None:
        key, value = mapping.value[index]
        start = key.start_mark.index
        if not mapping.flow_style:
            has_comment = self._text[end_of(value) : self._line_end(end_of(value))].strip()
            self._cut(start if has_comment else max(0, self._line_start(start) - 1), value, "", key)
        elif is_last:  # the comma before it goes too
            self._cut(end_of(mapping.value[index - 1][1]), value, "", key)
        else:
            self._cut(start, value, "", key, until=mapping.value[index + 1][0].start_mark.index)

    def _cut(
        self, start: int, node: Node, addition: str, key: Node | None = None, until: int = 0
    ) -> None:
        """Replaces the text up to the node's end. Comments in it move to lines below."""
        end = until or end_of(node)
        between = list(self._text[start:end])
        for scalar in (*scalars_in(node), *([key] if key else [])):
            first, last = scalar.start_mark.index - start, end_of(scalar) - start
            between[first:last] = " " * (last - first)
        below, margin = self._line_end(end), " " * (key or node).start_mark.column
        for comment in re.findall("#.*", "".join(between)):
            self._splices.append((below, below, f"\n{margin}{comment}"))
        self._splices.append((start, end, addition))

    def _add_lines(self, after: int, entries: Mapping[str, Any], indent: int) -> None:
        # Comments that are indented further belong to the entry above.
        deeper = re.compile(rf"(\n {{{indent + 1},}}#.*)*").match(self._text, self._line_end(after))
        assert deeper
        self._splices.append((deeper.end(), deeper.end(), _lines(entries, indent)))

    def _append(self, entries: Mapping[str, Any]) -> None:
        end, indent = len(self._text), self.root.start_mark.column if self.root else 0
        self._splices.append((end, end, _lines(entries, indent) + "\n"))

    def _line_start(self, index: int) -> int:
        return self._text.rfind("\n", 0, index) + 1

    def _line_end(self, index: int) -> int:
        return f"{self._text}\n".index("\n", index)


def _lines(entries: Mapping[str, Any], indent: int) -> str:
    """Each line begins with its newline."""
    text = ""
    for key, value in entries.items():
        text += f"\n{' ' * indent}{written(key)}:"
        if value and isinstance(value, Mapping):
            text += _lines(value, indent + 2)
        else:
            text += f" {written(value)}"
    return text


def _has_length(value: Any, length: int) -> bool:
    return isinstance(value, list | tuple) and len(value) == length
