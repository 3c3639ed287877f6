import datasets
import pytest

from bert_crf import UserError
from bert_crf.corpus import UnlabelledError, read_examples

EXPECTED = ["去[北京|LOC]"]


def tagged(tags):
    features = datasets.Features(
        tokens=datasets.List(datasets.Value("string")),
        ner_tags=datasets.List(datasets.ClassLabel(names=["O", "B-LOC", "I-LOC"])),
    )
    return datasets.Dataset.from_dict({"tokens": [list("去北京")], "ner_tags": [tags]}, features)


def test_class_labels_in_an_object_and_in_parquet(marked, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    tagged([0, 1, 2]).to_parquet(tmp_path / "a.parquet")
    assert marked(tagged([0, 1, 2])) == marked(tmp_path / "a.parquet") == EXPECTED


def test_splits_of_a_saved_folder(marked, tmp_path):
    splits = datasets.DatasetDict(validation=tagged([0, 1, 2]), test=tagged([-1, -1, -1]))
    splits.save_to_disk(tmp_path)
    assert marked(tmp_path, split="dev") == EXPECTED
    with pytest.raises(UnlabelledError):
        marked(tmp_path, split="test")
    with pytest.raises(UserError, match="several splits"):
        marked(tmp_path)


def test_a_hub_id_with_a_subset(marked, monkeypatch):
    hub = {("owner/corpus", "zh"): {"train": tagged([0, 1, 2])}}
    monkeypatch.setattr(datasets, "load_dataset", lambda *name: hub[name])
    assert marked("owner/corpus:zh") == EXPECTED
    with pytest.raises(UserError, match=r"no such file or folder.*HF_ENDPOINT"):
        marked("owner/other")


@pytest.mark.parametrize("name", ["dta/train.txt", "data/trian", "train", "./a/b", "a/b/c"])
def test_a_mistyped_path_never_reaches_the_hub(save, marked, monkeypatch, name):
    save("", "data/train")
    monkeypatch.delattr(datasets, "load_dataset")
    with pytest.raises(UserError, match=r"no such file or folder\. Check the path"):
        marked(name)


def test_a_dataset_that_is_a_script_gets_no_advice_about_mirrors(monkeypatch):
    def refuse(*_):
        raise RuntimeError("Dataset scripts are no longer supported, but found msra_ner.py")

    monkeypatch.setattr("datasets.load_dataset", refuse)
    with pytest.raises(UserError, match=r"is a Python script.*Parquet\.$"):
        list(read_examples("someone/msra_ner"))
