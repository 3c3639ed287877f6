"""The format that a file's name asks for."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from bert_crf.core.errors import UserError
from bert_crf.corpus import ReadOptions

F = TypeVar("F", bound=str)

FORMATS = {".jsonl": "jsonl", ".conll": "conll", ".bio": "conll", ".html": "html", ".htm": "html"}
# Other programs would fail to open a file of such a name that held something else.
UNWRITTEN = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".xml", ".pdf", ".gz", ".zip")


def format_named_by(output: Path | None, offered: Sequence[F]) -> F:
    """One of the ``offered`` formats. A name that says nothing, such as out.txt, gets the first."""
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


def refuse_column_of_lines(file: Path, options: ReadOptions) -> None:
    """Texts to tag are plain lines unless the name or a format says otherwise."""
    if options.text_column and not options.format and file.suffix.lower() != ".jsonl":
        raise UserError(f"{file}: --text-column needs a format too, such as --format csv.")
