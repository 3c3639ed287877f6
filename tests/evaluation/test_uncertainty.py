import numpy as np

from bert_crf.corpus import Record
from bert_crf.review.uncertainty import Doubt, hashed_triples, measure_doubt, most_useful


def ranked(decoder, *texts):
    return [r.text for r in most_useful(measure_doubt(decoder, list(map(Record, texts))))]


def test_doubt_ranks_above_length(decoder):
    long, short = "天气很好我们去看书" * 30 + "兰和兰", "他们和兰来到了"
    assert ranked(decoder, "周在北京", long, short) == [short, long, "周在北京"]


def test_blank_texts_and_near_duplicates_are_left_out(decoder):
    text = "天气很好我们和兰去北京看书"
    assert ranked(decoder, "", "  ", text, text, f"{text}了") == [text]
    assert ranked(decoder, "") == []


def test_one_of_each_family_of_near_duplicates_is_kept():
    rng = np.random.default_rng(0)
    doubts = []
    for family in range(300):
        original = rng.integers(50, size=40)
        for _ in range(3):
            ids = original.copy()
            ids[rng.integers(40)] = 99
            doubts.append(Doubt(Record(str(family)), rng.random(), hashed_triples(ids)))
    assert sorted(int(record.text) for record in most_useful(doubts)) == list(range(300))
