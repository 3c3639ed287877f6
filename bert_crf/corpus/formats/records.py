"""A record with named fields, from JSON, a table or a dataset, turned into an example."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from bert_crf.core.errors import Option
from bert_crf.core.spans import Example
from bert_crf.corpus.formats import label_studio
from bert_crf.corpus.notes import UNLABELLED
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.claims import read_claims
from bert_crf.corpus.parsing.offsets import locate
from bert_crf.corpus.parsing.source import Source, shown
from bert_crf.corpus.parsing.tags import not_a_tag, split_tags, tagged_example
from bert_crf.corpus.parsing.words import join_tokens, split_text

Fields = Mapping[str, Any]


def read_records(records: Iterable[tuple[int, Fields]], source: Source) -> Iterator[Example]:
    for line, record in records:
        fields = record
        if label_studio.is_task(record):
            fields = label_studio.task_data(record)
            record = label_studio.flatten(record, source, line)
        text_key = _text_key(record, source, line)
        label_key, labels = _labels(record)
        if labels is None:
            source.note(line, UNLABELLED)
            continue
        if labels and isinstance(labels, list) and not isinstance(labels[0], list | dict):
            example = _from_tags(record[text_key], labels, record, source, line)
        else:
            example = _from_spans(record[text_key], labels, source, line)
        others = {key: value for key, value in fields.items() if key not in (text_key, label_key)}
        yield replace(example, fields=others)
    if source.ends.look_inclusive:
        exclusive, inclusive = map(shown, source.ends.first_reading)
        raise source.error(
            source.ends.first_line,
            f"the spans seem to stop one character short. If this one is {inclusive}, pass ",
            Option("offsets", "inclusive"),
            f"; if it is {exclusive}, ",
            Option("offsets", "code-points"),
            ".",
        )


def text_and_fields(record: Fields, source: Source, line: int) -> tuple[str, Fields]:
    if label_studio.is_task(record):
        record = label_studio.task_data(record)
    key = _text_key(record, source, line)
    text = record[key] if isinstance(record[key], str) else join_tokens(record[key])[0]
    return text, {name: value for name, value in record.items() if name != key}


def _text_key(record: Fields, source: Source, line: int) -> str:
    for key in names.matching(record, names.TEXT):
        if isinstance(record[key], str) or _is_tokens(record[key]):
            return key
    raise source.error(
        line,
        f"no text among the fields {shown(list(record))}. "
        'Give a string as "text", or a list of strings as "tokens".',
    )


def _is_tokens(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(token, str) for token in value)


def _labels(record: Fields) -> tuple[str, Any]:
    """A field with its spans or tags, or None. A list outranks a string, which may be a class."""
    values = {key: record[key] for key in names.matching(record, names.LABELS)}
    for key, value in values.items():
        if isinstance(value, list | dict):
            return key, None if not value and names.matching([key], names.TAGS) else value
    tags = ((key, split_tags(str(value))) for key, value in values.items() if value is not None)
    return next((pair for pair in tags if pair[1]), ("", None))


def _from_tags(content: Any, tags: list[Any], record: Fields, source: Source, line: int) -> Example:
    for tag in tags:
        if not isinstance(tag, str):
            raise source.error(line, f"{not_a_tag(tag)} Replace numbers with the tags' names.")
    if _is_tokens(tokens := names.value_of(record, names.TOKENS)):
        content = tokens
    elif isinstance(content, str):
        content = split_text(content, len(tags))
    return tagged_example(content, [tag.strip() for tag in tags], source, [line])


def _from_spans(content: Any, labels: Any, source: Source, line: int) -> Example:
    try:
        claims = list(read_claims(labels))
    except ValueError as error:
        raise source.error(line, str(error)) from None
    text = content if isinstance(content, str) else join_tokens(content)[0]
    if len(text) != len(content) and any(claim.quote is None for claim in claims):
        raise source.error(
            line, 'the offsets could count words or characters. Give the "text", or give tags.'
        )
    return Example(text, tuple(locate(text, claims, source, line)), source.name, line)
