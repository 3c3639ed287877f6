"""Pre-training beside the stock Trainer, on the same passages and at the same precision.

Trainer gets fused AdamW, no attention dropout, and batches sorted by length.

python -m benchmarks.pretraining TEXT_FILE
"""

import random
import sys
from functools import partial
from tempfile import mkdtemp

import numpy as np
import torch
import transformers

from benchmarks.race import Work, race, report
from benchmarks.training import STEP_TOKENS, STEPS, our_steps
from bert_crf.core.packing import fill_rows
from bert_crf.machine.hardware import best_device, choose_dtype
from bert_crf.training.config.keys import PretrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.tasks import pretraining


def _set_up(file: str) -> tuple[PretrainConfig, pretraining.Pretraining]:
    pretraining.MOST_HELD_OUT = 1  # it is not timed
    words = [f"data.train={file}", f"train.batch_tokens={STEP_TOKENS}"]
    config = load_config(PretrainConfig, None, words)
    return config, pretraining.Pretraining(config, pretraining.prepare(config))


def _ours(file: str) -> Work:
    return our_steps(*_set_up(file), special_tokens=0)


def _trainer(file: str) -> Work:
    config, task = _set_up(file)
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
    rows = []
    items = list(range(len(task.lengths)))[:2000]
    for sample in task.samples(items, np.random.default_rng(0)):
        ids = sample.ids.copy()
        ids[sample.is_chosen] = sample.targets
        pair = {
            "token_type_ids": sample.segments.tolist(),
            "next_sentence_label": int(sample.is_random),
        }
        rows.append({"input_ids": ids.tolist(), **pair})
    collator = transformers.DataCollatorForLanguageModeling(task.tokenizer)
    trainer = transformers.Trainer(model, arguments, collator, rows)
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()  # sets up the optimiser; the rounds then pay only for its steps
    rows.sort(key=lambda row: len(row["input_ids"]))
    lengths, rng = [len(row["input_ids"]) for row in rows], random.Random(0)
    groups = list(fill_rows(range(len(rows)), lengths, STEP_TOKENS))

    def step() -> int:
        group = rng.choice(groups)
        trainer.training_step(trainer.model_wrapped, collator([rows[i] for i in group]))
        trainer.accelerator.clip_grad_norm_(model.parameters(), arguments.max_grad_norm)
        trainer.optimizer.step()
        model.zero_grad()
        return sum(lengths[i] for i in group)

    def work(_: int) -> int:
        return sum(step() for _ in range(STEPS))

    work(-1)
    return work


if __name__ == "__main__":
    setups = {"ours": partial(_ours, sys.argv[1]), "Trainer": partial(_trainer, sys.argv[1])}
    report("Pre-training", race(setups, rounds=3))
