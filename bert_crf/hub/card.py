"""The model card, made from a model's folder. No local path reaches it."""

import json
import logging
import re
import string
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import EvalResult, ModelCardData
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from bert_crf.evaluation.tables import percent
from bert_crf.store.folders import read_tagger_config

logger = logging.getLogger(__name__)

CARD = "README.md"
EXPORT_LINE = "- Format: ONNX"  # tells an export's card from its source's
# Stands for the model's name until a push gives it one.
UNNAMED = "FOLDER_OR_HUB_ID"
RATES = {"precision": "precision", "recall": "recall", "f1": "F1"}
# Any other setting that is text may be a path.
WORD_SETTINGS = ("tokens", "precision")
MARKUP = set(string.punctuation) - set(".-")


def write_card(folder: Path) -> None:
    """Saves the card in a model's folder, with a placeholder for the model's name."""
    (folder / CARD).write_text(_generate(folder), "utf-8")


def card_for(folder: Path, repo_id: str) -> str:
    """The folder's card with any edits, or a new one if its README is not this model's card."""
    saved, generated = _text(folder / CARD), _generate(folder)
    has_same_format = (EXPORT_LINE in saved) == (EXPORT_LINE in generated)
    is_ours = UNNAMED in saved and has_same_format
    if saved and not is_ours:
        logger.info("%s is not this model's own card, so a new one goes instead.", folder / CARD)
    card = saved if is_ours else generated
    return card.replace(UNNAMED, repo_id)


def _generate(folder: Path) -> str:
    config = read_tagger_config(folder)
    metrics = json.loads(_text(folder / "metrics.json") or "{}")
    scores = {split: metrics[split] for split in ("dev", "test") if split in metrics}
    training = yaml.safe_load(_text(folder / "training.yaml")) or {}
    corpus = _corpus_name(training)
    metadata = ModelCardData(
        model_name=UNNAMED if scores else None,
        base_model=config.get("started_from"),
        library_name="bert-crf",
        pipeline_tag="token-classification",
        tags=["named-entity-recognition", "crf"],
        eval_results=_results(scores, corpus) or None,
    )
    return _template().render(
        metadata=metadata,
        name=UNNAMED,
        config=config,
        layers=config["backbone"].get("num_hidden_layers"),  # DistilBERT has another name for it
        scores=scores,
        corpus=corpus,
        settings=_settings(training),
        is_export=not (folder / "model.safetensors").exists(),
    )


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"percent": percent, "text": _escaped}
    return environment.get_template("card.md")


def _corpus_name(training: dict[str, Any]) -> str:
    """``data.name`` if the Hub would take it for a dataset's id, or else "corpus"."""
    name = training.get("data", {}).get("name", "")
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else "corpus"


def _results(scores: dict[str, Any], corpus: str) -> list[EvalResult]:
    """The Hub's entry for each rate of each split: over all types, and then for each type."""
    results = []
    for split, overall in scores.items():
        for label, rates in [("", overall), *overall["types"].items()]:
            for rate, title in RATES.items():
                result = EvalResult(
                    task_type="token-classification",
                    dataset_type=corpus,
                    dataset_name=corpus,
                    dataset_split=split,
                    metric_type=rate,
                    metric_name=f"{title} ({label})" if label else title,
                    metric_value=round(rates[rate], 4),
                )
                results.append(result)
    return results


def _settings(training: dict[str, Any]) -> dict[str, Any]:
    """The seed, and those settings of the model and its training that cannot be a path."""
    settings = {}
    if "seed" in training:
        settings["seed"] = training["seed"]
    for section in ("model", "train"):
        for key, value in training.get(section, {}).items():
            if isinstance(value, int | float) or key in WORD_SETTINGS:
                settings[f"{section}.{key}"] = value
    return settings


def _escaped(value: object) -> str:
    """The value on one line, with nothing in it that Markdown or HTML would act on."""
    line = " ".join(str(value).split())
    return "".join(f"\\{character}" if character in MARKUP else character for character in line)


def _text(path: Path) -> str:
    """The file's text, or nothing if there is no such file."""
    return path.read_text("utf-8", errors="replace") if path.is_file() else ""
