"""The manual's steps for an offline machine, in a network namespace that has no interface."""

import hashlib
import json
import os
import shutil
import subprocess
import sys

import pytest

from bert_crf import Tagger, UserError
from bert_crf.corpus.downloads import fetch

NO_NETWORK = ["unshare", "--map-root-user", "--net"]


def has_namespaces():
    return shutil.which("unshare") and subprocess.run([*NO_NETWORK, "true"]).returncode == 0


def test_a_failed_download_points_to_the_manual(tmp_path, monkeypatch):
    def unreachable(*_, **__):
        raise OSError("Network is unreachable")

    monkeypatch.setattr("urllib.request.urlopen", unreachable)
    monkeypatch.setenv("BERT_CRF_DATA", str(tmp_path))
    with pytest.raises(UserError, match=r"docs/offline\.md"):
        fetch("https://corpora.invalid/train.txt", "0" * 64, "news")
    with pytest.raises(UserError, match=r"docs/offline\.md"):
        Tagger.from_pretrained("nobody/nothing")


@pytest.mark.skipif(not has_namespaces(), reason="needs unshare")
def test_training_takes_the_encoder_and_a_public_corpus_from_folders(
    tiny_encoder, toy_corpus, tmp_path
):
    shutil.copytree(tiny_encoder, tmp_path / "google-bert/bert-base-chinese")
    shutil.copytree(toy_corpus, tmp_path / "data/news")
    digest = hashlib.sha256((toy_corpus / "train.jsonl").read_bytes()).hexdigest()
    source = {"url": "https://corpora.invalid/news/train.jsonl", "sha256": digest}
    config = {"output_dir": "model", "data": {"name": "news", "train": source}}
    (tmp_path / "news.yaml").write_text(json.dumps(config))

    environment = dict(os.environ)
    for name in ("HF_HUB_OFFLINE", "BERT_CRF_DATA"):
        environment.pop(name, None)
    command = [sys.executable, "-m", "bert_crf", "train", "--config", "news.yaml"]
    command.append("train.max_steps=2")
    subprocess.run([*NO_NETWORK, *command], cwd=tmp_path, env=environment, check=True, timeout=300)
    saved = json.loads((tmp_path / "model/config.json").read_text())
    assert saved["types"] == [
        "LOC",
        "ORG",
        "PER",
    ]
