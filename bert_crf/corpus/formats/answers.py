"""Instruction records and chats, in which a language model's answer holds the labels."""

from typing import Any

from bert_crf.corpus.formats.reshaping import as_entities, without
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.claims import NOTHING
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.literals import answer_in
from bert_crf.corpus.parsing.markup import find_style, unmark
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.names import Fields
from bert_crf.corpus.parsing.text_fields import find_text

_FIELD_OF_ROLE = {"system": "instruction", "user": "input", "human": "input"}


def with_answer_read(record: Fields, file: InputFile, line: int) -> Fields:
    """Returns the record with the model's answer, if it has one, as its ``entities``."""
    for chat_key in names.matching(record, names.CHAT):
        record = _chat_as_instruction(record, chat_key, file, line)
    keys = [key for key in names.matching(record, names.ANSWER) if record[key] not in (None, "")]
    if not keys or names.matching(record, names.LABELS):
        return record
    answer_key = keys[0]
    answer = record[answer_key]

    if not names.matching(record, names.PROMPT):
        # It may be no answer at all, so it is only decoded. Its shape will show if it is labels.
        return {**record, answer_key: answer_in(answer)} if isinstance(answer, str) else record
    if not any(record[key] for key in names.matching(record, names.TEXT)):
        raise file.error(line, 'the text cannot be told from the instruction. Put it in "input".')
    if isinstance(answer, str):
        _, text = find_text(record, file, line)
        answer = _labels_in(answer, text, file, line)
    return {**without(record, [answer_key]), "entities": answer}


def _chat_as_instruction(record: Fields, chat_key: str, file: InputFile, line: int) -> Fields:
    """Returns the record with its turns as the fields ``instruction``, ``input`` and ``output``."""
    turns = record[chat_key]
    if names.matching(record, names.TEXT) or not isinstance(turns, list):
        return record
    fields = {"instruction": record.get("system")}
    for turn in turns:
        if not isinstance(turn, dict):
            continue
        role = str(turn.get("role") or turn.get("from"))
        key = _FIELD_OF_ROLE.get(role, "output")
        if fields.get(key):
            raise file.error(line, "this chat has several turns. Give each its own record.")
        fields[key] = turn.get("content") or turn.get("value")
    if not fields["instruction"]:
        raise file.error(
            line, "the text cannot be told from the instruction. Put that in a system message."
        )
    return {**without(record, [chat_key]), **fields}


def _labels_in(answer: str, text: str, file: InputFile, line: int) -> Any:
    """An answer is JSON, a word for "none", or the text itself with any entities marked."""
    says_none = answer.strip().strip("。.").casefold() in NOTHING
    if says_none or answer.strip() == text.strip():
        return []
    labels = answer_in(answer)
    if not isinstance(labels, str):
        return labels
    style = find_style([answer])
    if style:
        plain_answer, spans = unmark(answer, style, file, line)
        if plain_answer == text:
            return as_entities(spans, text)
    raise file.error(
        line, f'the answer {shown(answer)} is not JSON such as {{"LOC": ["北京"]}}. Correct it.'
    )
