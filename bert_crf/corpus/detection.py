"""Recognises the format of a file or a folder."""

from pathlib import Path

from bert_crf.core.errors import UserError
from bert_crf.corpus.formats.brat import is_annotation
from bert_crf.corpus.formats.hub import is_dataset_folder
from bert_crf.corpus.formats.inline import looks_inline
from bert_crf.corpus.formats.parallel import find_pair
from bert_crf.corpus.formats.slash import looks_slashed
from bert_crf.corpus.formats.table_finding import find_table
from bert_crf.corpus.options import Format
from bert_crf.corpus.parsing.column_finding import find_column_format
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.json_values import looks_like_json


def resolve_folder(folder: Path) -> tuple[Path, Format]:
    """Returns what to read in a folder. Loose files are never pooled: one may be the test set."""
    if is_dataset_folder(folder):
        return folder, Format.DATASETS
    if any(folder.rglob("*.ann")):
        return folder, Format.BRAT
    pairs = set()
    for path in folder.iterdir():
        pair = find_pair(path)
        if pair:
            pairs.add(pair)
    if len(pairs) == 1:
        return pairs.pop().texts, Format.PARALLEL
    raise UserError(
        f"{folder}: this folder holds no brat files, no saved dataset and no single pair such as "
        "sentences.txt and tags.txt. Name one of its files."
    )


def detect_format(file: InputFile) -> Format | None:
    """Returns None if the file shows no labels."""
    suffix = file.path.suffix.lower()
    if suffix == ".parquet":
        return Format.DATASETS
    if suffix == ".ann":  # YEDDA uses this name too, for a marked copy of the text
        return Format.INLINE if _is_marked_text(file) else Format.BRAT
    if suffix == ".txt" and file.path.with_suffix(".ann").is_file():
        return Format.BRAT
    if not file.head:
        raise file.error(1, "the file is empty.")
    by_content = _format_by_content(file)
    if by_content is None and suffix in (".json", ".jsonl"):
        return Format.JSON  # whose reader names the fault
    return by_content


def _is_marked_text(file: InputFile) -> bool:
    if not file.head:
        return False
    _, first_line = file.head[0]
    return not is_annotation(first_line) and looks_inline(file.head)


def _format_by_content(file: InputFile) -> Format | None:
    """The order matters: a file of an earlier format could pass a later test too."""
    head = file.head
    pair = find_pair(file.path)
    if pair and pair.tags == file.path:  # a file of tags alone could pass for columns
        return Format.PARALLEL
    if looks_like_json(head):
        return Format.JSON
    table = find_table(file)
    if table and table.has_tag_lists:
        return Format.CSV
    if find_column_format(head):
        return Format.CONLL
    if table:
        return Format.CSV
    if looks_slashed(head):
        return Format.SLASH
    if pair:
        return Format.PARALLEL
    if looks_inline(head):
        return Format.INLINE
    if find_column_format(head, is_faulty=True):  # its reader names the first faulty tag
        return Format.CONLL
    return None
