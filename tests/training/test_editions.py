"""New runs that meet what 0.1.0 left: a stopped run to overwrite, or a model to start from."""

import json
import shutil
from pathlib import Path

import pytest

from bert_crf import train
from bert_crf.corpus import read_examples
from bert_crf.training.data.holding_out import held_out_by
from bert_crf.training.interface import distill

RELEASED = Path(__file__).parents[1] / "released"
BRIEFLY = [f"data.train={RELEASED}/corpus.jsonl", "model.layers=1", "train.max_steps=1"]


def test_a_run_that_overwrites_a_stopped_one_has_todays_defaults(output):
    shutil.copytree(RELEASED / "b7c21f4/stopped-distill", output)
    config = {"teacher": str(RELEASED / "b7c21f4/model"), "output_dir": output}
    distill(config, *BRIEFLY, "overwrite=true", "model.feed_forward=4")
    assert json.loads((output / "inputs.json").read_bytes())["defaults"] == 3


@pytest.mark.parametrize(("command", "key"), [(distill, "teacher"), (train, "model.encoder")])
def test_a_run_holds_out_only_what_its_parent_did(output, tmp_path, command, key):
    parent = shutil.copytree(RELEASED / "b7c21f4/model", tmp_path / "parent")
    inputs = json.loads((parent / "inputs.json").read_bytes())
    (parent / "inputs.json").write_text(json.dumps(inputs | {"seed": 5}))
    metrics = command({key: str(parent), "output_dir": output}, *BRIEFLY)

    examples = list(read_examples(RELEASED / "corpus.jsonl"))
    held_out = held_out_by(output, examples)
    assert held_out == held_out_by(parent, examples)
    assert metrics["dev"]["support"] == sum(len(example.spans) for example in held_out)
