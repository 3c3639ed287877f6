"""How a config names its data."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BeforeValidator, Field, field_validator, model_validator

from bert_crf.corpus.formats.in_memory import Records, is_dataset, is_pandas
from bert_crf.corpus.parsing import names
from bert_crf.training.config.values import Section, as_list


class Source(Section):
    """One file, folder, dataset or list of records. A bare one stands for ``{path: ...}``."""

    path: Any = None
    url: str | None = None
    sha256: str | None = None
    split: str | None = Field(None, validation_alias=AliasChoices("split", "sheet"))
    types: list[str] | None = None
    encoding: str | None = None
    text_column: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_path(cls, value: object) -> object:
        return value if isinstance(value, dict | Source) else {"path": value}

    @field_validator("path")
    @classmethod
    def _keep_records(cls, value: object) -> object:
        return Records(value) if isinstance(value, list | tuple) or is_pandas(value) else value

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        has_both_or_neither = (self.path is None) == (self.url is None)
        if has_both_or_neither or bool(self.url) != bool(self.sha256):
            raise ValueError("give either a path, or a url with its sha256")
        if not isinstance(self.path, str | Path | Records | None) and not is_dataset(self.path):
            raise ValueError("expected a path, a Hub id, records or a datasets.Dataset")
        return self


def _as_sources(value: object) -> object:
    """A list is several sources, unless its dicts are records. A record may have a ``url``."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        keys = value[0].keys()
        has_no_setting = len(keys) > 1 and keys.isdisjoint(Source.model_fields)
        if has_no_setting or names.matching(keys, names.TEXT):
            return [value]
    return as_list(value)


Sources = Annotated[list[Source], BeforeValidator(_as_sources)]
