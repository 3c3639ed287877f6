import json
import shutil

import pytest
import yaml
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

from bert_crf.hub.card import card_for


@pytest.fixture
def folder(tiny_model, tmp_path):
    """A model without its card."""
    return shutil.copytree(tiny_model, tmp_path / "model", ignore=shutil.ignore_patterns("*.md"))


def test_training_saves_a_card_with_every_score(tiny_model, folder):
    assert (tiny_model / "README.md").is_file()
    card = ModelCard(card_for(tiny_model, "me/ner"))
    assert card.content == ModelCard(card_for(folder, "me/ner")).content
    assert (card.data.model_name, card.data.base_model) == ("me/ner", None)
    found = {(r.dataset_split, r.metric_name): r.metric_value for r in card.data.eval_results}
    metrics = json.loads((tiny_model / "metrics.json").read_bytes())
    assert len(found) == 2 * 4 * 3
    assert found["test", "F1"] == round(metrics["test"]["f1"], 4)
    assert found["dev", "recall (LOC)"] == round(metrics["dev"]["types"]["LOC"]["recall"], 4)
    for expected in ("LOC, ORG, PER", '.from_pretrained("me/ner")', "| `train.epochs` | 8 |"):
        assert expected in card.text


def test_edits_to_the_card_are_kept_but_another_readme_is_not_sent(tiny_model, folder):
    saved = (tiny_model / "README.md").read_text("utf-8")
    (folder / "README.md").write_text(saved.replace("---", "---\nlicense: mit", 1), "utf-8")
    assert ModelCard(card_for(folder, "me/ner")).data.license == "mit"
    (folder / "README.md").write_text("My notes")
    assert card_for(folder, "me/ner") == card_for(tiny_model, "me/ner")


def test_settings_that_are_text_stay_out(folder):
    settings = yaml.safe_load((folder / "training.yaml").read_bytes())
    settings["data"]["name"] = settings["train"]["future_setting"] = "clients/acme"
    settings["model"]["encoder"] = settings["teacher"] = settings["output_dir"] = "acme"
    (folder / "training.yaml").write_text(yaml.safe_dump(settings))
    assert "acme" not in card_for(folder, "me/ner")


def test_labels_stay_text(folder):
    label = "<b>人名</b> | [a](b) *c* {{ 1 }}: `d`"
    for name in ("config.json", "metrics.json"):
        path = folder / name
        path.write_text(path.read_text("utf-8").replace('"PER"', json.dumps(label)), "utf-8")
    card = ModelCard(card_for(folder, "me/ner"))
    page = MarkdownIt().enable("table").render(card.text)
    assert f"<td>{label.replace('<', '&lt;').replace('>', '&gt;')}</td>" in page
    assert "<b>" not in page
    assert f"F1 ({label})" in [result.metric_name for result in card.data.eval_results]
