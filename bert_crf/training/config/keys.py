"""What a run may be told. A setting left as ``None`` is chosen from the corpus or the machine."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from bert_crf.corpus import Format, Offsets
from bert_crf.corpus.formats.in_memory import Records, is_dataset, is_pandas
from bert_crf.corpus.parsing import names
from bert_crf.machine.precision import Precision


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


def _as_list(value: object) -> object:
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
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Source(Section):
    """One file, folder, dataset or list of records. A bare one stands for ``{path: ...}``."""

    path: Any = None
    url: str | None = None
    sha256: str | None = None
    split: str | None = Field(None, validation_alias=AliasChoices("split", "sheet"))
    types: list[str] | None = None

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
        if (self.path is None) == (self.url is None) or bool(self.url) != bool(self.sha256):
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
    return _as_list(value)


Sources = Annotated[list[Source], BeforeValidator(_as_sources)]


class TextData(Section):
    name: str = "corpus"
    train: Annotated[Sources, Field(min_length=1)]
    encoding: str = "utf-8"


class LabelledData(TextData):
    dev: Sources = []
    test: Sources = []
    unlabelled: Sources = []
    format: Format | None = None
    offsets: Offsets | None = None
    text_column: str | None = None
    rename: dict[str, str | None] = {}


class Encoder(Section):
    encoder: str = "google-bert/bert-base-chinese"
    layers: Whole | None = None
    dropout: Share = 0.1
    tokens: Literal["auto", "characters", "pieces"] = "auto"


class TaggerModel(Encoder):
    bilstm: Whole = 0
    nested: Switch = "auto"
    frozen_layers: WholeOrAuto = "auto"


class Schedule(Section):
    epochs: Count | None = None
    max_steps: Count | None = None
    batch_tokens: Count | None = None
    accumulation_steps: Count = 1
    learning_rate: Rate | None = None
    head_learning_rate: Rate = 1e-3
    weight_decay: Share = 0.01
    warmup: Share = 0.1
    averaging: Share = 0.15
    patience: Count | None = None
    precision: Precision = "auto"
    cuda_graphs: Switch = "auto"
    checkpoint_steps: Count | None = None
    trackers: Annotated[list[str], BeforeValidator(_as_list)] = []


class TaggerSchedule(Schedule):
    joined: Share = 0.25


class Hub(Section):
    repo_id: str | None = None
    public: bool = False
    endpoint: str | None = None


class RunConfig(Section):
    """What tagging, distilling and pre-training have in common."""

    output_dir: Folder = Path("runs/model")
    overwrite: bool = False
    seed: Whole = 0
    data: TextData
    model: Encoder = Encoder()
    train: Schedule = Schedule()


class TrainConfig(RunConfig):
    data: LabelledData
    model: TaggerModel = TaggerModel()
    train: TaggerSchedule = TaggerSchedule()
    hub: Hub = Hub()


class Student(Section):
    layers: Count = 4
    feed_forward: Count | None = None
    dropout: Share = 0.1


class DistillConfig(TrainConfig):
    teacher: str
    model: Student = Student()  # type: ignore[assignment]


class PretrainModel(Encoder):
    hidden_size: Annotated[Count, Field(multiple_of=64)] | None = None


class PretrainSchedule(Schedule):
    passage_tokens: Annotated[Count, Field(ge=8, le=254)] = 128
    next_sentence: bool = True
    whole_words: bool = False


class PretrainConfig(RunConfig):
    model: PretrainModel = PretrainModel()
    train: PretrainSchedule = PretrainSchedule()
