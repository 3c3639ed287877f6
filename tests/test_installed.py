"""The package as users get it: built, installed elsewhere, and run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_trains_and_predicts(toy_settings, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "bert_crf", source / "bert_crf", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", site, source]
    subprocess.run(pip, check=True)

    def files(folder):
        return {p.relative_to(folder) for p in folder.rglob("*.*") if p.suffix != ".pyc"}

    assert files(site / "bert_crf") == files(source / "bert_crf")

    def command(*words, text=None):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "input": text}
        return subprocess.check_output([site / "bin/bert-crf", *words], encoding="utf-8", **options)

    command("train", *toy_settings, "output_dir=model")
    record = json.loads(command("predict", "--model", "model", text="小周在杭州"))
    assert [entity["text"] for entity in record["entities"]] == ["小周", "杭州"]
