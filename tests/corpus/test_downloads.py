import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from bert_crf import UserError
from bert_crf.corpus import fetch

CONTENT = "沪 B-LOC\n".encode()
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def site(save, tmp_path, monkeypatch):
    monkeypatch.setenv("BERT_CRF_DATA", "store")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    save(CONTENT, "site/train.txt")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_is_downloaded_once(site, tmp_path):
    path = fetch(f"{site}/train.txt?raw=1", DIGEST, "demo")
    assert (path.as_posix(), path.read_bytes()) == ("store/demo/train.txt", CONTENT)
    (tmp_path / "site/train.txt").unlink()
    assert fetch(f"{site}/train.txt", DIGEST.upper(), "demo") == path


@pytest.mark.parametrize(("name", "digest"), [("gone.txt", DIGEST), ("train.txt", "0" * 64)])
def test_a_failure_says_where_to_put_the_file(site, tmp_path, name, digest):
    with pytest.raises(UserError, match=f"save it as store/demo/{name}"):
        fetch(f"{site}/{name}", digest, "demo")
    assert not list((tmp_path / "store/demo").iterdir())


def test_an_edited_file_is_neither_used_nor_replaced(site, save):
    path = save("edited", "store/demo/train.txt")
    with pytest.raises(UserError, match="SHA-256 is not"):
        fetch(f"{site}/train.txt", DIGEST, "demo")
    assert path.read_text() == "edited"
