"""How types are divided among chains, and spans among those."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bert_crf.core.chains import Chains
from bert_crf.core.spans import Example, Span, assign_to_chains
from bert_crf.corpus import Notes, check

spans = st.lists(
    st.builds(
        lambda start, length, label: Span(start, start + length, label),
        st.integers(0, 10),
        st.integers(1, 5),
        st.sampled_from("ABC"),
    )
)


def report_on(*counted):
    examples = []
    for count, *rows in counted:
        for _ in range(count):
            own = tuple(sorted(Span(*row) for row in rows))
            examples.append(Example(f"text {len(examples)}", own, "a.txt", len(examples) + 1))
    return check({"train": examples}, Notes())


APART, INSIDE = [(0, 2, "A"), (3, 5, "B")], [(0, 5, "A"), (1, 3, "B")]


@pytest.mark.parametrize(
    ("counted", "groups", "unlearnt"),
    [
        ([(50, *APART)], [["A", "B"]], 0),
        ([(20, *APART), (7, *INSIDE)], [["A", "B"]], 7),
        ([(1000, *APART), (40, *INSIDE)], [["A", "B"]], 40),
        ([(1000, (0, 2, "A")), (9, *INSIDE)], [["A"], ["B"]], 0),
        ([(10, *INSIDE), (30, (0, 1, "B")), (20, (0, 1, "C"))], [["B", "C"], ["A"]], 0),
        ([(10, (0, 5, "A"), (1, 2, "A")), (9, (0, 1, "B"))], [["A", "B"], ["A"]], 0),
        ([(10, (0, 5, "A"), (1, 4, "A"), (2, 3, "A"))], [["A"], ["A"]], 10),
        ([(10, (0, 3, "A"), (2, 5, "B"), (0, 3, "C"))], [["A"], ["B"], ["C"]], 0),
    ],
    ids=["flat", "slips", "rare", "rare type", "commonest", "own type", "three deep", "crossing"],
)
def test_only_a_scheme_gets_more_chains(counted, groups, unlearnt):
    report = report_on(*counted)
    assert report.chains == groups
    losses = [n for kind, n in report.warnings.counts.items() if kind.startswith("overlapping")]
    assert sum(losses) == unlearnt
    assert (f"  2: {', '.join(groups[-1])}" in report.summary()) == (len(groups) == 2)


@given(spans)
def test_assigned_spans_survive_as_tags(spans):
    chains = Chains([["A", "B"], ["A", "C"]])
    assigned = assign_to_chains(spans, chains.groups)
    assert not set(assigned[0]) & set(assigned[1])
    for tag_set, tags, own in zip(
        chains.tag_sets, chains.encode(assigned, 15).T, assigned, strict=True
    ):
        decoded = zip(*tag_set.decode(tags), strict=True)
        assert [Span(first, last + 1, label) for first, last, label in decoded] == sorted(own)
