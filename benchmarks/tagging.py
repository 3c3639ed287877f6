"""Tagging speed, from raw text, with each alternative at its best batch size."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median

from benchmarks.alternatives import Alternative, pipeline_tagger
from benchmarks.examples import characters_in
from benchmarks.race import Work, peak_gigabytes, race, report, seconds
from benchmarks.workloads import ENCODER, SCALE, Workload

CHARACTERS = 12_000 * SCALE
BATCH_SIZES = (4, 16, 64) if SCALE == 1 else (64, 256, 1024)


def compare_tagging(workload: Workload, contenders: list[str], rounds: int) -> None:
    setups = {"ours": partial(_ours, workload)}
    for kind in contenders:
        setups[kind] = partial(_alternative, kind, workload)
    report(f"Tagging {workload.title}", race(setups, rounds))


def profile_tagging(workload: Workload) -> None:
    """Prints the share of time outside the encoder, and the time of one sentence."""
    tagger = workload.tagger()
    texts = workload.texts(4 * CHARACTERS)
    tagger.predict(texts[:4])  # to warm up
    one_sentence = median(seconds(tagger.predict, text[:30]) for text in texts[:30])

    plain_emit = tagger.decoder.emit
    encoder_times = []

    def timed_emit(windows):
        started = time.perf_counter()
        wait_for_emissions = plain_emit(windows)
        emissions = wait_for_emissions()
        encoder_times.append(time.perf_counter() - started)
        return lambda: emissions

    tagger.decoder = replace(tagger.decoder, emit=timed_emit)
    total = seconds(tagger.predict, texts)
    outside_share = 1 - sum(encoder_times) / total
    print(
        f"\n{workload.title}: tokenizing, decoding and scores take {outside_share:.1%} "
        f"of the time; one sentence of up to 30 characters takes {1000 * one_sentence:.1f} ms",
        flush=True,
    )


def time_long_lines(workload: Workload) -> None:
    """Prints the time and the peak memory of ever longer lines."""
    # Only two layers: windows make the encoder linear anyway, and it would hide the rest.
    tagger = workload.tagger(layers=2)
    text = "".join(workload.texts(1_000_100))
    print("\nOne long line")
    for length in (10_000, 100_000, 1_000_000):
        taken = seconds(tagger.predict, text[:length])
        peak = peak_gigabytes()
        print(f"  {length:9,} characters {taken:7.1f} s, peak memory {peak:.2f} GB", flush=True)


def _ours(workload: Workload) -> Work:
    tagger = workload.tagger()
    texts = workload.texts(CHARACTERS)
    tagger.predict(texts)  # to warm up
    return _tagging_all(texts, tagger.predict)


def _alternative(kind: str, workload: Workload) -> Work:
    texts = workload.texts(CHARACTERS)
    if kind == "pipeline":
        tag = pipeline_tagger(ENCODER, workload.types())
    else:
        tag = Alternative(kind, ENCODER, workload.types()).tag
    tag(texts[:2], 2)  # to warm up
    seconds_by_size = {size: seconds(tag, texts, size) for size in BATCH_SIZES}
    best_size = min(seconds_by_size, key=seconds_by_size.get)
    return _tagging_all(texts, partial(tag, batch_size=best_size))


def _tagging_all(texts: list[str], tag: Callable[[list[str]], object]) -> Work:
    def work() -> int:
        tag(texts)
        return characters_in(texts)

    return work
