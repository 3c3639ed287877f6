"""Finds which field of a record holds its labels: one so named, or else one of their shape."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.claims import read_claims
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.literals import decoded
from bert_crf.corpus.parsing.mentions import Mention
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.names import Fields
from bert_crf.corpus.parsing.offsets import Claim
from bert_crf.corpus.parsing.span_values import offset_pair
from bert_crf.corpus.parsing.tags import SAMPLE_CHARACTERS, parse_tag, split_tags

SAMPLE_TAGS = 100  # of a string, to tell whether it holds tags


class Labels(NamedTuple):
    key: str  # empty if no field of the record holds them
    value: Any  # tags, spans or strings


class _Doubt(NamedTuple):
    line: int
    empty_key: str  # the field that was read
    full_key: str


@dataclass
class LabelFields:
    """Finds the labels in each record of one file."""

    file: InputFile
    learnt: list[str] = field(default_factory=list)  # the keys that are known by their shape
    has_two_full: bool = False  # some record fills both its first field of labels and another
    first_doubt: _Doubt | None = None

    def learn(self, record: Fields, text: str) -> None:
        """Remembers fields that hold labels, so that an empty one counts as "no entities"."""
        known = names.matching(record, names.LABELS + names.TEXT)
        for key, value in record.items():
            if key in known or key in self.learnt or names.OTHER_ANNOTATION.match(str(key)):
                continue
            if holds_labels(value, text):
                self.learnt.append(key)

    def find(self, record: Fields, text: str, line: int) -> Labels | None:
        """Returns None if the record is unlabelled."""
        candidates = self._candidates(record)
        if not any(candidates.values()):
            self.learn(record, text)
            candidates = self._candidates(record)
        # A list outranks a string, which may be the class of the whole text.
        for key, value in candidates.items():
            if isinstance(value, list | tuple | dict):
                self._note_rivals(key, candidates, text, line)
                is_no_tags = not value and names.matching([key], names.TAGS)
                return None if is_no_tags else Labels(key, value)
        return self._tags_in_a_string(candidates, line)

    def refuse_hidden_labels(self) -> None:
        """Raises if the field that was read is empty wherever another field holds labels.

        Where both are filled, they are predictions beside the labels that passed through.
        """
        if self.first_doubt and not self.has_two_full:
            line, empty, full = self.first_doubt
            raise self.file.error(
                line, f"{shown(empty)} is empty, but {shown(full)} holds labels. Remove one field."
            )

    def _candidates(self, record: Fields) -> dict[str, Any]:
        keys = [*names.matching(record, names.LABELS), *self.learnt]
        return {key: decoded(record[key]) for key in keys if key in record}

    def _tags_in_a_string(self, candidates: Fields, line: int) -> Labels | None:
        for key, value in candidates.items():
            if value is None:
                continue
            if str(value).lstrip().startswith(("[", "{", "```")):
                problem = f"{shown(key)} is not a whole list or object: {shown(value)}."
                raise self.file.error(line, f"{problem} Was it cut short?")
            tags = split_tags(str(value))
            if tags:
                return Labels(key, tags)
        return None

    def _note_rivals(self, key: str, candidates: Fields, text: str, line: int) -> None:
        for rival, value in candidates.items():
            if rival == key or not holds_labels(value, text):
                continue
            self.file.note(
                line, f"records read by their field {shown(key)}, and not {shown(rival)}"
            )
            if candidates[key]:
                self.has_two_full = True
            elif self.first_doubt is None:
                self.first_doubt = _Doubt(line, key, rival)


def holds_labels(value: Any, text: str) -> bool:
    """Whether a field of any name holds tags, spans that fit the text, or strings from it."""
    value = decoded(value)
    if isinstance(value, str):
        return _are_tags(split_tags(value[:SAMPLE_CHARACTERS])[:SAMPLE_TAGS])
    if not value or not isinstance(value, list | tuple | dict):
        return False
    if isinstance(value, list) and _are_tags(value):
        return True
    try:
        found = list(read_claims(value, text))
    except ValueError:
        return isinstance(value, list) and _is_faulty_span(value[0])
    if _is_flat_object(value):
        # {"city": "北京", "source": "web"} describes the text; {"LOC": "北京"} labels it.
        types = [span.label for span in found]
        return bool(names.matching(types, names.COMMON_TYPES))
    return any(_is_in_text(span, text) for span in found)


def _are_tags(values: list[Any]) -> bool:
    """Whether these are several tags, of which at least one has a type."""
    has_type = False
    for value in values:
        tag = parse_tag(value) if isinstance(value, str) else None
        if tag is None:
            return False
        if tag.label:
            has_type = True
    return has_type and len(values) > 1


def _is_faulty_span(value: Any) -> bool:
    """Whether a value that is no span is meant as one: it has offsets, and a type or a quote."""
    if not isinstance(value, dict) or not offset_pair(value):
        return False
    return bool(names.matching(value, names.TYPE + names.QUOTE))


def _is_flat_object(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return not any(isinstance(inner, list | dict) for inner in value.values())


def _is_in_text(span: Claim | Mention, text: str) -> bool:
    if isinstance(span, Mention):
        return span.text in text
    return 0 <= span.start < len(text)
