"""The format that a file's name asks for."""

from collections.abc import Sequence
from pathlib import Path

from bert_crf.core.errors import UserError
from bert_crf.corpus import ReadOptions
from bert_crf.corpus.texts import FORMAT_OF_SUFFIX

FORMATS = {
    ".jsonl": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".xlsx": "xlsx",
    ".conll": "conll",
    ".bio": "conll",
    ".html": "html",
    ".htm": "html",
}
# Other programs would fail to open a file of such a name that held something else.
UNWRITTEN = (".xls", ".xlsm", ".ods", ".parquet", ".xml", ".pdf", ".gz", ".zip")


def format_named_by[F: str](output: Path | None, offered: Sequence[F]) -> F:
    """The ``offered`` format that the output's suffix names. Another format's suffix is refused.

    No output, or a name that says nothing, such as out.txt, gets the first.
    """
    suffix = output.suffix.lower() if output else ""
    if suffix not in FORMATS and suffix not in UNWRITTEN:
        return offered[0]
    for candidate in offered:
        if candidate == FORMATS.get(suffix):
            return candidate
    usable = [known for known, name in FORMATS.items() if name in offered]
    raise UserError(
        f"{output}: this command cannot write {suffix} files. End the name in {', '.join(usable)}."
    )


def refuse_column_of_lines(files: Sequence[Path], options: ReadOptions) -> None:
    """Refuses ``--text-column`` for files that would be read as plain lines."""
    has_columns = any(file.suffix.lower() in FORMAT_OF_SUFFIX for file in files)
    if options.text_column and not options.format and not has_columns:
        raise UserError(f"{files[0]}: --text-column needs a format too, such as --format csv.")
