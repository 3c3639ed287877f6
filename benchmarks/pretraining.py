"""Pre-training beside the stock Trainer, on the same passages and at the same precision.

Trainer gets fused AdamW, no attention dropout, and batches sorted by length.

python -m benchmarks.pretraining TEXT_FILE
"""

import random
from argparse import ArgumentParser
from functools import partial
from tempfile import mkdtemp
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.race import Work, race, report
from benchmarks.training import STEP_TOKENS, STEPS, our_steps, rounds_of
from bert_crf.core.packing import fill_rows
from bert_crf.machine.hardware import best_device, choose_dtype
from bert_crf.training.config.keys import PretrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.tasks import preparing_passages, pretraining

TRAINER_PASSAGES = 2000  # its steps are drawn from this many


def _set_up(file: str) -> tuple[PretrainConfig, pretraining.Pretraining]:
    pretraining.MOST_HELD_OUT = 1  # it is not timed
    words = [f"data.train={file}", f"train.batch_tokens={STEP_TOKENS}"]
    config = load_config(PretrainConfig, None, words)
    return config, pretraining.Pretraining(config, preparing_passages.prepare(config))


def _ours(file: str) -> Work:
    config, task = _set_up(file)
    return our_steps(config, task, special_tokens=0)


def _trainer(file: str) -> Work:
    config, task = _set_up(file)
    pairs = _unmasked_pairs(task)
    trainer = _started_trainer(config, task, pairs)

    pairs.sort(key=lambda pair: len(pair["input_ids"]))
    lengths = [len(pair["input_ids"]) for pair in pairs]
    steps = list(fill_rows(range(len(pairs)), lengths, STEP_TOKENS))
    rng = random.Random(0)

    def step() -> int:
        indices = rng.choice(steps)
        batch = trainer.data_collator([pairs[index] for index in indices])
        trainer.training_step(trainer.model_wrapped, batch)
        trainer.accelerator.clip_grad_norm_(trainer.model.parameters(), trainer.args.max_grad_norm)
        trainer.optimizer.step()
        trainer.model.zero_grad()
        return sum(lengths[index] for index in indices)

    return rounds_of(step, steps=STEPS, warm_up=STEPS)


def _unmasked_pairs(task: pretraining.Pretraining) -> list[dict[str, Any]]:
    """Our own samples as Trainer takes them. Its collator masks them again."""
    items = list(range(len(task.lengths)))[:TRAINER_PASSAGES]
    pairs = []
    for sample in task.samples(items, np.random.default_rng(0)):
        ids = sample.ids.copy()
        ids[sample.is_chosen] = sample.targets
        pair = {
            "input_ids": ids.tolist(),
            "token_type_ids": sample.segments.tolist(),
            "next_sentence_label": int(sample.is_random),
        }
        pairs.append(pair)
    return pairs


def _started_trainer(
    config: PretrainConfig, task: pretraining.Pretraining, pairs: list[dict[str, Any]]
) -> transformers.Trainer:
    """A Trainer that has taken one step, and so has set up its optimiser."""
    model = transformers.BertForPreTraining.from_pretrained(
        config.model.encoder, attention_probs_dropout_prob=0.0, use_kernels=False
    )
    dtype = choose_dtype("auto", best_device())
    arguments = transformers.TrainingArguments(
        mkdtemp(),
        bf16=dtype == torch.bfloat16,
        fp16=dtype == torch.float16,
        use_cpu=best_device().type == "cpu",
        max_steps=1,
        optim="adamw_torch_fused",
        save_strategy="no",
        disable_tqdm=True,
        report_to=[],
    )
    collator = transformers.DataCollatorForLanguageModeling(task.tokenizer)
    trainer = transformers.Trainer(model, arguments, collator, pairs)
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()
    return trainer


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("text_file")
    file = parser.parse_args().text_file
    setups = {"ours": partial(_ours, file), "Trainer": partial(_trainer, file)}
    report("Pre-training", race(setups, rounds=3))


if __name__ == "__main__":
    main()
