import pytest

from bert_crf import train


@pytest.fixture
def output(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def run(toy_settings, output):
    """Trains on the toy corpus into ``output``, briefly unless told otherwise."""
    return lambda *words: train({"output_dir": output}, *toy_settings, "train.epochs=1", *words)
