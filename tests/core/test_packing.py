import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bert_crf.core.packing import MARGIN, cut_windows, fill_rows

lengths = st.lists(st.integers(1, 1200), min_size=1, max_size=6)


@given(lengths, st.integers(4, 510))
def test_every_token_is_kept_once_with_context_on_both_sides(lengths, size):
    texts = [np.arange(length) for length in lengths]
    windows = cut_windows(texts, size, -1, -2)
    assert all(len(s) <= size + 2 and (s[0], s[-1]) == (-1, -2) for s in windows.sequences)
    row, margin = np.concatenate(windows.sequences), min(MARGIN, size // 4)
    assert row[windows.keep].tolist() == np.concatenate(texts).tolist()
    for ids, keep in zip(texts, np.split(windows.keep, np.cumsum(lengths)), strict=False):
        assert (row[keep[margin:] - margin] == ids[margin:] - margin).all()
        assert (row[keep[:-margin] + margin] == ids[:-margin] + margin).all()


def test_a_text_that_fits_is_one_window():
    assert len(cut_windows([np.arange(510)], 510, -1, -2).sequences) == 1


@given(lengths, st.integers(1, 2000))
def test_rows_hold_everything_within_the_budget(lengths, budget):
    rows = list(fill_rows(range(len(lengths)), lengths, budget))
    assert [index for row in rows for index in row] == list(range(len(lengths)))
    assert all(len(row) == 1 or sum(lengths[index] for index in row) <= budget for row in rows)
