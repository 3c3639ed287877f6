"""The manual's commands and Python examples, run as written on a tiny encoder."""

import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from starlette.testclient import TestClient
from typer.testing import CliRunner

from bert_crf.cli.app import app
from tests import toy
from tests.sheets import PRODUCTS, save_workbook

pytest_plugins = ["tests.hub_stand_in"]

ROOT = Path(__file__).parents[1]
PAGES = [path.relative_to(ROOT) for path in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# Set-up, timings, and what needs other machines or addresses. The ONNX client has its own test.
NOT_RUN = re.compile(
    r"^(make|pip|python3\S*|export|srun|modelscope) |benchmarks|jq |--multi_gpu|--host|sys\.argv"
    r"|^(py |Set-|\.venv)"
)
SPELLINGS = {
    "accelerate launch train.py": "bert-crf train",
    "python predict.py": "bert-crf predict",
}
PUBLIC_CORPUS = re.compile(r"configs/(?!demo|pretrain)")
# These have no example, or only such as are not run. Any other page must have one that is.
RUN_NOTHING = {"architecture.md", "config.md", "contributing.md", "scaling.md", "speed.md"}


def examples_in(page):
    """Each Python block and each command that can be run here, with its language."""
    examples = []
    for language, code in BLOCK.findall((ROOT / page).read_text("utf-8")):
        assert language in ("sh", "powershell", "python", "json", "yaml", "text")
        if language == "python":
            examples.append((language, code))
        elif language in ("sh", "powershell"):
            lines = code.replace("\\\n", "").splitlines()
            examples += [(language, line) for line in lines if line and not line.startswith("#")]
    return [(language, code) for language, code in examples if not NOT_RUN.search(code)]


def run(line):
    for spelling, command in SPELLINGS.items():
        line = line.replace(spelling, command)
    piped, _, line = line.rpartition(" | ")
    program, command, *words = shlex.split(line, comments=True)
    assert program == "bert-crf"
    if command in ("train", "distill", "pretrain"):
        words.append("train.max_steps=2")
    if PUBLIC_CORPUS.search(line):
        words += ["data.train=train.txt", "data.dev=dev.txt", "data.test=test.txt"]
    if command == "distill":
        words.append("model.layers=1")
    if command == "serve":
        words += ["--port", "0"]
    text = Path("piped.txt")
    if piped:  # predict reads a file descriptor, which the runner's input lacks
        text.write_text(piped.removeprefix("echo "), "utf-8")
        words.append(str(text))
    result = CliRunner().invoke(app, [command, *words], catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"


def curl(server, line):
    _, url, _, header, _, body = shlex.split(line)
    with TestClient(server.config.app) as client:
        answer = client.post(url, content=body, headers=[header.split(": ")])
    assert answer.status_code == 200


@pytest.fixture(scope="module")
def after_the_readme(tiny_encoder, tmp_path_factory):
    """A clone with the user's files, and the models that the README's commands train."""
    folder = tmp_path_factory.mktemp("clone")
    for name in ("configs", "data/demo"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copytree(tiny_encoder, folder / "google-bert/bert-base-chinese")  # a folder wins
    with chdir(folder):
        toy.save_corpus(Path("export.jsonl"), toy.sentences(40, seed=0))
        for name in ("my", "train", "dev", "test"):
            run(f"bert-crf convert export.jsonl --to conll -o {name}.txt")
        others = "\n\n".join(record["text"] for record in toy.sentences(40, seed=1))
        for name in ("text", "new", "raw", "my-text"):
            Path(f"{name}.txt").write_text(others, "utf-8")
        save_workbook("products.xlsx", PRODUCTS)
        Path("names.tsv").write_text("杭州\tLOC\n", "utf-8")
        Path("patterns.tsv").write_text("[0-9.]+元\tPRICE\n", "utf-8")
        answer = {"text": "小周在杭州", "entities": {"PER": ["小周"], "LOC": ["杭州"]}}
        toy.save_corpus(Path("answers.jsonl"), [answer])
        Path("contracts").mkdir()
        shutil.copy("text.txt", "contracts")
        run("bert-crf convert data/demo/test.txt --to conll -o other-tool.conll")
        run("bert-crf train data.train=my.txt output_dir=runs/my")
        for name in ("demo", "msra"):
            run(f"bert-crf train --config configs/{name}.yaml")
    return folder


@pytest.mark.parametrize("page", sorted(filter(examples_in, PAGES)), ids=str)
def test_the_examples_run(page, after_the_readme, hub, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(after_the_readme, tmp_path / "clone"))
    monkeypatch.delenv("HF_ENDPOINT")  # the stand-in is still the client's only endpoint
    monkeypatch.setattr("uvicorn.Server.run", lambda server, _: servers.append(server))
    servers, names = [], {}
    for language, code in examples_in(page):
        if language == "python":
            exec(code, names)
        elif code.startswith("curl "):
            curl(servers[-1], code)
        else:
            run(code)


@pytest.mark.parametrize("page", sorted(page for page in PAGES if ".zh" in page.name), ids=str)
def test_a_chinese_page_has_the_commands_of_its_english_one(page):
    def commands(page):
        lines = [code for language, code in examples_in(page) if language != "python"]
        return [shlex.split(line, comments=True) for line in lines]

    assert commands(page) == commands(page.with_name(page.name.replace(".zh", "")))


def test_the_pages_that_run_nothing_are_known():
    assert {page.name for page in PAGES if not examples_in(page)} == RUN_NOTHING


@pytest.mark.parametrize("page", sorted(PAGES), ids=str)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", (ROOT / page).read_text("utf-8")):
        file, _, anchor = target.partition("#")
        path = (ROOT / page).parent / (file or page.name)
        assert path.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
