"""Has a release write the fixtures that later code must open. Run it once for each release:

PYTHONPATH=. python tests/released/write.py tests/released/VERSION

The checkout must be the release's own, with nothing changed.
"""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

from bert_crf import Tagger
from bert_crf.cli.app import app
from bert_crf.training.engine.stepper import Stepper

TEXTS = ["小周在杭州", "今天陈大文去北京大学，看见IBM", "很好" * 50 + "去上海"]
COMMON = ["data.train=../corpus.jsonl", "model.dropout=0", "train.precision=float32"]
RATES = ["train.learning_rate=1e-2", "train.head_learning_rate=1e-2"]
RAW_TEXT = ["data.unlabelled=../raw.txt", "train.epochs=8"]
COMMANDS = {
    "train": ["train", *COMMON, *RATES, "model.encoder=../encoder"],
    "raw-text": ["train", *COMMON, *RATES, "model.encoder=../encoder", *RAW_TEXT],
    "frozen": ["train", *COMMON, *RATES, "model.encoder=../encoder", "model.frozen_layers=1"],
    "distill": ["distill", *COMMON, *RATES, "teacher=./model", "model.layers=1", "train.epochs=2"],
}
STOPPED_AT = {"train": 60, "raw-text": 5, "frozen": 60, "distill": 5}  # steps, in the last stage


def run(*words):
    with suppress(KeyboardInterrupt):
        app(list(words), standalone_mode=False)


def stop_at(step, *words):
    real = Stepper.step

    def stopping(self, number, items):
        if number == step - 1 and "teacher" not in self.stage.name:
            signal.raise_signal(signal.SIGTERM)
        return real(self, number, items)

    Stepper.step = stopping
    run(*words)
    Stepper.step = real


def main(folder):
    folder.mkdir()
    os.chdir(folder)
    run(*COMMANDS["train"], "output_dir=model")
    run(*COMMANDS["frozen"], "output_dir=frozen")
    shutil.move("frozen/model.safetensors", "frozen.safetensors")
    shutil.rmtree("frozen")
    run("export", "--model", "./model", "--int8", "--output", "export")
    for name, step in STOPPED_AT.items():
        stop_at(step, *COMMANDS[name], f"output_dir=stopped-{name}")
    found = {}
    for name in ("model", "export"):
        results = Tagger.from_pretrained(Path(name), precision="float32").predict(TEXTS)
        found[name] = [[[e.start, e.end, e.label, e.score] for e in own] for own in results]
        shutil.rmtree(Path(name, ".training"), ignore_errors=True)
    expected = {"texts": TEXTS, "found": found, "commands": COMMANDS, "stopped_at": STOPPED_AT}
    Path("expected.json").write_text(json.dumps(expected, ensure_ascii=False), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
