"""The CRF alone against pytorch-crf: training's loss with gradients, then decoding."""

from statistics import median

import numpy as np
import torch
import torchcrf

from benchmarks.race import seconds
from benchmarks.workloads import Workload
from bert_crf.core.batches import Batch
from bert_crf.core.crf import ConstrainedCRF
from bert_crf.core.lattice import Lattice
from bert_crf.core.tags import TagSet
from bert_crf.machine.allocator import keeping_freed_memory

SENTENCES, ROUNDS = 32, 9


@keeping_freed_memory()  # for both
def compare_crfs(workload: Workload) -> None:
    examples = workload.examples()[: SENTENCES * ROUNDS]
    rounds = torch.tensor([len(example.text) for example in examples]).split(SENTENCES)
    print("\nThe CRF alone, on the CPU")
    for types in (3, 10, 50):
        tag_set = TagSet([f"T{index}" for index in range(types)])
        laps = [(_ours(tag_set, lengths), _stock(len(tag_set), lengths)) for lengths in rounds]
        fast, slow = (1000 * median(times) for times in zip(*laps, strict=True))
        print(
            f"  {len(tag_set):3} tags: {fast:6.1f} ms against {slow:7.1f}, {slow / fast:.1f} times"
        )


def _ours(tag_set: TagSet, lengths: torch.Tensor) -> float:
    crf, tokens = ConstrainedCRF(tag_set), int(lengths.sum())
    emissions = torch.randn(1, tokens, len(tag_set), requires_grad=True)
    allowed = torch.from_numpy(tag_set.allowed(np.zeros(tokens, int)))[None]
    batch = Batch({"is_token": torch.ones(1, tokens, dtype=torch.bool), "text_lengths": lengths})

    def work() -> object:
        crf.loss(emissions, allowed, batch).backward()
        return Lattice(emissions[0].detach().numpy(), lengths.numpy(), crf.tables()).best_path

    work()
    return seconds(work)


def _stock(tag_count: int, lengths: torch.Tensor) -> float:
    crf = torchcrf.CRF(tag_count, batch_first=True)
    mask = torch.arange(lengths.max()) < lengths[:, None]
    emissions = torch.randn(*mask.shape, tag_count, requires_grad=True)
    tags = torch.zeros(mask.shape, dtype=torch.long)

    def work() -> object:
        crf(emissions, tags, mask).backward()
        with torch.no_grad():
            return crf.decode(emissions, mask)

    work()
    return seconds(work)
