"""``hub.repo_id`` in a run's config."""

import pytest
from huggingface_hub import ModelCard

from bert_crf import UserError, train
from bert_crf.training.interface import distill
from tests.hub_stand_in import READER, Repo

pytest_plugins = ["tests.hub_stand_in"]


@pytest.fixture
def config(hub, tmp_path):
    return {"output_dir": tmp_path / "run", "hub": {"repo_id": "me/ner", "endpoint": hub.url}}


@pytest.mark.parametrize(("command", "more"), [(train, []), (distill, ["teacher=./missing"])])
def test_access_is_checked_before_anything_is_read(config, monkeypatch, command, more):
    monkeypatch.setenv("HF_TOKEN", READER)
    with pytest.raises(UserError, match=r"may write\.\nTo train without pushing"):
        command(config, "data.train=./missing.txt", *more)
    assert not config["output_dir"].exists()


def test_a_run_whose_upload_failed_is_pushed_by_a_rerun(hub, config, toy_settings, tiny_encoder):
    hub.repos["them/bert"] = Repo(private=False)
    hub.repos["them/bert"].commit({f.name: f.read_bytes() for f in tiny_encoder.iterdir()})
    settings = [*toy_settings, "train.max_steps=2", "model.encoder=them/bert"]
    hub.refuses_commits = True
    with pytest.raises(UserError, match="bert-crf push"):
        train(config, *settings)
    weights = config["output_dir"] / "model.safetensors"
    saved_at = weights.stat().st_mtime_ns

    hub.refuses_commits = False
    train(config, *settings)

    files = hub.repos["me/ner"].files
    assert weights.stat().st_mtime_ns == saved_at
    assert files["model.safetensors"] == weights.read_bytes()
    assert ModelCard(files["README.md"].decode()).data.base_model == "them/bert"


def test_a_teacher_in_a_relative_folder_is_not_named(
    hub, config, tiny_model, toy_corpus, monkeypatch
):
    monkeypatch.chdir(tiny_model.parent.parent)
    teacher = f"{tiny_model.parent.name}/{tiny_model.name}"
    data = f"data.train={toy_corpus}/train.jsonl"
    distill(config, data, f"teacher={teacher}", "model.layers=1", "train.max_steps=2")
    files = hub.repos["me/ner"].files
    assert "model.safetensors" in files
    assert not [name for name, content in files.items() if teacher.encode() in content]
