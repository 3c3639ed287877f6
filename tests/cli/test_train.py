import pytest
from typer.testing import CliRunner

from bert_crf import UserError
from bert_crf.cli.app import app


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("train data.train=a data.train=b", r"'data\.train=\[a\.txt, b\.txt\]'"),
        ("train a.txt", r"data\.train=my\.txt"),
        ("train data.train=a --offsets utf-16", r"did you mean data\.offsets\?"),
        ("train data.train=a --output=b", r"did you mean output_dir\?"),
        ("distill --model m", r"did you mean teacher\?"),
        ("pretrain data.train=a model=m", r"did you mean model\.encoder\?"),
        ("train data.train=gbk.txt", r"^gbk\.txt:1: .*pass data\.encoding=gb18030;"),
        ("train data.train=plain.txt", r"name the format with data\.format,"),
    ],
)
def test_a_mistake_gets_advice_that_this_command_takes(line, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gbk.txt").write_text("沪 B-LOC\n", "gb18030")
    (tmp_path / "plain.txt").write_text("去北京\n", "utf-8")
    with pytest.raises(UserError, match=advice):
        CliRunner().invoke(app, line.split(), catch_exceptions=False)
