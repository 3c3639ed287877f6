import json

import numpy as np
import pytest
from rich.console import Console
from seqeval.metrics import f1_score
from seqeval.scheme import IOBES

from bert_crf.core.spans import UNKNOWN, Entity, Example, Span, without_overlaps
from bert_crf.core.tags import TagSet
from bert_crf.evaluation.pairs import overlap_test, paired
from bert_crf.evaluation.rates import counted_rates, seqeval_rates
from bert_crf.evaluation.scores import score
from bert_crf.evaluation.tables import score_table

TEXT = "x" * 12


def flat_corpus(draw, *labels):
    gold = [Example(TEXT, tuple(without_overlaps(draw(*labels)))) for _ in range(150)]
    return gold, [without_overlaps(draw(*labels)) for _ in gold]


def test_span_counts_equal_seqeval_on_flat_data(random_spans):
    gold, predicted = flat_corpus(random_spans)
    pairs, names = paired(gold, predicted), list(score(gold, predicted)["types"])
    np.testing.assert_allclose(counted_rates(pairs, names), seqeval_rates(pairs, names))


@pytest.mark.filterwarnings("ignore::FutureWarning:seqeval")
def test_scores_equal_seqeval_on_a_tag_per_character(random_spans):
    gold, predicted = flat_corpus(random_spans, "AB")
    tag_set = TagSet("AB")
    tags = [
        [[tag_set.names[tag] for tag in tag_set.encode(spans, len(TEXT))] for spans in side]
        for side in ([example.spans for example in gold], predicted)
    ]
    scores = score(gold, predicted)
    for key, average in (("f1", "micro"), ("macro_f1", "macro")):
        expected = f1_score(*tags, average=average, mode="strict", scheme=IOBES)
        assert scores[key] == pytest.approx(expected)


def test_overlap_test_agrees_with_comparing_every_pair(random_spans):
    for _ in range(100):
        spans = random_spans()
        for probe in random_spans():
            expected = any(s.start < probe.end and probe.start < s.end for s in spans)
            assert overlap_test(spans)(probe) == expected


def test_all_overlapping_gold_counts_in_recall():
    gold = [Example("北京大学", (Span(0, 2, "LOC"), Span(0, 4, "ORG")))]
    scores = score(gold, [[Entity(0, 4, "ORG", "北京大学", 0.9)]])
    assert (scores["precision"], scores["recall"], scores["macro_f1"]) == (1, 0.5, 0.5)


@pytest.mark.parametrize("texts", [[], [""], [TEXT]])
def test_no_entities(texts):
    scores = score([Example(text, ()) for text in texts], [[] for _ in texts])
    assert json.loads(json.dumps(scores)) == dict.fromkeys(scores, 0) | {"types": {}}


def test_partial_labels_refute_only_what_they_cover():
    gold = [Example(TEXT, (Span(0, 2, "PER"), Span(2, 5, UNKNOWN)), types=frozenset({"PER"}))]
    unjudged = [Span(4, 6, "PER"), Span(6, 8, "LOC")]
    scores = score(gold, [[Span(0, 2, "PER"), *unjudged, Span(8, 9, "PER")]])
    assert (scores["support"], scores["predicted"], scores["precision"]) == (1, 2, 0.5)
    assert list(scores["types"]) == ["PER"]


def test_labels_reach_a_terminal_as_text():
    spans = (Span(0, 1, "[/bold]:cat:"), Span(1, 2, "\x1b[2J"))
    console = Console(width=80, color_system=None)
    with console.capture() as output:
        console.print(score_table(score([Example(TEXT, spans)], [spans])))
    assert "[/bold]:cat:" in output.get()
    assert "\x1b" not in output.get()
