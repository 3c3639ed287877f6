"""The CRF alone against pytorch-crf: loss with gradients, then decoding, on 32 sentences."""

from statistics import median

import torch
import torchcrf

from benchmarks.race import seconds
from benchmarks.workloads import Workload
from bert_crf.core.crf import ConstrainedCRF
from bert_crf.core.tags import TagSet
from bert_crf.machine.hardware import best_device, keep_freed_memory


def compare_crfs(workload: Workload) -> None:
    keep_freed_memory()  # for both
    lengths = torch.tensor([len(example.text) for example in workload.examples()[: 32 * 9]])
    print("\nThe CRF alone")
    for types in (3, 10, 50):
        ours = ConstrainedCRF(TagSet([f"T{index}" for index in range(types)]))
        stock = torchcrf.CRF(ours.num_tags, batch_first=True)
        laps = [[_lap(crf, batch) for crf in (ours, stock)] for batch in lengths.split(32)]
        fast, slow = (1000 * median(times) for times in zip(*laps, strict=True))
        print(
            f"  {ours.num_tags:3} tags: {fast:6.1f} ms against {slow:7.1f}, {slow / fast:.1f} times"
        )


def _lap(crf: torchcrf.CRF, lengths: torch.Tensor) -> float:
    device = best_device()
    mask = (torch.arange(lengths.max()) < lengths[:, None]).to(device)
    emissions = torch.randn(*mask.shape, crf.num_tags, device=device, requires_grad=True)
    tags = torch.zeros(mask.shape, dtype=torch.long, device=device)
    crf.to(device)

    def work() -> None:
        crf(emissions, tags, mask).backward()
        with torch.no_grad():
            crf.decode(emissions, mask)

    work()
    return seconds(work)
