"""The base of every mapping that a scenario file can hold, and the types that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from diagsim.scenario import limits


def _from_percent(value: object) -> object:
    """Turn `25%` into 0.25, and leave any other value to the checks of a number."""
    if isinstance(value, str) and value.endswith("%"):
        try:
            return float(value[:-1]) / 100
        except ValueError:
            return value
    return value


Name = Annotated[str, Field(min_length=1), WithJsonSchema({"type": "string"})]
Amount = Annotated[float, Field(ge=0, le=limits.AMOUNT)]
Share = Annotated[
    float,
    Field(ge=0, le=1),
    BeforeValidator(_from_percent),
    WithJsonSchema(
        {
            "type": ["number", "string"],
            "minimum": 0,
            "maximum": 1,
            "pattern": r"^\s*[+-]?[\d_.]+([eE][+-]?\d+)?\s*%?\s*$",
        }
    ),
]
Count = Annotated[int, Field(ge=1, le=limits.STOCK)]
Units = Annotated[int, Field(ge=0, le=limits.STOCK)]


@dataclass(frozen=True)
class UnknownKey:
    """Stands in for the value of an unknown key, so that its error can suggest a valid one."""

    valid: tuple[str, ...]


class Keys(BaseModel):
    """A mapping with fixed keys. Any other key is an error, and an empty one is left out."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _mark_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = cls.__pydantic_fields__
        return {
            key: value if key in fields else UnknownKey(tuple(fields))
            for key, value in given.items()
            if value is not None or key not in fields
        }


class ExperimentSettings(Keys):
    """What every experiment has. Each study adds its own settings."""

    kind: str
    name: str | None = Field(
        None,
        pattern=r"^\w[\w -]{0,79}$",
        # An editor's \w is ASCII alone, so its pattern lists what a name may not hold.
        json_schema_extra={"pattern": r"^[^!-,./:-@\[-^`{-~]*$"},
        description="The start of its files' names. Default: the kind.",
    )
    description: str = Field("", description="What it is for. Its section of the report shows it.")
    changes: dict[str, Any] = Field(
        default_factory=dict, description="Values to change for this experiment, by dotted key."
    )

    @property
    def label(self) -> str:
        """The name that the experiment goes by in the report and in its files' names."""
        return self.name or self.kind

    def tables(self) -> list[str]:
        """The paths of the tables that it reads, relative to the scenario."""
        return []

    def problems(self, scenario: Any) -> Iterator[tuple[str, str]]:
        """Yield a key and a message for each setting that does not fit the `Scenario`.

        A study that tries a change of the scenario lets the `InputError` of a bad one pass.
        """
        return iter(())


@dataclass(frozen=True)
class Studies:
    """The kinds of experiment, which a higher layer defines, and the settings of each."""

    kinds: tuple[str, ...]
    settings: Callable[[str], type[ExperimentSettings]]
