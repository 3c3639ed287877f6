"""What a run may be told. A setting left as ``None`` is chosen from the corpus or the machine.

docs/config.md says what each key means.
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from bert_crf.corpus import Format, Offsets
from bert_crf.machine.precision import Precision
from bert_crf.training.config.source import Sources
from bert_crf.training.config.values import (
    Count,
    Folder,
    Rate,
    Section,
    Share,
    Switch,
    Whole,
    WholeOrAuto,
    as_list,
)


class TextData(Section):
    name: str = "corpus"
    train: Annotated[Sources, Field(min_length=1)]
    encoding: str = "utf-8"


class LabelledData(TextData):
    dev: Sources = Field(default_factory=list)
    test: Sources = Field(default_factory=list)
    unlabelled: Sources = Field(default_factory=list)
    format: Format | None = None
    offsets: Offsets | None = None
    text_column: str | None = None
    rename: dict[str, str | None] = Field(default_factory=dict)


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
    trackers: Annotated[list[str], BeforeValidator(as_list)] = Field(default_factory=list)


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
