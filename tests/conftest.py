"""A tiny BERT, a toy corpus and a model trained on it. No test touches the network."""

import os
import tempfile

os.environ |= {
    "HF_HOME": tempfile.mkdtemp(prefix="bert-crf-tests-"),
    "HF_HUB_OFFLINE": "1",
    "OMP_NUM_THREADS": "1",
    "ACCELERATE_USE_CPU": "true",
    "GLOO_SOCKET_IFNAME": "lo",
}

import pytest
from hypothesis import settings

from tests import toy

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return toy.save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    """A folder with train.jsonl, dev.jsonl and test.jsonl."""
    folder = tmp_path_factory.mktemp("corpus")
    for seed, (split, count) in enumerate({"train": 200, "dev": 31, "test": 31}.items()):
        toy.save_corpus(folder / f"{split}.jsonl", toy.sentences(count, seed))
    return folder


@pytest.fixture(scope="session")
def toy_settings(tiny_encoder, toy_corpus):
    """``key=value`` words that learn the toy corpus in a few seconds."""
    return [
        *(f"data.{split}={toy_corpus}/{split}.jsonl" for split in ("train", "dev", "test")),
        f"model.encoder={tiny_encoder}",
        "train.learning_rate=3e-3",
        "train.head_learning_rate=1e-2",
        "train.precision=float32",
        "train.epochs=8",
    ]


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, toy_settings):
    """A folder with a model that knows the toy corpus's PER, LOC and ORG. Do not change it."""
    from bert_crf import train

    folder = tmp_path_factory.mktemp("model")
    train({"output_dir": folder}, *toy_settings)
    return folder
