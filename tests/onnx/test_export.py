import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bert_crf import Tagger, UserError
from bert_crf.cli.app import app
from bert_crf.core.chains import Chains
from bert_crf.onnx import export as onnx_export
from bert_crf.onnx import int8 as onnx_int8
from bert_crf.onnx import network as onnx_network
from bert_crf.onnx.export import export
from bert_crf.training.config.keys import TaggerModel
from bert_crf.training.tasks.start import starting_model
from tests import toy

SENTENCES = [record["text"] for record in toy.sentences(30, seed=7)]
SHORT_TEXTS = [*SENTENCES, "", "  ", "沪", " 李明 去\u200b北京 ", "😀[SEP]“IBM”在杭州"]
TEXTS = [*SHORT_TEXTS, "。".join(SENTENCES)]


@pytest.fixture(scope="module")
def exports(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for name, flags in {"float32": [], "int8": ["--int8"]}.items():
        words = ["export", "--model", str(tiny_model), "--output", str(folder / name), *flags]
        assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
    return folder


def places(entities):
    return [{"start": e.start, "end": e.end, "label": e.label, "text": e.text} for e in entities]


def run_python(*words):
    return subprocess.run([sys.executable, *words], capture_output=True, check=True).stdout


@pytest.mark.parametrize(("kind", "tolerance"), [("float32", 1e-4), ("int8", 0.05)])
def test_entities_and_scores_are_the_sources(tiny_model, exports, kind, tolerance):
    wanted = Tagger.from_pretrained(tiny_model, precision="float32").predict(TEXTS)
    got = Tagger.from_pretrained(exports / kind).predict(TEXTS)
    assert len(wanted[-1]) > 30
    for have, want in zip(got, wanted, strict=True):
        assert places(have) == places(want)
        assert [e.score for e in have] == pytest.approx([e.score for e in want], abs=tolerance)


def test_the_folder_holds_plain_files(tiny_model, exports):
    folder = exports / "int8"
    copies = {name for name in onnx_export.COPIED_FILES if (tiny_model / name).exists()}
    own = {"model.onnx", "crf.json", "README.md"}
    assert {path.name for path in folder.iterdir()} == own | copies
    assert "measured before the export" in (folder / "README.md").read_text("utf-8")
    assert all((folder / name).read_bytes() == (tiny_model / name).read_bytes() for name in copies)
    crf = json.loads((folder / "crf.json").read_bytes(), parse_constant=pytest.fail)
    assert crf["between"][crf["tags"].index("O")][crf["tags"].index("I-LOC")] == -1e9


def test_tagging_needs_no_torch_and_sends_no_telemetry(exports):
    script = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "0"
from bert_crf.cli.app import app
app(["predict", "--model", *sys.argv[1:]], standalone_mode=False)
assert not {"torch", "transformers", "onnx"} & set(sys.modules)
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    (exports / "line.txt").write_text("小周在杭州\n", "utf-8")
    found = json.loads(run_python("-c", script, exports / "int8", exports / "line.txt"))
    assert [entity["text"] for entity in found["entities"]] == ["小周", "杭州"]


def test_the_documented_client_finds_the_same_entities(exports):
    page = (Path(__file__).parents[2] / "docs" / "export.md").read_text("utf-8")
    (client,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    barred = "import sys; sys.modules.update(bert_crf=None, torch=None, transformers=None)\n"
    lines = run_python("-Xutf8", "-c", barred + client, exports / "int8", *SHORT_TEXTS).splitlines()
    wanted = Tagger.from_pretrained(exports / "int8").predict(SHORT_TEXTS)
    assert [json.loads(line) for line in lines] == [places(entities) for entities in wanted]


@pytest.mark.parametrize("int8", [False, True])
def test_a_wrong_export_leaves_nothing(tiny_model, tmp_path, monkeypatch, int8):
    if int8:
        monkeypatch.setattr(onnx_int8, "HIGHEST_WEIGHT", 1)
    else:
        monkeypatch.setitem(onnx_network.ACTIVATIONS, "gelu", ("Relu", {}))
    with pytest.raises(UserError, match=r"differs from .* nothing was written"):
        export(tiny_model, tmp_path / "out", int8=int8)
    assert not list(tmp_path.iterdir())


def test_only_a_new_or_empty_folder_is_written(tiny_model, tmp_path):
    export(tiny_model, tmp_path)
    before = (tmp_path / "model.onnx").read_bytes()
    for output in (tmp_path, tmp_path / "model.onnx"):
        with pytest.raises(UserError, match="already exists"):
            export(tiny_model, output, int8=True)
    with pytest.raises(UserError, match="not written"):
        export(tiny_model, tmp_path / "model.onnx" / "below")
    assert (tmp_path / "model.onnx").read_bytes() == before


def test_files_that_appear_meanwhile_are_kept(tiny_model, tmp_path, monkeypatch):
    notes = tmp_path / "README.md"
    monkeypatch.setattr(onnx_export, "disagreement", lambda *_: notes.write_text("mine") and 0)
    with pytest.raises(UserError, match="not written"):
        export(tiny_model, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_only_a_trained_model_is_exported(tiny_encoder, exports, tmp_path):
    with pytest.raises(UserError, match="already an export"):
        export(exports / "float32", tmp_path, int8=True)
    with pytest.raises(UserError, match="If it is an export, give the trained model"):
        starting_model(TaggerModel(encoder=str(exports / "int8")), Chains([["LOC"]]))
    with pytest.raises(UserError, match="Train first"):
        export(tiny_encoder, tmp_path)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model.onnx", lambda data: data[:1000]),
        ("crf.json", lambda data: data[:100]),
        ("crf.json", lambda data: data.replace(b"LOC", b"GPE")),
    ],
)
def test_a_damaged_export_is_refused(exports, tmp_path, name, damage):
    path = shutil.copytree(exports / "int8", tmp_path / "copy") / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match=f"(?s){name}: .* export it again"):
        Tagger.from_pretrained(path.parent)


def test_weights_win_over_a_leftover_graph(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "retrained")
    (folder / "model.onnx").write_bytes(b"from an earlier model")
    assert Tagger.from_pretrained(folder).predict("小周在杭州")


def test_a_missing_runtime_names_the_extra(exports, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UserError, match="needs onnxruntime: pip install onnx onnxruntime"):
        Tagger.from_pretrained(exports / "int8")


def test_a_device_or_precision_is_not_dropped_silently(exports, caplog):
    Tagger.from_pretrained(exports / "int8", precision="float32")
    assert "runs on the CPU, in its own precision" in caplog.text
