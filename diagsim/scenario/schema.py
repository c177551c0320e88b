"""The JSON Schema of a scenario file."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from diagsim.scenario.keys import ScenarioKeys
from diagsim.scenario.reader import Studies


class _Untitled(GenerateJsonSchema):
    """A title that only repeats its key tells an editor nothing."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(studies: Studies) -> dict[str, Any]:
    settings = {kind: studies.settings(kind) for kind in studies.kinds}
    models: list[Any] = [ScenarioKeys, *settings.values()]
    references, shared = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_Untitled
    )
    definitions = shared["$defs"]
    for kind, model in settings.items():
        definition = definitions[references[model, "validation"]["$ref"].rpartition("/")[2]]
        definition["title"], definition["properties"]["kind"] = kind, {"const": kind}
    scenario = definitions.pop(ScenarioKeys.__name__)
    kinds = [references[model, "validation"] for model in settings.values()]
    scenario["properties"]["experiments"]["anyOf"][0]["items"] = {"oneOf": kinds}
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        **scenario,
        "title": "diagsim scenario",
        "$defs": definitions,
    }
