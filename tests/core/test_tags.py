from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bert_crf.core.spans import UNKNOWN, Span, without_overlaps
from bert_crf.core.tags import TagSet

TAGS = TagSet(["LOC", "work-of-art"])
spans = st.builds(
    lambda start, length, label: Span(start, start + length, label),
    st.integers(0, 14),
    st.integers(1, 5),
    st.sampled_from(TAGS.types),
)


@given(st.lists(spans))
def test_spans_survive_as_tags(spans):
    flat = without_overlaps(spans)
    assert all(a.end <= b.start for a, b in pairwise(flat))
    tags = TAGS.encode(flat, 20)
    assert TAGS.may_follow[tags[:-1], tags[1:]].all()
    decoded = zip(*TAGS.decode(tags), strict=True)
    assert [Span(first, last + 1, label) for first, last, label in decoded] == flat


def test_the_longer_of_overlapping_spans_is_learnt():
    university, city = Span(0, 4, "ORG"), Span(0, 2, "LOC")
    assert without_overlaps([city, university, Span(3, 7, "LOC")]) == [university]


def test_an_unknown_stretch_surrounds_the_labels_inside_it():
    tags = TAGS.encode([Span(1, 2, "LOC"), Span(0, 3, UNKNOWN)], 4)
    assert TAGS.allowed(tags).sum(axis=1).tolist() == [9, 1, 9, 1]


def test_outside_may_hide_the_types_that_were_not_labelled():
    (mask,) = TAGS.allowed(np.array([0]), is_labelled=np.array([False, True]))
    assert np.array(TAGS.names)[mask].tolist() == ["O", "B-LOC", "I-LOC", "E-LOC", "S-LOC"]
