"""How well ``review`` finds corrupted labels, and how well a model's scores are calibrated.

python -m benchmarks.review MODEL FILE [FILE ...]
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from bert_crf.core.decoder import Decoder, Emit
from bert_crf.core.spans import Example, without_overlaps
from bert_crf.corpus import read_examples
from bert_crf.evaluation.calibration import calibration_error
from bert_crf.evaluation.scores import score
from bert_crf.review.suspects import find_suspects
from bert_crf.tagger import Tagger

FAULTS = ("dropped", "retyped", "shifted")
CORRUPTED_SHARE, READ_SHARE, SEEDS = 0.05, 0.1, 20


def corrupted(example: Example, fault: str, types: Sequence[str], rng: random.Random) -> Example:
    """One entity dropped, given another type, or with one edge moved by one character."""
    span = rng.choice(example.spans)
    others = [other for other in example.spans if other != span]
    if fault == "retyped":
        others.append(replace(span, label=rng.choice([t for t in types if t != span.label])))
    elif fault == "shifted":
        moved = [replace(span, start=span.start + step) for step in (-1, 1)]
        moved += [replace(span, end=span.end + step) for step in (-1, 1)]
        legal = [
            new
            for new in moved
            if 0 <= new.start < new.end <= len(example.text)
            and len(without_overlaps([*others, new])) > len(others)
        ]
        others += rng.sample(legal, min(len(legal), 1))
    return replace(example, spans=tuple(sorted(others)))


def trial(decoder: Decoder, clean: Sequence[Example], seed: int) -> list[tuple[str, bool]]:
    """Each fault that was put in, and whether it came out in the top tenth."""
    rng = random.Random(seed)
    examples = [replace(example, line=index) for index, example in enumerate(clean)]
    candidates = [example.line for example in examples if example.spans]
    victims = rng.sample(candidates, round(CORRUPTED_SHARE * len(examples)))
    faults = {index: FAULTS[turn % len(FAULTS)] for turn, index in enumerate(victims)}
    for index, fault in faults.items():
        examples[index] = corrupted(examples[index], fault, decoder.chains.types, rng)
    ranked = sorted(find_suspects(decoder, examples), key=lambda suspect: -suspect.surprise)
    top = {suspect.example.line for suspect in ranked[: int(READ_SHARE * len(examples))]}
    return [(fault, index in top) for index, fault in faults.items()]


def measure(decoder: Decoder, file: str) -> None:
    examples = list(read_examples(file))
    scored = decoder.score([example.text for example in examples])
    print(
        f"{file}: {len(examples)} texts, F1 {score(examples, decoder.entities(scored))['f1']:.4f}"
    )
    for temperature in dict.fromkeys([1.0, decoder.temperature]):
        error = calibration_error(
            examples, replace(decoder, temperature=temperature).entities(scored)
        )
        print(f"  calibration error at temperature {temperature}: {error:.4f}")

    trials = [trial(decoder, examples, seed) for seed in range(SEEDS)]
    shares = [fmean(is_found for _, is_found in outcomes) for outcomes in trials]
    print(f"  corrupted texts in the top tenth: {fmean(shares):.1%}, at worst {min(shares):.1%}")
    for fault in FAULTS:
        found = [is_found for outcomes in trials for kind, is_found in outcomes if kind == fault]
        print(f"    {fault}: {fmean(found):.1%}")


def remembering(emit: Emit) -> Emit:
    """Only the labels differ between seeds, so the encoder need read each file only once."""
    memory = {}

    def recall(windows):
        key = windows.ids.tobytes()
        if key not in memory:
            memory[key] = emit(windows)()
        return memory[key].copy

    return recall


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("files", nargs="+")
    arguments = parser.parse_args()
    decoder = Tagger.from_pretrained(arguments.model).decoder
    for file in arguments.files:
        measure(replace(decoder, emit=remembering(decoder.emit)), file)
