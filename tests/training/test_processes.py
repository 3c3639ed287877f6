"""Real processes: two CPU ranks, the launcher, and kill -9."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import LongformerConfig, LongformerModel

from bert_crf import Tagger, train
from tests import toy

ROOT = Path(__file__).parents[2]
LAUNCH = ["-m", "accelerate.commands.launch"]


def python(*words, env=None):
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stderr
    return done


def on_two_ranks(*words):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return python(
        *LAUNCH, "--multi_gpu", "--num_processes=2", f"--main_process_port={port}", *words
    )


def test_two_ranks_learn_the_same_weights_and_count_each_sentence_once(
    run, output, toy_settings, tmp_path
):
    eleven = toy.save_corpus(tmp_path / "dev.jsonl", toy.sentences(11, 5))
    # Some steps are a single sequence, which leaves one rank with nothing to do.
    words = [f"data.dev={eleven}", "model.dropout=0", "train.batch_tokens=24", "train.max_steps=25"]
    words += ["train.epochs=1", "train.checkpoint_steps=10"]
    alone = run(*words)
    settings = [word for word in toy_settings if not word.startswith("data.dev=")]
    done = on_two_ranks("train.py", *settings, *words, f"output_dir={tmp_path}/two")
    assert done.stderr.count("on 2 x cpu") == 1
    shared = json.loads((tmp_path / "two/metrics.json").read_text("utf-8"))
    assert (shared["dev"], shared["test"]) == (alone["dev"], alone["test"])
    weights = (load_file(folder / "model.safetensors") for folder in (output, tmp_path / "two"))
    torch.testing.assert_close(*weights, atol=1e-4, rtol=0)


def test_two_ranks_record_the_step_and_one_process_resumes_their_recipe(
    output, tiny_encoder, tmp_path, toy_corpus
):
    corpus = toy.save_corpus(tmp_path / "large.jsonl", toy.sentences(1500, 0))
    words = [f"data.train={corpus}", "model.dropout=0", "train.max_steps=6", "train.epochs=1"]
    words += [f"data.dev={toy_corpus}/dev.jsonl", f"model.encoder={tiny_encoder}"]
    done = on_two_ranks(
        "-m", "tests.training.stopped_ranks", "train", *words, f"output_dir={output}"
    )
    assert "6 steps of 1024 tokens" in done.stderr  # twice the step of one process
    assert "on 2 x cpu as a CUDA graph" in done.stderr
    assert "Saved at step 3" in done.stderr
    train({"output_dir": output}, *words)
    train({"output_dir": tmp_path / "unbroken"}, *words, "train.batch_tokens=1024")
    folders = (output, tmp_path / "unbroken")
    weights = (load_file(folder / "model.safetensors") for folder in folders)
    torch.testing.assert_close(*weights, atol=1e-5, rtol=0)


def test_two_ranks_train_an_encoder_with_unused_weights(tiny_encoder, toy_settings, tmp_path):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = LongformerConfig(vocab_size=200, attention_window=4, intermediate_size=8, **sizes)
    LongformerModel(config).save_pretrained(encoder)
    words = [f"model.encoder={encoder}", "train.max_steps=3", f"output_dir={tmp_path}/model"]
    done = on_two_ranks("train.py", *toy_settings, *words)
    assert "This corpus is too small to gain from 2 processes" in done.stderr
    assert json.loads((tmp_path / "model/metrics.json").read_bytes())["history"][0]["step"] == 3


def test_two_ranks_write_one_prediction_file_in_order(tiny_model, tmp_path):
    texts = [record["text"] for record in toy.sentences(9000, 0)]  # three batches
    (tmp_path / "in.txt").write_text("\n".join(texts), "utf-8")
    done = on_two_ranks("predict.py", "--model", tiny_model, tmp_path / "in.txt")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert [record["text"] for record in records] == texts
    expected = [
        [e.text for e in found] for found in Tagger.from_pretrained(tiny_model).predict(texts)
    ]
    assert [[e["text"] for e in record["entities"]] for record in records] == expected


def test_the_plain_launcher_uses_every_core(toy_settings, output):
    env = {
        k: v for k, v in os.environ.items() if k not in ("OMP_NUM_THREADS", "ACCELERATE_USE_CPU")
    }
    words = [*toy_settings, "train.max_steps=1", f"output_dir={output}"]
    done = python(
        *LAUNCH, "-m", "bert_crf", "train", *words, env=env | {"CUDA_VISIBLE_DEVICES": ""}
    )
    assert f"with {len(os.sched_getaffinity(0))} threads" in done.stderr


def test_a_killed_run_resumes_to_the_same_bits(toy_settings, tmp_path):
    words = [*toy_settings, "train.epochs=3", "train.checkpoint_steps=1"]
    done = python("-m", "tests.training.kill_points", tmp_path, 4, *words)
    assert done.stdout.count("same weights after a kill") == 4


def test_one_of_several_processes_ends_without_the_interpreters_teardown():
    code = "import os, bert_crf.cli.app as cli\n"
    code += "class Aborts:\n    def __del__(self, abort=os.abort): abort()\n"
    code += "held = Aborts()\ncli.main('--version')"
    assert "bert-crf" in python("-c", code, env=os.environ | {"RANK": "0"}).stdout


def test_two_ranks_learn_from_raw_text_what_one_does(run, output, toy_settings, tmp_path):
    (tmp_path / "raw.txt").write_text("\n".join(r["text"] for r in toy.sentences(900, 7)), "utf-8")
    words = [f"data.unlabelled={tmp_path}/raw.txt", "model.dropout=0", "train.max_steps=3"]
    run(*words)
    on_two_ranks("train.py", *toy_settings, *words, "train.epochs=1", f"output_dir={tmp_path}/two")
    weights = (load_file(folder / "model.safetensors") for folder in (output, tmp_path / "two"))
    torch.testing.assert_close(*weights, atol=1e-3, rtol=0)
