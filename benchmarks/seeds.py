"""Reruns a config over seeds, and prints the mean F1 and its spread.

python -m benchmarks.seeds CONFIG COUNT [KEY=VALUE ...]

Each seed has its own folder, so finished ones are not trained again.
"""

import sys
from statistics import mean, stdev

from bert_crf import train
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.config.settings import load_config


def main(config: str, count: str, *overrides: str) -> None:
    folder = load_config(TrainConfig, config, overrides).output_dir
    runs = [
        train(config, *overrides, f"seed={seed}", f"output_dir={folder}-seed{seed}")
        for seed in range(int(count))
    ]
    for split in ("dev", "test"):
        if scores := [100 * run[split]["f1"] for run in runs if split in run]:
            spread = f" ± {stdev(scores):.2f}" if len(scores) > 1 else ""
            print(
                f"{split} F1 {mean(scores):.2f}{spread} ({', '.join(f'{s:.2f}' for s in scores)})"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
