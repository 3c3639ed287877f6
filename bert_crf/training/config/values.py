"""The kinds of value that settings have, each with its checks."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _word_as_false(value: object) -> object:
    return False if value in ("false", "False") else value


def _whole_or_auto(value: object) -> object:
    if value != "auto" and not str(value).isdecimal():
        raise ValueError("expected auto or a whole number")
    return value if value == "auto" else int(str(value))


def as_list(value: object) -> object:
    """Lets one value, or none, stand for a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


Folder = Annotated[Path, BeforeValidator(str), AfterValidator(Path.expanduser)]
Count = Annotated[int, BeforeValidator(_not_boolean), Field(gt=0)]
Whole = Annotated[int, BeforeValidator(_not_boolean), Field(ge=0, lt=2**63)]
Rate = Annotated[float, BeforeValidator(_not_boolean), Field(gt=0, allow_inf_nan=False)]
Share = Annotated[float, BeforeValidator(_not_boolean), Field(ge=0, lt=1)]
WholeOrAuto = Annotated[int | Literal["auto"], BeforeValidator(_whole_or_auto)]
Switch = Annotated[Literal["auto", False], BeforeValidator(_word_as_false)]


class Section(BaseModel):
    """A group of keys, which refuses any other key."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)
