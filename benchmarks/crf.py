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
from bert_crf.core.tags import OUTSIDE, TagSet
from bert_crf.machine.allocator import keeping_freed_memory

SENTENCES = 32  # in each round
ROUNDS = 9


@keeping_freed_memory()  # for both
def compare_crfs(workload: Workload) -> None:
    examples = workload.examples()[: SENTENCES * ROUNDS]
    lengths_by_round = torch.tensor([len(example.text) for example in examples]).split(SENTENCES)
    print("\nThe CRF alone, on the CPU")
    for type_count in (3, 10, 50):
        tag_set = TagSet([f"T{index}" for index in range(type_count)])
        our_times, stock_times = [], []
        for lengths in lengths_by_round:
            our_times.append(_time_ours(tag_set, lengths))
            stock_times.append(_time_stock(len(tag_set), lengths))
        ours = 1000 * median(our_times)
        stock = 1000 * median(stock_times)
        ratio = stock / ours
        print(f"  {len(tag_set):3} tags: {ours:6.1f} ms against {stock:7.1f}, {ratio:.1f} times")


def _time_ours(tag_set: TagSet, lengths: torch.Tensor) -> float:
    crf = ConstrainedCRF(tag_set)
    tokens = int(lengths.sum())
    emissions = torch.randn(1, tokens, len(tag_set), requires_grad=True)
    allowed = torch.from_numpy(tag_set.allowed(np.full(tokens, OUTSIDE)))[None]
    batch = Batch({"is_token": torch.ones(1, tokens, dtype=torch.bool), "text_lengths": lengths})

    def work() -> object:
        crf.loss(emissions, allowed, batch).backward()
        return Lattice(emissions[0].detach().numpy(), lengths.numpy(), crf.tables()).best_path

    work()  # to warm up
    return seconds(work)


def _time_stock(tag_count: int, lengths: torch.Tensor) -> float:
    crf = torchcrf.CRF(tag_count, batch_first=True)
    mask = torch.arange(lengths.max()) < lengths[:, None]
    emissions = torch.randn(*mask.shape, tag_count, requires_grad=True)
    tags = torch.zeros(mask.shape, dtype=torch.long)

    def work() -> object:
        crf(emissions, tags, mask).backward()
        with torch.no_grad():
            return crf.decode(emissions, mask)

    work()  # to warm up
    return seconds(work)
