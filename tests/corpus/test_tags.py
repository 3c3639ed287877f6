import pytest


@pytest.mark.parametrize(
    ("tags", "expected", "repairs"),
    [
        ("B-X I-X B-X", "[甲乙|X][丙|X]", 0),
        ("X-B X-E X_S", "[甲乙|X][丙|X]", 0),
        ("B-X M-X L-X", "[甲乙丙|X]", 0),
        ("I-X I-X B-X", "[甲乙|X][丙|X]", 1),
        ("B-X I-Y O", "[甲|X][乙|Y]丙", 1),
        ("B-X E-X E-X", "[甲乙|X][丙|X]", 1),
        ("S-X B-X O", "[甲|X][乙|X]丙", 1),
        ("B-X I I", "[甲乙丙|X]", 0),
        ("B I O", "[甲乙|ENTITY]丙", 1),
        ("? ? B-X", "[甲乙|?][丙|X]", 0),
        ("B-O I-O B-X", "甲乙[丙|X]", 0),
    ],
)
def test_one_rule_reads_and_repairs_every_scheme(read, notes, tags, expected, repairs):
    lines = [f"{token} {tag}\n" for token, tag in zip("甲乙丙", tags.split(), strict=True)]
    assert read("".join(lines)) == [expected]
    assert notes.counts.total() == repairs
