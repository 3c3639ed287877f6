"""A Tagger leaves its caller's process as it was, and goes wherever Python objects go."""

import logging
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import datasets
import pandas as pd
import pytest
import torch
from huggingface_hub import utils as hub_utils
from transformers import PreTrainedModel

from bert_crf import Tagger, UserError
from bert_crf.onnx.export import export

TEXT = "小周在杭州很好"
AFTER_A_FORK = """
import multiprocessing, sys
from bert_crf import Tagger, opening
from bert_crf.onnx import session
from datasets.fingerprint import Hasher
import torch

opening.usable_cores = session.usable_cores = lambda: 2
torch.set_num_threads(2)
taggers = [Tagger.from_pretrained(folder) for folder in sys.argv[1:]]

def count(tagger):
    tagger = taggers[tagger] if isinstance(tagger, int) else tagger
    return sum(map(len, tagger.predict(["小周在杭州"] * 300)))

counts = [count(0), count(1)]  # so that the parent's worker threads have started
with multiprocessing.get_context("fork").Pool(1) as pool:
    counts += pool.map_async(count, [0, 1, *taggers]).get(timeout=60)  # inherited, then pickled
print(*counts, *map(Hasher.hash, taggers))
"""


@pytest.fixture(scope="module")
def folders(tiny_model, tmp_path_factory):
    export(tiny_model, exported := tmp_path_factory.mktemp("export"))
    return {"torch": tiny_model, "onnx": exported}


@pytest.fixture(params=["torch", "onnx"])
def model(request, folders, tmp_path):
    return shutil.copytree(folders[request.param], tmp_path / "model")


def process_state():
    return (
        PreTrainedModel.tie_weights,
        torch.nn.init.normal_,
        torch.get_num_threads(),
        torch.get_rng_state().tolist(),
        hub_utils.are_progress_bars_disabled(),
        [logging.getLogger(name).level for name in ("", "transformers", "bert_crf")],
    )


def test_opening_in_several_threads_changes_nothing(tiny_model):
    with hub_utils.disable_progress_bars(), ThreadPoolExecutor(4) as pool:
        before = process_state()
        taggers = list(pool.map(Tagger.from_pretrained, [tiny_model] * 8))
        assert len({tuple(tagger.predict(TEXT)) for tagger in taggers}) == 1
        assert process_state() == before


def test_overwriting_the_files_does_not_reach_an_open_model(model):
    tagger = Tagger.from_pretrained(model, precision="float32")
    before = tagger.predict(TEXT)
    for path in model.glob("model.*"):
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
    assert tagger.predict(TEXT) == before


def test_a_pickle_keeps_the_dictionary_and_follows_the_model(model):
    tagger = Tagger.from_pretrained(model)
    plain = pickle.dumps(tagger)
    tagger.use_dictionary({"很好": "ORG"}, force=True)
    copy = pickle.loads(pickle.dumps(tagger))
    assert copy.predict(TEXT) == tagger.predict(TEXT) != pickle.loads(plain).predict(TEXT)
    os.utime(next(model.glob("model.*")), (0, 0))
    assert pickle.dumps(Tagger.from_pretrained(model)) != plain
    with pytest.raises(UserError, match="has changed"):
        pickle.loads(plain)


def test_forked_workers_predict_and_every_process_gets_the_same_hash(folders):
    words = [sys.executable, "-c", AFTER_A_FORK, *folders.values()]
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    printed = subprocess.check_output(words, text=True, env=environment, timeout=120).split()
    taggers = [Tagger.from_pretrained(folder) for folder in folders.values()]
    assert printed == ["600"] * 6 + [datasets.fingerprint.Hasher.hash(t) for t in taggers]


@pytest.mark.parametrize("make", [dict, pd.DataFrame, datasets.Dataset.from_dict])
def test_a_table_is_refused_and_its_column_is_tagged(tiny_model, make):
    tagger, table = Tagger.from_pretrained(tiny_model), make({"text": [TEXT]})
    with pytest.raises(UserError, match="Pass one column"):
        tagger.predict(table)
    assert tagger.predict(table["text"]) == [tagger.predict(TEXT)]
