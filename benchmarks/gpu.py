"""Times training and tagging on a GPU, beside the targets for an H100.

python -m benchmarks.gpu [KEY=VALUE ...]

The settings go to the timed training run. To rehearse on a CPU, give train.max_steps, and name a
small encoder in BENCHMARK_ENCODER.
"""

import json
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.examples import characters_in
from benchmarks.race import run_command, seconds
from benchmarks.training import race_training
from benchmarks.workloads import ENCODER, SCALE, WORKLOADS
from bert_crf import Tagger

MSRA = WORKLOADS["mixed"]
FILE_CHARACTERS = 500_000 * SCALE
LAUNCH = [sys.executable, "-m", "accelerate.commands.launch", "--num_processes=1", "--quiet"]


def show(what: str, measured: str, target: str = "") -> None:
    """Prints one line of the table."""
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
    copies = max(1, FILE_CHARACTERS // characters_in(texts))  # if the corpus is too small
    texts *= copies
    large = scratch / "large.txt"
    small = scratch / "small.txt"
    output = scratch / "out.jsonl"
    large.write_text("\n".join(texts), "utf-8")
    small.write_text(texts[0], "utf-8")
    start_up, _ = run_command("predict", "--model", model, small, "-o", output)
    whole, _ = run_command("predict", "--model", model, large, "-o", output)
    characters = characters_in(texts)
    speed = characters / whole
    show(f"predict on {characters:,} characters", f"{speed:,.0f} a second", "1,000,000")
    show("Its start-up, included above", f"{start_up:.1f} s of {whole:.1f}")


def time_sentence(model: Path) -> None:
    tagger = Tagger.from_pretrained(model)
    times = [seconds(tagger.predict, text[:30]) for text in MSRA.texts(10_000)]
    show("One sentence of up to 30 characters", f"{1000 * median(times):.1f} ms", "2")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    options = parser.parse_args()
    time_steps()
    with TemporaryDirectory() as name:
        model = Path(name, "model")
        time_whole_run(model, options.settings)
        time_file(model, Path(name))
        time_sentence(model)


if __name__ == "__main__":
    main()
