"""A model's own ``min_score``: where it comes from, and that every interface applies it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from starlette.testclient import TestClient
from typer.testing import CliRunner

from bert_crf import Tagger, train
from bert_crf.cli.app import app
from bert_crf.core.pipeline import EntityModel, EntityPipeline
from bert_crf.onnx.export import export
from tests import toy

TEXT = "小周在杭州"
PROJECT = """<View><Text name="text" value="$text"/>
<Labels name="label" toName="text"><Label value="PER"/><Label value="LOC"/></Labels></View>"""


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def change_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


@pytest.fixture(scope="module")
def model(tiny_model, tmp_path_factory):
    """Its threshold lies between the scores of the text's two entities."""
    folder = shutil.copytree(tiny_model, tmp_path_factory.mktemp("threshold") / "model")
    change_config(folder, crf_temperature=4.0)
    first, second = Tagger.from_pretrained(folder, precision="float32").predict(TEXT, min_score=0)
    change_config(folder, min_score=(first.score + second.score) / 2)
    return folder


def test_training_stores_half_of_dev_f1_and_reports_what_evaluate_does(
    toy_settings, toy_corpus, tmp_path
):
    metrics = train({"output_dir": tmp_path}, *toy_settings, "train.max_steps=12")
    tagger = Tagger.from_pretrained(tmp_path, precision="float32")
    whole = tagger.evaluate(toy_corpus / "dev.jsonl", min_score=0)
    assert tagger.min_score == pytest.approx(whole["f1"] / 2, abs=0.001)
    assert metrics["dev"]["predicted"] < whole["predicted"]
    for split in ("dev", "test"):
        assert metrics[split].items() <= tagger.evaluate(toy_corpus / f"{split}.jsonl").items()


def test_python_remote_code_and_exports(model, tmp_path):
    export(model, tmp_path)
    remote = EntityModel.from_pretrained(model)
    taggers = [Tagger.from_pretrained(own, precision="float32") for own in (model, tmp_path)]
    for predict in (*(own.predict for own in taggers), remote.predict, EntityPipeline(remote)):
        assert (len(predict(TEXT)), len(predict(TEXT, min_score=0))) == (1, 2)
    assert len(EntityPipeline(remote, min_score=0)(TEXT)) == 2

    page = (Path(__file__).parents[1] / "docs/export.md").read_text("utf-8")
    (client,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-Xutf8", "-c", client, tmp_path, TEXT])
    assert [e["text"] for e in json.loads(printed)] == [taggers[0].predict(TEXT)[0].text]


def test_commands(model, tmp_path):
    record = {"text": TEXT, "entities": [[0, 2, "PER"], [3, 5, "LOC"]]}
    words = [toy.save_corpus(tmp_path / "a.jsonl", [record]), "--model", model]
    words += ["--precision", "float32"]
    assert len(json.loads(command("predict", *words))["entities"]) == 1
    assert len(json.loads(command("predict", *words, "--min-score", 0))["entities"]) == 2
    assert command("review", *words) == ""

    report = tmp_path / "report.html"
    own = json.loads(command("evaluate", *words, "--json", "--report", report, "--baseline", model))
    whole = json.loads(command("evaluate", *words, "--json", "--min-score", 0))
    assert (own["recall"], own["baseline"]["recall"], whole["recall"]) == (0.5, 0.5, 1)
    assert own["calibration"] == whole["calibration"]
    recall_at = {row["min_score"]: row["recall"] for row in own["thresholds"]}
    assert (recall_at[0], recall_at[own["min_score"]]) == (1, 0.5)
    assert "(used)" in report.read_text("utf-8")
    assert "With --min-score 0: recall 100.00" in command("evaluate", *words)


@pytest.mark.parametrize(("options", "count"), [([], 1), (["--min-score", 0], 2)])
def test_the_server(model, monkeypatch, options, count):
    servers = []
    monkeypatch.setattr("uvicorn.Server.run", lambda server, _: servers.append(server))
    command("serve", "--model", model, "--port", 0, "--precision", "float32", *options)
    with TestClient(servers[0].config.app, "http://127.0.0.1") as client:

        def post(path, **body):
            return client.post(path, json=body).json()

        assert len(post("/predict", text=TEXT)["entities"]) == count
        both = post("/predict", text=TEXT, min_score=0)["entities"]
        assert len(both) == 2
        assert post("/highlight", texts=[TEXT])["entities"] == count
        tasks = [{"data": {"text": TEXT}}]
        [task] = post("/label-studio/predict", label_config=PROJECT, tasks=tasks)["results"]
    assert len(task["result"]) == count
    assert task["score"] == pytest.approx(min(entity["score"] for entity in both))
