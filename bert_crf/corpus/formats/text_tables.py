"""A table of texts to tag: where its header is, and which of its columns holds the text."""

import logging
import re
from collections.abc import Sequence
from itertools import islice
from statistics import mode

from bert_crf.corpus.formats.table_finding import Table, delimiters_of, find_table
from bert_crf.corpus.formats.tables import check_table, table_rows
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import cells_of
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.text_fields import ask_for_text, refuse_rival_texts
from bert_crf.corpus.parsing.workbooks import as_text

SAMPLE_ROWS = 100

_WORDS = re.compile("[\u3400-\u9fff]|[A-Za-z]{2} [A-Za-z]{2}")
_NUMBER = re.compile(r"[\d\s.,:/+-]*\d")
# A lone column's first cell is a text, unless it is named as columns of text are.
_HEADING = re.compile(
    r"\w{0,4}(名称|标题|描述|内容|文本|地址|评论|评价|备注|详情|简介)|[A-Za-z_]{1,30}"
)

logger = logging.getLogger(__name__)


def find_text_table(source: InputFile) -> tuple[Table, int]:
    """The table, and the index of its column of text."""
    chosen = source.options.text_column
    table = find_table(source)
    if table is None or (table.has_tag_lists and table.header_line and not chosen):
        table = _by_shape(source)  # which keeps the header's own names
    if not chosen and not names.matching(table.columns, names.TEXT):
        return _with_only_column_of_words(table, source)
    check_table(table, source)
    if chosen and chosen in table.columns:
        return table, table.columns.index(chosen)
    name = names.matching(table.columns, (chosen,) if chosen else names.TEXT)[0]
    for row in _sample(table, source):
        record = dict(zip(table.columns, row, strict=False))
        refuse_rival_texts(record, name, source, table.header_line, by_content=True)
    return table, table.columns.index(name)


def _by_shape(source: InputFile) -> Table:
    """For columns of unknown names: the delimiter that gives most rows the most cells."""
    tables = []
    for delimiter in delimiters_of(source):
        rows = [cells_of(line, delimiter) for _, line in source.head[:SAMPLE_ROWS]]
        index = _header_index(rows)
        tables.append(Table(delimiter, rows[index], source.head[index][0], has_tag_lists=False))
    return max(tables, key=lambda table: len(table.columns))


def _header_index(rows: Sequence[list[str]]) -> int:
    """The first row that is no title. A title is much emptier than the rows, or than the header."""
    # pandas leaves the first cell of a header empty, so that one always counts.
    filled = [1 + sum(bool(cell.strip()) for cell in row[1:]) for row in rows]
    usual = mode(reversed(filled))
    for index, count in enumerate(filled[:-1]):
        is_above_header = filled[index + 1] == usual > count and not _has_number(rows[index + 1])
        if 2 * count > usual and not is_above_header:
            return index
    return len(rows) - 1


def _has_number(row: Sequence[str]) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)


def _with_only_column_of_words(table: Table, source: InputFile) -> tuple[Table, int]:
    if len(table.columns) == 1 and not _HEADING.fullmatch(table.columns[0].strip()):
        return table._replace(columns=["text"], header_line=0), 0
    if _has_number(table.columns):
        problem = "this row seems to be data, and not a header"
        raise source.error(table.header_line, f'{problem}. Head the column of texts "text".')
    candidates = _columns_of_words(_sample(table, source)) if len(table.columns) > 1 else [0]
    if len(candidates) != 1 or candidates[0] >= len(table.columns):
        listed = [name for index, name in enumerate(table.columns) if index in candidates]
        problem = "the text could be any of" if listed else "found no words in the columns"
        raise ask_for_text(problem, listed or table.columns, source, table.header_line)
    name = table.columns[candidates[0]]
    logger.info("%s: tagging the column headed %s.", source.name, shown(name))
    return table, candidates[0]


def _columns_of_words(rows: Sequence[Sequence[str]]) -> list[int]:
    """Those that hold more than numbers, dates and codes."""
    found = set()
    for row in rows:
        found |= {index for index, cell in enumerate(row) if _WORDS.search(cell)}
    return sorted(found)


def _sample(table: Table, source: InputFile) -> list[list[str]]:
    rows = (row for number, row in table_rows(source, table) if number > table.header_line)
    return [list(map(as_text, row)) for row in islice(rows, SAMPLE_ROWS)]
