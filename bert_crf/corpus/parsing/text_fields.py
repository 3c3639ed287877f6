"""Finds which field of a record, or column of a table, holds its text."""

import re
from collections.abc import Iterable
from typing import Any

from bert_crf.core.errors import Option, UserError
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import listed, shown
from bert_crf.corpus.parsing.names import Fields
from bert_crf.corpus.parsing.words import join_tokens

MOST_LISTED = 30  # columns in a message

# Eight Chinese characters, or five English words.
_PROSE = re.compile("(?:[\u4e00-\u9fff]\\W?){8}|(?:\\b[A-Za-z]{2,20} ){5}")


def find_text(record: Fields, file: InputFile, line: int) -> tuple[str, str]:
    """Returns the text's key, and the text. Tokens are joined."""
    chosen = file.options.text_column
    keys = names.matching(record, names.of_text(chosen))
    if chosen and chosen in keys:  # spelt exactly so
        keys = [chosen]
    for key in keys:
        if isinstance(record[key], str):
            return key, record[key]
        if is_tokens(record[key]):
            return key, join_tokens(record[key])
    problem = f"no text called {shown(chosen)}" if chosen else "no text"
    raise ask_for_text(f"{problem} among the fields", record, file, line)


def fields_beside_text(record: Fields, text_key: str) -> dict[str, Any]:
    """Returns the record without its text. Another field called ``text`` becomes ``text_2``."""
    fields = dict(record)
    fields.pop(text_key, None)
    if "text" in fields:  # every writer puts the text there
        fields[names.unused("text", record)] = fields.pop("text")
    return fields


def refuse_rival_texts(
    record: Fields, text_key: str, file: InputFile, line: int, *, by_content: bool = False
) -> None:
    """Raises if another field could as well be the text. One called ``text`` has no rival.

    A rival is known by its name or, with ``by_content``, by holding prose.
    """
    if file.options.text_column or names.matching([text_key], names.PLAIN_TEXT):
        return
    named_as_text = names.matching(record, names.TEXT + names.OTHER_TEXT)
    tokens_and_labels = names.matching(record, names.TOKENS + names.LABELS)
    candidates = []
    for key, value in record.items():
        may_be_text = isinstance(value, str) and key not in tokens_and_labels
        is_rival = may_be_text and (key in named_as_text or (by_content and _is_prose(value)))
        if key == text_key or is_rival:
            candidates.append(key)
    if len(candidates) > 1:
        raise ask_for_text("the text could be any of", candidates, file, line)


def ask_for_text(problem: str, keys: Iterable[str], file: InputFile, line: int) -> UserError:
    choices = listed(list(keys)[:MOST_LISTED])
    advice = Option("text_column", "NAME")
    return file.error(line, f"{problem} {choices}. Choose one with ", advice, ".")


def is_tokens(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(token, str) for token in value)


def _is_prose(value: str) -> bool:
    return not value.startswith(("[", "{")) and _PROSE.search(value) is not None
