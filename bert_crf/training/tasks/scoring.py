"""Scoring a tagger during its training, with the texts shared between the processes."""

import logging
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from torch import Tensor, nn

from bert_crf.core.decoder import Decoder
from bert_crf.core.model import BertCrfModel
from bert_crf.core.spans import Entity, Example, at_least
from bert_crf.evaluation.calibration import fit_temperature
from bert_crf.evaluation.scores import score
from bert_crf.evaluation.tables import score_table
from bert_crf.evaluation.thresholds import best_min_score
from bert_crf.machine.processes import map_shared
from bert_crf.tagger import Tagger
from bert_crf.training.engine.task import Metrics

logger = logging.getLogger(__name__)


def copy_with(model: BertCrfModel, weights: dict[str, Tensor]) -> BertCrfModel:
    """A copy in which ``weights`` replace the model's own. It shares their memory, and the rest."""
    copies = {}  # deepcopy's memo: what it takes in place of each parameter
    for name, parameter in model.named_parameters():
        copies[id(parameter)] = nn.Parameter(weights.get(name, parameter).detach())
    return deepcopy(model, copies)


def calibrate_and_score(
    decoder: Decoder, dev: list[Example], test: list[Example]
) -> tuple[Decoder, Metrics]:
    """The decoder with a temperature and threshold from the dev data, and its printed scores."""
    scored = map_shared(decoder.score, [example.text for example in dev])
    decoder = replace(decoder, temperature=fit_temperature(decoder, dev, scored))
    whole_paths = decoder.entities(scored)
    decoder = replace(decoder, min_score=best_min_score(score(dev, whole_paths)["f1"]))
    metrics = {"dev": score(dev, at_least(decoder.min_score, whole_paths))}
    if test:
        metrics["test"] = score_examples(decoder, test)
    _report(metrics)
    logger.info("Entities under %g are dropped, unless --min-score is given.", decoder.min_score)
    return decoder, metrics


def score_examples(decoder: Decoder, examples: list[Example]) -> Metrics:
    def predict(texts: Iterable[str]) -> Sequence[list[Entity]]:
        return Tagger(decoder, Path()).predict(texts)

    return score(examples, map_shared(predict, [example.text for example in examples]))


def _report(metrics: Metrics) -> None:
    if logger.isEnabledFor(logging.INFO):
        for split, scores in metrics.items():
            Console(stderr=True).print(
                f"\n{split} F1 {100 * scores['f1']:.2f}", score_table(scores)
            )
    if not metrics["dev"]["predicted"]:
        logger.warning(
            "The model finds no entity in the dev data. It has seen too few entities or too few "
            "steps: label more sentences, or raise train.epochs or train.max_steps."
        )
