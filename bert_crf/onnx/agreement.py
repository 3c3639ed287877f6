"""Measures how far an export is from its source, on a few built-in texts."""

import numpy as np

from bert_crf.core.decoder import Decoder
from bert_crf.core.lattice import Lattice

PROBES = (
    "京",
    "小周在杭州工作",
    "李明，男，1975年生，汉族，北京大学硕士，现任浙江银行董事长。",
    "@王芳 今天和妈妈去了上海外滩，花7.5元买了杯咖啡 (≧▽≦)",
    "Ada Lovelace met engineers from IBM in London on 5 June.",
)


def disagreement(original: Decoder, exported: Decoder) -> float:
    """The relative error of the emissions or, if more, the share of probability that moved."""
    full_window = " ".join(PROBES * original.window)[: original.window]
    texts = [*PROBES, full_window]
    original_chains = original.lattices(original.score(texts))
    exported_chains = exported.lattices(exported.score(texts))
    gaps = []
    for wanted, found in zip(original_chains, exported_chains, strict=True):
        gaps += [_emission_error(wanted, found), _moved_probability(wanted, found)]
    return float(np.max(gaps))  # unlike max, it keeps a NaN


def _emission_error(wanted: Lattice, found: Lattice) -> float:
    is_allowed = np.isfinite(wanted.emissions)
    difference = found.emissions[is_allowed] - wanted.emissions[is_allowed]
    return float(np.linalg.norm(difference) / np.linalg.norm(wanted.emissions[is_allowed]))


def _moved_probability(wanted: Lattice, found: Lattice) -> float:
    # What moves leaves one tag and reaches another, so the sum counts it twice.
    moved_by_token = abs(found.marginals - wanted.marginals).sum(axis=1) / 2
    return float(moved_by_token.mean())
