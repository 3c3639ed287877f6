import math

import pytest

from bert_crf.core.spans import UNKNOWN, Example, Span
from bert_crf.evaluation.pairs import bare
from bert_crf.review.suspects import find_suspects

TEXT = "周在北京"
PERSON, PLACE = Span(0, 1, "PER"), Span(2, 4, "LOC")


@pytest.mark.parametrize(
    "spans", [(PERSON,), (PERSON, Span(2, 4, "PER")), (PERSON, Span(1, 4, "LOC"))]
)
def test_dropped_retyped_and_shifted_entities_are_put_right(decoder, spans):
    [suspect] = find_suspects(decoder, [Example(TEXT, (PERSON, PLACE)), Example(TEXT, spans)])
    assert suspect.example.spans == spans
    assert list(map(bare, suspect.suggested)) == [PERSON, PLACE]


def test_surprise_is_minus_the_log_probability_of_the_labels(decoder):
    [suspect] = find_suspects(decoder, [Example("兰", ())])
    assert suspect.surprise == pytest.approx(math.log(2 + math.exp(0.5)))  # O, S-LOC or S-PER


@pytest.mark.parametrize(
    "example",
    [
        Example("", ()),
        Example(TEXT, (PERSON, Span(2, 4, "CITY"))),
        Example(TEXT, (PERSON, Span(1, 4, UNKNOWN))),
        Example(TEXT, (PERSON, Span(2, 3, "LOC"), PLACE)),
        Example(TEXT, (PERSON,), types=frozenset({"PER"})),
    ],
)
def test_what_the_model_cannot_judge_is_not_suspect(decoder, example):
    assert not list(find_suspects(decoder, [example]))


def test_gaps_in_the_labels_add_no_surprise_and_are_kept(decoder):
    city = Span(2, 4, "CITY")
    examples = [
        Example(TEXT, (PLACE,)),
        Example(TEXT, (), types=frozenset({"PER"})),
        Example(TEXT, (city,)),
    ]
    whole, partial, foreign = find_suspects(decoder, examples)
    assert foreign.surprise == pytest.approx(whole.surprise, abs=0.01)
    # Where places were not labelled, 周 may be one too.
    assert partial.surprise == pytest.approx(whole.surprise - math.log(2), abs=0.01)
    assert list(map(bare, foreign.suggested)) == [PERSON, city]
