"""Models, exports and stopped runs that released code wrote; see released/write.py."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from bert_crf import Tagger
from bert_crf.cli.app import app
from bert_crf.corpus import read_examples
from bert_crf.training.data.digests import content_of, digest
from bert_crf.training.data.holding_out import held_out_by
from bert_crf.training.engine.stepper import Stepper
from tests import toy

RELEASED = Path(__file__).parent / "released"
UNBROKEN_WEIGHTS = {"train": "model/model.safetensors", "frozen": "frozen.safetensors"}


@pytest.fixture(params=sorted(path.parent.name for path in RELEASED.glob("*/expected.json")))
def expected(request, tmp_path, monkeypatch):
    """What one release recorded, with a copy of its files as the working folder."""
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "released") / request.param)
    return json.loads(Path("expected.json").read_bytes())


@pytest.mark.parametrize(("name", "tolerance"), [("model", 1e-5), ("export", 0.02)])
def test_a_model_finds_what_it_found(expected, name, tolerance):
    results = Tagger.from_pretrained(Path(name), precision="float32").predict(expected["texts"])
    for entities, recorded in zip(results, expected["found"][name], strict=True):
        assert [[e.start, e.end, e.label] for e in entities] == [row[:3] for row in recorded] != []
        assert [e.score for e in entities] == pytest.approx([r[3] for r in recorded], abs=tolerance)


@pytest.mark.parametrize("command", ["train", "raw-text", "frozen", "distill"])
def test_a_stopped_run_goes_on_from_its_step(expected, command, monkeypatch):
    if command not in expected["commands"]:
        pytest.skip("that release had no such run")
    real, numbers = Stepper.step, []
    monkeypatch.setattr(Stepper, "step", lambda s, n, items: numbers.append(n) or real(s, n, items))
    app([*expected["commands"][command], f"output_dir=stopped-{command}"], standalone_mode=False)
    assert numbers[0] == expected["stopped_at"][command]
    resumed = Path(f"stopped-{command}")
    if command != "frozen":  # the encoder has one layer, so there only the head learns
        assert json.loads((resumed / "metrics.json").read_bytes())["dev"]["f1"] > 0.9
    if command in UNBROKEN_WEIGHTS:  # it ends where the release's own unbroken run ended
        weights = [load_file(resumed / "model.safetensors"), load_file(UNBROKEN_WEIGHTS[command])]
        for own in weights:  # attention ignores this bias, so its gradient is only rounding
            del own["encoder.encoder.layer.0.attention.self.key.bias"]
        torch.testing.assert_close(*weights, atol=1e-3, rtol=0)


def test_a_released_models_held_out_part_follows_its_seed(tmp_path):
    path = toy.save_corpus(tmp_path / "a.jsonl", toy.sentences(3000, 0))
    examples = list(read_examples(path))
    inputs = {"seed": 5, "data.train": digest(map(content_of, examples))}
    (tmp_path / "inputs.json").write_text(json.dumps(inputs))
    texts = [example.text for example in held_out_by(tmp_path, examples)]
    assert (len(texts), digest(texts)) == (300, "57b87ecd2a817f38")  # as b7c21f4 chose them


def test_a_finished_run_is_still_finished(expected):
    before = Path("model/model.safetensors").read_bytes()
    assert not app([*expected["commands"]["train"], "output_dir=model"], standalone_mode=False)
    assert Path("model/model.safetensors").read_bytes() == before
