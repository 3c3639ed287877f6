"""A record with named fields, from JSON, a table or a dataset, turned into an example."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bert_crf.core.errors import Option
from bert_crf.core.spans import Example, Span
from bert_crf.corpus.formats import label_studio
from bert_crf.corpus.notes import REJECTED, UNLABELLED
from bert_crf.corpus.options import Offsets
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.claims import read_claims
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.label_fields import LabelFields
from bert_crf.corpus.parsing.mentions import Mention, MentionTally
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.offsets import Claim
from bert_crf.corpus.parsing.signs import refuse_unread_fields
from bert_crf.corpus.parsing.span_fields import offset_pair
from bert_crf.corpus.parsing.tags import not_a_tag, tagged_example
from bert_crf.corpus.parsing.text_fields import find_text, is_tokens, refuse_rival_texts
from bert_crf.corpus.parsing.word_offsets import WordOffsets
from bert_crf.corpus.parsing.words import split_text

HEAD_RECORDS = 100  # from which a file's fields are recognised
REFUSALS = ("reject", "ignore")  # as Prodigy records them

Fields = Mapping[str, Any]


class Entry(NamedTuple):
    """One record of a file, with all that rewriting the file needs."""

    example: Example
    is_labelled: bool = True
    span_ids: Sequence[Any] = ()  # of the example's spans, if the file gives each one
    task: Fields | None = None  # as Label Studio exported it


class EntryReader:
    """Reads one file's records, and gathers what only all of them together can show."""

    def __init__(self, source: InputFile) -> None:
        self.source = source
        self.label_fields = LabelFields(source)
        self.mentions = MentionTally(source)
        self.offsets = WordOffsets(source)
        self.has_labels = False
        self.unlabelled: list[Example] = []  # the first few

    def entry(self, record: Fields, line: int) -> Entry:
        text_key, text = find_text(record, self.source, line)
        verdict = record.get("answer")
        label_key, labels = "", None
        if verdict not in REFUSALS:
            label_key, labels = self.label_fields.find(record, text, line)
        if verdict == "accept" and labels is None:
            labels = []
        label_key = "" if labels is None else label_key
        entry = self._entry(record, text_key, text, label_key, labels, line)
        if entry.is_labelled:
            self.has_labels = True
        elif verdict not in REFUSALS and len(self.unlabelled) < HEAD_RECORDS:
            self.unlabelled.append(entry.example)
        return entry

    def task_entry(self, task: Fields, line: int) -> Entry:
        """A task's labels are its annotations, whatever its data holds."""
        labels = label_studio.annotated_spans(task, self.source, line)
        record = label_studio.task_fields(task)
        text_key, text = find_text(record, self.source, line)
        return self._entry(record, text_key, text, "", labels, line)._replace(task=task)

    def _entry(
        self, record: Fields, text_key: str, text: str, label_key: str, labels: Any, line: int
    ) -> Entry:
        spans: Sequence[Span] = ()
        if labels is None:
            self.source.note(line, REJECTED if record.get("answer") in REFUSALS else UNLABELLED)
        elif _is_tags(labels, text):
            tagged = self._from_tags(record, text_key, labels, line)
            text, spans = tagged.text, tagged.spans
        else:
            spans = self._from_spans(record, text_key, text, label_key, labels, line)
        fields = {key: value for key, value in record.items() if key not in (text_key, label_key)}
        example = Example(text, tuple(spans), self.source.name, line, fields=fields)
        return Entry(example, labels is not None, _ids(labels, spans))

    def _from_tags(self, record: Fields, text_key: str, tags: list[Any], line: int) -> Example:
        for tag in tags:
            if not isinstance(tag, str):
                advice = "Replace numbers with the tags' names."
                raise self.source.error(line, f"{not_a_tag(tag)} {advice}")
        tokens = _tokens(record, text_key)
        if tokens is None:
            tokens = split_text(record[text_key], len(tags))
        return tagged_example(tokens, [tag.strip() for tag in tags], self.source, [line])

    def _from_spans(
        self, record: Fields, text_key: str, text: str, label_key: str, labels: Any, line: int
    ) -> list[Span]:
        try:
            found = list(read_claims(labels, text))
        except ValueError as error:
            raise self.source.error(line, f"in {shown(label_key or 'result')}, {error}") from None
        claims = [claim for claim in found if isinstance(claim, Claim)]
        if any(claim.quote is None for claim in claims):  # they would fit any text
            refuse_rival_texts(record, text_key, self.source, line)
        spans = self.offsets.spans(text, _tokens(record, text_key), claims, line)
        if len(claims) < len(found):
            mentions = [mention for mention in found if isinstance(mention, Mention)]
            spans += self.mentions.spans(text, mentions, line)
        return spans

    def refuse_doubts(self) -> None:
        if not self.has_labels:
            refuse_unread_fields(self.unlabelled, self.source)
        self.label_fields.refuse_hidden_labels()
        self.mentions.refuse_many_missing()
        self.offsets.refuse_doubt()
        if self.source.ends.look_inclusive:
            exclusive, inclusive = map(shown, self.source.ends.first_reading)
            raise self.source.error(
                self.source.ends.first_line,
                f"the spans seem to stop one character short. If this one is {inclusive}, pass ",
                Option("offsets", Offsets.INCLUSIVE),
                f"; if it is {exclusive}, ",
                Option("offsets", Offsets.CODE_POINTS),
                ".",
            )


def _is_tags(labels: Any, text: str) -> bool:
    if not labels or not isinstance(labels, list) or isinstance(labels[0], list | tuple | dict):
        return False
    are_strings = all(isinstance(label, str) and label[1:] and label in text for label in labels)
    return not are_strings  # which have no types, and get that message


def _tokens(record: Fields, text_key: str) -> Sequence[str] | None:
    for key in (*names.matching(record, names.TOKENS), text_key):
        if is_tokens(record[key]):
            return record[key]
    return None


def _ids(labels: Any, spans: Sequence[Span]) -> Sequence[Any]:
    """The ids that relations point to, if each span has one."""
    if not isinstance(labels, list) or len(labels) != len(spans):
        return ()
    if all(isinstance(item, dict) and "id" in item and offset_pair(item) for item in labels):
        return [item["id"] for item in labels]
    return ()
