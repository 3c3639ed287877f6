"""Tables, generators, notebooks, scoring and training, with no command line."""

import itertools
import json
import pickle

import datasets
import numpy as np
import pandas as pd
import pytest

from bert_crf import Tagger, UserError, train
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.data.sources import read_sources
from tests import toy
from tests.sheets import save_workbook

CELLS = ["小周在杭州", None, "沪"]
TABLE = pd.DataFrame({"title": CELLS}, index=[7, 8, 9])
DATASET = datasets.Dataset.from_dict({"title": CELLS})


@pytest.fixture(scope="module")
def tagger(tiny_model):
    return Tagger.from_pretrained(tiny_model, precision="float32")


@pytest.mark.parametrize(
    ("texts", "column"),
    [
        (TABLE, "title"),
        (TABLE["title"], None),
        (TABLE["title"].astype("string"), None),
        (DATASET, "title"),
        (DATASET["title"], None),
        (DATASET.to_iterable_dataset(), "title"),
        (TABLE.to_dict("records"), "title"),
    ],
)
def test_every_kind_of_table_gives_a_result_for_each_row(tagger, texts, column):
    assert tagger.predict(texts, text_column=column) == tagger.predict(["小周在杭州", "", "沪"])


def test_a_missing_column_is_named(tagger):
    with pytest.raises(UserError, match="text_column=: 'title'"):
        tagger.predict(TABLE, text_column="text")


def test_an_endless_generator_is_answered(tagger):
    first = next(tagger.stream(itertools.repeat("沪" + " " * 5000)))
    assert [entity.text for entity in first] == ["沪"]


def test_results_are_lists_that_turn_into_dicts_and_tables(tagger):
    results = tagger.predict(TABLE["title"])
    assert results == [list(entities) for entities in results]
    assert pickle.loads(pickle.dumps(results)).to_dicts() == results.to_dicts()
    assert json.loads(json.dumps(results[2].to_dicts()))[0]["label"] == "LOC"
    assert results.to_pandas()["row"].tolist() == [7, 7, 9]
    assert TABLE.assign(**results.to_columns())["LOC"].tolist() == ["杭州", "", "沪"]
    assert "label" in tagger.predict("").to_pandas()


def test_a_notebook_shows_text_as_text(tagger):
    html = tagger.predict(["<script>去杭州"] * 21)._repr_html_()
    assert "&lt;" in html
    assert "<script>" not in html
    assert "20 of 21" in html


def test_a_file_and_its_records_score_alike(tagger, toy_corpus, tiny_model):
    scores = tagger.evaluate(toy_corpus / "test.jsonl")
    assert scores["f1"] == json.loads((tiny_model / "metrics.json").read_bytes())["test"]["f1"]
    assert tagger.evaluate(pd.DataFrame(toy.sentences(31, seed=2)))["f1"] == scores["f1"]


def test_records_are_told_from_sources(tmp_path):
    record = {"text": "去沪", "url": "a", "entities": [[1, 2, "LOC"]]}
    frame = pd.DataFrame([record | {"entities": np.array([[1, 2, "LOC"]], object)}, {}])
    rows = [["text", "tags"], ["去沪", "O B-LOC"]]
    sheet = {"path": save_workbook(tmp_path / "a.xlsx", a=rows, b=rows), "sheet": "b"}
    for given in ([record], frame, [[record]], {"path": [record]}, [sheet]):
        data = load_config(TrainConfig, {"data": {"train": given}}).data
        [example] = read_sources(data, data.train)
        assert (example.text, example.spans[0].start) == ("去沪", 1)


def test_training_on_records(tiny_encoder, tmp_path):
    records = toy.sentences(40, seed=0)
    train(records, f"model.encoder={tiny_encoder}", "train.max_steps=1", output_dir=tmp_path)
    assert Tagger.from_pretrained(tmp_path).types == ["LOC", "ORG", "PER"]
    assert "杭州" not in (tmp_path / "training.yaml").read_text("utf-8")
