import socket

from bert_crf.server import guard

BODY = {"text": "好"}


def unfinished_post(client, length):
    """The status of a request whose body never comes."""
    head = "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with socket.create_connection((client.base_url.host, client.base_url.port), 20) as connection:
        connection.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode())
        return int(connection.recv(100).split()[1])


def test_without_a_key_only_local_names_are_answered(start, gate):
    client = start(gate)
    for host in ["localhost", "LOCALHOST:1", "127.0.0.1:8000", "[::1]:8000"]:
        assert client.post("/predict", json=BODY, headers={"Host": host}).status_code == 200
    for host in ["rebound.invalid", "localhost.invalid", "127.0.0.1.invalid", "[", ""]:
        assert client.post("/predict", json=BODY, headers={"Host": host}).status_code == 403
        assert client.get("/", headers={"Host": host}).status_code == 403


def test_other_sites_cannot_post(start, gate):
    client, origin = start(gate), {"Origin": "http://other.invalid"}
    for kind in [None, "text/plain", "text/plain; application/json", "multipart/form-data"]:
        headers = origin | ({"Content-Type": kind} if kind else {})
        assert client.post("/predict", content='{"text": ""}', headers=headers).status_code == 415
    preflight = client.options(
        "/predict", headers=origin | {"Access-Control-Request-Method": "POST"}
    )
    assert "Access-Control-Allow-Origin" not in preflight.headers
    assert not gate.batches


def test_tagging_needs_the_key_but_the_page_and_health_do_not(start, gate):
    client = start(gate, key="secret", local_only=False)
    for given in [
        b"",
        b"Bearer",
        b"Bearer secre",
        b"Bearer secrets",
        b"Basic secret",
        b"Bearer \xff",
    ]:
        for path in ["/predict", "/predict/batch"]:
            assert client.post(path, json=BODY, headers={"Authorization": given}).status_code == 401
    assert not gate.batches
    headers = {"Authorization": "bearer secret", "Host": "proxy.invalid"}
    assert client.post("/predict", json=BODY, headers=headers).status_code == 200
    assert client.get("/").status_code == client.get("/health").status_code == 200


def test_refusals_do_not_wait_for_the_body(start, gate):
    assert unfinished_post(start(gate, key="secret"), 10) == 401
    assert unfinished_post(start(gate), 10**12) == 413


def test_a_stalled_upload_is_dropped(start, gate, monkeypatch):
    monkeypatch.setattr(guard, "UPLOAD_SECONDS", 0.01)
    assert unfinished_post(start(gate), 10) == 408
