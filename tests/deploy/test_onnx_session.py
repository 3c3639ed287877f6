import os

import pytest

from bert_crf.deploy import onnx_session


@pytest.mark.parametrize(
    ("quota", "asked", "cores"),
    [
        ("max 100000", "", 8),
        ("250000 100000", "", 3),
        ("max 100000", "2", 2),
        ("max 100000", "4,2", 4),
        ("max 100000", "64", 8),
        ("max 100000", "0", 8),
        ("max 100000", "many", 8),
    ],
)
def test_cores_follow_the_tightest_limit(tmp_path, monkeypatch, quota, asked, cores):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(onnx_session, "CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert onnx_session.usable_cores() == cores
