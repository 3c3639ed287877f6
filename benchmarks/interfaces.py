"""Every command, Python and HTTP, on one line, a usual file and ten times that.

python -m benchmarks.interfaces MODEL TEXT_FILE

The labelled input is the model's own output. Commands that train take one step, so that what grows
with the input is their preparation and scoring.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, closing
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.race import run_command, seconds
from benchmarks.serve import JSON, serving
from bert_crf import Tagger

SIZES = (1, 150, 1500)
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
    Path("text.txt").write_text("\n".join(texts), "utf-8")
    for name, command in (COMMANDS | (TRAININGS if len(texts) > 1 else {})).items():
        yield name, run_command(*command.split())[0]
    for model in ("model", "int8"):
        tagger = Tagger.from_pretrained(model)
        tagger.predict(texts[0][::-1])
        yield f"Python, {model}, once loaded", seconds(tagger.predict, texts)
        with serving(model, "auto") as (address, _), closing(HTTPConnection(address)) as client:
            post(client, [texts[0][::-1]])
            yield f"HTTP, {model}, once started", seconds(post, client, texts)


def post(client: HTTPConnection, texts: list[str]) -> None:
    client.request("POST", "/predict/batch", json.dumps({"texts": texts}), JSON)
    assert len(json.load(client.getresponse())) == len(texts)


def main(model: str, file: str) -> None:
    lines = [line for line in Path(file).read_text("utf-8").split("\n") if line.strip()]
    source, rows = Path(model).resolve(), {}
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["HF_DATASETS_CACHE"] = f"{folder}/cache"
        Path("model").symlink_to(source)
        taken, _ = run_command("export", "--model", "model", "--output", "int8", "--int8")
        print(f"export --int8: {taken:.1f} s; --help: {run_command('--help')[0]:.2f} s")
        for size in SIZES:
            for name, taken in timings(lines[:size]):
                rows.setdefault(name, dict.fromkeys(SIZES, ""))[size] = f"{taken:.3g} s"
    print("| |", *(f"{len(''.join(lines[:size])):,} characters |" for size in SIZES))
    for name, cells in rows.items():
        print(f"| {name} |", *(f"{cell} |" for cell in cells.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
