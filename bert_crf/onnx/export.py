"""Writes an export's folder: whole and checked against its source, or not at all."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bert_crf.core.errors import UserError
from bert_crf.core.tokens import TextEncoder
from bert_crf.hub.card import write_card
from bert_crf.machine.runtime import quick_imports
from bert_crf.onnx.agreement import PROBES, disagreement
from bert_crf.onnx.folder import ONNX_FILE, is_export, load_decoder, save_transitions
from bert_crf.packages import needing_packages
from bert_crf.store.folders import INPUTS, model_folder, read_tagger_config
from bert_crf.store.writing import filling

logger = logging.getLogger(__name__)

COPIED_FILES = ("config.json", "tokenizer.json", "metrics.json", "training.yaml", INPUTS)
FLOAT32_TOLERANCE = 0.001
INT8_TOLERANCE = 0.15  # a sound base-size model differs by 0.01 to 0.03


def export(model: str | Path, output: str | Path, *, int8: bool = False) -> None:
    """Write ``model``, a folder or a Hub id, as an ONNX export in the new folder ``output``."""
    output = Path(output).expanduser()
    is_empty_folder = output.is_dir() and not any(output.iterdir())
    if output.exists() and not is_empty_folder:
        raise UserError(f"{output} already exists. Give --output a new or empty folder.")
    source = model_folder(model, (*COPIED_FILES, "model.safetensors"))
    read_tagger_config(source)
    if is_export(source):
        raise UserError(f"{model} is already an export. Give the trained model that it came from.")

    with quick_imports(), needing_packages():
        from bert_crf.machine.inference import make_decoder
        from bert_crf.onnx.network import to_onnx
        from bert_crf.onnx.recording import recording_inputs
        from bert_crf.store.loading import load_model

    with _appearing_whole(output) as draft:
        network = load_model(source)
        original = make_decoder(network, TextEncoder.load(source), "float32")
        with recording_inputs(network) as layer_inputs:
            original.score(PROBES)
        int8_inputs = layer_inputs if int8 else None
        (draft / ONNX_FILE).write_bytes(to_onnx(network, int8_inputs).SerializeToString())
        save_transitions(draft, original)
        for name in COPIED_FILES:
            if (source / name).is_file():
                shutil.copyfile(source / name, draft / name)
        write_card(draft)
        gap = disagreement(original, load_decoder(draft))
        tolerance = INT8_TOLERANCE if int8 else FLOAT32_TOLERANCE
        if not gap <= tolerance:  # NaN fails too
            advice = "Export without --int8." if int8 else "Use the model without an export."
            raise UserError(
                f"The export differs from {model} by {gap:.2%} and the limit is {tolerance:.1%}, "
                f"so nothing was written. {advice}"
            )
    megabytes = (output / ONNX_FILE).stat().st_size / 1e6
    logger.info(f"Wrote {output}, {megabytes:.0f} MB. It differs from its source by {gap:.2%}.")


@contextmanager
def _appearing_whole(output: Path) -> Iterator[Path]:
    """Yields a draft folder, whose files become ``output`` if the block ends well."""
    try:
        with filling(output, last="config.json") as draft:
            yield draft
    except OSError as error:
        reason = error.strerror or error
        raise UserError(f"{output}: not written: {reason}. Choose another --output.") from error
