"""A run trusts no damaged file, replaces none of the user's, and renames none that is open."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from bert_crf import Tagger, UserError
from bert_crf.corpus import open_output
from bert_crf.onnx.export import export
from bert_crf.training.data.cache import cached
from bert_crf.training.data.items import Items
from bert_crf.training.engine.checkpoint import Checkpoint, Position
from bert_crf.training.engine.folder import RunFolder

INPUTS = {"seed": 0, "data.train": "hash"}
WEIGHTS = {"model": {"weight": torch.arange(1.0, 999), "step": torch.tensor(3)}}


def zero_the_end(path):
    content = path.read_bytes()
    path.write_bytes(content[:-1000] + bytes(1000))


@pytest.fixture
def paused(output):
    with (folder := RunFolder(output)).locked():
        folder.checkpoint(INPUTS).save(Position(step=3), WEIGHTS)
        yield folder


@pytest.mark.parametrize("damage", [zero_the_end, lambda path: path.write_bytes(b""), Path.unlink])
def test_a_damaged_cache_is_built_again(damage, tmp_path):
    rows = [{"ids": [1, n]} for n in range(1500)]
    damage(cached([tmp_path], rows))
    path = cached([tmp_path], rows)
    items = Items(path)
    assert [{"ids": items.get("ids", n).tolist()} for n in range(len(items.lengths))] == rows
    assert cached([tmp_path], map(pytest.fail, ["built again"])) == path


@pytest.mark.parametrize(
    "damage", [zero_the_end, lambda p: p.write_bytes(p.read_bytes().replace(b": 3,", b": 2,"))]
)
def test_a_damaged_checkpoint_is_refused_or_overwritten(paused, damage):
    checkpoint = paused.checkpoint(INPUTS)
    assert paused.decide(INPUTS, overwrite=False) == "resume"
    damage(checkpoint.path)
    for attempt in (checkpoint.verify, lambda: paused.decide(INPUTS, overwrite=False)):
        with pytest.raises(UserError, match=r"damaged.*delete it"):
            attempt()
    assert paused.decide(INPUTS, overwrite=True) == "start"


def test_a_checkpoint_from_before_checksums_resumes(tmp_path):
    position = {"step": 3, "batch": 3, "loss_sum": 1.0, "history": [], "scaler": None}
    run = json.dumps({"format_version": 1, "inputs": INPUTS, **position})
    save_file({"model/weight": torch.ones(2)}, tmp_path / "old", {"run": run})
    checkpoint = Checkpoint(tmp_path / "old", tmp_path, INPUTS)
    checkpoint.verify()
    assert (checkpoint.position().step, checkpoint.sections()["model"]["weight"].tolist()) == (
        3,
        [1, 1],
    )


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["README.md", "config.json", "inputs.json", "metrics.json"])
@pytest.mark.parametrize("content", ["[1]", '{"mine": 1}'])
def test_the_users_files_stop_a_run(paused, output, name, content, overwrite):
    (output / name).write_text(content)
    with pytest.raises(UserError, match=f"holds {name}.*Move that file") as refusal:
        paused.decide(INPUTS, overwrite=overwrite)
    assert "overwrite=true" not in str(refusal.value)


def test_a_file_that_appears_during_training_is_kept(paused, output):
    with paused.publishing(INPUTS) as draft:
        (draft / "README.md").write_text("card")
        (output / "README.md").write_text("mine")
    assert [path.read_text() for path in sorted(output.glob("README*"))] == ["card", "mine"]


def test_training_over_an_export_leaves_nothing_of_it(run, output, tiny_model):
    export(tiny_model, output)
    run("overwrite=true", "train.max_steps=1")
    assert {p.name for p in output.iterdir()} == {p.name for p in tiny_model.iterdir()}


def test_a_fitted_temperature_is_saved_and_loaded(run, output, tmp_path, monkeypatch):
    monkeypatch.setattr("bert_crf.training.tasks.scoring.fit_temperature", lambda *_: 2.5)
    run()
    export(output, tmp_path / "export")
    plain = shutil.copytree(output, tmp_path / "plain")
    config = json.loads((plain / "config.json").read_bytes())
    (plain / "config.json").write_text(json.dumps(config | {"crf_temperature": 1}))
    saved, exported, unscaled = (
        Tagger.from_pretrained(folder).decoder for folder in (output, tmp_path / "export", plain)
    )
    assert (saved.temperature, exported.temperature) == (2.5, 2.5)
    flatter, sharper = (
        next(d.lattices(d.score(["去杭州"]))).marginals.max() for d in (saved, unscaled)
    )
    assert flatter < sharper


@pytest.fixture
def in_use_when_moved(tmp_path):
    """The files that were open or mapped when renamed or removed, which Windows would refuse."""
    found, is_watching = [], [True]

    def watch(event, args):
        if not is_watching or event not in ("os.rename", "os.remove", "shutil.rmtree"):
            return
        in_use = {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}
        in_use |= {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
        for name in args[: 2 if event == "os.rename" else 1]:
            moved = os.path.realpath(name)
            if moved.startswith(str(tmp_path)) and not moved.endswith("lock"):
                found.extend(path for path in in_use if f"{path}/".startswith(f"{moved}/"))

    sys.addaudithook(watch)  # it cannot be removed, only silenced
    yield found
    is_watching.clear()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_file_is_renamed_or_removed_while_it_is_open(
    run, output, tmp_path, monkeypatch, in_use_when_moved
):
    with (tmp_path / "a").open("w"):
        (tmp_path / "a").unlink()
    assert in_use_when_moved.pop() == str(tmp_path / "a")  # so the watch works

    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    words = ["train.epochs=2", "train.checkpoint_steps=5"]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("bert_crf.training.tasks.scoring.fit_temperature", stop)
        run(*words)
    run(*words)
    tagger = Tagger.from_pretrained(output, precision="float32")
    run(f"model.encoder={output}", "overwrite=true", "train.max_steps=1")
    export(output, tmp_path / "export")
    with open_output(tmp_path / "out.txt") as stream:
        print(tagger.predict("去杭州"), file=stream)
    assert in_use_when_moved == []
