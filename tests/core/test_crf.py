"""Both implementations of the CRF against enumeration and against stock torchcrf."""

from itertools import product

import numpy as np
import pytest
import torch
import torchcrf
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from bert_crf.core.arrays import ranges
from bert_crf.core.batches import Batch, Placement
from bert_crf.core.crf import ConstrainedCRF
from bert_crf.core.lattice import Lattice
from bert_crf.core.tags import ANY_TAG, TagSet

seeds = st.integers(0, 2**31)
short_lengths = st.lists(st.integers(1, 4), min_size=1, max_size=3)
scales = st.sampled_from([0.1, 3.0, 15.0, 300.0, 1e4])
layouts = st.sampled_from(["single row", "fixed rows"])


def problem(seed, lengths, scale=3.0, types=2):
    torch.manual_seed(seed)
    crf = ConstrainedCRF(TagSet([f"T{index}" for index in range(types)])).double()
    for scores in crf.parameters():
        torch.nn.init.normal_(scores)
    emissions = scale * torch.randn(sum(lengths), crf.num_tags, dtype=torch.float64)
    return crf, emissions.requires_grad_()


def is_well_formed(names):
    """Written from the definition of BIOES, without TagSet's tables."""
    inside = None
    for name in names:
        role, _, label = name.partition("-")
        if (role in "IE") != (inside is not None) or inside not in (None, label):
            return False
        inside = label if role in "BI" else None
    return inside is None


def every_path(crf, emissions):
    """All well-formed paths of one chain, (paths, positions), and their scores."""
    names = crf.tag_set.names
    candidates = product(range(len(names)), repeat=len(emissions))
    paths = torch.tensor([p for p in candidates if is_well_formed([names[tag] for tag in p])])
    scores = emissions[torch.arange(len(emissions)), paths].sum(1)
    scores = scores + crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    return paths, scores + crf.start_transitions[paths[:, 0]] + crf.end_transitions[paths[:, -1]]


def laid_out(layout, lengths, *values):
    """A batch of these chains, and each of ``values``, (positions, tags), in its shape."""
    if layout == "single row":
        is_token = torch.ones(1, sum(lengths), dtype=torch.bool)
        batch = Batch({"is_token": is_token, "text_lengths": torch.tensor(lengths)})
        return batch, *(own[None] for own in values)
    lengths = np.array(lengths)
    placement = Placement.in_fixed_rows(lengths + 2, len(lengths) + 1, lengths.max() + 7)
    source = np.full(np.prod(placement.shape), -1)
    source[ranges(placement.firsts + 1, lengths)] = np.arange(lengths.sum())
    source = torch.from_numpy(source).view(placement.shape)
    return Batch({"is_token": source >= 0}), *(own[source] for own in values)


def assert_same_with_gradients(actual, expected, inputs, atol=1e-6):
    assert_close(actual, expected, rtol=1e-9, atol=atol)
    gradients = [torch.autograd.grad(v, inputs, materialize_grads=True) for v in (actual, expected)]
    assert_close(*gradients, rtol=1e-6, atol=atol)


def stock_twin(crf):
    stock = torchcrf.CRF(crf.num_tags, batch_first=True).double()
    stock.load_state_dict(crf.state_dict())
    legal = (crf.tag_set.may_start, crf.tag_set.may_end, crf.tag_set.may_follow)
    with torch.no_grad():
        for scores, mask in zip(stock.parameters(), legal, strict=True):
            scores[torch.from_numpy(~mask)] = -1e7
    return stock


@given(seeds, short_lengths, scales, layouts)
def test_loss_on_partial_labels_matches_enumeration(seed, lengths, scale, layout):
    scale = scale if layout == "single row" else min(scale, 30)  # products would underflow
    crf, emissions = problem(seed, lengths, scale)
    rng, masks, expected = np.random.default_rng(seed), [], 0
    for own in emissions.split(lengths):
        paths, scores = every_path(crf, own)
        tags = np.where(rng.random(len(own)) < 0.4, ANY_TAG, paths[rng.integers(len(paths))])
        masks.append(torch.from_numpy(crf.tag_set.allowed(tags, rng.random(2) < 0.7)))
        agrees = masks[-1][torch.arange(len(own)), paths].all(1)
        expected = expected + scores.logsumexp(0) - scores[agrees].logsumexp(0)
    batch, scores, allowed = laid_out(layout, lengths, emissions, torch.cat(masks))
    loss = crf.loss(scores, allowed, batch)
    assert_same_with_gradients(loss, expected, [emissions, *crf.parameters()])


@given(seeds, short_lengths, scales)
def test_best_path_and_entity_probabilities_match_enumeration(seed, lengths, scale):
    crf, emissions = problem(seed, lengths, scale)
    lattice = Lattice(emissions.detach().numpy(), lengths, crf.tables())
    best, probabilities = [], []
    for own in emissions.split(lengths):
        paths, scores = every_path(crf, own)
        path = paths[scores.argmax()]
        best += path.tolist()
        for first, last, _ in zip(*crf.tag_set.decode(path.numpy()), strict=True):
            has_entity = (paths == path)[:, first : last + 1].all(1)
            probabilities.append(scores.softmax(0)[has_entity].sum().item())
    assert lattice.best_path.tolist() == best
    firsts, lasts, _ = crf.tag_set.decode(lattice.best_path)
    actual = lattice.stretch_probabilities(lattice.best_path, firsts, lasts)
    assert actual.tolist() == pytest.approx(probabilities, abs=1e-7)


@given(seeds, short_lengths, layouts)
def test_cross_entropy_matches_enumeration(seed, lengths, layout):
    crf, emissions = problem(seed, lengths)
    teacher, taught = problem(seed + 1, lengths)
    expected = 0
    for own, theirs in zip(emissions.split(lengths), taught.split(lengths), strict=True):
        target = (every_path(teacher, theirs)[1] / 1.5).softmax(0).detach()
        expected = expected - (target * every_path(crf, own)[1].log_softmax(0)).sum()
    batch, scores, taught = laid_out(layout, lengths, emissions, taught)
    actual = crf.cross_entropy(scores, teacher.expected_counts(taught, batch, 1.5), batch)
    assert_same_with_gradients(actual, expected, [emissions, *crf.parameters()])


@pytest.mark.parametrize("lengths", [[1], [2, 1], [5, 1, 1, 30], [510, 1, 247]], ids=str)
@pytest.mark.parametrize("types", [3, 17], ids=["tree", "scan"])
def test_fixed_rows_match_the_sweep(lengths, types):
    crf, emissions = problem(0, lengths, scale=10, types=types)
    # The least likely path, where underflow would show.
    tags = Lattice(-emissions.detach().numpy(), lengths, crf.tables()).best_path
    mask, losses = torch.from_numpy(crf.tag_set.allowed(tags)), []
    for layout in ("fixed rows", "single row"):
        batch, scores, allowed = laid_out(layout, lengths, emissions, mask)
        losses.append(crf.loss(scores, allowed, batch))
    assert_same_with_gradients(*losses, [emissions, *crf.parameters()])


@pytest.mark.parametrize("temperature", [0.5, 1, 3])
def test_float32_emissions_give_the_path_and_the_scores_of_float64(temperature):
    lengths = [5000, 1, 40, 40, 7]
    crf, emissions = problem(0, lengths, types=4)
    rounded, factor = emissions.detach().float().numpy(), 1 / temperature
    fast = Lattice(rounded, lengths, crf.tables(), temperature)
    exact = Lattice(rounded.astype(float) * factor, lengths, crf.tables().scaled(factor))
    assert fast.best_path.tolist() == exact.best_path.tolist()
    positions = np.arange(sum(lengths))
    actual = fast.stretch_probabilities(fast.best_path, positions, positions)
    np.testing.assert_allclose(actual, exact.marginals[positions, exact.best_path], atol=1e-5)


@pytest.mark.parametrize(
    ("lengths", "scale", "types"),
    [([7, 1, 12], 3, 1), ([2048, 3], 8, 3), ([60, 41], 1e4, 3), ([9, 20, 1] * 4, 3, 50)],
)
@pytest.mark.parametrize("reduction", ["sum", "none"])
def test_public_calls_match_stock_torchcrf(lengths, scale, types, reduction):
    crf, packed = problem(1, lengths, scale, types)
    stock = stock_twin(crf)
    emissions = torch.nn.utils.rnn.pad_sequence(packed.split(lengths), batch_first=True)
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    assert crf.decode(emissions, mask) == stock.decode(emissions, mask)

    paths = crf.decode(torch.randn_like(emissions), mask)
    tags = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, paths)), batch_first=True)
    values = [model(emissions, tags, mask, reduction) for model in (crf, stock)]
    assert_close(*values)
    gradients = [
        torch.autograd.grad(value.sum(), [emissions, *model.parameters()])
        for value, model in zip(values, (crf, stock), strict=True)
    ]
    assert_close(*gradients, atol=1e-6, rtol=1e-6)


def test_means_divide_as_stock_does():
    crf, packed = problem(0, [6])
    emissions, tags = packed.view(2, 3, -1), torch.zeros(2, 3, dtype=torch.long)
    for reduction in ("mean", "token_mean"):
        expected = stock_twin(crf)(emissions, tags, torch.ones(2, 3).bool(), reduction)
        assert_close(crf(emissions, tags, reduction=reduction), expected)


def test_half_precision_emissions_are_summed_in_full_precision():
    crf, emissions = problem(0, [500], scale=10)
    rounded, tags = emissions.detach().bfloat16()[None], torch.zeros(1, 500, dtype=torch.long)
    with torch.autocast("cpu", torch.bfloat16):
        actual = crf.float()(rounded, tags)
    assert_close(actual, crf(rounded.double(), tags).float())


def test_an_ill_formed_path_is_impossible():
    crf, emissions = problem(0, [2])
    assert crf(emissions[None], torch.tensor([[0, crf.tag_set.names.index("I-T0")]])) == -torch.inf


def test_a_mask_with_holes_is_refused():
    crf, emissions = problem(0, [3])
    with pytest.raises(ValueError, match="holes"):
        crf.decode(emissions[None], torch.tensor([[True, False, True]]))
