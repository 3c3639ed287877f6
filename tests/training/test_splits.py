"""Which data a run reads, holds out and scores."""

import gc
import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from bert_crf import UserError
from bert_crf.cli.app import app
from bert_crf.core.spans import Example, Span
from bert_crf.corpus import read_examples
from bert_crf.evaluation.scores import score
from bert_crf.training.config.keys import DistillConfig, TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.config.source import Source
from bert_crf.training.data.digests import digest
from bert_crf.training.data.holding_out import held_out_by
from bert_crf.training.data.sentences import cut_into_sentences
from bert_crf.training.data.sources import locate_file
from bert_crf.training.data.splits import read_splits
from bert_crf.training.data.survey import HeldOutPart
from bert_crf.training.folds import fold_taggers
from bert_crf.training.tasks import distilling
from tests import toy


def splits_of(**data):
    return read_splits(load_config(TrainConfig, {"data": data}).data, HeldOutPart())


def only(label, records):
    return [r | {"entities": [e for e in r["entities"] if e["label"] == label]} for r in records]


@pytest.fixture
def pipe():
    """Makes a path such as a shell's ``<(cat FILE)`` gives."""
    opened = []

    def pipe(path):
        reading, writing = os.pipe()
        os.write(writing, path.read_bytes())
        os.close(writing)
        opened.append(reading)
        return f"/dev/fd/{reading}"

    yield pipe
    for descriptor in opened:
        os.close(descriptor)


@pytest.mark.parametrize("types", [None, ["LOC", "ORG", "PER"]])
def test_fully_labelled_data_is_split_and_hashed_as_in_the_first_release(toy_corpus, types):
    train = {"path": toy_corpus / "train.jsonl", "types": types}
    splits = splits_of(train=train, test=toy_corpus / "test.jsonl")
    content = "080d1495a2fd4b24" if types else "29fbaeff9537c5da"
    assert splits.digests == {"data.train": content, "data.test": "0a99c2a3ce931443"}
    assert digest(example.text for example in splits.dev) == "b6260eac28e97937"


def test_pipes_give_what_their_files_give(pipe, toy_corpus, tiny_model, tmp_path):
    (tmp_path / "raw.txt").write_text("今天去沪看见陈大文\n" * 3, "utf-8")
    files = {split: toy_corpus / f"{split}.jsonl" for split in ("dev", "test")}
    files["train"] = toy.save_corpus(tmp_path / "a.jsonl", toy.sentences(12, 5))
    files["unlabelled"] = tmp_path / "raw.txt"

    def prepared(data):
        config = load_config(
            DistillConfig, {"teacher": str(tiny_model), "data": data}, ["model.layers=1"]
        )
        data = distilling.prepare(config)
        rows = data.items_file.read_bytes()
        data.items_file.unlink()  # or the next call would find it cached
        return data.digests, rows

    assert prepared({key: pipe(path) for key, path in files.items()}) == prepared(files)


def test_a_pipes_copy_goes_with_its_source_and_a_drained_pipe_is_refused(pipe, toy_corpus):
    path = pipe(toy_corpus / "dev.jsonl")
    source = Source(path=path)
    copy = locate_file(source, "corpus")
    with pytest.raises(UserError, match="nothing came"):
        locate_file(Source(path=path), "corpus")
    assert copy.exists()
    del source
    gc.collect()
    assert not copy.parent.exists()


def test_an_unlabelled_test_file_costs_no_other_its_score(toy_corpus, tmp_path, caplog):
    (raw := tmp_path / "raw.txt").write_text("去杭州\n", "utf-8")
    test = toy_corpus / "test.jsonl"
    assert len(splits_of(train=toy_corpus / "train.jsonl", test=[raw, test, raw]).test) == 31
    assert "raw.txt is unlabelled" in caplog.text


def test_fully_labelled_sentences_are_held_out_and_half_of_them_stay(tmp_path, caplog):
    partial = toy.save_corpus(tmp_path / "part.jsonl", only("PER", toy.sentences(300, 1)))
    full = toy.save_corpus(tmp_path / "full.jsonl", toy.sentences(20, 2))
    splits = splits_of(train=[{"path": partial, "types": ["PER"]}, full])
    assert [example.file for example in splits.dev] == [str(full)] * 10
    assert "partly labelled" not in caplog.text
    unknown = [{"text": f"沪在{n}", "label": [[0, 1, "LOC"], [1, 3, "?"]]} for n in range(20)]
    splits_of(train=toy.save_corpus(partial, unknown))
    assert "partly labelled" in caplog.text


def test_unjudged_predictions_are_counted():
    gold = Example("沪在北京", (Span(0, 1, "LOC"), Span(2, 4, "?")))
    scores = score([gold], [[Span(0, 1, "LOC"), Span(2, 4, "LOC")]])
    assert (scores["predicted"], scores["unjudged"]) == (1, 1)


def test_one_long_text_is_held_out_by_sentences(run, output, tmp_path):
    lines = (f"{n} O\n去 O\n沪 B-LOC\n。 O\n" for n in range(50))
    (path := tmp_path / "one.txt").write_text("".join(lines), "utf-8")
    splits = splits_of(train=path)
    assert (len(splits.dev), len(list(splits.train()))) == (5, 45)
    run(f"data.train={path}", "data.dev=null", "train.max_steps=1")
    assert held_out_by(output, list(read_examples(path))) == splits.dev


@given(
    st.lists(st.tuples(st.text("。 沪", min_size=1), st.sampled_from("OA?"), st.integers(1, 99)))
)
def test_cutting_loses_no_character_and_breaks_no_entity(stretches):
    text, spans = "", []
    for part, label, copies in stretches:
        if label != "O":
            spans.append(Span(len(text), len(text) + len(part) * copies, label))
        text += part * copies
    pieces = list(cut_into_sentences([Example(text, tuple(spans))]))

    def marked(examples, label):
        return [e.text[s.start : s.end] for e in examples for s in e.spans if s.label == label]

    whole = [Example(text, tuple(spans))]
    assert "".join(piece.text for piece in pieces) == text
    assert marked(pieces, "A") == marked(whole, "A")
    assert "".join(marked(pieces, "?")) == "".join(marked(whole, "?"))


def test_held_out_is_found_again_when_the_source_declared_types(run, output, tmp_path):
    path = toy.save_corpus(tmp_path / "a.jsonl", only("PER", toy.sentences(60, 1)))
    dev = run(f"data.train={{path: {path}, types: [PER]}}", "data.dev=null")["dev"]
    words = ["evaluate", "--model", output, path, "--held-out", "--json", "--precision=float32"]
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert json.loads(result.stdout)["types"] == dev["types"]


def test_review_keeps_the_types_that_the_training_file_declared(run, output, tmp_path, monkeypatch):
    path = toy.save_corpus(tmp_path / "a.jsonl", only("PER", toy.sentences(30, 1)))
    run(f"data.train={{path: {path}, types: [PER]}}", "train.max_steps=1")
    declared = []

    def train(settings):
        declared.append(settings["data"]["train"]["types"])
        shutil.copytree(output, settings["output_dir"])

    monkeypatch.setattr("bert_crf.training.folds.train", train)
    words = ["review", "--model", str(output), str(path), "--folds", "2"]
    assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
    assert declared == [["PER"], ["PER"]]


def test_folds_of_a_student_point_to_its_teacher(tmp_path):
    (tmp_path / "training.yaml").write_text("teacher: runs/big\nmodel: {layers: 4}")
    with pytest.raises(UserError, match="--model runs/big"):
        next(fold_taggers(tmp_path, [Example("沪", ())], 2))
