from bert_crf.core.spans import UNKNOWN, Example, Span
from bert_crf.corpus import Notes, check


def split(file, *rows):
    return (
        Example(text, tuple(Span(*span) for span in spans), file, line)
        for line, (text, *spans) in enumerate(rows, 1)
    )


def test_every_finding_has_its_place():
    train = split(
        "a",
        *[(f"北京{n}", (0, 2, "LOC")) for n in range(10)],
        ("北京0", (0, 2, "loc")),
        ("北京大学", (0, 2, "LOC"), (0, 4, "LOC"), (2, 4, UNKNOWN)),
    )
    dev = split("b", ("北京1", (0, 2, "LOC")), ("小鑫", (0, 2, "PER")))
    report = check({"train": train, "dev": dev}, Notes(), lambda text: set(text) & {"鑫"})
    assert report.summary() == [
        "train: 12 texts, 37 characters, 13 entities of 2 types, 0 texts with none",
        "dev: 2 texts, 5 characters, 2 entities of 2 types, 0 texts with none",
        "equal texts that are labelled differently: 1, first at a:11 (and a:1)",
        "overlapping spans, which give way to a longer one in training: 1, first at a:12",
        "texts of dev that are also in train: 1, first at b:1 (and a:2)",
        "rare types in train: 1, first at a:11 (loc: 1)",
        "types spelt almost alike: 1, first at a:11 (loc and LOC)",
        "types missing from train: 1, first at b:2 (PER)",
    ]
    assert report.remarks.places == {
        "duplicate texts in train": ["a:11 (and a:1)"],
        "phrases with several types": ["a:11 ('北京': LOC 12, loc 1)"],
        "characters unknown to the encoder": ["b:2 ('鑫': 1)"],
    }


def test_only_a_long_run_without_labels_is_suspect():
    labelled = [(f"沪{n}", (0, 1, "LOC")) for n in range(10)]
    rows = [("好",)] * 19 + labelled + [("好",)] * 25
    report = check({"train": split("a", *rows)}, Notes())
    assert list(report.warnings.places.values()) == [["a:30 (25 rows)"]]
