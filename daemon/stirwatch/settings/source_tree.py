"""YAML as nodes that know where in the text they stand, and values as YAML on one line."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode


class _Alias(Node):
    """Stands where the `*name` does. Its value is the anchor's node."""


class _Composer(yaml.SafeLoader):
    def compose_node(self, parent: Node | None, index: Any) -> Any:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        is_alias = isinstance(event, yaml.AliasEvent)
        node = super().compose_node(parent, index)
        if is_alias:
            return _Alias("", node, event.start_mark, event.end_mark)
        return node


def compose(text: str) -> Node | None:
    return _Composer(text).get_single_node()


def plain(node: Node | None) -> Any:
    """Dicts, lists and the scalars' text, with aliases expanded. A bare `key:` holds {}."""
    if isinstance(node, _Alias):
        return plain(node.value)
    if isinstance(node, SequenceNode):
        return [plain(item) for item in node.value]
    if isinstance(node, MappingNode):
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, value in node.value:
            if not key.tag.endswith(":merge"):
                own[str(plain(key))] = plain(value)
                continue
            parents = plain(value)
            for parent in parents if isinstance(parents, list) else [parents]:
                inherited = parent | inherited
        return inherited | own
    if node is None or node.start_mark.index == node.end_mark.index:
        return {}
    return None if node.tag.endswith(":null") else node.value


def end_of(node: Node) -> int:
    """A block's own mark lies beyond the comments that follow it; this does not."""
    if isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
        last = node.value[-1]
        return end_of(last[1] if isinstance(node, MappingNode) else last)
    return int(node.end_mark.index)


def scalars_in(node: Node) -> Iterator[Node]:
    if isinstance(node, ScalarNode | _Alias):
        yield node
        return
    for item in node.value:
        for part in item if isinstance(node, MappingNode) else [item]:
            yield from scalars_in(part)


def written(value: Any) -> str:
    """Text is quoted wherever it could be read as anything else."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{written(key)}: {written(value[key])}" for key in value) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, float):
        return f"{value:.10g}"
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    line = yaml.safe_dump(
        [value], default_flow_style=True, default_style=style, allow_unicode=True, width=math.inf
    )
    return line.strip()[1:-1]
