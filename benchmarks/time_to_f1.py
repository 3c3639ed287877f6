"""The time from a labelled file to a saved, scored model: ours with no config, and Tuned.

python -m benchmarks.time_to_f1 TRAIN_FILE TEST_FILE FOLDER [--epochs N ...]

Tuned gets our rates, schedule, step size and allocator setting, and trains on the whole file.
"""

import random
import time
from argparse import ArgumentParser
from functools import partial
from pathlib import Path

import torch

from benchmarks.alternatives import Alternative
from benchmarks.workloads import ENCODER
from bert_crf import train
from bert_crf.core.packing import SPECIAL_TOKENS, fill_rows
from bert_crf.core.spans import Example, Span
from bert_crf.corpus import read_examples
from bert_crf.evaluation.scores import score
from bert_crf.machine.allocator import keeping_freed_memory
from bert_crf.training.config.keys import Schedule
from bert_crf.training.engine.recipe import HIGHEST_RATE, defaults_for, rate_factor

TAGGING_BATCH = 32


def ours(train_file: str, test_file: str, folder: Path) -> float:
    data = {"train": train_file, "test": test_file}
    settings = {"data": data, "model.encoder": ENCODER, "overwrite": True}
    return train(settings, output_dir=folder / "ours")["test"]["f1"]


@keeping_freed_memory()
def tuned(epochs: int, train_file: str, test_file: str, folder: Path) -> float:
    examples = sorted(read_examples(train_file), key=lambda example: len(example.text))
    lengths = [len(example.text) + SPECIAL_TOKENS for example in examples]
    step_tokens = defaults_for(sum(lengths)).batch_tokens
    batches = list(fill_rows(range(len(examples)), lengths, step_tokens))
    types = {span.label for example in examples for span in example.spans}

    torch.manual_seed(0)
    model = Alternative("tuned", ENCODER, sorted(types))
    rates = _use_our_rates(model, epochs * len(batches))
    rng = random.Random(0)
    for _ in range(epochs):
        for batch in rng.sample(batches, len(batches)):
            model.learn([examples[index] for index in batch])
            rates.step()
    torch.save(model.state_dict(), folder / f"tuned-{epochs}.pt")

    test = sorted(read_examples(test_file), key=lambda example: len(example.text))
    paths = model.tag([example.text for example in test], TAGGING_BATCH)
    found = [_spans(model, example, path) for example, path in zip(test, paths, strict=True)]
    return score(test, found)["f1"]


def _use_our_rates(model: Alternative, steps: int) -> torch.optim.lr_scheduler.LambdaLR:
    schedule = Schedule()
    head = [*model.linear.parameters(), *model.crf.parameters()]
    groups = [
        {"params": model.bert.parameters(), "lr": HIGHEST_RATE},
        {"params": head, "lr": schedule.head_learning_rate},
    ]
    model.optimizer = torch.optim.AdamW(groups, fused=True)
    factor = partial(rate_factor, steps=steps, warmup=schedule.warmup)
    return torch.optim.lr_scheduler.LambdaLR(model.optimizer, factor)


def _spans(model: Alternative, example: Example, path: list[int]) -> list[Span]:
    """The entities of a BIO path. An inside tag that continues nothing is ignored."""
    offsets = model.tokenizer(example.text, return_offsets_mapping=True)["offset_mapping"]
    spans, inside_tag = [], None
    for tag, (start, end) in zip(path[1:-1], offsets[1:-1], strict=True):
        if tag == inside_tag:
            spans[-1] = Span(spans[-1].start, end, spans[-1].label)
        elif tag % 2:
            spans.append(Span(start, end, model.types[tag // 2]))
            inside_tag = tag + 1
        else:
            inside_tag = None
    return spans


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("train_file")
    parser.add_argument("test_file")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, nargs="+", default=[2, 3], help="of Tuned")
    parser.add_argument("--without-ours", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    contenders = {} if options.without_ours else {"Ours": ours}
    for epochs in options.epochs:
        contenders[f"Tuned, {epochs} epochs"] = partial(tuned, epochs)
    print("| Run | F1 | CPU seconds |")
    for name, contender in contenders.items():
        started = time.process_time()
        f1 = contender(options.train_file, options.test_file, options.folder)
        print(f"| {name} | {100 * f1:.2f} | {time.process_time() - started:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
