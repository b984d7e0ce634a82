"""What every part of the configuration shares."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from trueup.errors import did_you_mean


def _scalar_as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | int | float) else value


# YAML reads `true` and `8` as a boolean and a number, where Spark wants text.
Text = Annotated[str, BeforeValidator(_scalar_as_text)]
Expression = Annotated[str, Field(min_length=1), BeforeValidator(_scalar_as_text)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in keys:
                raise ValueError(f"unknown key `{key}`. {did_you_mean(str(key), keys)}")
        return {} if given is None else given
