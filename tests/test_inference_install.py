"""The product in a Python that sees only what requirements-inference.txt installs."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement

from bert_crf.onnx.export import export

ROOT = Path(__file__).parents[1]


def pins(file_name):
    lines = (ROOT / file_name).read_text("utf-8").splitlines()
    return {line for line in lines if not line.startswith("#")}


def with_dependencies(requirements):
    found, waiting = {}, [Requirement(line) for line in requirements]
    while waiting:
        requirement = waiting.pop()
        is_needed = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if is_needed and requirement.name not in found:
            found[requirement.name] = package = distribution(requirement.name)
            waiting += map(Requirement, package.requires or [])
    return found.values()


@pytest.fixture(scope="module")
def python(tiny_model, tmp_path_factory):
    """Starts that Python, in a folder where ``export`` is an export."""
    site, folder = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("work")
    links = {"bert_crf": ROOT / "bert_crf"}
    for package in with_dependencies(pins("requirements-inference.txt")):
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            links[top] = package.locate_file(top)
    for name, target in links.items():
        (site / name).symlink_to(target)
    (site / "bert_crf-1.2.3.dist-info").mkdir()
    (site / "bert_crf-1.2.3.dist-info/METADATA").write_text("Name: bert-crf\nVersion: 1.2.3\n")
    export(tiny_model, folder / "export")
    (folder / "text.txt").write_text("小周在杭州\n", "utf-8")
    (folder / "phrases.tsv").write_text("小周\tORG\n", "utf-8")

    def start(*words):
        pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, "-S", *words]
        return subprocess.Popen(command, cwd=folder, env=environment, encoding="utf-8", **pipes)

    return start


def bert_crf(python, *words):
    return python("-m", "bert_crf", *words).communicate(timeout=60)


def test_the_versions_are_the_tested_ones():
    assert pins("requirements-inference.txt") <= pins("requirements.txt")


def test_a_full_install_has_every_package_too():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    full = [*project["dependencies"], *extras["export"], *extras["serve"]]
    names = {Requirement(line).name.lower() for line in full} | {"starlette"}  # by FastAPI
    assert {Requirement(line).name.lower() for line in pins("requirements-inference.txt")} <= names


def test_the_version_is_that_of_the_install(python):
    assert bert_crf(python, "--version") == ("bert-crf 1.2.3\n", "")


@pytest.mark.parametrize("to", ["jsonl", "html", "colour"])
def test_predict(python, to):
    options = ["--model", "export", "--dictionary", "phrases.tsv", "--to", to]
    output, _ = bert_crf(python, "predict", *options, "text.txt")
    assert "杭州" in output
    assert "LOC" in output


def test_predict_on_spreadsheets(python):
    assert bert_crf(python, "predict", "--model", "export", "text.txt", "-o", "a.xlsx") == ("", "")
    options = ["--model", "export", "--sheet", "results", "--to", "csv"]
    output, _ = bert_crf(python, "predict", *options, "a.xlsx")
    assert output.endswith("小周在杭州,杭州,,小周,杭州,,小周\n")


def test_tagger(python):
    code = "import bert_crf; print(bert_crf.Tagger.from_pretrained('export').predict('小周在杭州'))"
    output, _ = python("-c", code).communicate(timeout=60)
    assert "label='LOC', text='杭州'" in output


@pytest.mark.parametrize("use", ["train", "Tagger.from_pretrained(sys.argv[1])"])
def test_python_that_needs_more_says_what_to_install(python, tiny_model, use):
    _, errors = python("-c", f"import sys, bert_crf; bert_crf.{use}", tiny_model).communicate()
    assert errors.endswith('pip install "bert-crf[export]"\n')


def test_serve(python):
    with python("-m", "bert_crf", "serve", "--model", "export", "--port", "0") as server:
        try:
            url = server.stderr.readline().removeprefix("Serving on ").strip()
            answer = httpx.post(f"{url}/predict", json={"text": "小周在杭州"}, trust_env=False)
            assert answer.json()["entities"][-1]["text"] == "杭州"
        finally:
            server.kill()


@pytest.mark.parametrize(
    "command",
    [
        "train data.train=text.txt output_dir=out",
        "predict --model MODEL text.txt",
        "export --model MODEL -o out",
    ],
)
def test_a_command_that_needs_more_says_what_to_install(python, tiny_model, command):
    words = [tiny_model if word == "MODEL" else word for word in command.split()]
    _, errors = bert_crf(python, *words)
    [line] = errors.splitlines()
    assert line.endswith('pip install "bert-crf[export]"')
