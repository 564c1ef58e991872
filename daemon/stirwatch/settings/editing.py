"""Changes one value in a configuration file's text, and leaves its comments and layout alone."""

import json

import yaml

from stirwatch.settings.document import parse_document


def with_value(data: bytes, section: str, key: str, value: str) -> bytes:
    """Raises DocumentError for bad YAML, and ValueError if the edit would change anything else."""
    root = parse_document(data)
    text = data.decode()
    newline = "\r\n" if "\r\n" in text else "\n"
    start, end, addition = _splice(text, root, section, key, json.dumps(value))
    edited = text[:start] + addition.replace("\n", newline) + text[end:]
    try:
        wanted = yaml.load(text, yaml.BaseLoader) or {}
        old_section = wanted.get(section)
        wanted[section] = (old_section if isinstance(old_section, dict) else {}) | {key: value}
        is_right = yaml.load(edited, yaml.BaseLoader) == wanted
    except (yaml.YAMLError, AttributeError):
        is_right = False
    if not is_right:
        raise ValueError("its layout is unusual")
    return edited.encode()


def _splice(
    text: str, root: yaml.Node | None, section: str, key: str, value: str
) -> tuple[int, int, str]:
    """The span of text to replace, and what to put there."""
    entry = f"{key}: {value}"
    found = _entry(root, section)
    if found is None:
        if isinstance(root, yaml.MappingNode) and root.flow_style:
            return _into_braces(root, f"{section}: {{{entry}}}")
        return len(text), len(text), f"\n{section}:\n  {entry}\n"
    name, body = found
    if old := _entry(body, key):
        return old[0].start_mark.index, old[1].end_mark.index, entry
    if isinstance(body, yaml.MappingNode) and body.flow_style:
        return _into_braces(body, entry)
    if isinstance(body, yaml.ScalarNode) and body.value and body.tag.endswith(":null"):
        return body.start_mark.index, body.end_mark.index, f"{{{entry}}}"
    is_filled = isinstance(body, yaml.MappingNode)
    indent = body.value[0][0].start_mark.column if is_filled else name.start_mark.column + 2
    line_end = name.end_mark.index + len(text[name.end_mark.index :].splitlines()[0])
    return line_end, line_end, f"\n{' ' * indent}{entry}"


def _entry(mapping: yaml.Node | None, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    entries = mapping.value if isinstance(mapping, yaml.MappingNode) else []
    return next((entry for entry in entries if entry[0].value == key), None)


def _into_braces(mapping: yaml.MappingNode, entry: str) -> tuple[int, int, str]:
    after_brace = mapping.start_mark.index + 1
    return after_brace, after_brace, entry + (", " if mapping.value else "")
