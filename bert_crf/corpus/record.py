"""What is written out for one text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bert_crf.core.spans import Span


@dataclass(frozen=True, slots=True)
class Record:
    """A text with its spans, and any other fields of the input, which pass through."""

    text: str
    spans: Sequence[Span] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    span_ids: Sequence[Any] = ()  # one for each span, if the input's relations may point to them
    is_labelled: bool = True  # if not, having no spans does not mean having no entities
    task: Mapping[str, Any] | None = None  # the Label Studio task that this is, unchanged
