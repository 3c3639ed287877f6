"""Better starts than random weights for a new model's head."""

import numpy as np
import torch

from bert_crf.core.arrays import Ints
from bert_crf.core.crf import ConstrainedCRF
from bert_crf.core.errors import UserError
from bert_crf.core.model import BertCrfModel
from bert_crf.core.tags import ANY_TAG


@torch.no_grad()
def start_from_frequencies(model: BertCrfModel, tags: Ints) -> None:
    """Sets the head's bias from how common each tag is in ``tags``, (tokens, chains).

    Or else a BiLSTM, whose outputs start small, spends epochs on learning that O is common.
    """
    for (crf, columns), own in zip(model.by_chain(), tags.T, strict=True):
        counts = np.bincount(own[own != ANY_TAG], minlength=crf.num_tags) + 1
        model.classifier.bias[columns] = torch.from_numpy(np.log(counts / counts.mean()))


@torch.no_grad()
def inherit_head(model: BertCrfModel, parent: BertCrfModel) -> None:
    """Copies the parent's BiLSTM, and its scores and transitions for the tags that both have."""
    if model.config.bilstm != parent.config.bilstm:
        raise UserError(f"model.bilstm must be {parent.config.bilstm}, as in model.encoder")
    if model.lstm and parent.lstm:
        model.lstm.load_state_dict(parent.lstm.state_dict())
    parents_chains = parent.by_chain()
    for chain, (crf, columns) in enumerate(model.by_chain()):
        for index in _least_alike_first(model.chains.groups, parent.chains.groups, chain):
            old_crf, old_columns = parents_chains[index]
            new, old = _shared_tags(crf, old_crf)
            for name in ("weight", "bias"):
                old_scores = parent.classifier.get_parameter(name)[old_columns]
                model.classifier.get_parameter(name)[columns][new] = old_scores[old]
            crf.start_transitions[new] = old_crf.start_transitions[old]
            crf.end_transitions[new] = old_crf.end_transitions[old]
            crf.transitions[new[:, None], new] = old_crf.transitions[old[:, None], old]


def _least_alike_first(groups: list[list[str]], parents: list[list[str]], chain: int) -> list[int]:
    """The parent's chains, so that the one most like ``chain`` has the last word on ``O``."""

    def likeness(index: int) -> tuple[int, int]:
        return len(_roles(groups, chain) & _roles(parents, index)), -index

    return sorted(range(len(parents)), key=likeness)


def _roles(groups: list[list[str]], chain: int) -> set[tuple[str, bool]]:
    """A chain's types, each with whether it holds the inner entities of that type."""
    earlier = set().union(*groups[:chain])
    return {(name, name in earlier) for name in groups[chain]}


def _shared_tags(new: ConstrainedCRF, old: ConstrainedCRF) -> tuple[torch.Tensor, torch.Tensor]:
    """The numbers, in each of the two, of the tags that both have."""
    new_names, old_names = new.tag_set.names, old.tag_set.names
    shared = [name for name in new_names if name in old_names]
    in_new = torch.tensor([new_names.index(name) for name in shared])
    return in_new, torch.tensor([old_names.index(name) for name in shared])
