import re
from pathlib import Path

import pytest

from bert_crf import UserError
from bert_crf.training.config.keys import DistillConfig, PretrainConfig, TrainConfig
from bert_crf.training.config.mistakes import config_keys
from bert_crf.training.config.settings import load_config

ROOT = Path(__file__).parents[2]
SCHEMAS = {"distill": DistillConfig, "pretrain": PretrainConfig}


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.stem)
def test_shipped_configs_are_valid(path):
    assert load_config(SCHEMAS.get(path.stem, TrainConfig), path).data.train


def test_the_reference_lists_exactly_the_schemas_keys():
    page = (ROOT / "docs/config.md").read_text("utf-8")
    keys = {key for schema in (TrainConfig, *SCHEMAS.values()) for key in config_keys(schema)}
    assert set(re.findall(r"^\| `([a-z_.]+)` \|", page, re.MULTILINE)) == keys


def test_overrides_win_and_keep_text_as_text():
    words = ["data.train=no", "output_dir=1e3", "train.learning_rate=3e-5", "data.test=null"]
    config = load_config(TrainConfig, ROOT / "configs/msra.yaml", [*words, "data.rename={a: B}"])
    assert (config.data.train[0].path, config.output_dir) == ("no", Path("1e3"))
    assert (config.train.learning_rate, config.data.test) == (3e-5, [])
    assert config.data.rename == {"a": "B"}


def test_dotted_keys_nulls_and_config_objects_all_merge():
    given = {"train.epochs": 3, "train": {"warmup": None}, "data.train": "a", "output_dir": 2024}
    config = load_config(
        TrainConfig, load_config(TrainConfig, given), ["train.patience=1", "seed="]
    )
    assert (config.train.epochs, config.train.warmup, config.train.patience) == (3, 0.1, 1)
    assert (config.seed, config.output_dir) == (0, Path("2024"))


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("train.epoch=3", r"train\.epoch: unknown key; did you mean train\.epochs\?"),
        ("epochs=3", r"did you mean train\.epochs"),
        ("train.epochs=three", r"train\.epochs: .*integer.*three"),
        ("train.epochs=0", "greater than 0"),
        ("train.learning_rate=nan", "train.learning_rate"),
        ("train.epochs", "key=value"),
        ("data.dev={url: x}", "sha256"),
    ],
)
def test_a_bad_setting_is_named(word, message):
    with pytest.raises(UserError, match=message):
        load_config(TrainConfig, {"data": {"train": "a.txt"}}, [word])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seed: 1\ntrain:\n\tepochs: 3", r"c\.yaml:3: not valid YAML"),
        ("train: {epochs: 1}\ntrain: {warmup: 0}", r"c\.yaml:2: .*train is given twice"),
        ("seed:1", r"c\.yaml:1: .*space after the colon"),
        ("data: {train: a}\ntrain: {epochs: yes}", "train.epochs: expected a number"),
        ("data:\nseed: 1", r"data\.train: required"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (path := tmp_path / "c.yaml").write_text(content)
    with pytest.raises(UserError, match=message):
        load_config(TrainConfig, path)
