"""Which field of a record, or column of a table, holds its text."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from bert_crf.core.errors import Option, UserError
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.words import join_tokens

LISTED = 30  # columns in a message

_PROSE = re.compile("(?:[\u4e00-\u9fff]\\W?){8}|(?:\\b[A-Za-z]{2,20} ){5}")

Fields = Mapping[str, Any]


def find_text(record: Fields, source: InputFile, line: int) -> tuple[str, str]:
    """The text's key, and the text. Tokens are joined."""
    chosen = source.options.text_column
    keys = names.matching(record, (chosen,) if chosen else names.TEXT)
    for key in [chosen] if chosen and chosen in record else keys:
        if isinstance(record[key], str):
            return key, record[key]
        if is_tokens(record[key]):
            return key, join_tokens(record[key])[0]
    problem = f"no text called {shown(chosen)}" if chosen else "no text"
    raise ask_for_text(f"{problem} among the fields", record, source, line)


def refuse_rival_texts(
    record: Fields, key: str, source: InputFile, line: int, *, by_content: bool = False
) -> None:
    """Ask if another field could as well be the text. One called ``text`` has no rival."""
    if source.options.text_column or names.matching([key], names.PLAIN_TEXT):
        return
    named = names.matching(record, names.TEXT + names.OTHER_TEXT)
    taken = names.matching(record, names.TOKENS + names.LABELS)
    rivals = []
    for other, value in record.items():
        if other == key:
            rivals.append(other)
        elif isinstance(value, str) and other not in taken:
            is_prose = by_content and not value.startswith(("[", "{")) and _PROSE.search(value)
            if other in named or is_prose:
                rivals.append(other)
    if len(rivals) > 1:
        raise ask_for_text("the text could be any of", rivals, source, line)


def ask_for_text(problem: str, keys: Iterable[str], source: InputFile, line: int) -> UserError:
    listed = ", ".join(shown(key) for key in list(keys)[:LISTED])
    advice = Option("text_column", "NAME")
    return source.error(line, f"{problem} {listed}. Choose one with ", advice, ".")


def is_tokens(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(token, str) for token in value)
