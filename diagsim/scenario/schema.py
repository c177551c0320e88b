"""The JSON Schema of a scenario file.

An editor types each scalar by its looks, while diagsim reads it as text and converts it to what
its key needs. So the models' schema is widened to every spelling that loads.
"""

import json
import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from diagsim.scenario.distributions import KINDS
from diagsim.scenario.keys import ScenarioKeys
from diagsim.scenario.settings import Studies

_NUMBER = r"[+-]?[\d_.]+([eE][+-]?\d+)?"
_WHOLE_NUMBER = r"[+-]?[\d_]+(\.0*)?"
_YES_OR_NO = ("true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "0", "1")
_READ_IN_ANY_CASE = {*KINDS, "unlimited", "never", "records"}


class _Untitled(GenerateJsonSchema):
    """Leaves out the titles of keys, which only repeat them and tell an editor nothing."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(studies: Studies) -> dict[str, Any]:
    """The schema of a scenario that may hold these kinds of experiment."""
    settings = {kind: studies.settings(kind) for kind in studies.kinds}
    models: list[Any] = [ScenarioKeys, *settings.values()]
    references, shared = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_Untitled
    )
    definitions = shared["$defs"]
    for kind, model in settings.items():
        definition = definitions[references[model, "validation"]["$ref"].rpartition("/")[2]]
        definition["title"], definition["properties"]["kind"] = kind, {"const": kind}
    # Schemas that were written by hand are shared between keys, and must be widened once each.
    definitions = json.loads(json.dumps(definitions))
    scenario = definitions.pop(ScenarioKeys.__name__)
    kinds = [references[model, "validation"] for model in settings.values()]
    scenario["properties"]["experiments"]["anyOf"][0]["items"] = {"oneOf": kinds}
    for definition in scenario, *definitions.values():
        _widen(definition)
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        **scenario,
        "title": "diagsim scenario",
        "$defs": definitions,
    }


def _widen(schema: dict[str, Any]) -> None:
    """Make a schema, and each inside it, accept all the ways to write its value."""
    properties = schema.get("properties", {})
    for inner in (
        *properties.values(),
        *schema.get("anyOf", ()),
        *schema.get("prefixItems", ()),
        schema.get("items"),
        schema.get("additionalProperties"),
    ):
        if isinstance(inner, dict):
            _widen(inner)
    _widen_scalar(schema)
    for key in properties.keys() - schema.get("required", ()):
        _allow_empty(properties[key])


def _widen_scalar(schema: dict[str, Any]) -> None:
    """Make the schema of one scalar accept each type that an editor may see in it."""
    kind = schema.get("type")
    if words := [schema["const"]] if "const" in schema else schema.get("enum"):
        for keyword in "type", "const", "enum":
            schema.pop(keyword, None)
        spellings = (_any_case(w) if w in _READ_IN_ANY_CASE else str(w) for w in words)
        # The list is what an editor offers as one types.
        schema["anyOf"] = [{"enum": words}, {"type": "string", "pattern": _whole(*spellings)}]
    elif kind == "string" and "examples" not in schema:  # With examples, it is a number and unit.
        schema["type"] = ["string", "number", "boolean"]
    elif kind in ("integer", "number"):
        pattern = _whole(_NUMBER if kind == "number" else _WHOLE_NUMBER)
        schema.update(type=[kind, "string"], pattern=pattern)
    elif kind == "boolean":
        pattern = _whole(*map(_any_case, _YES_OR_NO))
        schema.update(type=[kind, "string", "integer"], pattern=pattern, minimum=0, maximum=1)


def _allow_empty(schema: dict[str, Any]) -> None:
    """Make a schema accept an empty key, which counts as left out."""
    if "$ref" in schema:
        schema["anyOf"] = [{"$ref": schema.pop("$ref")}]
    if "anyOf" in schema and {"type": "null"} not in schema["anyOf"]:
        schema["anyOf"].append({"type": "null"})
    elif kinds := schema.get("type"):
        schema["type"] = [*([kinds] if isinstance(kinds, str) else kinds), "null"]


def _whole(*patterns: str) -> str:
    """A pattern that matches a whole text if one of these does."""
    return rf"^\s*({'|'.join(patterns)})\s*$"


def _any_case(word: str) -> str:
    """A pattern for a word in any letter case, for which JSON Schema has no flag."""
    return re.sub("[a-z]", lambda letter: f"[{letter[0].upper()}{letter[0]}]", word)
