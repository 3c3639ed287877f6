"""Every command, Python and HTTP, on one line, a usual file and ten times that.

python -m benchmarks.interfaces MODEL TEXT_FILE

The labelled input is the model's own output. Commands that train take one step, so that what grows
with the input is their preparation and scoring.
"""

import json
import os
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import chdir, closing
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.clients import post, serving
from benchmarks.examples import characters_in
from benchmarks.race import run_command, seconds
from bert_crf import Tagger

SIZES = (1, 30, 300)  # in lines
ONE_STEP = "train.max_steps=1 train.batch_tokens=256 output_dir=run overwrite=true"
COMMANDS = {
    "predict": "predict --model model text.txt -o labelled.jsonl",
    "predict, int8": "predict --model int8 text.txt",
    "evaluate --report": "evaluate --model model labelled.jsonl --report report.html",
    "review, labelled": "review --model model labelled.jsonl",
    "review, unlabelled": "review --model model text.txt",
    "check": "check labelled.jsonl --encoder model",
    "convert": "convert labelled.jsonl --to conll",
}
TRAININGS = {
    "train": f"train data.train=labelled.jsonl model.encoder=model {ONE_STEP}",
    "distill": f"distill data.train=labelled.jsonl teacher=model {ONE_STEP}",
    "pretrain": f"pretrain data.train=text.txt train.next_sentence=false {ONE_STEP}",
}


def timings(texts: list[str]) -> Iterator[tuple[str, float]]:
    """The name and the seconds of each interface. The working directory holds both models."""
    Path("text.txt").write_text("\n".join(texts), "utf-8")
    commands = COMMANDS | TRAININGS if len(texts) > 1 else COMMANDS
    for name, command in commands.items():
        taken, _ = run_command(*command.split())
        yield name, taken

    warm_up = [texts[0][::-1]]  # a text that is not among those timed
    for model in ("model", "int8"):
        tagger = Tagger.from_pretrained(model)
        tagger.predict(warm_up)
        yield f"Python, {model}, once loaded", seconds(tagger.predict, texts)
        with serving(model, "auto") as (address, _), closing(HTTPConnection(address)) as client:
            post_texts(client, warm_up)
            yield f"HTTP, {model}, once started", seconds(post_texts, client, texts)


def post_texts(client: HTTPConnection, texts: list[str]) -> None:
    _, answer = post(client, "/predict/batch", json.dumps({"texts": texts}))
    assert len(json.loads(answer)) == len(texts)


def print_table(lines: list[str], times: dict[str, dict[int, float]]) -> None:
    headings = [f"{characters_in(lines[:size]):,} characters" for size in SIZES]
    print(f"| | {' | '.join(headings)} |")
    for name, by_size in times.items():
        cells = [f"{by_size[size]:.3g} s" if size in by_size else "" for size in SIZES]
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text_file", type=Path)
    options = parser.parse_args()
    model = options.model.resolve()
    lines = [line for line in options.text_file.read_text("utf-8").split("\n") if line.strip()]

    times: dict[str, dict[int, float]] = {}  # of each interface, at each size
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["HF_DATASETS_CACHE"] = f"{folder}/cache"
        Path("model").symlink_to(model)
        export_time, _ = run_command("export", "--model", "model", "--output", "int8", "--int8")
        help_time, _ = run_command("--help")
        print(f"export --int8: {export_time:.1f} s; --help: {help_time:.2f} s")
        for size in SIZES:
            for name, taken in timings(lines[:size]):
                times.setdefault(name, {})[size] = taken
    print_table(lines, times)


if __name__ == "__main__":
    main()
