"""How well ``review`` finds corrupted labels, and how well a model's scores are calibrated.

python -m benchmarks.review MODEL FILE [FILE ...]
"""

import random
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle
from statistics import fmean

from bert_crf.core.arrays import Floats
from bert_crf.core.decoder import Decoder, Emit
from bert_crf.core.packing import Windows
from bert_crf.core.spans import Example, Span, without_overlaps
from bert_crf.corpus import read_examples
from bert_crf.evaluation.calibration import calibration_error
from bert_crf.evaluation.scores import score
from bert_crf.review.suspects import find_suspects
from bert_crf.tagger import Tagger

FAULTS = ("dropped", "retyped", "shifted")
CORRUPTED_SHARE = 0.05
READ_SHARE = 0.1  # how much of the ranking a reviewer reads
SEEDS = 20


def corrupted(example: Example, fault: str, types: Sequence[str], rng: random.Random) -> Example:
    """One entity dropped, given another type, or with one edge moved by one character."""
    span = rng.choice(example.spans)
    spans = [other for other in example.spans if other != span]
    if fault == "retyped":
        other_types = [name for name in types if name != span.label]
        spans.append(replace(span, label=rng.choice(other_types)))
    elif fault == "shifted":
        shifts = _legal_shifts(span, spans, len(example.text))
        if shifts:
            spans.append(rng.choice(shifts))
    return replace(example, spans=tuple(sorted(spans)))


def _legal_shifts(span: Span, others: list[Span], text_length: int) -> list[Span]:
    """The span with one edge moved by one character, in each way that fits beside the others."""
    shifts = [
        replace(span, start=span.start - 1),
        replace(span, start=span.start + 1),
        replace(span, end=span.end - 1),
        replace(span, end=span.end + 1),
    ]
    legal = []
    for shifted in shifts:
        is_in_text = 0 <= shifted.start < shifted.end <= text_length
        if is_in_text and len(without_overlaps([*others, shifted])) > len(others):
            legal.append(shifted)
    return legal


def trial(decoder: Decoder, clean: Sequence[Example], seed: int) -> list[tuple[str, bool]]:
    """Each fault that was put in, and whether it came out in the top tenth."""
    rng = random.Random(seed)
    # From here on, an example's line is its index.
    examples = [replace(example, line=index) for index, example in enumerate(clean)]
    candidates = [example.line for example in examples if example.spans]
    victims = rng.sample(candidates, round(CORRUPTED_SHARE * len(examples)))
    fault_of = dict(zip(victims, cycle(FAULTS)))
    for index, fault in fault_of.items():
        examples[index] = corrupted(examples[index], fault, decoder.chains.types, rng)

    ranked = sorted(find_suspects(decoder, examples), key=lambda suspect: -suspect.surprise)
    read_count = int(READ_SHARE * len(examples))
    were_read = {suspect.example.line for suspect in ranked[:read_count]}
    return [(fault, index in were_read) for index, fault in fault_of.items()]


def report_calibration(decoder: Decoder, examples: Sequence[Example], file: str) -> None:
    scored = decoder.score([example.text for example in examples])
    f1 = score(examples, decoder.entities(scored))["f1"]
    print(f"{file}: {len(examples)} texts, F1 {f1:.4f}")
    temperatures = [1.0] if decoder.temperature == 1 else [1.0, decoder.temperature]
    for temperature in temperatures:
        found = replace(decoder, temperature=temperature).entities(scored)
        error = calibration_error(examples, found)
        print(f"  calibration error at temperature {temperature}: {error:.4f}")


def report_faults_found(decoder: Decoder, examples: Sequence[Example]) -> None:
    shares = []  # of each trial
    found_by_fault: dict[str, list[bool]] = {fault: [] for fault in FAULTS}
    for seed in range(SEEDS):
        outcomes = trial(decoder, examples, seed)
        shares.append(fmean(is_found for _, is_found in outcomes))
        for fault, is_found in outcomes:
            found_by_fault[fault].append(is_found)
    print(f"  corrupted texts in the top tenth: {fmean(shares):.1%}, at worst {min(shares):.1%}")
    for fault, found in found_by_fault.items():
        print(f"    {fault}: {fmean(found):.1%}")


def remembering(emit: Emit) -> Emit:
    """A back end that encodes the same windows only once. Between seeds only the labels differ."""
    memory: dict[bytes, Floats] = {}

    def recall(windows: Windows) -> Callable[[], Floats]:
        key = windows.ids.tobytes()
        if key not in memory:
            wait_for_emissions = emit(windows)
            memory[key] = wait_for_emissions()
        return memory[key].copy  # the decoder writes to its emissions

    return recall


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("files", nargs="+")
    options = parser.parse_args()
    plain = Tagger.from_pretrained(options.model).decoder
    for file in options.files:
        decoder = replace(plain, emit=remembering(plain.emit))
        examples = list(read_examples(file))
        report_calibration(decoder, examples, file)
        report_faults_found(decoder, examples)


if __name__ == "__main__":
    main()
