"""Prints the config's JSON Schema: python -m behaviordiff.config.schema > docs/config.schema.json."""

import json
from typing import Any

from behaviordiff.config.settings import Config

Schema = dict[str, Any]


def config_schema() -> Schema:
    """The models' schema, widened by the short forms that the file allows."""
    schema = Config.model_json_schema()
    sections, keys = schema["$defs"], schema["properties"]
    scalar = {"type": ["string", "number", "boolean"]}
    sections["Page"]["required"] = ["url"]
    keys["pages"]["items"] = {"anyOf": [{"type": "string"}, keys["pages"]["items"]]}
    keys["discover"]["anyOf"] += [{"enum": sections["Discover"]["properties"]["source"]["enum"]}, {"type": "boolean"}]
    for switch in ("explore", "follow", "timing"):
        keys[switch]["anyOf"].append({"type": "boolean"})
    (name,) = keys["env"].pop("patternProperties")
    keys["env"]["propertyNames"] = {"pattern": name}
    keys["env"]["additionalProperties"] = {"anyOf": [scalar, {"type": "null"}, {"$ref": "#/$defs/SideValues"}]}
    (name,) = keys["extraHTTPHeaders"].pop("patternProperties")
    keys["extraHTTPHeaders"] |= {"propertyNames": {"pattern": name}, "additionalProperties": scalar}
    sections["Viewport"]["anyOf"] = [{"required": ["width", "height"]}, {"required": ["device"]}]
    for key in (*sections["Commands"]["properties"].values(), *sections["SideValues"]["properties"].values()):
        key["anyOf"] = [scalar]
    for named in ("Page", "Viewport"):
        sections[named]["properties"]["name"]["type"] = ["string", "number"]
    for section in (schema, *sections.values()):
        required = section.get("required", [])
        section["properties"] = {key: _plain(about, key in required) for key, about in section["properties"].items()}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "behaviordiff.config.yml"}


def _plain(key: Schema, required: bool) -> Schema:
    """Lets an optional key be empty, and drops its title, which editors would show in place of its description."""
    notes = {note: key[note] for note in ("description", "default") if key.get(note) is not None}
    rules = {rule: value for rule, value in key.items() if rule not in ("title", "description", "default")}
    if required:
        return notes | rules
    choices = [choice for choice in rules.get("anyOf", [rules]) if choice != {"type": "null"}]
    return notes | {"anyOf": [*choices, {"type": "null"}]}


if __name__ == "__main__":
    print(json.dumps(config_schema(), indent=2))
