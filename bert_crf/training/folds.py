"""Cross-validation: for each part of a corpus, a tagger that has never seen it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Example
from bert_crf.corpus import OutputFormat, Record, open_output, write
from bert_crf.tagger import Tagger
from bert_crf.training.data import splits
from bert_crf.training.data.digests import digest
from bert_crf.training.interface import train

logger = logging.getLogger(__name__)


def fold_taggers(
    model_folder: Path, examples: Sequence[Example], folds: int
) -> Iterator[tuple[list[int], Tagger]]:
    """A fold's indices, and a tagger trained like the model on the others, with no raw text."""
    settings = _settings(model_folder)
    declared = examples[0].types  # the same for all texts of a file
    source = {} if declared is None else {"types": sorted(declared)}
    # Equal texts share a fold, or one would give the other's labels away.
    texts = sorted({example.text for example in examples}, key=lambda text: digest([text]))
    fold_of = {text: index % folds for index, text in enumerate(texts)}
    for fold in range(min(folds, len(texts))):
        logger.info("Fold %d of %d, in a temporary folder.", fold + 1, folds)
        with TemporaryDirectory() as scratch:
            data, output = Path(scratch, "train.jsonl"), Path(scratch, "model")
            held_out, others = [], []
            for index, example in enumerate(examples):
                if fold_of[example.text] == fold:
                    held_out.append(index)
                else:
                    others.append(Record(example.text, example.spans))
            with open_output(data) as stream:
                write(others, OutputFormat.JSONL, stream, annotated=True)
            own_settings = {"data": {"train": {"path": data, **source}}, "output_dir": output}
            with _without_data_notes():
                train(settings | own_settings)
            yield held_out, Tagger.from_pretrained(output)


@contextmanager
def _without_data_notes() -> Iterator[None]:
    """Silences the notes on the data, which would name lines of a temporary file."""
    splits.logger.disabled = True
    try:
        yield
    finally:
        splits.logger.disabled = False


def _settings(folder: Path) -> dict[str, Any]:
    """The seed, model and schedule that the model in ``folder`` was trained with."""
    path = folder / "training.yaml"
    if not path.exists():
        raise UserError("--folds needs the folder that training wrote, with its training.yaml")
    saved = yaml.safe_load(path.read_bytes())
    if "teacher" in saved:
        raise UserError(
            f"--folds cannot retrain {folder}: it is a student, and its teacher remembers the "
            f"labels. Review with the teacher instead: --model {saved['teacher']}"
        )
    saved.get("train", {}).pop("trackers", None)
    return {key: saved[key] for key in ("seed", "model", "train") if key in saved}
