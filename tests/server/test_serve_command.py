import socket
import sys
from itertools import product

import pytest
from typer.testing import CliRunner

from bert_crf import UserError
from bert_crf.cli.app import app
from bert_crf.cli.model_options import RuleOptions
from bert_crf.cli.serve import _model_version
from bert_crf.server import listening
from bert_crf.server.guard import KEY_VARIABLE, Access
from bert_crf.server.listening import choose_access, listen

KEY = "0123456789abcdef"


def serve(*options):
    return CliRunner().invoke(app, ["serve", *map(str, options)], catch_exceptions=False)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0", "192.0.2.1", "name.invalid"])
def test_another_address_is_refused_before_anything_is_bound(host, monkeypatch):
    monkeypatch.setattr(listening, "listen", lambda *_: pytest.fail("got past the guard"))
    with pytest.raises(UserError, match=f"{KEY_VARIABLE}.*--no-api-key"):
        serve("--model", "none", "--host", host)


def test_each_option_that_changes_results_changes_label_studios_version(tiny_model):
    versions = set()
    for ignore_case, force, min_score in product([False, True], [False, True], [None, 0, 0.5]):
        rules = RuleOptions([], [], ignore_case, force, "utf-8")
        versions.add(_model_version("model", tiny_model, rules, min_score))
    assert len(versions) == 12


def test_a_key_or_the_opt_out_allows_another_address(monkeypatch):
    assert choose_access("::1", no_api_key=False) == Access(None, local_only=True)
    assert choose_access("0.0.0.0", no_api_key=True) == Access(None, local_only=False)
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    assert choose_access("0.0.0.0", no_api_key=False) == Access(KEY, local_only=False)
    with pytest.raises(UserError, match="Drop one"):
        choose_access("0.0.0.0", no_api_key=True)


@pytest.mark.parametrize("key", ["", "short", f"{KEY}\n", "密" * 16])
def test_a_weak_or_unsendable_key_is_refused(key, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, key)
    with pytest.raises(UserError, match="at least 16"):
        choose_access("127.0.0.1", no_api_key=False)


def test_a_port_in_use_is_reported_before_the_model_is_opened():
    with listen("127.0.0.1", 0) as taken, pytest.raises(UserError, match=r"in use.*--port"):
        serve("--model", "/none", "--port", taken.getsockname()[1])


def test_answers_are_sent_without_delay():
    with (
        listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "bert_crf.server.running")
    with pytest.raises(UserError, match="pip install fastapi uvicorn"):
        serve("--model", "none")


def test_the_model_options_reach_the_server(tiny_model, tmp_path, monkeypatch):
    (dictionary := tmp_path / "phrases.tsv").write_text("很好\tORG\n", "gb18030")
    seen = []
    monkeypatch.setattr("bert_crf.server.app.make_app", lambda predict, *_: seen.append(predict))
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    options = ["--dictionary", dictionary, "--force-dictionary", "--encoding", "gb18030"]
    serve("--model", tiny_model, "--port", 0, *options)
    entity = seen[0](["今天很好"])[0][-1]
    assert (entity.text, entity.label, entity.forced) == ("很好", "ORG", True)
