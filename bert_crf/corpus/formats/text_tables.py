"""Finds the header of a table of texts to tag, and which of its columns holds the text."""

import logging
import re
from collections.abc import Sequence
from itertools import islice
from statistics import mode

from bert_crf.corpus.formats.table_finding import Table, delimiters_of, find_table
from bert_crf.corpus.formats.table_rows import table_rows
from bert_crf.corpus.formats.tables import check_table
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import cells_of
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.text_fields import ask_for_text, refuse_rival_texts
from bert_crf.corpus.parsing.workbooks import as_text

SAMPLE_ROWS = 100

# A Chinese character, or two English words.
_WORDS = re.compile("[\u3400-\u9fff]|[A-Za-z]{2} [A-Za-z]{2}")
_NUMBER = re.compile(r"[\d\s.,:/+-]*\d")
# A lone column's first cell is a text, unless it is named as columns of text are.
_HEADING = re.compile(
    r"\w{0,4}(名称|标题|描述|内容|文本|地址|评论|评价|备注|详情|简介)|[A-Za-z_]{1,30}"
)

logger = logging.getLogger(__name__)


def find_text_table(file: InputFile) -> tuple[Table, int]:
    """Returns the table, and the index of its column of text."""
    chosen = file.options.text_column
    table = find_table(file)
    if table is None or (table.has_tag_lists and table.header_line and not chosen):
        table = _by_shape(file)  # which keeps the header's own names
    if not chosen and not names.matching(table.columns, names.TEXT):
        return _with_only_column_of_words(table, file)
    check_table(table, file)
    if chosen and chosen in table.columns:
        return table, table.columns.index(chosen)
    name = names.matching(table.columns, names.of_text(chosen))[0]
    for row in _sample(table, file):
        record = dict(zip(table.columns, row, strict=False))
        refuse_rival_texts(record, name, file, table.header_line, by_content=True)
    return table, table.columns.index(name)


def _by_shape(file: InputFile) -> Table:
    """For columns of unknown names: takes the delimiter that gives the header most cells."""
    widest = Table("", [], 0, has_tag_lists=False)
    head = file.head[:SAMPLE_ROWS]
    for delimiter in delimiters_of(file):
        rows = [cells_of(line, delimiter) for _, line in head]
        index = _header_index(rows)
        if len(rows[index]) > len(widest.columns):
            header_line, _ = head[index]
            widest = Table(delimiter, rows[index], header_line, has_tag_lists=False)
    return widest


def _header_index(rows: Sequence[list[str]]) -> int:
    """Finds the first row that is no title, which is much emptier than the rows or the header."""
    filled = [_count_filled(row) for row in rows]
    usual = mode(reversed(filled))  # in a tie, a later row's: titles come first
    for index in range(len(rows) - 1):
        is_next_a_header = filled[index + 1] == usual and not _has_number(rows[index + 1])
        is_above_header = filled[index] < usual and is_next_a_header
        if filled[index] > usual / 2 and not is_above_header:
            return index
    return len(rows) - 1


def _count_filled(row: Sequence[str]) -> int:
    """The first cell always counts, since pandas leaves it empty in a header."""
    return 1 + len([cell for cell in row[1:] if cell.strip()])


def _has_number(row: Sequence[str]) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)


def _with_only_column_of_words(table: Table, file: InputFile) -> tuple[Table, int]:
    """Where no name says which column is the text, it is the only one that holds words."""
    if len(table.columns) == 1 and not _HEADING.fullmatch(table.columns[0].strip()):
        return table._replace(columns=["text"], header_line=0), 0
    if _has_number(table.columns):
        problem = "this row seems to be data, and not a header"
        raise file.error(table.header_line, f'{problem}. Head the column of texts "text".')
    candidates = _columns_of_words(_sample(table, file)) if len(table.columns) > 1 else [0]
    if len(candidates) != 1 or candidates[0] >= len(table.columns):
        worded = [name for index, name in enumerate(table.columns) if index in candidates]
        problem = "the text could be any of" if worded else "found no words in the columns"
        raise ask_for_text(problem, worded or table.columns, file, table.header_line)
    name = table.columns[candidates[0]]
    logger.info("%s: tagging the column headed %s.", file.name, shown(name))
    return table, candidates[0]


def _columns_of_words(rows: Sequence[Sequence[str]]) -> list[int]:
    """Returns the indices of the columns that hold more than numbers, dates and codes."""
    found = set()
    for row in rows:
        found |= {index for index, cell in enumerate(row) if _WORDS.search(cell)}
    return sorted(found)


def _sample(table: Table, file: InputFile) -> list[list[str]]:
    """Returns the first rows below the header."""
    rows = (row for number, row in table_rows(file, table) if number > table.header_line)
    return [list(map(as_text, row)) for row in islice(rows, SAMPLE_ROWS)]
