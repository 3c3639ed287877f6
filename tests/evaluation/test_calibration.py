from dataclasses import replace

import pytest

from bert_crf.core.spans import Entity, Example, Span
from bert_crf.evaluation.calibration import calibration_error, fit_temperature

RIGHT, WRONG = Example("周", (Span(0, 1, "PER"),)), Example("周", ())


def test_calibration_error_weighs_bins_by_their_entities():
    predicted = [[Entity(0, 1, "PER", "周", score)] for score in (1.0, 0.9, 0.9, 0.2)]
    error = calibration_error([RIGHT, RIGHT, WRONG, WRONG], predicted)
    assert error == pytest.approx((abs(2.8 - 2) + 0.2) / 4)
    assert calibration_error([RIGHT], [[]]) == 0


def test_an_overconfident_model_is_cooled_to_its_precision(decoder):
    gold, scored = [RIGHT] * 160 + [WRONG] * 40, decoder.score(["周"] * 200)
    temperature = fit_temperature(decoder, gold, scored)
    [[entity]] = replace(decoder, temperature=temperature).predict(["周"])
    assert entity.score == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("gold", [[], [RIGHT, WRONG] * 7, [RIGHT] * 198 + [WRONG] * 2])
def test_too_little_evidence_leaves_the_temperature_alone(decoder, gold):
    assert fit_temperature(decoder, gold, decoder.score([e.text for e in gold])) == 1
