import gc
import os

import pytest
import torch

from bert_crf import Tagger
from bert_crf.machine import runtime


@pytest.fixture
def quota(tmp_path, monkeypatch):
    """A machine of eight cores, and the file that holds its container's quota."""
    monkeypatch.setattr(runtime, "CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    return runtime.CPU_QUOTA


@pytest.mark.parametrize(
    ("limit", "asked", "cores"),
    [
        ("max 100000", "", 8),
        ("250000 100000", "", 3),
        ("max 100000", "1", 1),
        ("max 100000", "2", 2),
        ("max 100000", "4,2", 4),
        ("max 100000", "64", 8),
        ("max 100000", "0", 8),
        ("max 100000", "many", 8),
    ],
)
def test_cores_follow_the_tightest_limit(quota, monkeypatch, limit, asked, cores):
    quota.write_text(limit)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert runtime.usable_cores() == cores


@pytest.mark.parametrize(
    ("processes", "asked", "cores"), [("1", "1", 4), ("2", "1", 2), ("8", "1", 1), ("2", "3", 3)]
)
def test_launched_processes_share_the_quota(quota, monkeypatch, processes, asked, cores):
    quota.write_text("400000 100000")
    monkeypatch.setattr(runtime, "IS_LAUNCHED", True)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", processes)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert runtime.usable_cores() == cores


@pytest.mark.parametrize(("threads", "changes"), [(8, [2, 8] * 2), (1, [])])
def test_pytorch_keeps_within_the_quota(quota, monkeypatch, tiny_model, threads, changes):
    quota.write_text("200000 100000")
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    monkeypatch.setattr(torch, "set_num_threads", (seen := []).append)
    Tagger.from_pretrained(tiny_model).predict("沪")  # each puts the number back
    assert seen == changes


def test_the_collector_runs_again_after_a_failed_import():
    with pytest.raises(ImportError), runtime.quick_imports():
        raise ImportError
    assert gc.isenabled()
