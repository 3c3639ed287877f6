"""Which family of formats a file or folder belongs to."""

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
    """What to read in a folder. Loose files are never pooled: one may be the test set."""
    if is_dataset_folder(folder):
        return folder, Format.DATASETS
    if any(folder.rglob("*.ann")):
        return folder, Format.BRAT
    pairs = {pair for path in folder.iterdir() if (pair := find_pair(path))}
    if len(pairs) == 1:
        return pairs.pop()[0], Format.PARALLEL
    raise UserError(
        f"{folder}: this folder holds no brat files, no saved dataset and no single pair such as "
        "sentences.txt and tags.txt. Name one of its files."
    )


def detect_format(source: InputFile) -> Format | None:
    """None if the file shows no labels."""
    path = source.path
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return Format.DATASETS
    if suffix == ".ann":  # YEDDA uses this name too, for a marked copy of the text
        is_marked = not any(map(is_annotation, source.head[:1])) and looks_inline(source.head)
        return Format.INLINE if is_marked else Format.BRAT
    if suffix == ".txt" and path.with_suffix(".ann").is_file():
        return Format.BRAT
    if not (head := source.head):
        raise source.error(1, "the file is empty.")
    pair = find_pair(path)
    if pair and pair[1] == path:  # a file of tags alone could pass for columns
        return Format.PARALLEL
    if looks_like_json(head):
        return Format.JSON
    table = find_table(source)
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
    return Format.JSON if suffix in (".json", ".jsonl") else None
