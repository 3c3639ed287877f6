import pytest
from typer.testing import CliRunner

from bert_crf.cli.app import app


@pytest.fixture
def tag(tiny_model, tmp_path, monkeypatch):
    """Run ``predict`` with these words in an empty folder, and return what it prints."""
    monkeypatch.chdir(tmp_path)

    def tag(line):
        words = ["predict", "--model", str(tiny_model), *line.split()]
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    return tag
