"""Training speed, with the same characters in each contender's step."""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import NamedTemporaryFile

from benchmarks.alternatives import LONGEST, Alternative
from benchmarks.race import Result, Work, race, report
from benchmarks.workloads import ENCODER, SCALE, Workload
from bert_crf.core.packing import fill_rows
from bert_crf.core.spans import Example
from bert_crf.corpus import OutputFormat, Record, write
from bert_crf.training.config.keys import RunConfig, TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.engine.accelerating import make_accelerator
from bert_crf.training.engine.recipe import plan
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.engine.task import Task
from bert_crf.training.tasks.preparing import prepare
from bert_crf.training.tasks.tagging import Tagging

STEP_TOKENS = 2048
STEPS, WARM_UP = 3 * SCALE, 3


def compare_training(workload: Workload, contenders: list[str], rounds: int) -> None:
    # Textbook races apart, because its padded batches can take most of a machine's memory.
    for kinds in (("tuned", "softmax"), ("textbook",)):
        if chosen := [kind for kind in kinds if kind in contenders]:
            report(f"Training on {workload.title}", race_training(workload, chosen, rounds))


def race_training(workload: Workload, kinds: list[str], rounds: int) -> dict[str, Result]:
    others = {kind: partial(_alternative, kind, workload) for kind in kinds}
    return race({"ours": partial(_ours, workload), **others}, rounds)


def _ours(workload: Workload) -> Work:
    with NamedTemporaryFile("w", encoding="utf-8", suffix=".jsonl") as file:
        records = (Record(example.text, example.spans) for example in workload.examples())
        write(records, OutputFormat.JSONL, file, annotated=True)
        file.flush()
        words = [f"data.train={file.name}", f"train.batch_tokens={STEP_TOKENS}"]
        config = load_config(TrainConfig, None, [*words, f"model.encoder={ENCODER}"])
        task = Tagging(config, prepare(config))
    return our_steps(config, task, special_tokens=2)


def our_steps(config: RunConfig, task: Task, special_tokens: int) -> Work:
    """Rounds of real training steps, which count each item's tokens less its special ones."""
    schedule = config.train
    accelerator = make_accelerator(schedule.precision, [], Path(), uses_every_weight=True)
    recipe = plan(schedule, task.lengths, config.seed)
    stepper = Stepper(accelerator, task, schedule, recipe, config.seed)
    print(f"Our step: {stepper.feed.layout}, recorded: {stepper.passes.is_recorded}", flush=True)
    steps = enumerate(cycle(stepper.feed.epoch(0)))

    def step() -> int:
        number, items = next(steps)
        stepper.step(number % recipe.steps, items)
        return int((task.lengths[items] - special_tokens).sum())

    for _ in range(WARM_UP):
        step()
    return lambda _: sum(step() for _ in range(STEPS))


def _alternative(kind: str, workload: Workload) -> Work:
    model = Alternative(kind, ENCODER, workload.types())
    examples = [piece for example in workload.examples() for piece in _cut(example)]
    if model.is_tuned:
        examples.sort(key=lambda example: len(example.text))
    else:  # a few long sentences would pad a batch past 24 GB; leaving them out only helps it
        examples = [e for e in examples if len(e.text) <= 200] or examples
    lengths = [len(example.text) + 2 for example in examples]
    rows, rng = list(fill_rows(range(len(examples)), lengths, STEP_TOKENS)), random.Random(0)

    def step() -> int:
        batch = [examples[index] for index in rng.choice(rows)]
        model.learn(batch)
        return sum(len(example.text) for example in batch)

    is_slow = not model.is_tuned  # one of its steps takes as long as a round of the others'
    for _ in range(1 if is_slow else WARM_UP):
        step()
    return lambda _: sum(step() for _ in range(SCALE if is_slow else STEPS))


def _cut(example: Example) -> Iterator[Example]:
    for first in range(0, len(example.text), LONGEST):
        inside = (s for s in example.spans if first <= s.start and s.end <= first + LONGEST)
        spans = tuple(replace(s, start=s.start - first, end=s.end - first) for s in inside)
        yield Example(example.text[first : first + LONGEST], spans)
