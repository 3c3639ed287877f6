"""Whatever goes wrong, the last good model stays whole and the run can go on."""

import errno
import os
import signal
from pathlib import Path

import pytest
import torch
from safetensors import SafetensorError

from bert_crf import Tagger, UserError
from bert_crf.training.engine import checkpoint, stopping
from bert_crf.training.engine.folder import RunFolder
from bert_crf.training.engine.stepper import Stepper
from bert_crf.training.tasks.tagging import Tagging
from tests import toy


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def signal_at(monkeypatch, step, number):
    real = Stepper.step

    def stepping(self, index, items):
        if index == step:
            os.kill(os.getpid(), number)
        return real(self, index, items)

    monkeypatch.setattr(Stepper, "step", stepping)


def failing(error):
    def fail(*args, **kwargs):
        raise error

    return fail


@pytest.mark.parametrize(("step", "number"), [(0, signal.SIGINT), (15, signal.SIGTERM)])
def test_a_signal_saves_and_the_same_command_resumes(
    run, output, tmp_path, monkeypatch, step, number
):
    unbroken = run("train.epochs=2", f"output_dir={tmp_path}/unbroken")
    signal_at(monkeypatch, step, number)  # a second start from scratch would stop again
    with pytest.raises(KeyboardInterrupt):
        run("train.epochs=2")
    with pytest.raises(UserError, match=r"train\.epochs: 2 -> 3\n.*overwrite=true"):
        run("train.epochs=3")
    assert run("train.epochs=2") == unbroken
    assert weights(output) == weights(tmp_path / "unbroken")
    assert not list(output.rglob("checkpoint*"))


@pytest.mark.parametrize("stage", ["evaluate", "conclude", "save"])
def test_a_signal_between_steps_acts_at_once_and_loses_no_step(run, output, monkeypatch, stage):
    expected = run(f"output_dir={output}-unbroken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Tagging, stage, lambda *_: signal.raise_signal(signal.SIGTERM))
        run()
    monkeypatch.setattr(Stepper, "step", failing(AssertionError("a step was lost")))
    assert run() == expected


def test_a_changed_starting_model_is_noticed(run, tmp_path):
    parent = tmp_path / "parent"
    run(f"output_dir={parent}")
    metrics = run(f"model.encoder={parent}")
    assert run(f"model.encoder={parent}/../parent") == metrics
    run(f"output_dir={parent}", "seed=1", "overwrite=true")
    with pytest.raises(UserError, match=r"other inputs:\n  model\.encoder: "):
        run(f"model.encoder={parent}")


def test_a_finished_run_is_left_alone_unless_asked(run, output, tmp_path):
    path = toy.save_corpus(tmp_path / "a.jsonl", toy.sentences(20, 0))
    metrics, written = run(f"data.train={path}"), (output / "model.safetensors").stat().st_mtime_ns
    assert run(f"data.train={path.rename(tmp_path / 'moved.jsonl')}") == metrics
    toy.save_corpus(path, toy.sentences(20, 1))
    with pytest.raises(UserError, match=r"other inputs:\n  data\.train: "):
        run(f"data.train={path}")
    assert (output / "model.safetensors").stat().st_mtime_ns == written
    assert run(f"data.train={path}", "overwrite=true") != metrics


def test_a_folder_of_someone_elses_files_is_refused(run, output):
    output.mkdir()
    (output / "README.md").write_text("mine")
    with pytest.raises(UserError, match=r"already holds README\.md"):
        run()


def test_a_second_run_on_the_folder_is_refused(run, output):
    with RunFolder(output).locked(), pytest.raises(UserError, match="another run"):
        run()


@pytest.mark.parametrize(
    ("owner", "name", "replacement", "message"),
    [
        (checkpoint, "save_file", failing(SafetensorError("No space left on device")), "No space"),
        (Tagging, "save", failing(OSError(errno.ENOSPC, "No space left on device")), "No space"),
        (Tagging, "summed_loss", lambda _, scores, batch: scores.sum() * torch.nan, "not finite"),
        (Tagging, "loss", lambda *_: torch.empty(2**50), "train.accumulation_steps=2"),
    ],
    ids=["disk-checkpoint", "disk-model", "nan", "memory"],
)
def test_a_fault_keeps_the_old_model(run, output, monkeypatch, owner, name, replacement, message):
    run()
    before = weights(output)
    with monkeypatch.context() as patch, pytest.raises(UserError, match=message):
        patch.setattr(owner, name, replacement)
        run("seed=1", "overwrite=true", "train.checkpoint_steps=5")
    assert weights(output) == before
    run("seed=1", "overwrite=true")
    assert weights(output) != before


def test_a_half_installed_model_opens_whole_and_is_completed(run, output, monkeypatch):
    run()
    real = Path.replace

    def replace(self, target):
        if target == output / "model.safetensors":
            raise KeyboardInterrupt
        return real(self, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
        run("data.rename={ORG: null}", "overwrite=true")
    assert Tagger.from_pretrained(output).types == ["LOC", "PER"]
    run("data.rename={ORG: null}")
    assert Tagger.from_pretrained(output).folder == output
    assert Tagger.from_pretrained(output).types == ["LOC", "PER"]


def test_a_save_under_the_launcher_is_left_to_a_process_that_it_will_not_kill(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(stopping, "IS_LAUNCHED", True)
    with stopping.StopRequests() as stops:
        signal.raise_signal(signal.SIGTERM)
        stops.finish(lambda: (tmp_path / "saver").write_text(str(os.getppid())))
        with pytest.raises(OSError, match="No space"):
            stops.finish(failing(OSError("No space")))
    assert (tmp_path / "saver").read_text() == str(os.getpid())
