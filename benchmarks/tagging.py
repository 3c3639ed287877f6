"""Tagging speed, from raw text, with each alternative at its best batch size."""

import resource
import time
from dataclasses import replace
from functools import partial
from statistics import median

from benchmarks.alternatives import Alternative, pipeline_tagger
from benchmarks.race import Work, race, report, seconds
from benchmarks.workloads import ENCODER, SCALE, Workload

CHARACTERS = 12_000 * SCALE
BATCH_SIZES = (4, 16, 64) if SCALE == 1 else (64, 256, 1024)


def compare_tagging(workload: Workload, contenders: list[str], rounds: int) -> None:
    others = {kind: partial(_alternative, kind, workload) for kind in contenders}
    report(f"Tagging {workload.title}", race({"ours": partial(_ours, workload), **others}, rounds))


def profile_tagging(workload: Workload) -> None:
    """The share of time outside the encoder, and the time of one sentence."""
    tagger, texts, encoding = workload.tagger(), workload.texts(4 * CHARACTERS), []
    tagger.predict(texts[:4])
    one = median(seconds(tagger.predict, text[:30]) for text in texts[:30])
    emit = tagger.decoder.emit

    def timed_emit(windows):
        started = time.perf_counter()
        emissions = emit(windows)()
        encoding.append(time.perf_counter() - started)
        return lambda: emissions

    tagger.decoder = replace(tagger.decoder, emit=timed_emit)
    total = seconds(tagger.predict, texts)
    print(
        f"\n{workload.title}: tokenizing, decoding and scores take {1 - sum(encoding) / total:.1%} "
        f"of the time; one sentence of up to 30 characters takes {1000 * one:.1f} ms",
        flush=True,
    )


def time_long_lines(workload: Workload) -> None:
    """With two layers: windows make the encoder linear anyway, and it would hide the rest."""
    tagger, text = workload.tagger(layers=2), "".join(workload.texts(1_000_100))
    print("\nOne long line")
    for length in (10_000, 100_000, 1_000_000):
        taken = seconds(tagger.predict, text[:length])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"  {length:9,} characters {taken:7.1f} s, peak memory {peak:.2f} GB", flush=True)


def _ours(workload: Workload) -> Work:
    tagger, texts = workload.tagger(), workload.texts(CHARACTERS)
    tagger.predict(texts)
    return lambda _: tagger.predict(texts) and sum(map(len, texts))


def _alternative(kind: str, workload: Workload) -> Work:
    types, texts = workload.types(), workload.texts(CHARACTERS)
    tag = (
        pipeline_tagger(ENCODER, types)
        if kind == "pipeline"
        else Alternative(kind, ENCODER, types).tag
    )
    tag(texts[:2], 2)
    best = min(BATCH_SIZES, key=lambda size: seconds(tag, texts, size))
    return lambda _: tag(texts, best) and sum(map(len, texts))
