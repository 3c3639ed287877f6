"""Times training and tagging on a GPU, beside the targets for an H100.

python -m benchmarks.gpu [KEY=VALUE ...]

The settings go to the timed training run. To rehearse on a CPU, give train.max_steps, and name a
small encoder in BENCHMARK_ENCODER.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.race import run_command, seconds
from benchmarks.training import race_training
from benchmarks.workloads import ENCODER, SCALE, WORKLOADS
from bert_crf import Tagger

MSRA = WORKLOADS["mixed"]
FILE_CHARACTERS = 500_000 * SCALE
LAUNCH = [sys.executable, "-m", "accelerate.commands.launch", "--num_processes=1", "--quiet"]


def show(what: str, measured: str, target: str = "") -> None:
    print(f"| {what} | {measured} | {target} |", flush=True)


def time_steps() -> None:
    results = race_training(MSRA, ["softmax"], rounds=3)
    ours, softmax = results["ours"].speed, results["softmax"].speed
    print("| Work | Measured | Target on an H100 |\n| --- | --- | --- |")
    show("Training at 2,048 tokens a step", f"{ours:,.0f} characters/s", "240,000")
    show("The same, against Softmax", f"{ours / softmax:.1f} times", "4")


def time_whole_run(model: Path, settings: list[str]) -> None:
    words = ["--config", "configs/msra.yaml", "train.epochs=3", f"model.encoder={ENCODER}"]
    started = time.perf_counter()
    subprocess.run([*LAUNCH, "train.py", *words, f"output_dir={model}", *settings], check=True)
    show("Three epochs of MSRA, command to model", f"{time.perf_counter() - started:.0f} s", "60")
    f1 = json.loads((model / "metrics.json").read_bytes())["test"]["f1"]
    show("Its test F1", f"{100 * f1:.2f}")


def time_file(model: Path, scratch: Path) -> None:
    texts = MSRA.texts(FILE_CHARACTERS)
    texts *= max(1, FILE_CHARACTERS // sum(map(len, texts)))
    large, small, output = scratch / "large.txt", scratch / "small.txt", scratch / "out.jsonl"
    large.write_text("\n".join(texts), "utf-8")
    small.write_text(texts[0], "utf-8")
    start_up, _ = run_command("predict", "--model", model, small, "-o", output)
    whole, _ = run_command("predict", "--model", model, large, "-o", output)
    characters = sum(map(len, texts))
    show(
        f"predict on {characters:,} characters", f"{characters / whole:,.0f} a second", "1,000,000"
    )
    show("Its start-up, included above", f"{start_up:.1f} s of {whole:.1f}")


def time_sentence(model: Path) -> None:
    tagger = Tagger.from_pretrained(model)
    times = [seconds(tagger.predict, text[:30]) for text in MSRA.texts(10_000)]
    show("One sentence of up to 30 characters", f"{1000 * median(times):.1f} ms", "2")


def main() -> None:
    time_steps()
    with TemporaryDirectory() as name:
        model = Path(name, "model")
        time_whole_run(model, sys.argv[1:])
        time_file(model, Path(name))
        time_sentence(model)


if __name__ == "__main__":
    main()
