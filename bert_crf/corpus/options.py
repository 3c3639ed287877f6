"""What a user can say about a file when its content leaves a doubt."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Format(StrEnum):
    CONLL = "conll"
    SLASH = "slash"
    INLINE = "inline"
    PARALLEL = "parallel"
    CSV = "csv"
    JSON = "json"
    JSONL = "jsonl"
    DOCCANO = "doccano"  # JSON lines with doccano's offsets
    LABEL_STUDIO = "label-studio"
    BRAT = "brat"
    DATASETS = "datasets"


FOLDER_FORMATS = (Format.BRAT, Format.DATASETS)  # whose readers take a whole folder


class Offsets(StrEnum):
    CODE_POINTS = "code-points"  # as Python slices
    UTF16 = "utf-16"  # as JavaScript slices: an emoji counts as two
    INCLUSIVE = "inclusive"  # code points, and the end is the entity's last character
    DOCCANO = "doccano"  # UTF-16 units, and CR LF counts as one
    WORDS = "words"  # the record's tokens, or else what spaces separate


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is None is worked out from the file."""

    format: Format | None = None
    encoding: str = "utf-8"
    offsets: Offsets | None = None
    rename: Mapping[str, str | None] = field(default_factory=dict)  # None drops a type
    split: str | None = None  # of a `datasets` source, or the sheet of a workbook
    text_column: str | None = None  # of a table, or the text's field in a record


DEFAULT_OPTIONS = ReadOptions()
