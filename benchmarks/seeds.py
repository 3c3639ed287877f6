"""Reruns a config over seeds, and prints the mean F1 and its spread.

python -m benchmarks.seeds CONFIG COUNT [KEY=VALUE ...]

Each seed has its own folder, so finished ones are not trained again.
"""

from argparse import ArgumentParser
from statistics import mean, stdev

from bert_crf import train
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.config.settings import load_config


def report(split: str, scores: list[float]) -> None:
    spread = f" ± {stdev(scores):.2f}" if len(scores) > 1 else ""
    each = ", ".join(f"{score:.2f}" for score in scores)
    print(f"{split} F1 {mean(scores):.2f}{spread} ({each})")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("count", type=int)
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    options = parser.parse_args()

    folder = load_config(TrainConfig, options.config, options.settings).output_dir
    runs = []
    for seed in range(options.count):
        own_settings = [f"seed={seed}", f"output_dir={folder}-seed{seed}"]
        runs.append(train(options.config, *options.settings, *own_settings))
    for split in ("dev", "test"):
        scores = [100 * metrics[split]["f1"] for metrics in runs if split in metrics]
        if scores:
            report(split, scores)


if __name__ == "__main__":
    main()
