"""``train`` with ``data.unlabelled``."""

import json
import random
import shutil
import signal

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close
from transformers import BertConfig, BertModel

from bert_crf import UserError
from bert_crf.corpus.overlaps import Overlaps
from bert_crf.machine import layouts
from bert_crf.training.config import editions
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.config.settings import load_config
from bert_crf.training.data import unlabelled
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.interface import distill
from bert_crf.training.tasks import freezing, self_training
from bert_crf.training.tasks.preparing import splits_for
from bert_crf.training.tasks.self_training import SelfTraining
from tests import imitated_graphs, toy
from tests.sheets import save_workbook


@pytest.fixture
def raw(tmp_path):
    path = tmp_path / "raw.txt"
    path.write_text("\n".join(record["text"] for record in toy.sentences(150, 7)), "utf-8")
    return f"data.unlabelled={path}"


@pytest.fixture
def sample(tmp_path, toy_corpus):
    """The sample of these raw lines, or what another function takes of them."""

    def sample(lines, take=unlabelled.sample_unlabelled, edition=editions.CURRENT, **data):
        (tmp_path / "lines.txt").write_text("\n".join(lines), "utf-8")
        data = {"train": toy_corpus / "train.jsonl", "unlabelled": tmp_path / "lines.txt", **data}
        config = load_config(TrainConfig, {"data": data, "output_dir": tmp_path / "model"})
        return list(take(config.data, splits_for(config, Overlaps.chains), edition))

    return sample


def test_teachers_learn_the_labels_and_the_final_model_all_text(run, raw, monkeypatch):
    real, seen = Stepper.step, {}

    def step(self, number, items):
        seen.setdefault(self.stage.name, []).extend(items)
        return real(self, number, items)

    monkeypatch.setattr(Stepper, "step", step)
    assert run(raw, "train.epochs=5")["test"]["f1"] > 0.9
    *teachers, final = seen.values()
    assert [sorted(items) for items in teachers] == 3 * [sorted(5 * list(range(200)))]
    assert teachers[0] != teachers[1] != teachers[2]
    raw_items = sorted(item for item in final if item >= 200)
    assert raw_items == list(range(200, max(final) + 1)) != []


def test_the_mean_teacher_teaches_and_every_stage_has_the_same_start(run, raw, monkeypatch):
    starts, ends, taught_with = [], [], []
    begin, end, lessons = SelfTraining.begin, SelfTraining.end, self_training.Lessons

    def head(model):
        return model.classifier.weight.detach().clone()

    def record_lessons(teacher, *arguments, **options):
        taught_with.append(head(teacher))
        return lessons(teacher, *arguments, **options)

    monkeypatch.setattr(
        SelfTraining, "begin", lambda s, n: begin(s, n) or starts.append(head(s.model))
    )
    monkeypatch.setattr(SelfTraining, "end", lambda s, n: ends.append(head(s.model)) or end(s, n))
    monkeypatch.setattr(self_training, "Lessons", record_lessons)
    run(raw, "train.max_steps=3")
    assert_close(taught_with, [sum(ends) / 3])
    assert all(torch.equal(start, starts[0]) for start in starts)
    assert not torch.equal(ends[0], ends[1])


@pytest.mark.parametrize(
    ("moment", "setting"),
    [
        ("teacher 2 of 3", "train.patience=1"),
        ("labelling", "train.precision=float32"),
        ("the final model", "train.precision=bfloat16"),
    ],
)
def test_a_stopped_run_resumes_exactly(run, raw, output, tmp_path, monkeypatch, moment, setting):
    words = [raw, "model.frozen_layers=1", "train.epochs=2", setting]
    run(*words, f"output_dir={tmp_path}/unbroken")
    real, stages = Stepper.step, []

    def step(self, number, items):
        stages.append(self.stage.name)
        if (self.stage.name, number) == (moment, 4):
            signal.raise_signal(signal.SIGTERM)
        return real(self, number, items)

    monkeypatch.setattr(Stepper, "step", step)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        if moment == "labelling":
            patch.setattr(
                self_training, "Lessons", lambda *_, **__: signal.raise_signal(signal.SIGINT)
            )
        run(*words)
    with pytest.raises(UserError, match="other inputs"):
        run(*words[1:])
    stages.clear()
    run(*words)
    assert stages[0] == moment.replace("labelling", "the final model")
    resumed, unbroken = (folder / "model.safetensors" for folder in (output, tmp_path / "unbroken"))
    assert resumed.read_bytes() == unbroken.read_bytes()


def test_recorded_steps_with_no_cache_learn_what_a_cpu_does(run, raw, tmp_path, monkeypatch):
    words = [raw, "model.frozen_layers=1", "model.dropout=0", "train.joined=0", "train.max_steps=3"]
    run(*words, f"output_dir={tmp_path}/cached")
    monkeypatch.setattr(freezing, "MOST_CACHE_BYTES", 0)
    imitated_graphs.install(monkeypatch)
    run(*words, f"output_dir={tmp_path}/recorded")
    assert imitated_graphs.Graph.replays >= 2 * 3 * 4
    heads = [load_file(tmp_path / name / "model.safetensors") for name in ("cached", "recorded")]
    assert_close(*(head["classifier.weight"] for head in heads), atol=2e-3, rtol=0)


def test_teachers_on_fixed_rows_read_items_longer_than_a_predictions_window(
    run, raw, output, tiny_encoder, toy_corpus, tmp_path, monkeypatch
):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertModel(BertConfig(vocab_size=200, intermediate_size=8, **sizes)).save_pretrained(encoder)
    long = {"text": "小周" + "很好" * 150, "label": [[0, 2, "PER"]]}
    corpus = toy.save_corpus(tmp_path / "long.jsonl", [long])
    words = [f"data.train={corpus}", f"data.dev={toy_corpus}/dev.jsonl", "data.test=null"]
    words += ["train.max_steps=1", "train.cuda_graphs=false", "train.precision=float32"]
    monkeypatch.setattr(layouts, "wants_fixed_rows", lambda _: True)
    run(raw, f"model.encoder={encoder}", *words)
    distill({"teacher": str(output), "output_dir": tmp_path / "student"}, "model.layers=1", *words)
    for folder in (output, tmp_path / "student"):
        assert json.loads((folder / "config.json").read_bytes())["window"] == 254


def test_no_scored_sentence_or_labelled_text_is_sampled(sample, tmp_path):
    dev = toy.save_corpus(tmp_path / "dev.jsonl", [{"text": "去沪。", "label": [[1, 2, "LOC"]]}])
    labelled = toy.sentences(1, 0)[0]["text"]
    document = "".join(f"第{number}天。" for number in range(60)) + "去沪。"
    lines = ["去沪。", " 去沪。 ", "你好。去沪。", labelled, "", "新的", "新的", document]
    expected = ["新的", *(f"第{number}天。" for number in range(60))]
    assert sorted(sample(lines, dev=dev)) == sorted(expected)


@pytest.mark.parametrize(
    "line",
    [
        "他说：“好的。”小周在杭州IBM工作。",
        "他说：“好的。”去沪。",
        "17\t小周在杭州IBM工作。",
        "\ufeff小周在杭州IBM工作",
        "没有句号，小周在杭州IBM工作，还有下文",
        "小周 在 杭州 ｉｂｍ 工作.",
    ],
)
def test_a_scored_sentence_is_left_out_however_it_is_set(sample, tmp_path, line):
    record = {"text": "去沪。小周在杭州IBM工作。", "label": [[1, 2, "LOC"]]}
    dev = toy.save_corpus(tmp_path / "dev.jsonl", [record])
    assert sample(["新的", line], dev=dev) == ["新的"]
    assert sample(["新的", line], unlabelled.all_unlabelled, dev=dev) == ["新的"]


def test_a_student_reads_the_rest_of_a_document_with_a_scored_sentence(sample, tmp_path):
    dev = toy.save_corpus(tmp_path / "dev.jsonl", [{"text": "去沪。", "label": [[1, 2, "LOC"]]}])
    sentences = [f"第{number}天。" for number in range(60)]
    clean = "".join(sentences)
    lines = [clean, clean + "去沪。"]
    assert sample(lines, unlabelled.all_unlabelled, dev=dev) == [clean, *sentences]


def test_a_run_of_the_second_edition_keeps_its_raw_text(sample, tmp_path):
    dev = toy.save_corpus(tmp_path / "dev.jsonl", [{"text": "去沪。", "label": [[1, 2, "LOC"]]}])
    lines = ["去沪。", "好。去沪。", "去沪！"]
    assert sample(lines, edition=editions.SECOND, dev=dev) == lines[2:]
    assert sample(lines, unlabelled.all_unlabelled, editions.SECOND, dev=dev) == lines[1:]


def test_raw_text_may_have_its_own_column_and_encoding(sample, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("商品名称,备注\n新的一行商品,又是一行备注\n", "gb18030")
    with pytest.raises(UserError, match=r"a.csv:1: .*pass encoding: gb18030;.*path: "):
        sample([], unlabelled=path)
    source = {"path": path, "encoding": "gb18030"}
    with pytest.raises(UserError, match=r"a.csv:1: .*with text_column: NAME.*path: "):
        sample([], unlabelled=source)
    assert sample([], unlabelled=source | {"text_column": "商品名称"}) == ["新的一行商品"]


def test_sharing_punctuation_or_a_few_characters_is_no_leak(sample, tmp_path):
    record = {"text": "去沪。他说：“明天再来。”", "label": [[1, 2, "LOC"]]}
    dev = toy.save_corpus(tmp_path / "dev.jsonl", [record])
    lines = ["她问：“货到了吗？”", "下周去沪上开会。"]
    assert sorted(sample(lines, dev=dev)) == sorted(lines)


@pytest.mark.parametrize("seed", range(3))
def test_the_sample_is_bounded_whatever_the_order(sample, monkeypatch, seed):
    monkeypatch.setattr(unlabelled, "SAMPLE_CHARACTERS", 500)
    rng = random.Random(seed)
    lines = [f"{number}" + "好" * rng.randrange(30) for number in range(1000)]
    chosen = sample(lines)
    assert 460 < sum(map(len, chosen)) <= 500
    assert sample(rng.sample(lines, len(lines)) + lines) == chosen


def test_raw_text_may_be_a_spreadsheet(sample, tmp_path):
    sheet = save_workbook(tmp_path / "a.xlsx", [["编号", "内容"], [1, "新的一行"], [2, "又一行"]])
    assert sorted(sample([], unlabelled=sheet)) == ["又一行", "新的一行"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", '{"id": 0, "text": "新的"}\n{"id": 1, "text": "又一行"}', ["又一行", "新的"]),
        ("a.json", '[\n{"text": "新的"},\n{"text": "又一行"}\n]', ["又一行", "新的"]),
        ("63", '{"text": "新的"}\n', ["新的"]),  # as a pipe is named
        ("a.txt", "[哈哈]新的\n{又一行}", ["[哈哈]新的", "{又一行}"]),
        ("a.txt", "{新的}\n又一行", ["{新的}", "又一行"]),
    ],
)
def test_raw_json_gives_its_texts_under_any_name(sample, tmp_path, name, content, expected):
    (tmp_path / name).write_text(content, "utf-8")
    assert sorted(sample([], unlabelled=tmp_path / name)) == expected


def test_a_long_labelled_text_is_not_sampled_by_sentences(sample, tmp_path, toy_corpus):
    document = "".join(f"第{number}天去沪。" for number in range(60))
    train = toy.save_corpus(tmp_path / "a.jsonl", [{"text": document, "label": [[4, 5, "LOC"]]}])
    assert sample([document, "新的"], train=train, dev=toy_corpus / "dev.jsonl") == ["新的"]


@pytest.mark.parametrize("lines", [[], [toy.sentences(1, 0)[0]["text"]]])
def test_raw_text_with_nothing_new_is_refused(sample, lines):
    with pytest.raises(UserError, match=r"data\.unlabelled is empty, or all its text is already"):
        sample(lines)
