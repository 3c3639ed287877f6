"""Turns a record with named fields, from JSON, a table or a dataset, into an example."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bert_crf.core.spans import Example, Span
from bert_crf.corpus.formats import label_studio
from bert_crf.corpus.notes import REJECTED, UNLABELLED
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.claims import read_claims
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.label_fields import LabelFields, Labels
from bert_crf.corpus.parsing.mentions import Mention, MentionTally
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.names import Fields
from bert_crf.corpus.parsing.offsets import refuse_inclusive_ends
from bert_crf.corpus.parsing.signs import refuse_unread_fields
from bert_crf.corpus.parsing.span_values import offset_pair
from bert_crf.corpus.parsing.tags import not_a_tag, tagged_example
from bert_crf.corpus.parsing.text_fields import (
    fields_beside_text,
    find_text,
    is_tokens,
    refuse_rival_texts,
)
from bert_crf.corpus.parsing.word_offsets import ClaimLocator
from bert_crf.corpus.parsing.words import split_text

HEAD_RECORDS = 100  # from which a file's fields are recognised
REFUSALS = ("reject", "ignore")  # as Prodigy records them, in the field "answer"


class ParsedRecord(NamedTuple):
    """A record's example, with all else that rewriting its file needs."""

    example: Example
    is_labelled: bool = True
    span_ids: Sequence[Any] = ()  # of the example's spans, if the file gives each one
    task: Fields | None = None  # as Label Studio exported it


class RecordParser:
    """Parses one file's records, and gathers what only all of them together can show."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.label_fields = LabelFields(file)
        self.mentions = MentionTally(file)
        self.locator = ClaimLocator(file)
        self.has_labels = False
        self.first_unlabelled: list[Example] = []

    def parse(self, record: Fields, line: int) -> ParsedRecord:
        text_key, text = find_text(record, self.file, line)
        verdict = record.get("answer")
        if verdict in REFUSALS:
            return self._unlabelled(record, text_key, text, line)
        labels = self.label_fields.find(record, text, line)
        if labels is None and verdict == "accept":  # Prodigy leaves out an empty list of spans
            labels = Labels("", [])
        if labels is not None:
            self.has_labels = True
            return self._labelled(record, text_key, text, labels, line)
        parsed = self._unlabelled(record, text_key, text, line)
        if len(self.first_unlabelled) < HEAD_RECORDS:
            self.first_unlabelled.append(parsed.example)
        return parsed

    def parse_task(self, task: Fields, line: int) -> ParsedRecord:
        """Parses a Label Studio task. Its labels are its annotations, whatever its data holds."""
        spans = label_studio.annotated_spans(task, self.file, line)
        record = label_studio.task_fields(task, self.file.options.text_column)
        text_key, text = find_text(record, self.file, line)
        if spans is None:
            parsed = self._unlabelled(record, text_key, text, line)
        else:
            parsed = self._labelled(record, text_key, text, Labels("", spans), line)
        return parsed._replace(task=task)

    def refuse_doubts(self) -> None:
        """Raises if the records, now all parsed, may have been misread."""
        if not self.has_labels:
            refuse_unread_fields(self.first_unlabelled, self.file)
        self.label_fields.refuse_hidden_labels()
        self.mentions.refuse_many_missing()
        self.locator.refuse_doubt()
        refuse_inclusive_ends(self.file)

    def _unlabelled(self, record: Fields, text_key: str, text: str, line: int) -> ParsedRecord:
        self.file.note(line, REJECTED if record.get("answer") in REFUSALS else UNLABELLED)
        fields = _other_fields(record, text_key, "")
        return ParsedRecord(Example(text, (), self.file.name, line, fields=fields), False)

    def _labelled(
        self, record: Fields, text_key: str, text: str, labels: Labels, line: int
    ) -> ParsedRecord:
        if _is_list_of_tags(labels.value, text):
            tagged = self._from_tags(record, text_key, labels.value, line)
            text, spans = tagged.text, tagged.spans
        else:
            spans = self._from_spans(record, text_key, text, labels, line)
        fields = _other_fields(record, text_key, labels.key)
        example = Example(text, spans, self.file.name, line, fields=fields)
        return ParsedRecord(example, span_ids=_span_ids(labels.value, spans))

    def _from_tags(self, record: Fields, text_key: str, tags: list[Any], line: int) -> Example:
        for tag in tags:
            if not isinstance(tag, str):
                advice = "Replace numbers with the tags' names."
                raise self.file.error(line, f"{not_a_tag(tag)} {advice}")
        tokens = _tokens(record, text_key)
        if tokens is None:
            tokens = split_text(record[text_key], len(tags))
        return tagged_example(tokens, [tag.strip() for tag in tags], self.file, [line])

    def _from_spans(
        self, record: Fields, text_key: str, text: str, labels: Labels, line: int
    ) -> tuple[Span, ...]:
        try:
            found = list(read_claims(labels.value, text))
        except ValueError as error:
            raise self.file.error(line, f"in {shown(labels.key or 'result')}, {error}") from None
        claims = []
        mentions = []
        has_bare_offsets = False
        for span in found:
            if isinstance(span, Mention):
                mentions.append(span)
            else:
                claims.append(span)
                has_bare_offsets = has_bare_offsets or span.quote is None
        if has_bare_offsets:  # they would fit any text
            refuse_rival_texts(record, text_key, self.file, line)
        spans = self.locator.spans(text, _tokens(record, text_key), claims, line)
        if mentions:
            spans += self.mentions.spans(text, mentions, line)
        return tuple(spans)


def _other_fields(record: Fields, text_key: str, labels_key: str) -> Fields:
    fields = fields_beside_text(record, text_key)
    if labels_key:
        fields.pop(labels_key, None)
    return fields


def _is_list_of_tags(labels: Any, text: str) -> bool:
    if not labels or not isinstance(labels, list) or isinstance(labels[0], list | tuple | dict):
        return False
    # Strings from the text are spans that lack their types, and get that message.
    return not all(isinstance(label, str) and len(label) > 1 and label in text for label in labels)


def _tokens(record: Fields, text_key: str) -> Sequence[str] | None:
    for key in (*names.matching(record, names.TOKENS), text_key):
        if is_tokens(record[key]):
            return record[key]
    return None


def _span_ids(labels: Any, spans: Sequence[Span]) -> Sequence[Any]:
    """Returns the ids that relations point to, if each span has one."""
    if not isinstance(labels, list) or len(labels) != len(spans):
        return ()
    ids = []
    for span in labels:
        if not isinstance(span, dict) or "id" not in span or not offset_pair(span):
            return ()
        ids.append(span["id"])
    return ids
