"""Runs bert-crf beside the alternatives, on this machine's best device."""

from argparse import ArgumentParser

from benchmarks.crf import compare_crfs
from benchmarks.tagging import compare_tagging, profile_tagging, time_long_lines
from benchmarks.training import compare_training
from benchmarks.workloads import WORKLOADS

PARTS = ["train", "tag", "profile", "crf", "long-line"]
ALTERNATIVES = ["textbook", "tuned", "softmax", "pipeline"]


def main() -> None:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--texts", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--against", nargs="+", choices=ALTERNATIVES, default=ALTERNATIVES)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if "long-line" in options.parts:  # first, while the peak memory is its own
        time_long_lines(WORKLOADS["mixed"])
    for name in options.texts:
        workload = WORKLOADS[name]
        if "train" in options.parts:
            compare_training(workload, options.against, options.rounds)
        if "tag" in options.parts:
            compare_tagging(workload, options.against, options.rounds)
        if "profile" in options.parts:
            profile_tagging(workload)
    if "crf" in options.parts:
        compare_crfs(WORKLOADS["mixed"])


if __name__ == "__main__":
    main()
