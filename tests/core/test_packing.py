import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bert_crf.core.arrays import counting_up
from bert_crf.core.packing import MARGIN, cut_windows, fill_rows, pack_rows

lengths = st.lists(st.integers(1, 1200), min_size=1, max_size=6)


@given(lengths, st.integers(4, 510))
def test_every_token_is_kept_once_with_context_on_both_sides(lengths, size):
    lengths = np.array([0, *lengths, 0])
    ids = counting_up(lengths)
    windows = cut_windows(ids, lengths, size, -1, -2)
    for sequence in np.split(windows.ids, windows.lengths.cumsum()[:-1]):
        assert len(sequence) <= size + 2
        assert (sequence[0], sequence[-1]) == (-1, -2)
    kept = np.flatnonzero(windows.tokens < len(ids))
    assert windows.tokens[kept].tolist() == list(range(len(ids)))
    assert windows.ids[kept].tolist() == ids.tolist()
    margin = min(MARGIN, size // 4)
    has_left, has_right = ids >= margin, ids + margin < np.repeat(lengths, lengths)
    assert (windows.ids[kept[has_left] - margin] == ids[has_left] - margin).all()
    assert (windows.ids[kept[has_right] + margin] == ids[has_right] + margin).all()


def test_a_text_that_fits_is_one_window():
    assert cut_windows(np.arange(510), np.array([510]), 510, -1, -2).lengths.tolist() == [512]


@given(st.lists(st.integers(1, 64), min_size=1, max_size=40), st.data())
def test_packed_rows_fit_and_any_of_them_pack_the_same_again(lengths, data):
    lengths = np.array(lengths)
    rows = pack_rows(lengths, 64)
    assert sorted(np.concatenate(rows)) == list(range(len(lengths)))
    assert all(lengths[row].sum() <= 64 for row in rows)
    some = data.draw(st.sets(st.sampled_from(range(len(rows))), min_size=1))
    assert len(pack_rows(lengths[np.concatenate([rows[i] for i in some])], 64)) == len(some)


@given(lengths, st.integers(1, 2000))
def test_rows_hold_everything_within_the_budget(lengths, budget):
    rows = list(fill_rows(range(len(lengths)), lengths, budget))
    assert [index for row in rows for index in row] == list(range(len(lengths)))
    assert all(len(row) == 1 or sum(lengths[index] for index in row) <= budget for row in rows)
