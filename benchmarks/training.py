"""Training speed, with the same characters in each contender's step."""

import random
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.alternatives import LONGEST, Alternative
from benchmarks.examples import characters_in, cut_example, save_examples
from benchmarks.race import Result, Work, race, report
from benchmarks.workloads import ENCODER, SCALE, Workload
from bert_crf.core.packing import SPECIAL_TOKENS, fill_rows
from bert_crf.training.config.keys import RunConfig, TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.engine.accelerating import make_accelerator
from bert_crf.training.engine.recipe import plan
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.engine.task import Task
from bert_crf.training.tasks.preparing import prepare
from bert_crf.training.tasks.tagging import Tagging

STEP_TOKENS = 2048
STEPS = 3 * SCALE  # in a round
WARM_UP = 3
TEXTBOOK_LONGEST = 200  # characters


def compare_training(workload: Workload, contenders: list[str], rounds: int) -> None:
    # Textbook races apart, because its padded batches can take most of a machine's memory.
    for kinds in (("tuned", "softmax"), ("textbook",)):
        chosen = [kind for kind in kinds if kind in contenders]
        if chosen:
            report(f"Training on {workload.title}", race_training(workload, chosen, rounds))


def race_training(workload: Workload, kinds: list[str], rounds: int) -> dict[str, Result]:
    setups = {"ours": partial(_ours, workload)}
    for kind in kinds:
        setups[kind] = partial(_alternative, kind, workload)
    return race(setups, rounds)


def rounds_of(step: Callable[[], int], *, steps: int, warm_up: int) -> Work:
    """Takes ``warm_up`` steps now, and returns the work of ``steps`` more.

    ``step`` returns how many characters it trained on.
    """
    for _ in range(warm_up):
        step()

    def work() -> int:
        return sum(step() for _ in range(steps))

    return work


def _ours(workload: Workload) -> Work:
    with TemporaryDirectory() as folder:
        file = Path(folder, "train.jsonl")
        save_examples(workload.examples(), file)
        words = [f"data.train={file}", f"train.batch_tokens={STEP_TOKENS}"]
        config = load_config(TrainConfig, None, [*words, f"model.encoder={ENCODER}"])
        task = Tagging(config, prepare(config))
    return our_steps(config, task, special_tokens=SPECIAL_TOKENS)


def our_steps(config: RunConfig, task: Task, special_tokens: int) -> Work:
    """Rounds of real training steps, which count each item's tokens less its special ones."""
    schedule = config.train
    accelerator = make_accelerator(schedule.precision, [], Path(), uses_every_weight=True)
    recipe = plan(schedule, task.lengths, config.seed)
    stepper = Stepper(accelerator, task, task.stages(recipe)[0])
    print(f"Our step: {stepper.feed.layout}, recorded: {stepper.passes.is_recorded}", flush=True)
    steps = enumerate(cycle(stepper.feed.epoch(0)))

    def step() -> int:
        number, items = next(steps)
        stepper.step(number % recipe.steps, items)
        return int((task.lengths[items] - special_tokens).sum())

    return rounds_of(step, steps=STEPS, warm_up=WARM_UP)


def _alternative(kind: str, workload: Workload) -> Work:
    model = Alternative(kind, ENCODER, workload.types())
    examples = []
    for example in workload.examples():
        examples += cut_example(example, LONGEST)
    if model.is_tuned:
        examples.sort(key=lambda example: len(example.text))
    else:  # a few long sentences would pad a batch past 24 GB; leaving them out only helps it
        short = [example for example in examples if len(example.text) <= TEXTBOOK_LONGEST]
        examples = short or examples
    lengths = [len(example.text) + SPECIAL_TOKENS for example in examples]
    steps = list(fill_rows(range(len(examples)), lengths, STEP_TOKENS))
    rng = random.Random(0)

    def step() -> int:
        batch = [examples[index] for index in rng.choice(steps)]
        model.learn(batch)
        return characters_in(example.text for example in batch)

    if model.is_tuned:
        return rounds_of(step, steps=STEPS, warm_up=WARM_UP)
    return rounds_of(step, steps=SCALE, warm_up=1)  # its steps take several times as long
