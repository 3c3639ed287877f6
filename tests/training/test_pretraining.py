import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer, BertForPreTraining

from bert_crf import UserError
from bert_crf.machine.layouts import SingleRow
from bert_crf.store.tokenizer import make_text_encoder
from bert_crf.training.config.keys import PretrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.data.masking import Masker
from bert_crf.training.data.passages import encode_passages, read_documents, word_segmenter
from bert_crf.training.interface import pretrain
from bert_crf.training.tasks.preparing_passages import prepare
from bert_crf.training.tasks.pretraining import Pretraining
from tests import toy


@pytest.fixture
def config(tiny_encoder, tmp_path, output):
    documents = ("\n".join(r["text"] + "。" for r in toy.sentences(6, seed)) for seed in range(60))
    (path := tmp_path / "text.txt").write_text("\n\n".join(documents), "utf-8")
    return {
        "output_dir": output,
        "data": {"train": path},
        "model": {"encoder": str(tiny_encoder), "dropout": 0},
        "train": {"epochs": 3, "learning_rate": 3e-3, "precision": "float32"},
    }


def task_of(config):
    settings = load_config(PretrainConfig, config)
    return Pretraining(settings, prepare(settings))


def test_masking_has_berts_shares_and_spares_special_tokens():
    rng = np.random.default_rng(0)
    ids = rng.integers(0, 5000, 400_000)
    is_special = ids < 500
    corrupted, is_chosen = Masker(5000, 3, range(500))(ids, np.ones(len(ids), bool), rng)
    assert not is_chosen[is_special].any()
    assert (corrupted == ids)[~is_chosen].all()
    assert is_chosen[~is_special].mean() == pytest.approx(0.15, abs=0.003)
    after, before = corrupted[is_chosen], ids[is_chosen]
    shares = [after == 3, after == before, (after >= 500) & (after != before)]
    assert [share.mean() for share in shares] == pytest.approx([0.8, 0.1, 0.1], abs=0.006)


def test_whole_words_are_chosen_together(tiny_encoder):
    encoder = make_text_encoder(tiny_encoder, characters=True)
    (row,) = encode_passages([["今天去杭州"]], encoder, 20, word_segmenter())
    assert row["word_starts"].tolist() == [True, False, True, True, False]
    starts = np.tile([True, False], 5000)
    _, is_chosen = Masker(9, 0, [0])(np.ones(10_000, int), starts, np.random.default_rng(0))
    assert (is_chosen[::2] == is_chosen[1::2]).all()
    assert is_chosen.mean() == pytest.approx(0.15, abs=0.02)


@pytest.mark.parametrize("content", ["一\n二\n \n\n\t三\n四", "一\t二\r\n三\t四\r\n"])
def test_documents_are_paragraphs_or_pairs(tmp_path, content):
    (path := tmp_path / "a.txt").write_bytes(content.encode())
    assert [list(d) for d in read_documents(path, "utf-8")] == [["一", "二"], ["三", "四"]]


def test_half_of_the_pairs_are_true_continuations_and_masks_are_drawn_anew(config):
    task = task_of(config)
    items = list(range(len(task.lengths))) * 10
    samples = task.samples(items, np.random.default_rng(0))
    assert np.mean([sample.is_random for sample in samples]) == pytest.approx(0.5, abs=0.04)
    for item, sample in zip(items, samples, strict=True):
        ids = sample.ids.copy()
        ids[sample.is_chosen] = sample.targets
        first_sep, last_sep = np.flatnonzero(ids == task.tokenizer.sep_token_id)
        assert sample.segments.tolist() == [0] * (first_sep + 1) + [1] * (last_sep - first_sep)
        passage = task.pairs.passages.get("ids", task.trained[item]).tolist()
        assert sample.is_random or np.delete(ids, [0, first_sep, last_sep]).tolist() == passage
    assert len({s.is_chosen.tobytes() for s in samples}) > 5 * len(task.lengths)


def test_the_loss_is_that_of_bert_for_pretraining(config, tiny_encoder):
    task = task_of(config)
    samples = task.samples(list(range(12)), np.random.default_rng(0))

    def padded(arrays, value=0):
        return pad_sequence([torch.from_numpy(a) for a in arrays], True, value)

    labels = [np.full(len(sample), -100) for sample in samples]
    for own, sample in zip(labels, samples, strict=True):
        own[sample.is_chosen] = sample.targets
    stock = BertForPreTraining.from_pretrained(tiny_encoder)(
        input_ids=padded(s.ids for s in samples),
        attention_mask=padded(np.ones_like(s.ids) for s in samples),
        token_type_ids=padded(s.segments for s in samples),
        labels=padded(labels, -100),
        next_sentence_label=torch.tensor([int(s.is_random) for s in samples]),
    )
    batch = task.collate(samples, samples, SingleRow(1, is_packed_on_cpu=True))
    torch.testing.assert_close(task.loss(batch), stock.loss)


@pytest.mark.parametrize(
    "words", [[], ["model.hidden_size=64", "train.next_sentence=false"]], ids=str
)
def test_the_loss_falls_and_the_result_is_an_encoder(config, output, run, tmp_path, words):
    metrics = pretrain(config, *words)
    assert metrics["dev"]["mlm_loss"] < metrics["before"]["mlm_loss"] - 0.3
    assert ("nsp_loss" in metrics["dev"]) == (not words)
    _, report = BertForPreTraining.from_pretrained(output, output_loading_info=True)
    assert not report["missing_keys"]
    assert AutoTokenizer.from_pretrained(output).tokenize("杭州") == ["杭", "州"]
    words = [f"model.encoder={output}", f"output_dir={tmp_path}/tagger", "train.epochs=6"]
    assert run(*words)["dev"]["f1"] > 0.8


def test_one_document_cannot_teach_next_sentences(config):
    config["data"]["train"].write_text("小周在杭州。\n" * 100, "utf-8")
    with pytest.raises(UserError, match=r"train\.next_sentence=false"):
        pretrain(config)


def test_a_wrong_sentence_takes_one_draw_however_one_document_dominates(config):
    config["data"]["train"].write_text("小周在杭州。\n" * 3000 + "\n去上海。\n\n去北京。", "utf-8")
    pairs, rng = task_of(config).pairs, np.random.default_rng(0)
    drawn = {pairs._of_another_document(0, rng) for _ in range(20)}
    assert {pairs.document_of[index] for index in drawn} == {1, 2}


def test_a_source_has_its_own_column_and_encoding(tiny_encoder, tmp_path):
    (tmp_path / "a.txt").write_text("今天去杭州", "utf-8")
    (tmp_path / "a.csv").write_text("text,标题\n别的,今天去杭州", "gb18030")

    def content_of(source):
        values = {"data": {"train": source}, "model": {"encoder": str(tiny_encoder)}}
        return prepare(load_config(PretrainConfig, values)).digests["data.train"]

    table = {"path": tmp_path / "a.csv", "encoding": "gb18030", "text_column": "标题"}
    assert content_of(table) == content_of(tmp_path / "a.txt")
