"""Which field of a record holds its labels: one so named, or else one that has their shape."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.claims import read_claims
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.literals import decoded
from bert_crf.corpus.parsing.mentions import Mention
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.span_fields import offset_pair
from bert_crf.corpus.parsing.tags import parse_tag, split_tags

Fields = Mapping[str, Any]


@dataclass
class LabelFields:
    source: InputFile
    learnt: list[str] = field(default_factory=list)  # the fields known by their shape
    has_two_full: bool = False  # some record fills both its first field of labels and another
    first_doubt: tuple[int, str, str] | None = None  # a line, an empty field and a full one

    def learn(self, record: Fields, text: str) -> None:
        """Remember fields that hold labels, so that an empty one counts as "no entities"."""
        known = names.matching(record, names.LABELS + names.TEXT)
        for key, value in record.items():
            if key in known or key in self.learnt or names.OTHER_ANNOTATION.match(str(key)):
                continue
            if holds_labels(value, text):
                self.learnt.append(key)

    def find(self, record: Fields, text: str, line: int) -> tuple[str, Any]:
        """A field with its spans, strings or tags, or None if the record is unlabelled."""
        values = self._values(record)
        if not any(values.values()):
            self.learn(record, text)
            values = self._values(record)
        # A list outranks a string, which may be a class.
        lists = [key for key, value in values.items() if isinstance(value, list | tuple | dict)]
        if not lists:
            return self._tags_in_a_string(values, line)
        key = lists[0]
        for other in values:
            if other != key and holds_labels(values[other], text):
                self._weigh(key, other, is_empty=not values[key], line=line)
        if not values[key] and names.matching([key], names.TAGS):
            return key, None
        return key, values[key]

    def _values(self, record: Fields) -> dict[str, Any]:
        keys = [*names.matching(record, names.LABELS), *self.learnt]
        return {key: decoded(record[key]) for key in keys if key in record}

    def _tags_in_a_string(self, values: Fields, line: int) -> tuple[str, Any]:
        for key, value in values.items():
            if str(value).lstrip().startswith(("[", "{", "```")):
                problem = f"{shown(key)} is not a whole list or object: {shown(value)}."
                raise self.source.error(line, f"{problem} Was it cut short?")
            if value is not None and (tags := split_tags(str(value))):
                return key, tags
        return "", None

    def _weigh(self, key: str, other: str, is_empty: bool, line: int) -> None:
        self.source.note(line, f"records read by their field {shown(key)}, and not {shown(other)}")
        if not is_empty:
            self.has_two_full = True
        elif self.first_doubt is None:
            self.first_doubt = line, key, other

    def refuse_hidden_labels(self) -> None:
        """Predictions lie beside the labels that passed through. A field never filled is none."""
        if self.first_doubt and not self.has_two_full:
            line, empty, full = self.first_doubt
            raise self.source.error(
                line, f"{shown(empty)} is empty, but {shown(full)} holds labels. Remove one field."
            )


def holds_labels(value: Any, text: str) -> bool:
    """Whether a field of any name holds tags, spans that fit the text, or strings from it."""
    value = decoded(value)
    if isinstance(value, str):
        return _are_tags(split_tags(value[:2000])[:100])
    if not value or not isinstance(value, list | tuple | dict):
        return False
    if isinstance(value, list) and _are_tags(value):
        return True
    try:
        claims = list(read_claims(value, text))
    except ValueError:
        return isinstance(value, list) and _is_faulty_span(value[0])
    if isinstance(value, dict) and not any(isinstance(v, list | dict) for v in value.values()):
        # {"city": "北京", "source": "web"} describes the text; {"LOC": "北京"} labels it.
        return bool(names.matching([claim.label for claim in claims], names.COMMON_TYPES))
    for claim in claims:
        if claim.text in text if isinstance(claim, Mention) else 0 <= claim.start < len(text):
            return True
    return False


def _are_tags(values: list[Any]) -> bool:
    tags = [parse_tag(value) if isinstance(value, str) else None for value in values]
    return len(tags) > 1 and all(tags) and any(tag[1] for tag in tags if tag)


def _is_faulty_span(item: Any) -> bool:
    """It has offsets, but no type that can be read."""
    if not isinstance(item, dict) or not offset_pair(item):
        return False
    return bool(names.matching(item, names.TYPE + names.QUOTE))
