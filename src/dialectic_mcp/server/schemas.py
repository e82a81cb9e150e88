"""JSON schemas that every host reads and that cost little: no `$ref`, no `anyOf`, no titles."""

from functools import cache
from typing import Any

from pydantic import BaseModel

_INPUT = ("type", "enum", "description", "minimum", "maximum", "required")
_OUTPUT = ("type", "enum")


def input_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Return the flat schema of a tool's arguments, without the class's docstring."""
    whole = model.model_json_schema()
    whole.pop("description", None)
    return _flat(whole, whole.get("$defs", {}), _INPUT)


@cache
def output_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Return the flat schema of a reply: only types and enums, and only `next` required."""
    whole = model.model_json_schema()
    return {**_flat(whole, whole.get("$defs", {}), _OUTPUT), "required": ["next"]}


def _flat(node: dict[str, Any], definitions: dict[str, Any], keep: tuple[str, ...]) -> dict[str, Any]:
    """Inline a schema's references and optional types, and drop every key that is not in `keep`."""
    # The only union in use is "or None", and None is said by leaving the field out.
    node = {**node.get("anyOf", [{}])[0], **node}
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    flat = {key: node[key] for key in keep if key in node}
    if "items" in node:
        flat["items"] = _flat(node["items"], definitions, keep)
    if "properties" in node:
        flat["properties"] = {
            name: _flat(each, definitions, keep) for name, each in node["properties"].items()
        }
    return flat
