"""Records of other shapes, turned into a text with a field of labels."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.claims import NOTHING
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.literals import answer_in
from bert_crf.corpus.parsing.markup import Style, find_style, unmark
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.text_fields import find_text

Fields = Mapping[str, Any]
Numbered = tuple[int, Fields]

_ROLES = {"system": "instruction", "user": "input", "human": "input"}


def with_answer_read(record: Fields, source: InputFile, line: int) -> Fields:
    """An instruction record or a chat, with the model's answer as its ``entities``."""
    for key in names.matching(record, names.CHAT):
        record = _chat_as_instruction(record, key, source, line)
    keys = [key for key in names.matching(record, names.ANSWER) if record[key] not in (None, "")]
    if not keys or names.matching(record, names.LABELS):
        return record
    if not names.matching(record, names.PROMPT):  # so only its shape can show that it holds labels
        labels = answer_in(str(record[keys[0]])) if isinstance(record[keys[0]], str) else ""
        return record if isinstance(labels, str) else {**record, keys[0]: labels}
    if not any(record[key] for key in names.matching(record, names.TEXT)):
        raise source.error(line, 'the text cannot be told from the instruction. Put it in "input".')
    answer = record[keys[0]]
    if isinstance(answer, str):
        answer = _labels_in(answer, find_text(record, source, line)[1], source, line)
    return {**_without(record, keys[:1]), "entities": answer}


def _chat_as_instruction(record: Fields, key: str, source: InputFile, line: int) -> Fields:
    turns = record[key]
    if names.matching(record, names.TEXT) or not isinstance(turns, list):
        return record
    fields = {"instruction": record.get("system")}
    for turn in turns:
        if isinstance(turn, dict):
            role = _ROLES.get(str(turn.get("role") or turn.get("from")), "output")
            if fields.get(role):
                raise source.error(line, "this chat has several turns. Give each its own record.")
            fields[role] = turn.get("content") or turn.get("value")
    if not fields["instruction"]:
        raise source.error(
            line, "the text cannot be told from the instruction. Put that in a system message."
        )
    return {**_without(record, [key]), **fields}


def _labels_in(answer: str, text: str, source: InputFile, line: int) -> Any:
    if answer.strip().strip("。.").casefold() in NOTHING or answer.strip() == text.strip():
        return []
    labels = answer_in(answer)
    style = find_style([answer])
    if style and isinstance(labels, str):
        marked = _unmarked(answer, style, source, line)
        if marked["text"] == text:
            return marked["entities"]
    if isinstance(labels, str):
        raise source.error(
            line, f'the answer {shown(answer)} is not JSON such as {{"LOC": ["北京"]}}. Correct it.'
        )
    return labels


def style_of_texts(head: Sequence[Numbered], source: InputFile) -> Style | None:
    """The style in which the texts mark their entities, if no field holds labels."""
    if any(names.matching(record, names.LABELS + names.ANSWER) for _, record in head):
        return None
    return find_style([find_text(record, source, line)[1] for line, record in head])


def with_marks_read(record: Fields, style: Style, source: InputFile, line: int) -> Fields:
    key, text = find_text(record, source, line)
    marked = _unmarked(text, style, source, line)
    return {**record, key: marked["text"], "entities": marked["entities"]}


def _unmarked(marked: str, style: Style, source: InputFile, line: int) -> Fields:
    try:
        text, spans = unmark(marked, style)
    except ValueError as error:
        raise source.error(line, str(error)) from None
    entities = [
        {"start": s.start, "end": s.end, "label": s.label, "text": text[s.start : s.end]}
        for s in spans
    ]
    return {"text": text, "entities": entities}


def is_entity_row(record: Fields) -> bool:
    """Whether the record is one entity beside its text, as a spreadsheet lists them."""
    has_offsets = names.matching(record, names.START) and names.matching(record, names.END)
    has_string = isinstance(names.value_of(record, names.ENTITY), str)
    has_list = any(isinstance(record[key], list) for key in names.matching(record, names.LABELS))
    has_type = isinstance(names.value_of(record, names.TYPE), str)
    return bool(has_type and (has_offsets or has_string) and not has_list)


def grouped_by_text(rows: Iterator[Numbered], source: InputFile) -> Iterator[Numbered]:
    """One record for each text. A row with no text, as under a merged cell, continues the last."""
    records: dict[str, Numbered] = {}
    text = ""
    for line, row in rows:
        key, own_text = find_text(row, source, line)
        text = own_text or text
        keys = names.matching(row, names.START + names.END + names.TYPE + names.ENTITY)
        entity = {name: row[name] for name in keys if row[name] not in (None, "")}
        _, record = records.setdefault(
            text, (line, {**_without(row, keys), key: text, "spans": []})
        )
        if entity:
            record["spans"].append(entity)
    yield from records.values()


def _without(record: Fields, keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in keys}
